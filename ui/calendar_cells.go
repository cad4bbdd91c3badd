package ui

import (
	"slices"
	"strings"

	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/model/state"
	"loomwatch/ui/text"
	"loomwatch/ui/widget"
)

// Marks that a calendar and the grid share.
const (
	doubleMark = "!!"
	closedMark = "░"
	driftMark  = text.DriftMark
)

// month is a calendar with its cells already spelled out.
type month struct {
	*state.Calendar
	days []dayCells
}

type dayCells struct {
	values [3]nightCell // by model.WindowTypes
	stays  stayCell
	closed bool
}

// nightCell is one value on one night.
type nightCell struct {
	value, seen string // seen is what was last delivered, if that is something else
	seenBare    string // the same, for a narrow cell
	yours       string // what the receiver was seen to have instead
	sequence    int64
	status      model.Status // as of the calendar's moment
	known       bool
}

// routine reports whether nothing is wrong with it.
func (c nightCell) routine() bool { return c.status == model.Delivered && c.yours == "" }

// mark says what is wrong. An event that was never delivered explains a difference by itself.
func (c nightCell) mark() string {
	if c.status == model.Delivered && c.yours != "" {
		return driftMark
	}
	return statusMarks[c.status]
}

func (c nightCell) drift() string { return c.mark() + " " + c.value + " yours " + c.yours }

// stayCell is a night's stays, as a piece of a bar. Its status is the worst of theirs.
type stayCell struct {
	nightCell
	starts, ends bool // the nights before and after have other stays
	double       bool
}

func spell(calendar *state.Calendar) month {
	m := month{calendar, make([]dayCells, len(calendar.Days))}
	for i, day := range calendar.Days {
		m.days[i] = dayCells{stays: spellStays(day, calendar.At), closed: day.Closed == state.Yes}
		for t, cell := range day.Cells {
			m.days[i].values[t] = spellValue(cell, calendar.At)
		}
		night, stays := calendar.Nights.First+model.Night(i), &m.days[i].stays
		differs := func(by int) bool {
			if other := i + by; other >= 0 && other < len(calendar.Days) {
				return !sameStays(day, calendar.Days[other])
			}
			return slices.ContainsFunc(day.Stays, func(s state.Stay) bool { return !s.Event.Nights.Contains(night + model.Night(by)) })
		}
		stays.starts, stays.ends = differs(-1), differs(1)
	}
	return m
}

func sameStays(a, b state.Day) bool {
	same := func(x, y state.Stay) bool { return x.Sequence == y.Sequence && x.Left == y.Left }
	return a.DoubleBooked == b.DoubleBooked && slices.EqualFunc(a.Stays, b.Stays, same)
}

func spellValue(cell state.Cell, at model.Stamp) nightCell {
	if cell.Current.Record == nil {
		return nightCell{}
	}
	c := nightCell{
		value: text.Brief(cell.Current), sequence: cell.Current.Sequence, known: true,
		status: statusThen(cell.Current.Status, cell.Waiting, at),
	}
	if cell.Waiting && text.Brief(cell.Seen) != c.value {
		c.seen, c.seenBare = text.Brief(cell.Seen), text.Bare(cell.Seen)
	}
	return c
}

func spellStays(day state.Day, at model.Stamp) (c stayCell) {
	var names []string
	for _, stay := range day.Stays {
		name := text.GuestOr(stay.Guest, &stay.Event)
		if stay.Left {
			name = "former: " + name
		}
		names = append(names, name)
		if status := statusThen(stay.Status, stay.Waiting, at); !c.known || severity(status) > severity(c.status) {
			c.nightCell = nightCell{sequence: stay.Sequence, status: status, known: true}
		}
	}
	c.value, c.double = strings.Join(names, ", "), day.DoubleBooked == state.Yes
	if len(names) > 1 {
		c.value = model.Number(len(names)) + "× " + c.value
	}
	return c
}

// cellLook is the colour of a cell that is not routine.
func (t *theme) cellLook(c nightCell) widget.Style {
	if c.mark() == driftMark {
		return t.Warn
	}
	return t.status[c.status]
}

// cell draws a value. One that was delivered is plain, so that the others stand out:
// they have the mark of their status, and the last delivered value where that differs.
func (t *theme) cell(c nightCell, supplied health.Evidence, width int) string {
	marked := t.status[c.status].Of(statusMarks[c.status] + " " + c.value)
	switch standing := supplied.Of(c.sequence); {
	case !c.known:
		return t.Faint.Of("?")
	case c.yours != "":
		return t.cellLook(c).Of(widget.Fitting(width, c.drift(), c.mark()+" "+c.value))
	case c.status == model.Delivered && c.value == text.NoRestrictions:
		return t.Border.Of("–")
	case c.status == model.Delivered:
		return c.value
	case standing != health.NoEvidence:
		return widget.Fitting(width, t.mark(c.status)+" "+c.value+t.Info.Of(" "+text.Standing(standing)), marked)
	case c.seen != "":
		return widget.Fitting(width, marked+t.Faint.Of(" saw "+c.seen), marked+t.Faint.Of(" saw "+c.seenBare), marked)
	}
	return marked
}

// stayLabel names a night's stays, with what is wrong first. It has no colours.
func stayLabel(c stayCell, supplied health.Evidence) string {
	label := c.value
	if c.status != model.Delivered {
		label = strings.TrimSpace(statusMarks[c.status] + " " + label + " " + text.Standing(supplied.Of(c.sequence)))
	}
	if c.mark() == driftMark {
		label = driftMark + " " + label
	}
	if c.double {
		label = doubleMark + " " + label
	}
	return label
}

// stayBars draws a run of nights' stays, each night in so many columns.
func (t *theme) stayBars(days []dayCells, supplied health.Evidence, width int) (line string) {
	for len(days) > 0 {
		nights := 1
		for nights < len(days) && !days[nights].stays.starts {
			nights++
		}
		line, days = line+t.stayBar(days[0].stays, days[nights-1].stays.ends, supplied, nights*width), days[nights:]
	}
	return line
}

// stayBar stops a column short if its stay ends there.
func (t *theme) stayBar(c stayCell, ends bool, supplied health.Evidence, width int) string {
	if !c.known {
		return text.Spaces(width)
	}
	look, fill, length := t.Bar, " ", width
	switch {
	case c.double:
		look = t.BadBadge
	case c.status == model.Failed || c.status == model.Dead || c.yours != "":
		look = t.WarnBadge
	}
	if look == "" {
		fill = "━"
	}
	if ends {
		length--
	}
	label := text.Pad(text.Cut(fill+stayLabel(c, supplied), length-1), min(text.Width(stayLabel(c, supplied))+2, length))
	return look.Of(label+strings.Repeat(fill, length-text.Width(label))) + text.Spaces(width-length)
}

func isWeekend(n model.Night) bool { return n-mondayOf(n) >= 5 }

func mondayOf(n model.Night) model.Night { return n - model.Night((n.Time().Weekday()+6)%7) }

// weekday names a night's day, in capitals at the weekend.
func (t *theme) weekday(n model.Night, layout string) string {
	if isWeekend(n) {
		return t.Busy.Of(strings.ToUpper(n.Time().Format(layout)))
	}
	return t.Faint.Of(n.Time().Format(layout))
}
