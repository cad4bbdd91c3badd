package ui

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/feed/monitor"
	"loomwatch/model"
	"loomwatch/model/index"
	"loomwatch/model/state"
	"loomwatch/ui/text"
	"loomwatch/ui/widget"
)

type envelopeMode int

const (
	readableMode envelopeMode = iota
	exactMode
	indentedMode
	hexMode
	changesMode
	numModes
)

var envelopeModes = []string{"readable", "exact", "indented", "hex", "changes"}

// envelopeScreen shows one event down to its bytes.
type envelopeScreen struct {
	scene
	seq int64
	// neighbour finds the event before or after in the list this was opened from.
	neighbour func(seq int64, step int) (int64, bool)

	opened  loader[envelopeSubject, opened]
	matches loader[matchSubject, [][]int]
	term    string
	match   int
	reveal  bool // the current match is to be scrolled to
	top     int
}

type envelopeSubject struct {
	seq   int64
	mode  envelopeMode
	width int
	zone  string
	// filled puts the indented envelope after the readable view, in rows that would be blank.
	filled bool
}

// A readable view is filled from so many rows, with an envelope of up to so many bytes.
const fillFrom, longestFill = 28, 64 << 10

type matchSubject struct {
	envelopeSubject
	term   string
	length int
}

type opened struct {
	record *model.Record
	facts  []text.EventFact
	page   widget.Pager
}

func openEnvelope(seq int64, neighbour func(int64, int) (int64, bool)) openMsg {
	return openMsg{&envelopeScreen{seq: seq, neighbour: neighbour}}
}

func readEvent(ctx context.Context, v *monitor.View, seq int64) (*model.Record, error) {
	records, err := index.Fetch(ctx, v.Reader(), seq)
	if err == nil && records[seq] == nil {
		err = fmt.Errorf("event %d is no longer in the archive", seq)
	}
	return records[seq], err
}

func (e *envelopeScreen) sync(latest scene) tea.Cmd {
	e.scene = latest
	subject := envelopeSubject{e.seq, e.mode, e.room.Width - 2, e.zoneName(), e.room.Height >= fillFrom}
	opening := e.opened.load(e.ctx, subject, e.eventRevision(e.seq, e.mode), func(ctx context.Context) (opened, error) {
		return openEvent(ctx, latest, subject, 0)
	})
	if !e.opened.good() {
		return opening
	}
	page, term := e.opened.value.page, e.term
	finding := e.matches.load(e.ctx, matchSubject{subject, term, len(page.Text)}, revision{}, func(context.Context) ([][]int, error) {
		return page.Find(term), nil
	})
	if found := e.found(); e.reveal && len(found) > 0 {
		e.match, e.reveal = (e.match%len(found)+len(found))%len(found), false
		if line := page.LineOf(found[e.match][0]); line < e.top || line >= e.top+e.height() {
			e.top = line - e.height()/3
		}
	}
	e.top = max(min(e.top, len(page.Lines)-e.height()), 0)
	return tea.Batch(opening, finding)
}

// eventRevision changes with what a view of an event shows. A final status can't change,
// but the events to compare with may still arrive.
func (s scene) eventRevision(seq int64, mode envelopeMode) revision {
	compares := mode == readableMode || mode == changesMode
	if entry, held := s.view.Snapshot.Find(seq); held && entry.Status.Final() && (!compares || len(s.view.Unread) == 0) {
		return revision{actions: len(s.view.Snapshot.Actions), verified: s.view.Snapshot.Verification}
	}
	current := s.revision
	current.verified = s.view.Snapshot.Verification
	return current
}

// openEvent reads an event for a past moment, or 0 for the present.
func openEvent(ctx context.Context, s scene, subject envelopeSubject, at model.Stamp) (o opened, err error) {
	if o.record, err = readEvent(ctx, s.view, subject.seq); err != nil {
		return o, err
	}
	found := standingFor(s.verified(at), o.record.Sequence, o.record.Status)
	doc, err := document(ctx, s.view, o.record, subject.mode, found)
	if subject.filled && subject.mode == readableMode && len(o.record.Envelope) <= longestFill {
		doc = doc.Then("Envelope", text.Pretty(o.record.Envelope))
	}
	o.facts, o.page = text.Facts(o.record, s.view.Snapshot, s.zone), widget.NewPager(doc, subject.width)
	return o, err
}

func document(
	ctx context.Context, v *monitor.View, r *model.Record, mode envelopeMode, found *model.Verification,
) (text.Doc, error) {
	switch mode {
	case indentedMode:
		return text.Pretty(r.Envelope), nil
	case hexMode:
		return text.Hex(r.Envelope), nil
	case exactMode:
		return text.Exact(r.Envelope), nil
	default:
	}
	difference, err := state.NewDifference(ctx, v.Snapshot, v.Reader(), r.Sequence)
	partial := len(v.Unread.Within(model.Range{From: 1, To: r.Sequence})) > 0
	if mode == changesMode {
		return text.Changes(difference.Revisions(), r.Event.At.Time(), partial), err
	}
	return text.Readable(r, difference, found, partial), err
}

func (e *envelopeScreen) name() string         { return "Event " + model.Sequence(e.seq) }
func (e *envelopeScreen) selectedEvent() int64 { return e.seq }

func (e *envelopeScreen) visibleEvents() []index.Entry {
	if entry, held := e.view.Snapshot.Find(e.seq); held {
		return []index.Entry{entry}
	}
	return nil
}

func (e *envelopeScreen) found() [][]int {
	if !e.opened.good() || !e.matches.good() {
		return nil
	}
	return e.matches.value
}

