package ui

import (
	"context"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/model"
	"loomwatch/model/index"
	"loomwatch/model/query"
	"loomwatch/model/state"
	"loomwatch/ui/text"
	"loomwatch/ui/widget"
)

// bookingScreen tells one booking's story, oldest step first.
type bookingScreen struct {
	scene
	booking uint64 // the key of its headers
	story   loader[uint64, bookingStory]
	fetcher fetcher
	list    widget.List
}

type bookingStory struct {
	steps []state.BookingStep
	told  []string // by step
}

// Above the steps are the heading, the card, a rule and the column names.
const bookingTop = 6

func (b *bookingScreen) height() int {
	if b.previewed {
		return max(b.room.Height-bookingTop, 1)
	}
	return max(b.room.Height-bookingTop-3, 1)
}

func (b *bookingScreen) preview() previewSubject  { return previewSubject{seq: b.list.Selected()} }
func (b *bookingScreen) click(_, row int) tea.Msg { return clickRow(&b.list, row-bookingTop) }

func (b *bookingScreen) name() string {
	if steps := b.story.value.steps; len(steps) > 0 {
		return "Booking " + text.CutName(text.Safe(steps[0].Event.BookingID), 16)
	}
	return "Booking"
}

func (b *bookingScreen) selectedEvent() int64 { return b.list.Selected() }

func (b *bookingScreen) sync(latest scene) tea.Cmd {
	b.scene = latest
	v, booking := b.view, b.booking
	loading := b.story.load(b.ctx, booking, b.propertyRevision(), func(ctx context.Context) (story bookingStory, err error) {
		story.steps, err = state.BookingStory(ctx, v.Snapshot, v.Reader(), booking)
		for _, step := range story.steps {
			story.told = append(story.told, text.BookingStep(step))
		}
		return story, err
	})
	steps := b.story.value.steps
	b.list.Sync(widget.Rows{Len: len(steps), ID: func(row int) int64 { return steps[row].Sequence }}, b.height())
	return tea.Batch(loading, b.fetcher.sync(latest, query.Scope{Types: []model.Type{model.Booking}, Range: model.Everything}, 0))
}

func (b *bookingScreen) actions() []action {
	steps := b.story.value.steps
	if len(steps) == 0 {
		return nil
	}
	open := func() tea.Msg {
		b.list.Move(0)
		return openEnvelope(b.list.Selected(), func(_ int64, step int) (int64, bool) { return b.list.Step(step) })
	}
	ticket := func() tea.Msg {
		s := b.view.Snapshot
		return b.offerTicket("the booking's story", true, text.BookingTicket(steps, s, b.zone), text.RedactedBookingTicket(steps, s, b.zone),
			[]string{"events", query.Set("status:any", "booking", steps[0].Event.BookingID)}, "--redact")
	}
	return append(moves(b.height(), b.list.Move),
		action{key: keys.open, do: open}, b.madeAction(steps[0]), action{key: keys.copy, do: ticket},
		b.applyAction(oneEvent(steps[len(steps)-1].Sequence), everything))
}

// madeAction opens the calendar as it stood when the booking was made.
func (b *bookingScreen) madeAction(first state.BookingStep) action {
	e := &first.Event
	if e.At == 0 || e.Property == 0 || e.Nights.Count == 0 {
		return unavailable(keys.moment, "Its first event lacks a time, a property or a stay, so there is no moment to show.")
	}
	calendar := openNight(e.Property, e.Nights.First, e.At)
	if first.Made {
		return ask(relabel(keys.moment, "when it was made"), calendar)
	}
	return ask(relabel(keys.moment, "when first seen"),
		inOrder{calendar, say("The event that made this booking is not held. This is the moment of the first that is.")})
}

func (b *bookingScreen) draw() []string {
	t, steps := b.theme, b.story.value.steps
	switch {
	case !b.story.good():
		return t.pending(b.room, b.story.err)
	case len(steps) == 0:
		return t.Notice(b.room, "No event of this booking is held any more.")
	}
	now := &steps[len(steps)-1].Event
	title := t.Heading.Of(b.name()) + "  " + t.Strong.Of(text.GuestOr(state.LastGuest(steps).Name, now))
	first, end := b.list.Visible()
	var entries []index.Entry
	for _, step := range steps[first:end] {
		if e, held := b.view.Snapshot.Find(step.Sequence); held {
			entries = append(entries, e)
		}
	}
	table := stepTable{table: b.newTable(entries)}
	table.kind, table.property = 0, 0
	lines := slices.Concat([]string{b.heading(title, b.caveat(&b.fetcher))}, b.card(),
		[]string{t.Rule(t.Heading.Of("Story"), b.storyNote(), b.room.Width), table.header("what happened")})
	for row := first; row < end; row++ {
		e, held := b.view.Snapshot.Find(steps[row].Sequence)
		if !held {
			continue
		}
		line := table.start(e) + b.story.value.told[row]
		// A narrow row has no room to add to what its status says.
		if missed := text.Missed(steps[row]); missed != "" && !b.room.Narrow() {
			line = widget.Spread(line, " "+b.missedLook(steps[row]).Of(missed), b.room.Width-2)
		}
		lines = append(lines, t.Row(line, row == b.list.At, b.room.Width))
	}
	if b.previewed {
		return lines
	}
	step := steps[b.list.At]
	return append(widget.Fill(lines, widget.Size{Width: b.room.Width, Height: bookingTop + b.height()}),
		t.Rule(t.Heading.Of("Event "+model.Sequence(step.Sequence)), b.missedLook(step).Of(text.Missed(step)), b.room.Width),
		" "+b.story.value.told[b.list.At],
		" "+t.status[step.Status].Of(text.Delivery(step.Record, b.view.Snapshot, b.zone)))
}

func (b *bookingScreen) missedLook(step state.BookingStep) widget.Style {
	if step.Overtaken {
		return b.theme.Faint
	}
	return b.theme.Warn
}

// storyNote counts the steps, unless saved files may lack some.
func (b *bookingScreen) storyNote() string {
	steps := b.story.value.steps
	if lacking := text.StepsLacking(steps, b.view.Snapshot); lacking != "" {
		return b.theme.Warn.Of(lacking)
	}
	return b.theme.Faint.Of(model.Count(len(steps), "step"))
}

// card sets what Doorloom has beside what the endpoint has accepted.
func (b *bookingScreen) card() []string {
	t, steps := b.theme, b.story.value.steps
	last := steps[len(steps)-1]
	accepted := t.Warn.Of("none of these steps")
	for _, step := range steps {
		if step.Status == model.Delivered {
			accepted = t.Warn.Of(text.Booking(&step.Event)) + t.Faint.Of(" · event "+model.Sequence(step.Sequence))
		}
	}
	switch standing := text.Standing(b.supplied(0).Of(last.Sequence)); {
	case last.Status == model.Delivered:
		accepted = t.Good.Of("the same")
	case last.Status == model.NoStatus:
		accepted = t.Faint.Of("unknown: " + text.Meaning(last.Status))
	case standing != "":
		accepted += t.Info.Of(" · the last step was " + standing)
	}
	line := func(label, value string) string { return " " + t.Faint.Of(text.Pad(label, 19)) + value }
	known := state.LastGuest(steps)
	guest := text.GuestOr(known.Name, &last.Event) + "  " + t.Faint.Of(text.Safe(known.Mobile))
	if id := last.Event.ExternalID; id != "" {
		guest += t.Faint.Of("  your id " + text.Safe(id))
	}
	return []string{line("guest", guest), line("at Doorloom", t.Strong.Of(text.Booking(&last.Event))), line("endpoint accepted", accepted)}
}
