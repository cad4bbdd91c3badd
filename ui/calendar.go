package ui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/model/query"
	"loomwatch/model/state"
	"loomwatch/ui/text"
	"loomwatch/ui/widget"
)

// calendarScreen shows a month of one property's nights: as a grid where there
// is room for one, and otherwise as a list.
type calendarScreen struct {
	scene
	property int64
	night    model.Night
	month    loader[model.Span, month]
	fetcher  fetcher
	cursor   widget.Cursor // of the list
}

// month is a calendar with its cells already spelled out.
type month struct {
	*state.Calendar
	cells [][4]nightCell // the three window types, then the stays
}

// nightCell is one value on one night.
type nightCell struct {
	value, seen string // seen is what was last delivered, if that is something else
	seenBare    string // the same, for a narrow cell
	sequence    int64
	status      model.Status
	known       bool
}

const detailHeight = 6

// openCalendar starts at today or, for saved files, at the property's newest event.
func (s scene) openCalendar(property int64) openMsg {
	at := s.view.Now
	if latest := s.view.Catalog().Get(property).Latest(); s.view.Snapshot.FromFiles && latest != 0 {
		at = latest.Time()
	}
	return openMsg{&calendarScreen{property: property, night: model.NightOf(at.In(model.Kolkata))}}
}

func (c *calendarScreen) grid() bool {
	return !c.room.Narrow() && c.room.Height >= 2+6*cellHeight+detailHeight
}
func (c *calendarScreen) listHeight() int { return max(c.room.Height-2-detailHeight, 1) }

func (c *calendarScreen) sync(latest scene) tea.Cmd {
	c.scene = latest
	v, nights, property := c.view, c.night.Month(), c.property
	c.cursor.At = int(c.night - nights.First)
	c.cursor.Settle(nights.Count, c.listHeight())
	return tea.Batch(
		c.fetcher.sync(latest, query.Scope{Properties: []int64{property}, Range: model.Everything}, 0),
		c.month.load(c.ctx, nights, c.propertyRevision(property), func(ctx context.Context) (month, error) {
			calendar, err := state.NewCalendar(ctx, v.Snapshot, v.Reader(), property, nights, 0)
			if err != nil {
				return month{}, err
			}
			return spell(calendar), nil
		}))
}

// propertyRevision changes with the properties' own events. Most events are about
// other properties, and need no new reading here.
func (s scene) propertyRevision(properties ...int64) revision {
	return revision{properties: s.view.Catalog().Fingerprint(properties...)}
}

func spell(calendar *state.Calendar) month {
	m := month{calendar, make([][4]nightCell, len(calendar.Days))}
	for i, day := range calendar.Days {
		for t, cell := range day.Cells {
			if cell.Current.Record != nil {
				m.cells[i][t] = nightCell{value: text.Brief(cell.Current), sequence: cell.Current.Sequence, status: cell.Current.Status, known: true}
				if cell.Current.Status.Undelivered() && text.Brief(cell.Seen) != text.Brief(cell.Current) {
					m.cells[i][t].seen, m.cells[i][t].seenBare = text.Brief(cell.Seen), text.Bare(cell.Seen)
				}
			}
		}
		stays := &m.cells[i][3]
		for _, stay := range day.Stays {
			name := text.Guest(&stay.Event)
			if stay.Left {
				name = "left: " + name
			}
			if !stays.known || severity(stay.Status) > severity(stays.status) {
				*stays = nightCell{value: name, sequence: stay.Sequence, status: stay.Status, known: true}
			}
		}
		if len(day.Stays) > 1 {
			stays.value = fmt.Sprintf("%d× %s", len(day.Stays), stays.value)
		}
	}
	return m
}

func (c *calendarScreen) day() (state.Day, bool) {
	if !c.month.good() {
		return state.Day{}, false
	}
	return c.month.value.Days[c.night-c.month.value.Nights.First], true
}

func (c *calendarScreen) goToDate(typed string) (tea.Msg, error) {
	typed, nights := strings.TrimSpace(typed), c.night.Month()
	if day, err := strconv.Atoi(strings.TrimRight(strings.ToLower(typed), "stndrh")); err == nil && day >= 1 && day <= nights.Count {
		c.night = nights.First + model.Night(day-1)
		return nil, nil
	}
	if typed == "" {
		return nil, errors.New("type a date, such as 13 Oct")
	}
	night, err := query.Night(typed, c.view.Now)
	if err == nil {
		c.night = night
	}
	return nil, err
}

func (c *calendarScreen) shiftMonth(by int) {
	nights := c.night.Month()
	other := model.NightOf(nights.First.Time().AddDate(0, by, 0)).Month()
	c.night = min(other.First+c.night-nights.First, other.Last())
}

