package monitor

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"loomwatch/feed/archive"
	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/model/index"
)

// Ack takes those of the sequences that raise an alarm in the view out of the
// verdict. With undo it puts back those that were acknowledged, or that a store was
// wrongly said to confirm. It returns which they were.
func (m *Monitor) Ack(v *View, sequences model.Ranges, note string, undo bool) (model.Ranges, error) {
	if v.Snapshot.FromFiles {
		return nil, Usage(errors.New("acknowledgements are kept in the archive, so they can't be made on saved files"))
	}
	if !undo {
		alarming := sequences.Intersect(v.Alarming())
		return alarming, m.record(v.archive, model.Action{Kind: model.Acked, Sequences: alarming, Note: note})
	}
	acknowledged := sequences.Intersect(v.Evidence.Acknowledged)
	confirmed := sequences.Intersect(v.Evidence.Confirmed).Minus(acknowledged)
	return acknowledged.Plus(confirmed...), cmp.Or(
		m.record(v.archive, model.Action{Kind: model.Unacked, Sequences: acknowledged, Note: note}),
		m.record(v.archive, model.Action{Kind: model.Withdrawn, Sequences: confirmed, Note: note}),
	)
}

func (m *Monitor) record(a *archive.Archive, action model.Action) error {
	if len(action.Sequences) == 0 {
		return nil
	}
	defer m.notify()
	action.Who, action.At = m.config.Who, a.Snapshot().Clock(time.Now())
	return a.Record(action)
}

// UnreadError refuses a prune that would write off events that nobody has seen.
type UnreadError struct{ Unread model.Ranges }

func (e *UnreadError) Error() string {
	return fmt.Sprintf("history is not fully read (%s unread: %s), and what is pruned is never read again. Nothing was dropped",
		model.Count(e.Unread.Len(), "event"), e.Unread)
}

// PruningTime is the present for a prune: the earlier of this machine's and
// Doorloom's, so that a clock that has run ahead loses nothing.
func PruningTime(s *index.Snapshot) time.Time { return time.Now().Add(min(s.ClockOffset, 0)) }

func planPrune(s *index.Snapshot, cutoff time.Time, force bool) (health.Pruning, error) {
	if unread := s.Unread(); len(unread) > 0 && !force {
		return health.Pruning{}, model.WithRemedy(&UnreadError{unread}, model.ForcePrune)
	}
	return health.PlanPrune(s, cutoff, PruningTime(s), force), nil
}

// PlanPrune tells what Prune would do now.
func (m *Monitor) PlanPrune(cutoff time.Time, force bool) (health.Pruning, error) {
	return planPrune(m.Snapshot(), cutoff, force)
}

// Prune drops the events from before the cutoff for good. Unless forced, it keeps
// those that still matter, and refuses while history is unread.
func (m *Monitor) Prune(cutoff time.Time, force bool) (done health.Pruning, err error) {
	a, _ := m.source()
	var refusal error
	err = a.Prune(func(s *index.Snapshot) model.Ranges {
		done, refusal = planPrune(s, cutoff, force)
		return done.Drop
	})
	return done, cmp.Or(refusal, err)
}
