package webhook

import (
	"context"

	"loomwatch/feed/apply"
	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/model/index"
)

// widen adds to the chosen events whatever keeps a re-send from doing harm:
//   - the earlier events of the same properties that the receiver still needs, since
//     a handler that keeps one sequence per property would drop them afterwards;
//   - the later events that overlap any of these, so that a handler that applies
//     whatever it gets still ends on the newest state.
//
// A booking that has moved brings in another property, so this goes on until nothing is added.
func (s *webhookRun) widen(ctx context.Context) error {
	chosen := s.Only.Ranges()
	if len(chosen) == 0 {
		return nil
	}
	var earlier model.Ranges
	for {
		wanted := chosen.Plus(earlier...)
		snap, err := s.readAbove(ctx, wanted[0].From)
		if err != nil {
			return err
		}
		// A chosen event that has been pruned since must not vanish silently.
		if gone := wanted.Minus(snap.Held); len(gone) > 0 {
			return apply.StopAtGap(snap, gone[0])
		}
		all := health.WithLaterOverlaps(snap, snap.Only(wanted))
		needed, unread, err := s.needed(ctx, health.PropertiesOf(snap, all))
		if err != nil {
			return err
		}
		if more := health.MustGoBefore(s.Source.Snapshot(), all, needed); len(more) > 0 {
			earlier = earlier.Plus(more...)
			continue
		}
		s.Only, s.Result.Unsent = &all, all.Ranges()
		s.Result.Earlier, s.Result.Overlapping = earlier.Len(), int64(all.Len())-wanted.Len()
		s.Result.Unread = unread.Plus(snap.Unread().Plus(snap.Gaps()...).Within(model.Above(wanted[0].From))...)
		s.noteMayDrop(snap, snap.Only(wanted))
		return nil
	}
}

func (s *webhookRun) needed(ctx context.Context, properties []int64) (needed, unread model.Ranges, err error) {
	if s.Needed == nil || len(properties) == 0 {
		return nil, nil, nil
	}
	return s.Needed(ctx, properties)
}

// readAbove has all history after seq read, as far as it can be.
func (s *webhookRun) readAbove(ctx context.Context, seq int64) (*index.Snapshot, error) {
	snap := s.Source.Snapshot()
	rest := model.Above(seq).Intersect(model.Range{From: 1, To: s.Head})
	for {
		unread := snap.Unread().Within(rest)
		if len(unread) == 0 {
			return snap, nil
		}
		var err error
		snap, err = s.Source.Await(ctx, unread[0].From)
		if err != nil {
			return nil, err
		}
		if snap.Unread().Contains(unread[0].From) {
			rest = rest.Intersect(model.Above(unread[0].To))
		}
	}
}

// noteMayDrop lists the events that the handler may answer with 200 and drop.
func (s *webhookRun) noteMayDrop(snap *index.Snapshot, events index.Selection) {
	var resent []model.Range
	for _, action := range snap.Actions {
		sameHandler := action.Target == s.spec.String() && (action.Kind == model.Sent || action.Kind == model.Resent)
		if sameHandler || action.Kind == model.Resent && s.Receiver {
			resent = append(resent, action.Sequences...)
		}
	}
	s.Result.MayDrop = health.MayBeDropped(snap, events, model.RangesOf(resent...))
	s.Result.LaterDelivered = s.Result.MayDrop.Len()
}
