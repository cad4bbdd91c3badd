package health

import (
	"slices"

	"loomwatch/model"
)

// Evidence is what is known of events at the receiver, apart from Doorloom's
// statuses. The kinds prove different things, so they are never merged.
type Evidence struct {
	// Acknowledged events and gaps are a person's responsibility, until that is undone.
	Acknowledged model.Ranges
	// Confirmed events are held by the receiver's store, or a verify found their values.
	Confirmed model.Ranges
	// Resent events got a 2xx from the receiver's handler. That is no proof:
	// handlers answer 200 to a late or repeated event, and drop it.
	Resent model.Ranges
	// SetAside events reached the receiver's store, which could not apply them.
	SetAside model.Ranges
}

// EvidenceFrom reads the hand-over log.
func EvidenceFrom(actions []model.Action) Evidence {
	return Evidence{
		Acknowledged: model.Marked(actions, model.Acked, model.Unacked),
		Confirmed:    model.Marked(actions, model.Received, model.Withdrawn).Plus(model.Marked(actions, model.Verified, model.Withdrawn)...),
		Resent:       model.Marked(actions, model.Resent, ""),
		SetAside:     model.Marked(actions, model.SetAside, model.AsideCleared),
	}
}

// Clear is the events and gaps that no longer count towards the verdict.
func (e Evidence) Clear() model.Ranges { return e.Acknowledged.Plus(e.Confirmed...) }

// Equal reports whether the two say the same of every event.
func (e Evidence) Equal(o Evidence) bool {
	return slices.Equal(e.Acknowledged, o.Acknowledged) && slices.Equal(e.Confirmed, o.Confirmed) &&
		slices.Equal(e.Resent, o.Resent) && slices.Equal(e.SetAside, o.SetAside)
}

// Standing is the strongest evidence about one event.
type Standing uint8

// The standings, from weakest to strongest.
const (
	NoEvidence Standing = iota
	ResentOnly
	Acknowledged
	Confirmed
)

// Clear reports whether the event no longer counts towards the verdict.
func (s Standing) Clear() bool { return s >= Acknowledged }

// Of gives an event's standing.
func (e Evidence) Of(seq int64) Standing {
	switch {
	case e.Confirmed.Contains(seq):
		return Confirmed
	case e.Acknowledged.Contains(seq):
		return Acknowledged
	case e.Resent.Contains(seq):
		return ResentOnly
	}
	return NoEvidence
}
