package ui

import (
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/ui/text"
	"loomwatch/ui/widget"
)

// A night in a week has the date and what is free, the price, the restrictions and the stays.
const cellHeight = 4

// todayThen is the date at the moment shown.
func (s scene) todayThen(at model.Stamp) model.Night {
	if at != 0 {
		return model.NightOf(at.Time().In(model.Kolkata))
	}
	return s.today()
}

// A listed night starts with its date, and leaves at least so much for its stays.
const dateWidth, leastStays = 11, 17

// listWidths shares the room among the three types. Where some cell has more to tell,
// such as the receiver's value, its column takes what the others can spare.
func (c *calendarScreen) listWidths(supplied health.Evidence) [3]int {
	width := min((c.room.Width-dateWidth)/4+3, 26)
	usual := [...]int{width - 4, width, width - 6}
	var needed, roomy [3]int
	for i, kind := range model.WindowTypes {
		needed[i] = len(kind.Short()) + 2
		for _, day := range c.month.value.days {
			needed[i] = max(needed[i], text.Width(c.theme.cell(day.values[i], supplied, c.room.Width))+2)
		}
		roomy[i] = max(needed[i], usual[i])
	}
	for _, widths := range [][3]int{roomy, needed} {
		if dateWidth+widths[0]+widths[1]+widths[2]+leastStays <= c.room.Width {
			return widths
		}
	}
	return usual
}

func (c *calendarScreen) drawList() []string {
	t, m, supplied := c.theme, c.month.value, c.supplied(c.moment.at)
	widths := c.listWidths(supplied)
	header := text.Spaces(dateWidth + 1)
	for i, kind := range model.WindowTypes {
		header += text.Fit(kind.Short(), widths[i])
	}
	lines := []string{t.Faint.Of(header + "stays")}
	for i := c.cursor.Top; i < c.cursor.End(len(m.days), c.monthHeight()); i++ {
		night, day := m.Nights.First+model.Night(i), m.days[i]
		name, shade := t.weekday(night, "Mon"), " "
		if night == c.todayThen(c.moment.at) {
			name = t.Heading.Of("today")
		}
		if day.closed {
			shade = t.Faint.Of(closedMark)
		}
		line := text.Pad(name, 5) + night.Time().Format(" _2 ") + shade + " "
		for column, cell := range day.values {
			line += text.Fit(t.cell(cell, supplied, widths[column]-1), widths[column]-1) + " "
		}
		line += c.listedStay(day.stays, i == c.cursor.Top)
		if day.closed && i != c.cursor.At {
			line = t.Shade.Under(text.Fit(line, c.room.Width-1))
		}
		lines = append(lines, t.Row(line, i == c.cursor.At, c.room.Width))
	}
	return lines
}

// listedStay draws a night's piece of a bar that runs down the list.
func (c *calendarScreen) listedStay(stays stayCell, labelled bool) string {
	t := c.theme
	if !stays.known {
		return ""
	}
	look, bar := t.Info, "┃"
	switch {
	case stays.double:
		look = t.Bad
	case stays.yours != "" || stays.status.Undelivered():
		look = t.cellLook(stays.nightCell)
	}
	switch {
	case stays.starts && stays.ends:
		bar = "╸"
	case stays.starts:
		bar = "┏"
	case stays.ends:
		bar = "┗"
	}
	switch {
	case stays.starts || labelled:
		bar += " " + stayLabel(stays, c.supplied(c.moment.at))
	case stays.double:
		bar += " " + doubleMark + " double-booked"
	}
	return look.Of(bar)
}

func (c *calendarScreen) cellWidth() int { return (c.room.Width - 1) / 7 }

func (c *calendarScreen) drawWeeks() []string {
	nights, width := c.month.value.Nights, c.cellWidth()
	monday := mondayOf(nights.First)
	lines := []string{" "}
	for night := monday; night < monday+7; night++ {
		lines[0] += text.Fit(" "+c.theme.weekday(night, "Monday"), width)
	}
	for ; monday <= nights.Last(); monday += 7 {
		week := widget.Fill(nil, widget.Size{Width: 1, Height: cellHeight - 1})
		for night := monday; night < monday+7; night++ {
			box := widget.Fill(nil, widget.Size{Width: width, Height: cellHeight - 1})
			if nights.Contains(night) {
				box = c.weekCell(night, width)
			}
			week = widget.Beside(week, box)
		}
		shown := nights.Intersect(model.Span{First: monday, Count: 7})
		days := c.month.value.days[shown.First-nights.First:][:shown.Count]
		bars := text.Spaces(1+int(shown.First-monday)*width) + c.theme.stayBars(days, c.supplied(c.moment.at), width)
		lines = append(append(lines, week...), bars)
	}
	return lines
}

func (c *calendarScreen) weekCell(night model.Night, width int) []string {
	t, m, supplied := c.theme, c.month.value, c.supplied(c.moment.at)
	day, inner := m.days[night-m.Nights.First], width-2
	date, look, fill := night.Time().Format("2"), t.Strong, "─"
	switch {
	case night == c.todayThen(c.moment.at):
		date, look = date+" today", t.Heading
	case isWeekend(night):
		look += t.Busy
	}
	if night == c.night {
		look = t.ActiveTab
	}
	if day.closed {
		fill = closedMark
	}
	date = look.Of(date + " ")
	free := t.cell(day.values[0], supplied, inner-text.Width(date))
	if day.values[0].routine() && day.closed {
		free = t.Faint.Of(free)
	} else if day.values[0].routine() {
		free = t.Good.Of(free)
	}
	rule := t.Border.Of(strings.Repeat(fill, max(inner-text.Width(date+free)-1, 0)))
	box := []string{widget.Spread(date+rule, free, max(inner, text.Width(date+free)))}
	for _, cell := range day.values[1:] {
		value := t.cell(cell, supplied, inner)
		switch {
		case cell.routine() && cell.value == text.NoRestrictions:
			value = ""
		case cell.routine() && day.closed:
			value = t.Faint.Of(value)
		}
		box = append(box, value)
	}
	// The receiver's price matters more than restrictions with which nothing is wrong.
	price, restrictions := day.values[1], day.values[2]
	if price.yours != "" && text.Width(price.drift()) > inner && (restrictions.routine() || !restrictions.known) {
		box[2] = t.Warn.Of(widget.Fitting(inner, "yours "+price.yours, "yours differs"))
	}
	for i, line := range box {
		box[i] = text.Fit(t.Row(line, night == c.night, width-1), width-1)
		if day.closed && night != c.night {
			box[i] = t.Shade.Under(box[i])
		}
		box[i] += " "
	}
	return box
}

// click selects a night or, if it was selected already, opens it. So does its history.
func (c *calendarScreen) click(column, row int) tea.Msg {
	nights, line := c.night.Month(), row-2
	night := nights.First + model.Night(c.cursor.Top+line)
	if c.inWeeks() {
		night = mondayOf(nights.First) + model.Night(line/cellHeight*7+min((column-1)/c.cellWidth(), 6))
	}
	switch {
	case line >= c.monthHeight()+detailHeight:
		return openSelectedMsg{}
	case line < 0 || line >= c.monthHeight() || !nights.Contains(night):
	case night == c.night:
		return openSelectedMsg{}
	default:
		c.night = night
	}
	return nil
}
