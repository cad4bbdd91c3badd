package monitor

import (
	"errors"
	"time"

	"loomwatch/feed/archive"
	"loomwatch/model"
)

// Ack takes those of the sequences that raise an alarm in the view out of the
// verdict, or with undo puts acknowledged ones back. It returns which they were.
func (m *Monitor) Ack(v *View, sequences model.Ranges, note string, undo bool) (model.Ranges, error) {
	if v.Snapshot.Saved {
		return nil, Usage(errors.New("acknowledgements are kept in the archive, so they can't be made on saved files"))
	}
	action := model.Action{Kind: model.Acked, Sequences: sequences.Intersect(v.Alarming()), Note: note}
	if undo {
		action.Kind, action.Sequences = model.Unacked, sequences.Intersect(v.Snapshot.Acked())
	}
	return action.Sequences, m.record(v.archive, action)
}

func (m *Monitor) record(a *archive.Archive, action model.Action) error {
	if len(action.Sequences) == 0 {
		return nil
	}
	defer m.notify()
	action.Who, action.At = m.config.Who, time.Now()
	return a.Record(action)
}

// Prune drops the events from before the cutoff for good. It returns how many
// went, and how many from then were kept because they still matter.
func (m *Monitor) Prune(cutoff time.Time, force bool) (dropped int64, kept int, err error) {
	a, _ := m.source()
	err = a.Prune(func(s *model.Snapshot) (drop model.Ranges) {
		drop, kept = s.Prunable(cutoff, time.Now(), force)
		dropped = drop.Intersect(s.Held).Len()
		return drop
	})
	return dropped, kept, err
}
