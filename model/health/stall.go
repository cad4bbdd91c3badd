package health

import (
	"slices"
	"time"

	"loomwatch/model"
	"loomwatch/model/index"
)

// A working queue tries an event within this time.
const firstAttempt = 10 * time.Second

// Stall is a stretch of time in which events waited and Doorloom delivered none.
type Stall struct {
	Start     model.Stamp // the time of the first event after the last delivery
	End       model.Stamp // the next delivery; 0 while it lasts
	Resumed   model.Stamp // the first delivery of the kind that waited; 0 until there is one
	Sequences model.Range // from the first event that waited to the last

	// A property or a type that was failing before the last delivery is a narrower
	// trouble than a stall, however quiet the rest of the feed is. GeneralSince is
	// the time of the first event that such a trouble does not explain, or 0.
	GeneralSince model.Stamp
	// Refused says that an attempt has failed, or hangs, among the events from then on.
	Refused bool
	// Precedents is the earlier events that show such a trouble, or that there was none.
	Precedents model.Ranges
}

// general reports whether more than one known trouble had lasted that long by then.
func (st Stall) general(by model.Stamp, lasted time.Duration) bool {
	return st.GeneralSince != 0 && st.GeneralSince.Until(by) >= lasted
}

// Deliveries is when Doorloom did and did not deliver.
type Deliveries struct {
	Last         model.Stamp // 0 when none is held
	LastSequence int64
	Stalls       []Stall // oldest first; only the last may still last
}

// moment orders deliveries and events. Times are whole seconds, so within one
// second the sequence decides.
type moment struct {
	at       model.Stamp
	sequence int64
}

func compareMoments(a, b moment) int {
	if a.at != b.at {
		return int(int64(a.at) - int64(b.at))
	}
	return int(min(max(a.sequence-b.sequence, -1), 1))
}

// FindDeliveries finds the stall that lasts, if there is one, and those that ended at
// or after from and were general for at least the shortest time.
func FindDeliveries(s *index.Snapshot, from, present model.Stamp, shortest time.Duration) Deliveries {
	first, floor := reachOfStalls(s, from)
	var accepted []moment
	var slow []sighting
	for e, at := range datedBackward(s, first, present) {
		waited := e.Status != model.NoStatus
		if e.Status == model.Delivered {
			acceptedAt := acceptedTime(e, at, present)
			waited = at.Until(acceptedAt) >= shortest
			if acceptedAt >= floor && acceptedAt != 0 {
				accepted = append(accepted, moment{acceptedAt, e.Sequence})
			}
		}
		if waited && at >= floor && at != 0 {
			slow = append(slow, sighting{Entry: e, at: at})
		}
	}
	slices.Reverse(accepted)
	slices.SortFunc(accepted, compareMoments)
	slices.Reverse(slow)

	var d Deliveries
	if n := len(accepted); n > 0 {
		d.Last, d.LastSequence = accepted[n-1].at, accepted[n-1].sequence
	}
	// The events that occurred between the same two deliveries are one stall.
	byNextDelivery := map[int][]sighting{}
	var order []int
	for _, e := range slow {
		next, _ := slices.BinarySearchFunc(accepted, moment{e.at, e.Sequence}, compareMoments)
		if byNextDelivery[next] == nil {
			order = append(order, next)
		}
		byNextDelivery[next] = append(byNextDelivery[next], e)
	}
	slices.Sort(order)
	lost := s.Gaps().Plus(s.Pruned...)
	for _, next := range order {
		var before index.Entry
		if next > 0 {
			before, _ = s.Find(accepted[next-1].sequence)
		}
		waiting := byNextDelivery[next]
		if next == len(accepted) {
			// A delivery may be among the events that are lost, so only those after them count.
			waiting = slices.DeleteFunc(waiting, func(e sighting) bool { return e.Sequence < lost.Max() })
			if len(waiting) > 0 {
				d.Stalls = append(d.Stalls, newStall(s, waiting, before, 0))
			}
			continue
		}
		end := accepted[next]
		if end.at < from || waiting[0].at.Until(end.at) < shortest || !heldThrough(s, waiting, end) {
			continue
		}
		if stall := newStall(s, waiting, before, end.at); stall.general(end.at, shortest) {
			stall.Resumed = resumedAt(s, waiting, accepted[next:])
			d.Stalls = append(d.Stalls, stall)
		}
	}
	return d
}

