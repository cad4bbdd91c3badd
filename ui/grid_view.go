package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/model"
	"loomwatch/model/state"
	"loomwatch/ui/text"
	"loomwatch/ui/widget"
)

// Above the rows are the query, the heading and two lines of dates.
const gridTop, gridDetail = 4, 5

// valueShown is an index into model.WindowTypes.
func (g *gridScreen) valueShown() int { return int(gridKinds[g.kind] - model.Availability) }

func (g *gridScreen) labelWidth() int {
	return max(min(g.answer.value.longestName+1, g.room.Width/4), 15)
}

// cellWidth has room for the longest value met, a space and the mark of a closed night.
func (g *gridScreen) cellWidth() int { return max(min(g.widest[g.valueShown()]+2, 24), 10) }

func (g *gridScreen) height() int { return max(g.room.Height-gridTop-gridDetail, 1) }

// width is the nights in view.
func (g *gridScreen) width() int { return max((g.room.Width-1-g.labelWidth())/g.cellWidth(), 1) }

func (g *gridScreen) shownNights() model.Span {
	all := g.answer.value.nights
	return all.Intersect(model.Span{First: all.First + model.Night(g.columns.Top), Count: g.width()})
}

// tally is the number of matches, and how far it can be trusted.
func (g *gridScreen) tally() string {
	t, a := g.theme, g.answer.value
	switch {
	case g.answer.err != nil:
		return ""
	case !g.answer.ready:
		return t.Faint.Of("searching…")
	}
	tally := t.Faint.Of(model.Count(a.Count, "night") + " at " + model.Count(a.properties, "property"))
	if a.Unknown > 0 {
		tally += t.Faint.Of(" · ") + t.Warn.Of(model.Number(a.Unknown)+" unknown")
	}
	return tally
}

func (g *gridScreen) draw() []string {
	t, a := g.theme, g.answer.value
	typed := t.Accent.Of(text.Safe(g.query))
	if g.query == "" {
		typed = t.Faint.Of("every night; try is:closed or price<2000")
	}
	lines := []string{widget.Spread(" "+t.Faint.Of("/ ")+typed, " "+g.tally()+" ", g.room.Width), g.title()}
	switch err := cmp.Or(g.answer.err, g.tile.err); {
	case g.answer.err != nil && !g.typing:
		return append(lines, t.Notice(g.room, text.Safe(err.Error()), "Press / to mend the query, or esc to clear it.")...)
	case g.tile.err != nil || len(a.rows) == 0 && !g.answer.good():
		return append(lines, t.pending(g.room, g.tile.err)...)
	case len(a.rows) == 0:
		return append(lines, g.noMatch()...)
	}
	lines = append(lines, g.dates()...)
	for row, end := g.list.Visible(); row < end; row++ {
		lines = append(lines, g.row(a.rows[row], row == g.list.At))
	}
	return append(widget.Fill(lines, widget.Size{Width: g.room.Width, Height: gridTop + g.height()}), g.detail()...)
}

func (g *gridScreen) title() string {
	t, unread := g.theme, g.caveat(new(fetcher))
	if g.moment.at != 0 {
		return g.headingAt(g.moment.at, propertyViews[g.kind+1], cmp.Or(unread, "○ not accepted by then"))
	}
	legend := closedMark + " closed · " + doubleMark + " double-booked · ? unknown"
	if len(g.view.Drift.Differences) > 0 && !g.room.Narrow() {
		legend += " · " + driftMark + " drifted"
	}
	return g.viewsLine(" "+cmp.Or(unread, t.Faint.Of(legend)), "", g.kind+1)
}

func (g *gridScreen) noMatch() []string {
	a := g.answer.value
	var details []string
	for _, note := range a.notes {
		details = append(details, text.Safe(note))
	}
	details = append(details, text.NightsCoverage(a.Grid, a.Filter.Nights, a.Count, a.Unknown, g.view.Unread, g.zone)...)
	details = append(details, "", "Press / to change the query; night: chooses other dates.")
	lines := g.theme.Notice(g.room, "No known night matches.", details...)
	return lines[:min(len(lines), max(g.room.Height-2, 0))]
}

// dates is the two lines above the rows: the weekdays, and the dates.
func (g *gridScreen) dates() []string {
	t, nights := g.theme, g.shownNights()
	days, dates := text.Spaces(1+g.labelWidth()), " "+text.Fit(t.Faint.Of(nights.First.Time().Format("2006")), g.labelWidth())
	for night := nights.First; night < nights.End(); night++ {
		day, look := t.weekday(night, "Mon"), t.Strong
		if night == g.todayThen(g.moment.at) {
			day = t.Heading.Of("today")
		}
		if night == g.night {
			look = t.Heading
		}
		days += text.Right(day, g.cellWidth()-1) + " "
		dates += text.Right(look.Of(night.Time().Format("2 Jan")), g.cellWidth()-1) + " "
	}
	return []string{days, dates}
}

