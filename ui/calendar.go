package ui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/model/index"
	"loomwatch/model/query"
	"loomwatch/model/state"
	"loomwatch/ui/text"
	"loomwatch/ui/widget"
)

// calendarScreen shows a month of one property's nights: in weeks where there
// is room for them, and otherwise as a list.
type calendarScreen struct {
	scene
	place
	moment  moment
	month   loader[monthSubject, month]
	fetcher fetcher
	cursor  widget.Cursor // of the list
	history nightScreen   // of the selected night, in the rows that are left over
}

type monthSubject struct {
	nights model.Span
	at     model.Stamp
}

const (
	detailHeight = 6
	// The history needs its rule, its column names and two rows to be worth showing.
	leastHistory = 4
)

// openCalendar starts at today or, for saved files, at the property's newest event.
func (s scene) openCalendar(property int64) openMsg {
	night := s.today()
	if latest := s.view.Catalog().Get(property).Latest(); s.view.Snapshot.FromFiles && latest != 0 {
		night = model.NightOf(latest.Time().In(model.Kolkata))
	}
	return openNight(property, night, 0)
}

// openNight opens the calendar on a night, at a past moment or 0 for the present.
func openNight(property int64, night model.Night, at model.Stamp) openMsg {
	return openMsg{&calendarScreen{place: place{property, night}, moment: moment{at: at, opened: at}}}
}

func (c *calendarScreen) name() string { return c.propertyName(c.property) }

func (c *calendarScreen) inWeeks() bool {
	return !c.room.Narrow() && c.room.Height >= 2+6*cellHeight+detailHeight
}

// monthHeight is the rows under the heading and the column names that the nights take.
func (c *calendarScreen) monthHeight() int {
	nights := c.night.Month()
	if c.inWeeks() {
		return (int(nights.Last()-mondayOf(nights.First))/7 + 1) * cellHeight
	}
	return max(min(c.room.Height-2-detailHeight, nights.Count), 1)
}

func (c *calendarScreen) historyHeight() int {
	return c.room.Height - 2 - c.monthHeight() - max(len(c.detail()), detailHeight)
}

func (c *calendarScreen) sync(latest scene) tea.Cmd {
	c.scene = latest
	stepping := c.moment.sync(latest, c.place)
	v, property, subject := c.view, c.property, monthSubject{c.night.Month(), c.moment.at}
	c.cursor.At = int(c.night - subject.nights.First)
	c.cursor.Settle(subject.nights.Count, c.monthHeight())
	// A stay elsewhere in the cluster can make a night here double-booked.
	cluster := v.Catalog().ClusterOf(property)
	fetching := c.fetcher.sync(latest, query.Scope{Properties: cluster, Range: model.Everything}, 0)
	revision := c.propertyRevision(cluster...)
	revision.verified = c.verified(subject.at)
	loading := c.month.load(c.ctx, subject, revision, func(ctx context.Context) (month, error) {
		calendar, err := state.NewCalendar(ctx, v.Snapshot, v.Reader(), property, subject.nights, subject.at)
		if err != nil {
			return month{}, err
		}
		return spell(calendar).markDrift(revision.verified), nil
	})
	var history tea.Cmd
	if latest.room.Height = c.historyHeight(); latest.room.Height >= leastHistory {
		c.history.place, c.history.at, c.history.pane = c.place, c.moment.at, true
		history = c.history.sync(latest)
	}
	return tea.Batch(stepping, fetching, loading, history)
}

func (c *calendarScreen) visibleEvents() []index.Entry { return c.history.visibleEvents() }

// propertyRevision changes with the properties' own events, and with any booking's.
// Most events are about other properties, and need no new reading here.
func (s scene) propertyRevision(properties ...int64) revision {
	return revision{properties: s.view.Catalog().Fingerprint(properties...)}
}

