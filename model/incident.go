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
	present, tonight := s.asOf(now), Tonight(now)
	var overdue []Wait
	for w := range s.Waits(0) {
		if w.Healed == 0 && w.Count > 0 && w.Nights().Last() < tonight {
			// Nights that passed undelivered stop mattering at their last check-out.
			w.Healed = max(StampOf(w.Nights().End().Time().Add(12*time.Hour-19800*time.Second)), w.At)
		}
		if w.Status == Dead || w.At.Until(cmp.Or(w.Healed, present)) >= warnAfter {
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
	for i := range all {
		end := max(cmp.Or(all[i].End, present), all[i].Start) + 1
		t := NewTimeline(s, end, all[i].Start.Until(end), 1)
		all[i].Peak, all[i].PeakAt = t.Backlog, t.PeakAt
	}
	return all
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