func (g *gridScreen) row(property int64, selected bool) string {
	t, nights := g.theme, g.shownNights()
	line := text.FitName(g.propertyLabel(property), g.labelWidth()-1) + " "
	for night := nights.First; night < nights.End(); night++ {
		line += g.cell(place{property, night}, selected && night == g.night)
	}
	return t.Row(line, selected, g.room.Width)
}

// cell has a mark, the value, and a shade if the night is closed.
func (g *gridScreen) cell(p place, selected bool) string {
	t := g.theme
	cell, read := g.cellAt(p)
	c := cell.values[g.valueShown()]
	label, look, edge := cell.label(g.valueShown()), widget.Style(""), " "
	switch matches := g.answer.value.Answer(p.property, p.night); {
	case !read:
		label = ""
	case matches == state.No:
		label, look, cell = "·", t.Border, gridCell{}
	case matches == state.Unknown || !c.known:
		label, look = gridCell{double: cell.double}.label(0), t.Faint
	case !c.routine():
		look = t.cellLook(c)
	case c.value == text.NoRestrictions:
		look = t.Border
	case cell.closed:
		look = t.Faint
	}
	if cell.double {
		look = t.Bad
	}
	if cell.closed {
		edge = closedMark
	}
	label = text.Right(label, g.cellWidth()-1)
	switch {
	case selected:
		return t.ActiveTab.Of(label + edge)
	case cell.closed:
		return t.Shade.Under(look.Of(label) + t.Border.Of(edge))
	}
	return look.Of(label) + edge
}

// detail gives all of the selected night: what Doorloom had built, beside what the endpoint had accepted.
func (g *gridScreen) detail() []string {
	t, p, tile := g.theme, g.selected(), g.tile.value
	title := t.Heading.Of(g.propertyTitle(g.view.Catalog().Get(p.property).Identity)) + "  " +
		t.Strong.Of(p.night.Time().Format("Mon 2 Jan 2006"))
	var note string
	if g.query != "" {
		note = t.Faint.Of(model.Count(len(g.answer.value.Of(p.property)), "matching night") + " here")
	}
	lines := []string{t.Rule(title, note, g.room.Width)}
	cell, read := g.cellAt(p)
	if !read {
		return lines
	}
	night := tile.Night(p.property, p.night)
	line := func(label, value string) { lines = append(lines, " "+t.Faint.Of(text.Pad(label, 13))+value) }
	for i, versions := range night.Cells {
		line(model.WindowTypes[i].Short(), g.versions(versions, p.night, cell.values[i].yours))
	}
	var stays []string
	for _, stay := range night.Bookings() {
		details := stay.Details()
		name := text.Safe(cmp.Or(details.GuestName, "#"+details.ID.Text()))
		stays = append(stays, text.NightWriter{Grid: tile.Grid}.MarkStay(name, &night, stay))
	}
	if night.DoubleBooked() == state.Yes {
		stays = slices.Insert(stays, 0, t.Bad.Of(doubleMark+" "+text.DoubleBooking(night.Clashes())))
	}
	line("stays", cmp.Or(strings.Join(stays, " · "), t.Faint.Of("none known")))
	return lines
}

func (g *gridScreen) versions(v state.Versions, night model.Night, yours string) string {
	t := g.theme
	if v.Newest == nil {
		return t.Faint.Of(text.Uncovered)
	}
	line := text.Pad(t.beside(text.SourceValue(v.Newest, night), yours)+" ", 15) +
		t.statusLabelAt(g.tile.value.status(v.Newest), g.moment.at) + t.Faint.Of(fmt.Sprintf(" · event %d", v.Newest.Sequence))
	switch standing := text.Standing(g.supplied(g.moment.at).Of(v.Newest.Sequence)); {
	case yours != "" || v.Newest == v.Accepted || v.Newest.Status == model.NoStatus:
		return line
	case standing != "":
		return line + t.Info.Of(" · "+standing)
	case v.Accepted == nil:
		return line + t.Warn.Of(" · none was delivered")
	}
	return line + t.Warn.Of(" · saw "+text.SourceValue(v.Accepted, night))
}

func (g *gridScreen) click(column, row int) tea.Msg {
	if view := g.viewAt(column); row == 1 && view >= 0 && g.moment.at == 0 {
		return g.show(view)
	}
	before, nights := g.selected(), g.shownNights()
	onRow := g.list.MoveToLine(row - gridTop)
	night := nights.First + model.Night((column-1-g.labelWidth())/g.cellWidth())
	if column > g.labelWidth() && nights.Contains(night) && (onRow || row == 2 || row == 3) {
		g.night = night
	}
	if onRow && g.selected() == before {
		return openSelectedMsg{}
	}
	return nil
}