// A stall of this many properties was not theirs alone.
const manyProperties = 3

// resumedAt finds the first of the deliveries that speaks for the events that waited. Where
// those were few properties', it is one of theirs; where several had one type alone, of that type.
func resumedAt(s *index.Snapshot, waiting []sighting, since []moment) model.Stamp {
	properties, oneType := map[int64]bool{}, true
	for _, e := range waiting {
		properties[s.PropertyOf(e.Header)], oneType = true, oneType && e.Type == waiting[0].Type
	}
	delete(properties, 0)
	for _, delivery := range since {
		e, _ := s.Find(delivery.sequence)
		otherType := oneType && len(properties) > 1 && e.Type != waiting[0].Type
		otherProperty := len(properties) > 0 && len(properties) < manyProperties && !properties[s.PropertyOf(e.Header)]
		if !otherProperty && !otherType {
			return delivery.at
		}
	}
	return 0
}

// reachOfStalls bounds the search: a stall that reaches from began after the
// delivery at floor, and nothing before the sequence first happened after that.
func reachOfStalls(s *index.Snapshot, from model.Stamp) (first int64, floor model.Stamp) {
	for _, b := range s.Blocks {
		if b.LastDelivery < from {
			floor = max(floor, b.LastDelivery)
		}
	}
	for _, b := range s.Blocks {
		if max(b.Newest, b.LastDelivery) >= floor {
			return index.BlockRange(b.Number).From, floor
		}
	}
	return 1, floor
}

// heldThrough reports whether every event of a stall is held. One that is not may
// have been delivered in the middle of it.
func heldThrough(s *index.Snapshot, waiting []sighting, end moment) bool {
	return s.Held.Covers(model.Range{From: waiting[0].Sequence, To: max(waiting[len(waiting)-1].Sequence, end.sequence)})
}

// newStall describes the events that waited after the delivery of before, which
// has no header if there was none.
func newStall(s *index.Snapshot, waiting []sighting, before index.Entry, end model.Stamp) Stall {
	first := waiting[0]
	stall := Stall{Start: first.at, End: end, Sequences: model.Range{From: first.Sequence, To: waiting[len(waiting)-1].Sequence}}
	property := s.PropertyOf(first.Header)
	explained := 0
	for _, belongs := range []func(index.Entry) bool{
		func(e index.Entry) bool { return property != 0 && s.PropertyOf(e.Header) == property },
		func(e index.Entry) bool { return e.Type == first.Type },
	} {
		precedent, failing := findPrecedent(s, first, before, belongs)
		if precedent.Header != nil {
			stall.Precedents = stall.Precedents.Plus(model.Range{From: precedent.Sequence, To: precedent.Sequence})
		}
		if !failing {
			continue
		}
		count := 0
		// An event that is never tried is not explained by one that was.
		for count < len(waiting) && belongs(waiting[count].Entry) && (!waiting[count].untried() || precedent.Status == model.Pending) {
			count++
		}
		explained = max(explained, count)
	}
	for _, e := range waiting[explained:] {
		stall.Start = min(stall.Start, e.at)
		stall.GeneralSince = model.Earlier(stall.GeneralSince, e.at)
		stall.Refused = stall.Refused || e.refused()
	}
	return stall
}

// findPrecedent finds the previous event of a property or a type, and reports whether it
// was failing while the last delivery, which was another's, got through.
func findPrecedent(s *index.Snapshot, first sighting, lastDelivered index.Entry, belongs func(index.Entry) bool) (index.Entry, bool) {
	if lastDelivered.Header == nil || belongs(lastDelivered) {
		return index.Entry{}, false
	}
	for e := range s.Backward(model.Range{From: 1, To: first.Sequence - 1}) {
		if belongs(e) {
			stillWaiting := e.Status == model.Delivered && e.StatusAt > first.at
			return e, stillWaiting || e.Status != model.Delivered && e.Status != model.NoStatus
		}
	}
	return index.Entry{}, false
}

// untried reports whether the queue has let the event wait without an attempt.
func (e sighting) untried() bool {
	return e.Status == model.Pending && e.at.Until(e.StatusAt) >= firstAttempt
}

// refused reports whether an attempt has failed. An old event that is being sent
// is on a retry, or the endpoint keeps it waiting.
func (e sighting) refused() bool {
	return e.Status == model.Failed || e.Status == model.Dead || e.Status == model.Delivering && e.at.Until(e.StatusAt) >= firstAttempt
}