func (c *calendarScreen) actions() []action {
	across, down := model.Night(7), model.Night(1)
	if c.grid() {
		across, down = down, across
	}
	nights := c.night.Month()
	actions := []action{
		ask(relabel(keys.open, "history"), openMsg{&nightScreen{property: c.property, night: c.night}}),
		{key: keys.date, do: func() tea.Msg {
			return askForText("Go to a night", "Such as 13 Oct, 2026-10-13, today, or 13 for this month's.", "", c.goToDate)
		}},
		handleHidden(keys.earlier, func() { c.shiftMonth(-1) }), handle(relabel(keys.later, "next month"), func() { c.shiftMonth(1) }),
		handleHidden(keys.pageUp, func() { c.shiftMonth(-1) }), handleHidden(keys.pageDown, func() { c.shiftMonth(1) }),
		handleHidden(keys.left, func() { c.night -= across }), handleHidden(keys.right, func() { c.night += across }),
		handleHidden(keys.up, func() { c.night -= down }), handleHidden(keys.down, func() { c.night += down }),
		handleHidden(keys.halfUp, func() { c.night -= 7 }), handleHidden(keys.halfDown, func() { c.night += 7 }),
		handleHidden(keys.top, func() { c.night = nights.First }), handleHidden(keys.bottom, func() { c.night = nights.Last() }),
	}
	if day, ok := c.day(); ok {
		actions = append(actions, action{key: keys.copy, do: func() tea.Msg {
			identity := c.view.Catalog().Get(c.property).Identity
			return offerCopy("a summary of the night", len(day.Stays) > 0, text.NightTicket(identity, c.night, day, c.view.Snapshot, c.zone),
				text.RedactedNightTicket(identity, c.night, day, c.view.Snapshot, c.zone))
		}})
	}
	return append(actions, c.eventsAction(c.property))
}

// caveat says when a property's history is not all there.
func (s scene) caveat(f *fetcher) string {
	switch {
	case f.busy():
		return s.theme.Warn.Of("fetching its history…")
	case len(s.view.Unread) > 0 && !f.good():
		return s.theme.Warn.Of(fmt.Sprintf("history is %d%% read", s.view.History()))
	}
	return ""
}

func (c *calendarScreen) draw() []string {
	t, p := c.theme, c.view.Catalog().Get(c.property)
	title := " " + t.Heading.Of(text.Property(p.Identity)) + "  " + t.Strong.Of(c.night.Time().Format("January 2006")) + "  " +
		t.Faint.Of(text.Safe(p.Name))
	note := c.caveat(&c.fetcher)
	if note == "" {
		note = t.Faint.Of("? is unknown, not free")
	}
	lines := []string{widget.Spread(title, " "+note+" ", c.room.Width)}
	switch {
	case !c.month.good():
		return append(lines, t.pending(c.room, c.month.err)...)
	case c.grid():
		lines = append(lines, c.drawGrid()...)
	default:
		lines = append(lines, c.drawList()...)
	}
	return slices.Concat(lines, c.detail())
}

// supplied is the evidence that the receiver got events by other means than Doorloom.
// An acknowledgement says nothing of that, and must not hide it.
func (c *calendarScreen) supplied() health.Evidence {
	return health.Evidence{Confirmed: c.view.Evidence.Confirmed, Resent: c.view.Evidence.Resent}
}

// detail tells which event set each of the selected night's values.
func (c *calendarScreen) detail() []string {
	t := c.theme
	day, _ := c.day()
	lines := []string{t.Rule(t.Heading.Of(c.night.Time().Format("Monday 2 January 2006")),
		t.Faint.Of("delivered means "+text.Meaning(model.Delivered)), c.room.Width)}
	line := func(label, value string, r *model.Record, rest string) {
		when := r.Event.At.Time().In(c.zone).Format(" · 2 Jan 15:04 MST")
		if r.Event.At == 0 || c.room.Narrow() && rest != "" {
			when = ""
		}
		lines = append(lines, " "+t.Faint.Of(text.Pad(label, 13))+text.Pad(value+" ", max(c.room.Width/5-1, 15))+
			t.statusLabel(r.Status)+t.Faint.Of(fmt.Sprintf(" · event %d%s", r.Sequence, when))+rest)
	}
	supplied := c.supplied()
	for i, cell := range day.Cells {
		label, seen := model.WindowTypes[i].Short(), ""
		switch {
		case cell.Current.Record == nil:
			lines = append(lines, " "+t.Faint.Of(text.Pad(label, 13)+text.Cell(cell, c.view.Snapshot, c.zone)))
			continue
		case cell.Current.Status.Undelivered() && supplied.Of(cell.Current.Sequence) != health.NoEvidence:
			seen = t.Info.Of(" · " + cmp.Or(text.Recovery(c.view.Snapshot, cell.Current.Sequence, c.zone), "held by the receiver"))
		case cell.Seen.Record != nil && text.NightValue(cell.Seen) == text.NightValue(cell.Current):
			seen = t.Faint.Of(" · as last delivered")
		case cell.Seen.Record != nil && c.room.Narrow():
			seen = t.Warn.Of(" · saw " + text.NightValue(cell.Seen))
		case cell.Seen.Record != nil:
			seen = t.Warn.Of(fmt.Sprintf(" · the guest probably saw %s, from event %d", text.NightValue(cell.Seen), cell.Seen.Sequence))
		case cell.Current.Status.Undelivered():
			seen = t.Warn.Of(" · none was delivered")
		}
		line(label, t.Strong.Of(text.NightValue(cell.Current)), cell.Current.Record, seen)
	}
	for _, stay := range day.Stays {
		label, rest := "stay", ""
		if standing := supplied.Of(stay.Sequence); stay.Left && standing == health.NoEvidence {
			label, rest = "former stay", t.Warn.Of(" · the receiver still has it here")
		} else if stay.Left {
			label, rest = "former stay", t.Info.Of(" · "+text.Standing(standing))
		}
		line(label, text.Cut(text.Guest(&stay.Event), 24)+"  "+t.Faint.Of(text.Nights(stay.Event.Nights, c.night.Time())), stay.Record, rest)
	}
	return lines
}
