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
	exactMode envelopeMode = iota
	indentedMode
	hexMode
	changesMode
	numModes
)

func (m envelopeMode) String() string { return [...]string{"exact", "indented", "hex", "changes"}[m] }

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
}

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
	v, zone, subject := e.view, e.zone, envelopeSubject{e.seq, e.mode, e.room.Width - 2, e.zoneName()}
	// A final status can't change, but the events to compare with may still arrive.
	loaded := e.revision
	if entry, held := v.Snapshot.Find(e.seq); held && entry.Status.Final() && (e.mode != changesMode || len(v.Unread) == 0) {
		loaded = revision{actions: len(v.Snapshot.Actions)}
	}
	opening := e.opened.load(e.ctx, subject, loaded, func(ctx context.Context) (o opened, err error) {
		if o.record, err = readEvent(ctx, v, subject.seq); err != nil {
			return o, err
		}
		doc, err := document(ctx, v, o.record, subject.mode)
		o.facts, o.page = text.Facts(o.record, v.Snapshot, zone), widget.NewPager(doc, subject.width)
		return o, err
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

func document(ctx context.Context, v *monitor.View, r *model.Record, mode envelopeMode) (text.Doc, error) {
	switch mode {
	case indentedMode:
		return text.Pretty(r.Envelope), nil
	case hexMode:
		return text.Hex(r.Envelope), nil
	case changesMode:
		revisions, err := state.Revisions(ctx, v.Snapshot, v.Reader(), r.Sequence)
		return text.Changes(revisions, r.Event.At.Time(), len(v.Unread.Within(model.Range{From: 1, To: r.Sequence})) > 0), err
	default:
		return text.Exact(r.Envelope), nil
	}
}

func (e *envelopeScreen) name() string         { return "Event " + model.Sequence(e.seq) }
func (e *envelopeScreen) selectedEvent() int64 { return e.seq }

func (e *envelopeScreen) found() [][]int {
	if !e.opened.good() || !e.matches.good() {
		return nil
	}
	return e.matches.value
}

func (e *envelopeScreen) factLines() []string {
	t, o := e.theme, e.opened.value
	var lines []string
	for _, f := range o.facts {
		look := widget.Style("")
		switch f.Kind {
		case text.TitleFact:
			look = t.Strong
		case text.StatusFact:
			look = t.status[o.record.Status]
		case text.ActionFact:
			look = t.Info
		}
		wrapped := widget.Paragraphs(look, e.room.Width-10, f.Text)
		for j, line := range wrapped[:min(len(wrapped), 2)] {
			lines = append(lines, " "+t.Faint.Of(text.Pad([...]string{f.Label, ""}[j], 8))+line)
		}
	}
	return lines[:min(len(lines), e.room.Height/2)]
}

func (e *envelopeScreen) height() int { return max(e.room.Height-len(e.factLines())-1, 1) }

func (e *envelopeScreen) draw() []string {
	t, page := e.theme, e.opened.value.page
	// The last event stays up while the next loads, which takes under a frame.
	if e.opened.err != nil || e.opened.value.record == nil {
		return t.pending(e.room, e.opened.err)
	}
	var modes string
	for m := range numModes {
		if label := " " + m.String() + " "; m == e.mode {
			modes += t.ActiveTab.Of(label)
		} else {
			modes += t.Faint.Of(label)
		}
	}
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
		{key: keys.view, do: func() tea.Msg {
			e.rewind()
			return envelopeModeMsg{(e.mode + 1) % numModes}
		}},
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
