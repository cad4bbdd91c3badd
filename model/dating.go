package model

import (
	"cmp"
	"iter"
)

// timeSlack is how many seconds an event's time may run ahead of the present, or
// of the events after it, and still be believed.
const timeSlack = 60

// dater judges events' times by their place in the feed, newest first. One wrong
// occurred_at would otherwise hide an outage, or stop a prune.
type dater struct {
	present         Stamp
	next, afterNext Stamp // the times of the two events that follow, where they are plausible
}

func (d *dater) plausible(at Stamp) bool { return at != 0 && int64(at) <= int64(d.present)+timeSlack }

// date takes an event's occurred_at, and gives the time to judge it by. An event
// is at least as old as those after it. It takes two of them to overrule a
// plausible time, since a single one may itself be dated too early.
func (d *dater) date(at Stamp) Stamp {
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

// Dated yields the held events from a sequence up, newest first, each with the
// time to judge it by. That is its occurred_at, unless this is missing or too
// late to be true. It is 0 for such an event with none after it.
func (s *Snapshot) Dated(from int64, present Stamp) iter.Seq2[Entry, Stamp] {
	return func(yield func(Entry, Stamp) bool) {
		d := dater{present: present}
		for e := range s.Backward(Range{from, Everything.To}) {
			if !yield(e, d.date(e.At)) {
				return
			}
		}
	}
}

// TimeOf is the time that Dated gives one event.
func (s *Snapshot) TimeOf(e Entry, present Stamp) Stamp {
	d := dater{present: present}
	for later := range s.Entries(Above(e.Sequence)) {
		if !d.plausible(later.At) {
			continue
		}
		if d.next != 0 {
			d.afterNext = later.At
			break
		}
		d.next = later.At
	}
	return d.date(e.At)
}

// LastEvent is the time of the newest event that has a believable one, or 0.
func (s *Snapshot) LastEvent(present Stamp) Stamp {
	for _, at := range s.Dated(1, present) {
		if at != 0 {
			return at
		}
	}
	return 0
}

// AsOf is the moment up to which ages count: the present or, for saved files, the
// time of their newest event.
func (s *Snapshot) AsOf(present Stamp) Stamp {
	if !s.FromFiles {
		return present
	}
	_, newest := s.Period()
	return cmp.Or(s.LastEvent(present), newest)
}

// AcceptedAt is when a delivered event was accepted, given the time that Dated
// gave it. That time stands in for a delivered_at that is missing, in the future,
// or as wrong as the event's own date.
func (h *Header) AcceptedAt(dated, present Stamp) Stamp {
	sharesWrongDate := dated != h.At && h.At != 0 && int64(h.StatusAt)+timeSlack >= int64(h.At)
	if d := (dater{present: present}); !d.plausible(h.StatusAt) || sharesWrongDate {
		return dated
	}
	return max(h.StatusAt, dated)
}