// factLines is the heading and what is known about the event. The facts about its bytes
// go with the views of them.
func (e *envelopeScreen) factLines() []string {
	t, o := e.theme, e.opened.value
	if o.record == nil {
		return nil
	}
	event := &o.record.Event
	title := t.Heading.Of("Event "+model.Sequence(o.record.Sequence)) + "  " + t.Strong.Of(text.Safe(event.TypeName))
	if event.Property != 0 {
		title += "  " + e.propertyTitle(event.Identity)
	}
	lines := []string{e.heading(title, "")}
	for _, f := range o.facts {
		switch {
		case f.Kind == text.TitleFact:
			f.Label, f.Text = "Id", text.Safe(event.ID)
		case f.Kind == text.BytesFact && e.mode == readableMode:
			continue
		}
		wrapped := widget.Paragraphs(t.factLook(f, o.record), e.room.Width-10, f.Text)
		for j, line := range wrapped[:min(len(wrapped), 2)] {
			lines = append(lines, " "+t.Faint.Of(text.Pad([...]string{f.Label, ""}[j], 8))+line)
		}
	}
	if since := text.BookingSince(e.outdated[o.record.Sequence], event.At.Time()); since != "" {
		lines = slices.Insert(lines, 1, " "+t.Faint.Of("Booking ")+t.Warn.Of(since))
	}
	return lines[:min(len(lines), e.room.Height/2)]
}

func (t *theme) factLook(f text.EventFact, r *model.Record) widget.Style {
	switch f.Kind {
	case text.StatusFact:
		return t.status[r.Status]
	case text.DriftFact:
		return t.Warn
	case text.ActionFact:
		return t.Info
	default:
		return ""
	}
}

func (e *envelopeScreen) height() int { return max(e.room.Height-len(e.factLines())-1, 1) }

func (e *envelopeScreen) draw() []string {
	t, page := e.theme, e.opened.value.page
	// The last event stays up while the next loads, which takes under a frame.
	if e.opened.err != nil || e.opened.value.record == nil {
		return t.pending(e.room, e.opened.err)
	}
	modes := t.Tabs(int(e.mode), envelopeModes...)
	position := fmt.Sprintf("lines %d–%d of %s", e.top+1, min(e.top+e.height(), len(page.Lines)), model.Number(len(page.Lines)))
	if found := e.found(); len(found) > 0 {
		position = fmt.Sprintf("match %d of %s", e.match+1, model.Number(len(found)))
	} else if e.term != "" {
		position = t.Warn.Of("not in this view")
	}
	lines := append(e.factLines(), t.Rule(modes, t.Faint.Of(position), e.room.Width))
	for _, line := range page.Draw(t.Theme, e.top, e.height(), e.found(), e.match) {
		lines = append(lines, " "+line)
	}
	return lines
}

func (e *envelopeScreen) rewind() { e.top, e.match, e.reveal = 0, 0, true }

func (e *envelopeScreen) show(mode envelopeMode) tea.Msg {
	e.rewind()
	return envelopeModeMsg{mode}
}

func (e *envelopeScreen) click(column, row int) tea.Msg {
	if mode := widget.TabAt(column-1, envelopeModes...); mode >= 0 && row == len(e.factLines()) {
		return e.show(envelopeMode(mode))
	}
	return nil
}

func (e *envelopeScreen) stepAction(k key.Binding, by int) action {
	return action{key: k, do: func() tea.Msg {
		seq, ok := e.neighbour(e.seq, by)
		if !ok {
			return say("No more events that way in this list.")
		}
		e.seq = seq
		e.rewind()
		return nil
	}}
}

func saveEnvelope(r *model.Record) tea.Msg {
	name := fmt.Sprintf("event-%d.json", r.Sequence)
	return askForFile("Save the exact bytes", "", name, r.Event.Type.MayNameGuests(), func(_ string, redact bool) (contents, error) {
		envelope := r.Envelope
		if redact {
			envelope = r.Redacted().Envelope
		}
		return func(_ context.Context, w io.Writer) error {
			_, err := w.Write(envelope)
			return err
		}, nil
	})
}

func copyEnvelope(r *model.Record) tea.Msg {
	return offerCopy("the exact bytes", r.Event.Type.MayNameGuests(), string(r.Envelope), string(r.Redacted().Envelope))
}

func (e *envelopeScreen) actions() []action {
	jump := func(by int) func() { return func() { e.match, e.reveal = e.match+by, true } }
	actions := []action{
		{key: keys.view, do: func() tea.Msg { return e.show((e.mode + 1) % numModes) }},
		e.stepAction(keys.previous, -1), e.stepAction(keys.next, 1),
		{key: keys.search, do: func() tea.Msg {
			find := func(term string) { e.term, e.match, e.reveal = term, 0, true }
			return searchIn(len(e.factLines()), find, ask(keys.accept, closeModalMsg{}))
		}},
	}
	if len(e.found()) > 0 {
		actions = append(actions, handle(keys.nextMatch, jump(1)), handleHidden(keys.previousMatch, jump(-1)))
	}
	if r := e.opened.value.record; r != nil && r.Sequence == e.seq {
		actions = append(actions,
			action{key: keys.copy, do: func() tea.Msg { return copyEnvelope(r) }},
			action{key: keys.save, do: func() tea.Msg { return saveEnvelope(r) }})
	}
	return slices.Concat(actions, []action{e.ticketAction(keys.ticket, e.seq), e.applyAction(oneEvent(e.seq), everything)},
		moves(e.height(), func(by int) { e.top = max(e.top+by, 0) }))
}
