package health

import (
	"cmp"
	"slices"
	"time"

	"loomwatch/model"
	"loomwatch/model/index"
)

// Pruning is what a prune would do.
type Pruning struct {
	Drop    model.Ranges // held or not
	Dropped int64        // the held events among them
	Unread  int64        // those that would never be read
	Kept    int          // older events that still matter
	// Misdated counts the events dated before the cutoff that come after Boundary,
	// the first event that is not. They stay, since their dates may be wrong.
	Misdated int
	Boundary int64
}

// PlanPrune chooses the sequences from before the cutoff to drop. Unless forced, it
// keeps what the verdict or a recovery may still need.
func PlanPrune(s *index.Snapshot, cutoff, now time.Time, force bool) Pruning {
	var p Pruning
	old, seen := model.Nothing, 0
	for e, at := range datedBackward(s, 1, latestTime(s, now)) {
		switch {
		case at == 0 || !at.Time().Before(cutoff):
			old.To, p.Boundary, p.Misdated = 0, e.Sequence, seen
		case old.To == 0:
			old.To = e.Sequence
			fallthrough
		default:
			seen++
		}
	}
	p.Drop = model.RangesOf(old).Minus(s.Gaps()).Minus(s.Pruned)
	if !force {
		keep := stillNeeded(s, old, now)
		p.Drop, p.Kept = p.Drop.Minus(keep.Ranges()), keep.Len()
	}
	p.Dropped, p.Unread = p.Drop.Intersect(s.Held).Len(), p.Drop.Intersect(s.Unread()).Len()
	return p
}

// stillNeeded selects the old events without which the verdict would change:
//   - open events, drifted ones, and those set aside by the receiver's store;
//   - events at risk, or that would be if their acknowledgement were undone, with
//     the earlier events that give their age and a booking's former stay;
//   - what shows a lasting stall, or shows that there is none;
//   - the history by which a feed is judged quiet now;
//   - the later accepted event that may make a handler drop one at risk;
//   - the later events that overlap any of these. Without those, the kept ones would
//     seem to be the newest for their keys, and a recovery would send old values.
func stillNeeded(s *index.Snapshot, old model.Range, now time.Time) index.Selection {
	evidence := EvidenceFrom(s.Actions)
	exposures := FindUndelivered(s, evidence, latestTime(s, now))
	evidence.Acknowledged = nil
	f, tonight := Examine(s, evidence, now, DefaultThresholds), model.Tonight(now)
	exposures = append(exposures, f.Undelivered...)
	stale, oldestStale := map[model.Stream][]*Undelivered{}, map[int64]int64{}
	for i := range exposures {
		if x := &exposures[i]; x.Needed(tonight) {
			stream := s.Keys(x.Entry).Stream
			stale[stream] = append(stale[stream], x)
			property := s.PropertyOf(x.Header)
			oldestStale[property] = min(cmp.Or(oldestStale[property], x.Sequence), x.Sequence)
		}
	}
	named := evidence.SetAside.Plus(JudgeDrift(f.Differences, now).Sequences...).
		Plus(lastAccepted(s, oldestStale, evidence.Resent)...).Plus(showsQuiet(s, f, now))
	if stall, lasts := f.Deliveries.lasting(); lasts {
		named = named.Plus(stall.Sequences).Plus(stall.Precedents...)
	}
	needed := s.Select(old, func(e index.Entry) bool {
		if s.IsOpen(e) || named.Contains(e.Sequence) {
			return true
		}
		if e.Status == model.Delivered && e.Booking == 0 {
			return false
		}
		k := s.Keys(e)
		return slices.ContainsFunc(stale[k.Stream], func(x *Undelivered) bool {
			return e.Sequence >= x.Origin && k.Overlaps(s.Keys(x.Entry))
		})
	}).Ranges()

	// Undelivered events after the last delivery's would look like a stall without it.
	if last := f.Deliveries.LastSequence; last != 0 {
		remaining := needed.Plus(model.Above(old.To)).Within(model.Above(last))
		if len(s.UndeliveredSequences().Intersect(remaining)) > 0 {
			needed = needed.Plus(model.Range{From: last, To: last})
		}
	}
	return withLaterOverlaps(s, s.Only(needed), true).Within(old)
}

// lastAccepted finds, for each property, the newest event past the given sequence that
// its handler has accepted.
func lastAccepted(s *index.Snapshot, after map[int64]int64, resent model.Ranges) model.Ranges {
	var found []model.Range
	for e := range s.Backward(model.Everything) {
		if len(after) == 0 {
			break
		}
		property := s.PropertyOf(e.Header)
		if seq, wanted := after[property]; wanted && (e.Sequence <= seq || e.Status == model.Delivered || resent.Contains(e.Sequence)) {
			found = append(found, model.Range{From: e.Sequence, To: e.Sequence})
			delete(after, property)
		}
	}
	return model.RangesOf(found...)
}

// showsQuiet is the events that make the present silence an alarm, if it is one.
func showsQuiet(s *index.Snapshot, f *Findings, now time.Time) model.Range {
	if !f.unusual(f.LastEvent.Until(model.StampOf(s.PolledAt))) {
		return model.Nothing
	}
	for e, at := range datedBackward(s, 1, latestTime(s, now)) {
		if at.Until(f.LastEvent) >= quietHistory {
			return model.Above(e.Sequence - 1)
		}
	}
	return model.Everything
}
