package ui

import (
	"cmp"
	"fmt"

	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/model/state"
	"loomwatch/ui/text"
	"loomwatch/ui/widget"
)

// detail tells which event set each of the selected night's values.
func (c *calendarScreen) detail() []string {
	t := c.theme
	day, _ := c.day()
	note := t.Faint.Of("delivered means " + text.Meaning(model.Delivered))
	switch {
	case day.DoubleBooked == state.Yes:
		note = t.Bad.Of(widget.Fitting(c.room.Width-33, doubleMark+" "+text.Overbooking(day),
			text.CutName(doubleMark+" "+text.DoubleBooking(day.Clashes), c.room.Width-33)))
	case day.DoubleBooked == state.Unknown:
		note = t.Warn.Of(text.Cut(text.Overbooking(day), c.room.Width-33))
	case c.moment.at != 0:
		note = t.Warn.Of("as it stood then")
	}
	lines := []string{t.Rule(t.Heading.Of(c.night.Time().Format("Monday 2 January 2006")), note, c.room.Width)}
	found := c.verified(c.moment.at)
	for i, cell := range day.Cells {
		label := model.WindowTypes[i].Short()
		if cell.Current.Record == nil {
			lines = append(lines, " "+t.Faint.Of(text.Pad(label, 13)+text.Uncovered))
			continue
		}
		yours, rest := yoursOn(found, cell.Current.Sequence, cell.Current.Status, c.night, cell.Current.Context), ""
		if yours == "" {
			rest = c.atReceiver(cell)
		}
		value := t.beside(text.NightValue(cell.Current), yours)
		lines = append(lines, c.detailLine(label, value, cell.Current.Record, cell.Waiting, rest))
	}
	for _, stay := range day.Stays {
		label, rest := "stay", ""
		if standing := c.supplied(c.moment.at).Of(stay.Sequence); stay.Left && standing == health.NoEvidence {
			label, rest = "former stay", t.Warn.Of(" · the receiver still has it here")
		} else if stay.Left {
			label, rest = "former stay", t.Info.Of(" · "+text.Standing(standing))
		}
		nights := text.Nights(stay.Event.Nights, c.night.Time())
		if stay.Left {
			nights = text.FormerStay(stay, c.night.Time())
		}
		name := text.Cut(text.GuestOr(stay.Guest, &stay.Event), 24)
		guest := t.beside(name, yoursOn(found, stay.Sequence, stay.Status, c.night, nil)) + " " + t.Faint.Of(nights)
		lines = append(lines, c.detailLine(label, guest, stay.Record, stay.Waiting, rest))
	}
	return lines
}

func (c *calendarScreen) detailLine(label, value string, r *model.Record, waiting bool, rest string) string {
	t, at := c.theme, c.moment.at
	when := r.Event.At.Time().In(c.zone).Format(" · 2 Jan 15:04 MST")
	start := " " + t.Faint.Of(text.Pad(label, 13)) + text.Pad(value+" ", min(max(c.room.Width/5+4, 15), 32)) +
		t.statusLabelAt(statusThen(r.Status, waiting, at), at) + t.Faint.Of(fmt.Sprintf(" · event %d", r.Sequence))
	if r.Event.At == 0 || text.Width(start+when+rest) > c.room.Width {
		when = ""
	}
	return start + t.Faint.Of(when) + rest
}

// atReceiver tells what the receiver has, where that may not be the cell's value.
func (c *calendarScreen) atReceiver(cell state.Cell) string {
	t, seen := c.theme, text.NightValue(cell.Seen)
	switch {
	case !cell.Waiting:
		return ""
	case c.supplied(c.moment.at).Of(cell.Current.Sequence) != health.NoEvidence:
		return t.Info.Of(" · " + cmp.Or(text.Recovery(c.view.Snapshot, cell.Current.Sequence, c.zone), "held by the receiver"))
	case cell.Seen.Record == nil:
		return t.Warn.Of(" · none was delivered")
	case seen == text.NightValue(cell.Current) && text.NightChanges(cell) != "":
		return t.Warn.Of(" · " + text.NightChanges(cell))
	case seen == text.NightValue(cell.Current):
		return t.Faint.Of(" · as last delivered")
	case c.room.Narrow():
		return t.Warn.Of(" · saw " + seen)
	}
	return t.Warn.Of(fmt.Sprintf(" · the guest probably saw %s, from event %d", seen, cell.Seen.Sequence))
}
