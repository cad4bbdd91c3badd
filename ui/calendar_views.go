package ui

import (
	"strings"
	"time"

	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/ui/text"
	"loomwatch/ui/widget"
)

// A grid cell has the date, the three window types and the stays.
const cellHeight = 5

// cell draws a value after the mark of its status, with the last delivered value
// beside it where the two may differ.
func (t *theme) cell(c nightCell, stays bool, supplied health.Evidence, width int) string {
	switch {
	case !c.known && stays:
		return ""
	case !c.known:
		return t.Border.Of("  ?")
	case c.status.Undelivered() && supplied.Of(c.sequence) != health.NoEvidence:
		return t.mark(c.status) + " " + c.value + t.Info.Of(" "+text.Standing(supplied.Of(c.sequence)))
	case c.seen != "":
		start := t.mark(c.status) + " " + t.status[c.status].Of(c.value)
		return widget.Fitting(width, start+t.Faint.Of(" saw "+c.seen), start+t.Faint.Of(" saw "+c.seenBare))
	case c.status.Undelivered():
		return t.mark(c.status) + " " + t.status[c.status].Of(c.value)
	case stays:
		return t.mark(c.status) + " " + t.Info.Of(c.value)
	}
	return t.mark(c.status) + " " + c.value
}

func (c *calendarScreen) drawList() []string {
	t, m, supplied := c.theme, c.month.value, c.supplied()
	width := min((c.room.Width-8)/4+2, 28)
	widths := [...]int{width - 2, width + 2, width - 2, c.room.Width - 6 - 3*width}
	header := text.Spaces(8)
	for i, name := range []string{"availability", "rates", "restrictions", "stays"} {
		header += text.Fit(name, widths[i])
	}
	lines := []string{t.Faint.Of(strings.TrimRight(header, " "))}
	for i := c.cursor.Top; i < c.cursor.End(len(m.cells), c.listHeight()); i++ {
		day := (m.Nights.First + model.Night(i)).Time()
		line := t.Faint.Of(day.Format("Mon")) + day.Format(" _2 ")
		for column, cell := range m.cells[i] {
			line += text.Fit(t.cell(cell, column == 3, supplied, widths[column]-1), widths[column]-1) + " "
		}
		lines = append(lines, t.Row(strings.TrimRight(line, " "), i == c.cursor.At, c.room.Width))
	}
	return widget.Fill(lines, widget.Size{Width: c.room.Width, Height: c.listHeight() + 1})
}

func (c *calendarScreen) drawGrid() []string {
	t, m, supplied := c.theme, c.month.value, c.supplied()
	width := (c.room.Width - 1) / 7
	today := model.NightOf(c.view.Now.In(model.Kolkata))
	monday := m.Nights.First - model.Night((m.Nights.First.Time().Weekday()+6)%7)
	lines := []string{" "}
	for day := range 7 {
		lines[0] += t.Faint.Of(text.Fit(" "+time.Weekday((day+1)%7).String(), width))
	}
	for ; monday <= m.Nights.Last(); monday += 7 {
		week := widget.Fill(nil, widget.Size{Width: 1, Height: cellHeight})
		for night := monday; night < monday+7; night++ {
			box := widget.Fill(nil, widget.Size{Width: width, Height: cellHeight})
			if m.Nights.Contains(night) {
				box = c.gridCell(night, night == today, supplied, width)
			}
			week = widget.Beside(week, box)
		}
		lines = append(lines, week...)
	}
	return lines
}

func (c *calendarScreen) gridCell(night model.Night, today bool, supplied health.Evidence, width int) []string {
	t, selected := c.theme, night == c.night
	date := t.Strong.Of(night.Time().Format("2"))
	if today {
		date += t.Accent.Of(" today")
	}
	box := []string{t.Rule(date, "", width-1)}
	if selected {
		box[0] = t.ActiveTab.Of(text.Fit(night.Time().Format(" 2 Jan"), width-1))
	}
	for row, cell := range c.month.value.cells[night-c.month.value.Nights.First] {
		box = append(box, t.Row(text.Cut(t.cell(cell, row == 3, supplied, width-2), width-2), selected, width-1))
	}
	return widget.Fill(box, widget.Size{Width: width, Height: cellHeight})
}
