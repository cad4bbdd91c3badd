package model

import (
	"cmp"
	"slices"
	"time"
)

// Incident is a stretch of time in which events were overdue.
type Incident struct {
	Start, End Stamp // End is zero while it lasts
	Mix        Mix   // the overdue events, by their status now
	Sequences  Range
	Peak       int64 // the largest backlog
	PeakAt     Stamp
	Properties map[int64]int    // overdue events by property id
	Bookings   map[uint64]int64 // each affected booking's newest overdue sequence
}

// Incidents lists, oldest first, those that overlap the period. An event is
// overdue when its keys waited at least warnAfter, or it died.
func (s *Snapshot) Incidents(from, to Stamp, now time.Time, warnAfter time.Duration) []Incident {
	present := s.asOf(now)
	// What was open at the last poll may have been delivered a second later.
	known := earlier(present, StampOf(s.PolledAt))
	var overdue []Wait
	var backlog backlog
	for w := range s.Waits(0) {
		backlog.add(w)
		if (w.Healed == 0 || w.Status == Dead || w.Status == Superseded) && w.passed() <= StampOf(now) {
			w.Healed = earlier(w.Healed, w.passed())
		}
		until := cmp.Or(w.Healed, known)
		if w.Status.Open() {
			until = min(until, known)
		}
		if w.Status == Dead || w.At.Until(until) >= warnAfter {
			overdue = append(overdue, w)
		}
	}
	slices.SortFunc(overdue, func(a, b Wait) int { return cmp.Compare(a.At, b.At) })

	var all []Incident
	for _, w := range overdue {
		if n := len(all); n == 0 || all[n-1].End != 0 && all[n-1].End.Until(w.At) > warnAfter {
			all = append(all, Incident{
				Start: w.At, End: w.At, Sequences: Range{w.Sequence, w.Sequence},
				Properties: map[int64]int{}, Bookings: map[uint64]int64{},
			})
		}
		all[len(all)-1].add(w, s.PropertyOf(w.Header))
	}
	all = slices.DeleteFunc(all, func(in Incident) bool { return in.Start > to || in.End != 0 && in.End < from })
	slices.Sort(backlog.came)
	slices.Sort(backlog.left)
	for i := range all {
		all[i].Peak, all[i].PeakAt = backlog.peak(all[i].Start, max(cmp.Or(all[i].End, present), all[i].Start))
	}
	return all
}

// backlog is when events began and ceased to wait, so that any number of
// incidents costs one pass over the index.
type backlog struct{ came, left []Stamp }

func (b *backlog) add(w Wait) {
	b.came = append(b.came, w.At)
	if left := w.backlogEnd(); left != 0 {
		b.left = append(b.left, left)
	}
}

// peak needs both lists sorted, and from to be a time at which an event came.
func (b *backlog) peak(from, to Stamp) (most int64, at Stamp) {
	came, _ := slices.BinarySearch(b.came, from)
	left, _ := slices.BinarySearch(b.left, from)
	for ; came < len(b.came) && b.came[came] <= to; came++ {
		for left < len(b.left) && b.left[left] <= b.came[came] {
			left++
		}
		if waiting := int64(came + 1 - left); waiting > most {
			most, at = waiting, b.came[came]
		}
	}
	return most, at
}

func (in *Incident) add(w Wait, property int64) {
	if w.Healed == 0 || in.End == 0 {
		in.End = 0
	} else {
		in.End = max(in.End, w.Healed)
	}
	in.Mix[w.Status]++
	in.Sequences = Range{min(in.Sequences.From, w.Sequence), max(in.Sequences.To, w.Sequence)}
	if property != 0 {
		in.Properties[property]++
	}
	if w.Booking != 0 {
		in.Bookings[w.Booking] = max(in.Bookings[w.Booking], w.Sequence)
	}
}
