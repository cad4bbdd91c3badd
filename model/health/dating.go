package health

import (
	"cmp"
	"iter"
	"slices"

	"loomwatch/model"
	"loomwatch/model/index"
)

// timeSlack is how many seconds an event's time may run ahead of the present, or
// of the events after it, and still be believed.
const timeSlack = 60

// dater judges events' times by their place in the feed, newest first. One wrong
// occurred_at would otherwise hide an outage, or stop a prune.
type dater struct {
	present         model.Stamp
	next, afterNext model.Stamp // the times of the two events that follow, where they are plausible
}

func (d *dater) plausible(at model.Stamp) bool {
	return at != 0 && int64(at) <= int64(d.present)+timeSlack
}

// date takes an event's occurred_at, and gives the time to judge it by. An event
// is at least as old as those after it. It takes two of them to overrule a
// plausible time, since a single one may itself be dated too early.
func (d *dater) date(at model.Stamp) model.Stamp {
	if !d.plausible(at) {
		return d.next
	}
	judged := at
	if later := max(d.next, d.afterNext); d.afterNext != 0 && int64(at) > int64(later)+timeSlack {
		judged = d.next
	}
	d.next, d.afterNext = at, d.next
	return judged
}

// datedBackward yields the held events from a sequence up, newest first, each with the
// time to judge it by. That is its occurred_at, unless this is missing or too
// late to be true. It is 0 for such an event with none after it.
func datedBackward(s *index.Snapshot, from int64, present model.Stamp) iter.Seq2[index.Entry, model.Stamp] {
	return func(yield func(index.Entry, model.Stamp) bool) {
		d := dater{present: present}
		for e := range s.Backward(model.Range{From: from, To: model.Everything.To}) {
			if !yield(e, d.date(e.At)) {
				return
			}
		}
	}
}

// datedAmong is datedBackward for the events that choose marks in each block.
func datedAmong(s *index.Snapshot, present model.Stamp, choose func(*index.Block) index.Bits) iter.Seq2[index.Entry, model.Stamp] {
	return func(yield func(index.Entry, model.Stamp) bool) {
		d, unseen := dater{present: present}, model.Everything
		for _, b := range slices.Backward(s.Blocks) {
			chosen, block := choose(b), index.BlockRange(b.Number)
			if chosen == (index.Bits{}) {
				continue
			}
			d.skip(s, unseen.Intersect(model.Above(block.To)))
			unseen.To = block.From - 1
			for i := len(b.Headers) - 1; i >= 0; i-- {
				at := d.date(b.Headers[i].At)
				if chosen.Has(i) && !yield(b.Entry(i), at) {
					return
				}
			}
		}
	}
}

// skip passes over the events of r, of which only the first two plausible times matter.
func (d *dater) skip(s *index.Snapshot, r model.Range) {
	times := make([]model.Stamp, 0, 2)
	for e := range s.Entries(r) {
		if d.plausible(e.At) {
			times = append(times, e.At)
		}
		if len(times) == 2 {
			break
		}
	}
	for _, at := range slices.Backward(times) {
		d.date(at)
	}
}

// judgedTime is the time that datedBackward gives one event.
func judgedTime(s *index.Snapshot, e index.Entry, present model.Stamp) model.Stamp {
	d := dater{present: present}
	d.skip(s, model.Above(e.Sequence))
	return d.date(e.At)
}

// LastEventTime is the time of the newest event that has a believable one, or 0.
func LastEventTime(s *index.Snapshot, present model.Stamp) model.Stamp {
	for _, at := range datedBackward(s, 1, present) {
		if at != 0 {
			return at
		}
	}
	return 0
}

// agesCountTo is the moment up to which ages count: the present or, for saved files, the
// time of their newest event.
func agesCountTo(s *index.Snapshot, present model.Stamp) model.Stamp {
	if !s.FromFiles {
		return present
	}
	_, newest := s.Period()
	return cmp.Or(LastEventTime(s, present), newest)
}

// acceptedTime is when a delivered event was accepted, given the time that datedBackward
// gave it. That time stands in for a delivered_at that is missing, in the future,
// or as wrong as the event's own date.
func acceptedTime(h index.Entry, dated, present model.Stamp) model.Stamp {
	sharesWrongDate := dated != h.At && h.At != 0 && int64(h.StatusAt)+timeSlack >= int64(h.At)
	if d := (dater{present: present}); !d.plausible(h.StatusAt) || sharesWrongDate {
		return dated
	}
	return max(h.StatusAt, dated)
}