func (c *calendarScreen) day() (state.Day, bool) {
	if !c.month.good() || !c.month.value.Nights.Contains(c.night) {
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
	return nil, withoutInput(err)
}

func (c *calendarScreen) shiftMonth(by int) {
	nights := c.night.Month()
	other := model.NightOf(nights.First.Time().AddDate(0, by, 0)).Month()
	c.night = min(other.First+c.night-nights.First, other.Last())
}

func (c *calendarScreen) actions() []action {
	actions := []action{
		ask(relabel(keys.open, "history"), openMsg{&nightScreen{place: c.place, at: c.moment.at}}),
		{key: keys.date, do: func() tea.Msg {
			return askForText("Go to a night", "Such as 13 Oct, 2026-10-13, today, or 13 for this month's.", "", c.goToDate)
		}},
	}
	return slices.Concat(actions, c.moment.actions(c.scene), c.nightActions(), []action{c.eventsAction(c.property)}, c.moves())
}

// nightActions is what can be done with the selected night, once it is read.
func (c *calendarScreen) nightActions() []action {
	day, read := c.day()
	if !read {
		return nil
	}
	ticket := action{key: keys.copy, do: func() tea.Msg {
		identity, calendar, s := c.view.Catalog().Get(c.property).Identity, c.month.value.Calendar, c.view.Snapshot
		command := []string{"nights", "property:" + query.PropertyValue(s, c.property), "night:" + c.night.String()}
		if calendar.At != 0 {
			command = append(command, "--at", calendar.At.Time().In(c.zone).Format(time.RFC3339))
		}
		return c.offerTicket("a summary of the night", len(day.Stays) > 0,
			text.NightTicket(identity, calendar, c.night, s, c.zone), text.RedactedNightTicket(identity, calendar, c.night, s, c.zone), command)
	}}
	var sequences []int64
	for _, cell := range day.Cells {
		if cell.Current.Record != nil {
			sequences = append(sequences, cell.Current.Sequence)
		}
	}
	for _, stay := range day.Stays {
		sequences = append(sequences, stay.Sequence)
	}
	booking := unavailable(keys.booking, "No known booking has this night.")
	switch {
	case len(day.Stays) == 1:
		booking = ask(keys.booking, openMsg{&bookingScreen{booking: index.BookingKey(day.Stays[0].Event.BookingID)}})
	case len(day.Stays) > 1:
		only := slices.Index(nightTypes, model.Booking)
		booking = ask(relabel(keys.booking, "bookings"), openMsg{&nightScreen{place: c.place, at: c.moment.at, only: only}})
	}
	return []action{ticket, booking, c.applyNightAction(sequences, c.moment.at)}
}

// applyNightAction offers to apply the events that give a night its values and stays.
func (s scene) applyNightAction(sequences []int64, at model.Stamp) action {
	switch {
	case at != 0:
		return s.writes(unavailable(keys.apply, "Applying a past moment would bring back old values. Return to the present first."))
	case len(sequences) == 0:
		return s.writes(unavailable(keys.apply, "No event held gives this night a value, so there is nothing to apply."))
	}
	set := setOf(sequences)
	label := "the " + model.Count(set.Len(), "event") + " behind this night"
	return s.applyAction(scope{label, func() model.Ranges { return set }}, everything)
}

func setOf(sequences []int64) model.Ranges {
	each := make([]model.Range, len(sequences))
	for i, seq := range sequences {
		each[i] = model.Range{From: seq, To: seq}
	}
	return model.RangesOf(each...)
}

func (c *calendarScreen) moves() []action {
	across, down, nights := model.Night(7), model.Night(1), c.night.Month()
	if c.inWeeks() {
		across, down = down, across
	}
	return []action{
		handleHidden(keys.earlier, func() { c.shiftMonth(-1) }), handle(relabel(keys.later, "next month"), func() { c.shiftMonth(1) }),
		handleHidden(keys.pageUp, func() { c.shiftMonth(-1) }), handleHidden(keys.pageDown, func() { c.shiftMonth(1) }),
		handleHidden(keys.left, func() { c.night -= across }), handleHidden(keys.right, func() { c.night += across }),
		handleHidden(keys.up, func() { c.night -= down }), handleHidden(keys.down, func() { c.night += down }),
		handleHidden(keys.halfUp, func() { c.night -= 7 }), handleHidden(keys.halfDown, func() { c.night += 7 }),
		handleHidden(keys.top, func() { c.night = nights.First }), handleHidden(keys.bottom, func() { c.night = nights.Last() }),
	}
}

// caveat says when the history behind a screen is not all there.
func (s scene) caveat(f *fetcher) string {
	switch {
	case f.busy():
		return s.theme.Warn.Of("fetching its history…")
	case s.view.Snapshot.Unanswered():
		return s.theme.Warn.Of("Doorloom has not answered")
	case len(s.view.Unread) > 0:
		return s.theme.Warn.Of(fmt.Sprintf("history is %d%% read", s.view.History()))
	}
	return ""
}

func (c *calendarScreen) draw() []string {
	t, p := c.theme, c.view.Catalog().Get(c.property)
	title := t.Heading.Of(c.propertyTitle(p.Identity)) + "  " + t.Strong.Of(c.night.Time().Format("January 2006"))
	if !c.room.Narrow() && p.Name != "" {
		title += "  " + t.Faint.Of(text.Cut(text.Safe(p.Name), 40))
	}
	note := c.caveat(&c.fetcher)
	if note == "" && c.moment.at == 0 {
		note = t.Faint.Of("░ closed · ? unknown")
	}
	lines := []string{c.headingAt(c.moment.at, title, note)}
	switch {
	case !c.month.good():
		return append(lines, t.pending(c.room, c.month.err)...)
	case c.inWeeks():
		lines = append(lines, c.drawWeeks()...)
	default:
		lines = append(lines, c.drawList()...)
	}
	detail, room := c.detail(), max(c.room.Height-len(lines), 1)
	if len(detail) > room {
		more := fmt.Sprintf(" and %d more lines; enter lists every event", len(detail)-room+1)
		return slices.Concat(lines, detail[:room-1], []string{t.Faint.Of(more)})
	}
	if c.historyHeight() < leastHistory {
		return append(lines, detail...)
	}
	detail = widget.Fill(detail, widget.Size{Width: c.room.Width, Height: max(len(detail), detailHeight)})
	return slices.Concat(lines, detail, c.history.draw())
}

// supplied is the evidence that the receiver got events by other means than Doorloom.
// An acknowledgement says nothing of that, and must not hide it. A past moment has none.
func (s scene) supplied(at model.Stamp) health.Evidence {
	if at != 0 {
		return health.Evidence{}
	}
	return health.Evidence{Confirmed: s.view.Evidence.Confirmed, Resent: s.view.Evidence.Resent}
}
