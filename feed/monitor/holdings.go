package monitor

import (
	"cmp"
	"context"

	"loomwatch/feed/archive"
	"loomwatch/model"
	"loomwatch/model/health"
)

// holdings is what the receiver's store says of events.
type holdings struct {
	held     model.Ranges // of the undelivered ones
	setAside model.Ranges
	// lacks is those that the archive had as confirmed before the store was asked, and
	// that it does not hold: it was restored from a backup, or is another store.
	lacks   model.Ranges
	actions int // how many the archive had then
}

// readHoldings asks the receiver's store, which must exist.
func (m *Monitor) readHoldings(ctx context.Context, store *Target, a *archive.Archive) (h *holdings, err error) {
	s := a.Snapshot()
	undelivered := s.UndeliveredSequences()
	h = &holdings{actions: len(s.Actions)}
	if h.held, err = store.Holds(ctx, &source{m: m, Archive: a}, s.Only(undelivered)); err != nil {
		return nil, err
	}
	h.lacks = model.Marked(s.Actions, model.Received, model.Withdrawn).Intersect(undelivered).Minus(h.held)
	h.setAside, err = store.SetAside(ctx)
	return h, err
}

// over lays a reading over what the archive has recorded.
func (h *holdings) over(recorded health.Evidence, actions int) health.Evidence {
	// An action since then may be an apply that made up for what it lacked.
	if actions == h.actions {
		recorded.Confirmed = recorded.Confirmed.Minus(h.lacks)
	}
	recorded.Confirmed, recorded.SetAside = recorded.Confirmed.Plus(h.held...), h.setAside
	return recorded
}

// recordHoldings brings the archive's record of the receiver's store up to date, so
// that everyone who reads the archive has the same verdict.
func (m *Monitor) recordHoldings(a *archive.Archive, store *Target, h *holdings) error {
	recorded := health.EvidenceFrom(a.Snapshot().Actions)
	held := h.held.Minus(recorded.Confirmed)
	if len(held) > 0 {
		held = held.Intersect(m.nearlyLate(a))
	}
	note := func(kind model.ActionKind, sequences model.Ranges) error {
		return m.record(a, model.Action{Kind: kind, Sequences: sequences, Target: store.String()})
	}
	return cmp.Or(
		note(model.Received, held), note(model.Withdrawn, h.lacks.Intersect(recorded.Confirmed)),
		note(model.SetAside, h.setAside.Minus(recorded.SetAside)), note(model.AsideCleared, recorded.SetAside.Minus(h.setAside)),
	)
}

// nearlyLate is the undelivered events that are halfway to raising an alarm, for
// someone without evidence about them. Most others are delivered a moment later, and
// need no entry in the log.
func (m *Monitor) nearlyLate(a *archive.Archive) (late model.Ranges) {
	v := m.View()
	for i := range v.Undelivered {
		if x := &v.Undelivered[i]; v.archive == a && x.Newest && x.Late(v.AsOf, v.Limits.Warn/2) {
			late = late.Extended(x.Sequence)
		}
	}
	return late
}
