package model

import (
	"slices"
	"time"
)

// Exposure is an undelivered event, and what it leaves stale at the receiver.
type Exposure struct {
	Entry
	// Since is when its keys went stale: the first undelivered event, superseded
	// ones included, after the last one that was delivered or cleared.
	Since Stamp
	// Stale is the nights for which it is the newest event, or a booking's stay.
	Stale    []Span
	Newest   bool // it is the newest event for at least one key
	Replaced bool // a later event, also undelivered, has taken over one of its keys
	Cleared  bool // acknowledged, re-sent or held by the receiver
}

// Healed reports whether later, delivered events cover all of its keys.
func (x *Exposure) Healed() bool { return !x.Newest && !x.Replaced && x.Type != Ping }

// Upcoming is its first stale night from tonight on. Passed is true when it has
// nights and all of them are over; an event without nights matters at once.
func (x *Exposure) Upcoming(tonight Night) (first Night, passed bool) {
	for _, span := range x.Stale {
		if span.Last() >= tonight {
			return max(span.First, tonight), false
		}
	}
	return tonight, len(x.Stale) > 0
}

// Waited is how long its keys are known to have been stale. For an open event
// that ends when its status was read: it may have been delivered since.
func (x *Exposure) Waited(now Stamp) time.Duration {
	if x.Status.Open() && x.StatusAt != 0 {
		now = x.StatusAt
	}
	return x.Since.Until(now)
}

func (x *Exposure) late(now Stamp, warnAfter time.Duration) bool {
	return x.Status == Failed || x.Status == Dead || x.Waited(now) >= warnAfter
}

// keyState follows one key from its newest event backwards. A positive value is
// the position, plus one, of the exposure that is the key's newest event.
type keyState int32

const (
	unseen keyState = 0
	sound  keyState = -1 // a delivered event has been reached
	ended  keyState = -2 // stale, and the start of that is known
)

// Exposures lists the open and dead events, oldest first. An open event that
// has expired is left out: what became of it can't be known.
func (s *Snapshot) Exposures(cleared Ranges) []Exposure {
	most := 0
	for _, b := range s.Troubled {
		most += b.Undelivered
	}
	t := tracer{all: make([]Exposure, 0, most), states: map[keyPage]*[32]keyState{}, wanted: new(pageFilter)}
	for e := range s.Undelivered() {
		if e.Status != Dead && !s.IsOpen(e) {
			continue
		}
		t.all = append(t.all, Exposure{Entry: e, Cleared: cleared.Contains(e.Sequence)})
		for page := range s.Keys(e).pages() {
			if t.wanted.add(page, 1); t.states[page] == nil {
				t.states[page] = new([32]keyState)
			}
		}
	}

	next := len(t.all) - 1
	var at Stamp // an event with no time is at least as old as the one after it
	for e := range s.Backward(Everything) {
		if next < 0 && t.following == 0 {
			break
		}
		if e.At != 0 {
			at = e.At
		}
		position := -1
		if next >= 0 && t.all[next].Sequence == e.Sequence {
			position, next = next, next-1
			t.all[position].Since = at
		}
		for page, nights := range s.Keys(e).pages() {
			if t.wanted.mayHave(page) {
				waiting := (position >= 0 || e.Status == Superseded) && !cleared.Contains(e.Sequence)
				t.visit(page, nights, position, at, waiting, e.Status == Superseded)
			}
		}
	}
	return t.all
}

// tracer follows the keys of undelivered events backwards through the index.
type tracer struct {
	all       []Exposure
	states    map[keyPage]*[32]keyState
	following int         // keys whose start is still being looked for
	wanted    *pageFilter // the pages with such a key, or with an exposure yet to be met
}

// visit takes in an event's nights on one page. Its position in all is -1 unless
// it is an exposure.
func (t *tracer) visit(page keyPage, nights Span, position int, at Stamp, waiting, superseded bool) {
	states := t.states[page]
	if states == nil {
		return
	}
	change := 0
	for n := nights.First; n < nights.End(); n++ {
		state := &states[n&31]
		if position >= 0 {
			t.all[position].take(n, *state)
		}
		switch {
		case *state > 0 && waiting:
			t.all[*state-1].Since = earlier(t.all[*state-1].Since, at)
		case *state > 0:
			*state, change = ended, change-1
		case *state != unseen || superseded:
		case waiting:
			*state, change = keyState(position+1), change+1
		default:
			*state = sound
		}
	}
	if t.following += change; position >= 0 {
		change--
	}
	t.wanted.add(page, int32(change))
}

// take notes the state in which the event finds one of its keys.
func (x *Exposure) take(n Night, state keyState) {
	x.Replaced = x.Replaced || state > 0
	if state != unseen {
		return
	}
	x.Newest = true
	last := len(x.Stale) - 1
	switch {
	case x.Count == 0:
	case !x.Type.Windowed() || x.Odd&OddProperty != 0:
		x.Stale = []Span{x.Nights()}
	case last >= 0 && x.Stale[last].End() == n:
		x.Stale[last].Count++
	default:
		x.Stale = append(x.Stale, Span{n, 1})
	}
}

// Risk is the exposures judged at one moment.
type Risk struct {
	AtRisk      []*Exposure // oldest first
	Sequences   Ranges      // of AtRisk
	Properties  []int64     // those with an event at risk, by id
	ReplayAfter *int64      // nil when nothing needs a replay
}

// JudgeRisk picks the events at risk: the newest for a key, and failed, dead or
// open for longer than warnAfter.
func (s *Snapshot) JudgeRisk(exposures []Exposure, now time.Time, warnAfter time.Duration) Risk {
	var r Risk
	tonight, asOf := Tonight(now), s.asOf(now)
	for i := range exposures {
		x := &exposures[i]
		if !x.Newest || x.Cleared {
			continue
		}
		if r.ReplayAfter == nil && x.Sequence > s.Expired {
			r.ReplayAfter = new(x.Sequence - 1)
		}
		if _, passed := x.Upcoming(tonight); passed || !x.late(asOf, warnAfter) {
			continue
		}
		r.AtRisk, r.Sequences = append(r.AtRisk, x), r.Sequences.Extended(x.Sequence)
		if id := s.PropertyOf(x.Header); id != 0 {
			r.Properties = append(r.Properties, id)
		}
	}
	slices.Sort(r.Properties)
	r.Properties = slices.Compact(r.Properties)
	return r
}

// asOf is the present or, for saved files, the time of their newest event.
func (s *Snapshot) asOf(now time.Time) Stamp {
	if s.Saved {
		_, newest := s.Period()
		return newest
	}
	return StampOf(now)
}
