package ui

import (
	"loomwatch/model"
	"loomwatch/model/index"
	"loomwatch/model/state"
	"loomwatch/ui/text"
)

// stepTable lays out the events of a history: when each was sent and when it was
// accepted, as of a past moment or 0 for the present.
type stepTable struct {
	table
	at model.Stamp
}

// stepColumns joins the cells before a step's story. One with no width is left out.
func (t stepTable) stepColumns(sequence, sent, accepted, kind, property string) string {
	gap := "  "
	if t.narrow {
		gap = " "
	}
	line := text.Right(sequence, t.sequence) + gap + text.Fit(sent, t.clock) + gap + text.Fit(accepted, max(t.clock+2, 14)) + gap
	if t.kind > 0 {
		line += text.Fit(kind, t.kind) + gap
	}
	if t.property > 0 {
		line += text.FitName(property, t.property) + gap
	}
	return line
}

func (t stepTable) header(story string) string {
	return " " + t.theme.Faint.Of(t.stepColumns("seq", "sent "+t.zoneName(), "accepted", "type", "property")+story)
}

// waiting reports whether the event had not been accepted by a past moment.
func (t stepTable) waiting(e index.Entry) bool {
	return t.at != 0 && e.Status != model.NoStatus && !state.Scope{At: t.at}.Accepted(e.Header)
}

func (t stepTable) start(e index.Entry) string {
	look, accepted := t.theme, t.statusOf(e)
	// That an event has drifted matters more than when it was accepted.
	switch drifted := t.at == 0 && t.view.Drift.Sequences.Contains(e.Sequence); {
	case t.waiting(e):
		accepted = look.statusLabelAt(model.Pending, t.at)
	case e.Status == model.Delivered && e.StatusAt != 0 && !drifted:
		accepted = look.mark(e.Status) + " " + t.time(e.StatusAt)
	}
	return t.stepColumns(look.Faint.Of(model.Sequence(e.Sequence)), look.Faint.Of(t.time(e.At)), accepted, t.kindOf(e), t.label(e))
}
