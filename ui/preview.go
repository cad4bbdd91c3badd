package ui

import (
	"context"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/model"
	"loomwatch/model/state"
	"loomwatch/ui/text"
	"loomwatch/ui/widget"
)

// previewer is a list whose selected event is shown beside or below it, where there is room.
type previewer interface{ preview() previewSubject }

type previewSubject struct {
	seq   int64       // 0 for none
	at    model.Stamp // the past moment that the list shows, if any
	words string      // to highlight, one a line
}

// Beside a list of the full width there must be room for a table of nights, and below
// one, for ten rows of each.
const previewBesideFrom, previewBelowFrom = 176, 28

// splitForPreview divides a screen's room. The preview's part is empty if there is too little.
func splitForPreview(room widget.Size) (list, pane widget.Size) {
	list = room
	switch {
	case room.Width >= previewBesideFrom:
		pane = widget.Size{Width: max(room.Width*3/8, 66), Height: room.Height}
		list.Width -= pane.Width
	case room.Height >= previewBelowFrom:
		pane = widget.Size{Width: room.Width, Height: room.Height * 3 / 8}
		list.Height -= pane.Height
	}
	return list, pane
}

// previewPane shows an event as its envelope's screen first would.
type previewPane struct {
	size  widget.Size
	shown loader[previewRequest, previewed]
}

type previewRequest struct {
	previewSubject
	view envelopeSubject
}

type previewed struct {
	opened
	at      model.Stamp
	waiting bool // at that moment
	matches [][]int
}

func (p *previewPane) sync(s scene, subject previewSubject) tea.Cmd {
	if subject.seq == 0 {
		p.shown.stop()
		p.shown.value = previewed{}
		return nil
	}
	// The envelope also has the matches that a table leaves out.
	filled := p.size.Height >= fillFrom || subject.words != ""
	v, request := s.view, previewRequest{subject, envelopeSubject{subject.seq, readableMode, p.size.Inner().Width, s.zoneName(), filled}}
	return p.shown.load(s.ctx, request, s.eventRevision(subject.seq, readableMode), func(ctx context.Context) (o previewed, err error) {
		o.opened, err = openEvent(ctx, s, request.view, subject.at)
		if err != nil {
			return o, err
		}
		if e, held := v.Snapshot.Find(subject.seq); held && subject.at != 0 {
			o.at, o.waiting = subject.at, e.Status != model.NoStatus && !state.Scope{At: subject.at}.Accepted(e.Header)
		}
		o.matches = o.page.Find(strings.Split(subject.words, "\n")...)
		return o, nil
	})
}

// draw keeps the last event up while the next loads, which takes under a frame.
func (p *previewPane) draw(s scene) []string {
	t, o, inner := s.theme, p.shown.value, p.size.Inner()
	switch {
	case p.shown.err != nil:
		return t.Box("Preview", "", "", widget.Paragraphs(t.Bad, inner.Width, text.Safe(text.Error(p.shown.err))), p.size)
	case o.record == nil || o.at != p.shown.subject.at:
		return widget.Fill(nil, p.size)
	}
	lines := widget.Paragraphs(t.status[statusThen(o.record.Status, o.waiting, o.at)], inner.Width,
		text.DeliveryThen(o.record, o.waiting, s.view.Snapshot, s.zone))
	if o.at == 0 {
		found := standingFor(s.verified(0), o.record.Sequence, o.record.Status)
		if n := len(found.Of(o.record.Sequence)); n > 0 {
			lines = append(lines, t.Warn.Of(driftMark+" your application lacks "+model.Count(n, "value")+" of it"))
		}
		if done := text.LastAction(s.view.Snapshot, o.record.Sequence, s.zone); done != "" {
			lines = append(lines, widget.Paragraphs(t.Info, inner.Width, done)...)
		}
		if since := text.BookingSince(s.outdated[o.record.Sequence], o.record.Event.At.Time()); since != "" {
			lines = append(lines, t.Warn.Of(since))
		}
	}
	if inner.Height > 12 {
		lines = append(lines, t.Faint.Of("sent at "+text.Time(o.record.Event.At, s.zone)), "")
	}
	// A match that is out of sight is the reason why the row is listed.
	height, top := max(inner.Height-len(lines), 0), 0
	if len(o.matches) > 0 {
		top = max(o.page.LineOf(o.matches[0][0])-height+1, 0)
	}
	footnote := t.hint(keys.calendar)
	if o.record.Event.Type == model.Booking {
		footnote += t.hint(keys.booking)
	}
	footnote = strings.TrimSpace(footnote + t.hint(keys.events) + t.hint(relabel(keys.preview, "hide")))
	if rest := len(o.page.Lines) - height; rest > 0 {
		footnote = t.Faint.Of(model.Count(rest, "more line")+" · ") + footnote
	}
	note := text.Type(&o.record.Event)
	if o.record.Event.Property != 0 {
		note += " · " + text.CutName(text.Property(o.record.Event.Identity), inner.Width/2)
	}
	lines = slices.Concat(lines, o.page.Draw(t.Theme, top, height, o.matches, 0))
	return t.Box("Event "+model.Sequence(o.record.Sequence), t.Faint.Of(note), footnote, lines, p.size)
}
