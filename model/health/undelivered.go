package health

import (
	"cmp"
	"slices"
	"time"

	"loomwatch/model"
	"loomwatch/model/index"
)

// Undelivered is an undelivered event, and what it leaves stale at the receiver.
type Undelivered struct {
	index.Entry
	Standing Standing
	Time     model.Stamp // its own, as datedBackward gives it
	// Since is when its keys went stale: the first undelivered event, superseded
	// ones included, after the last one that was delivered or is clear.
	Since model.Stamp
	// UnsentSince is the same, but counts only the events after the last re-send.
	UnsentSince model.Stamp
	// Origin is the oldest event that Since and Stale rest on.
	Origin int64
	// Stale is the nights for which it is the newest event, in order. For a booking
	// it is the stay, and any other stay at which the receiver last had the booking.
	Stale    []model.Span
	Newest   bool // it is the newest event for at least one key
	Replaced bool // a later event, also undelivered, has taken over one of its keys
	Expired  bool // Doorloom dropped it while it was open, so its status can't be read again
}

// Open reports whether Doorloom may still deliver it.
func (x *Undelivered) Open() bool { return x.Status.Open() && !x.Expired }

// Healed reports whether later events, delivered or clear, cover all of its keys.
func (x *Undelivered) Healed() bool { return !x.Newest && !x.Replaced && x.Type != model.Ping }

// Upcoming is its first stale night from tonight on. Passed is true when it has
// nights and all of them are over; an event without nights matters at once.
func (x *Undelivered) Upcoming(tonight model.Night) (first model.Night, passed bool) {
	for _, span := range x.Stale {
		if span.Last() >= tonight {
			return max(span.First, tonight), false
		}
	}
	return tonight, len(x.Stale) > 0
}

// Needed reports whether the receiver still lacks something that this event brings.
func (x *Undelivered) Needed(tonight model.Night) bool {
	_, passed := x.Upcoming(tonight)
	return x.Newest && !x.Standing.Clear() && !passed
}

// knownUntil is the last moment at which it is known to have been undelivered.
// An open event may have been delivered since its status was read.
func (x *Undelivered) knownUntil(now model.Stamp) model.Stamp {
	if x.Status.Open() && x.StatusAt != 0 {
		return x.StatusAt
	}
	return now
}

// Waited is how long its keys are known to have been stale.
func (x *Undelivered) Waited(now model.Stamp) time.Duration { return x.Since.Until(x.knownUntil(now)) }

// Late reports whether it has failed, can no longer be delivered, or has waited that long.
func (x *Undelivered) Late(now model.Stamp, warnAfter time.Duration) bool {
	return x.Status == model.Failed || !x.Open() || x.Waited(now) >= warnAfter
}

// FindUndelivered lists the open and dead events, oldest first.
func FindUndelivered(s *index.Snapshot, evidence Evidence, present model.Stamp) []Undelivered {
	t := newTracer(s, evidence)
	next := len(t.all) - 1
	for e, at := range datedAmong(s, present, func(b *index.Block) index.Bits { return t.wanted.sift(s, b, b.Undelivered > 0) }) {
		met := sighting{Entry: e, at: at}
		if next >= 0 && t.all[next].Sequence == e.Sequence {
			met.undelivered = &t.all[next]
			met.undelivered.Time, met.undelivered.Since, met.undelivered.UnsentSince = at, at, at
			next--
		}
		// A bare envelope from a saved file says nothing about the receiver.
		if e.Status == model.NoStatus {
			continue
		}
		for page, nights := range pagesOf(s.Keys(e)) {
			if t.wanted.mayHave(page) {
				t.visit(page, nights, met)
			}
		}
	}
	t.leavePruned(s)
	return t.all
}

// leavePruned takes in the version that the receiver has of each booking for which
// the walk met none.
func (t *tracer) leavePruned(s *index.Snapshot) {
	for i := range t.all {
		x := &t.all[i]
		former, pruned := s.PrunedStays[x.Booking]
		if !pruned {
			continue
		}
		for page, nights := range pagesOf(s.Keys(x.Entry)) {
			if p := t.pages[page]; p != nil && p.keys != nil && p.keys[nights.First&31].newest == x {
				x.leave(index.Entry{Sequence: x.Origin, Header: &index.Header{First: former.First, Count: uint16(former.Count)}})
			}
		}
	}
}

// tracer follows the keys of undelivered events backwards through the index.
type tracer struct {
	evidence Evidence
	all      []Undelivered
	pages    map[keyPage]*pageState // those with a key in doubt
	wanted   *pageFilter            // of those pages
}

type pageState struct {
	inDoubt uint32 // the keys of undelivered events, less those that were delivered later or are finished
	keys    *[32]keyState
}

// keyState is what the walk has learnt of one key so far.
type keyState struct {
	newest   *Undelivered // the key's newest event, if that is undelivered and not clear
	resent   bool         // the walk has passed a re-sent event
	finished bool         // the walk has reached an event that was delivered or is clear
}

// sighting is an event as the walk meets it.
type sighting struct {
	index.Entry
	at          model.Stamp
	undelivered *Undelivered // nil unless it is open or dead
}

func newTracer(s *index.Snapshot, evidence Evidence) *tracer {
	count := 0
	for _, b := range s.Troubled {
		count += b.Undelivered
	}
	t := &tracer{evidence: evidence, all: make([]Undelivered, 0, count), pages: map[keyPage]*pageState{}, wanted: new(pageFilter)}
	for e := range s.UndeliveredEntries() {
		t.all = append(t.all, Undelivered{
			Entry: e, Standing: evidence.Of(e.Sequence), Origin: e.Sequence, Expired: e.Status.Open() && !s.IsOpen(e),
		})
	}
	t.findDoubts(s)
	return t
}

// findDoubts goes forwards, so that an outage which was made good long ago costs only
// the blocks around it, and not all those from there to the head.
func (t *tracer) findDoubts(s *index.Snapshot) {
	for _, b := range s.Blocks {
		for e := range (index.Part{Block: b, Bits: t.wanted.sift(s, b, b.Undelivered > 0)}).Entries() {
			for page, nights := range pagesOf(s.Keys(e)) {
				switch {
				case e.Status.Undelivered():
					t.doubt(page, nightMask(nights))
				case e.Status == model.Delivered && t.wanted.mayHave(page):
					t.settle(page, nightMask(nights))
				}
			}
		}
	}
}

func (t *tracer) doubt(page keyPage, keys uint32) {
	if t.pages[page] == nil {
		t.pages[page] = new(pageState)
		t.wanted.add(page, 1)
	}
	t.pages[page].inDoubt |= keys
}

// settle forgets a page once none of its keys is in doubt.
func (t *tracer) settle(page keyPage, keys uint32) {
	p := t.pages[page]
	if p == nil {
		return
	}
	p.inDoubt &^= keys
	if p.inDoubt == 0 {
		delete(t.pages, page)
		t.wanted.add(page, -1)
	}
}

// visit takes in an event's nights on one page.
//
// Take a night whose events are, in order: 1 delivered, 2 superseded, 3 dead and
// 4 failed. The walk meets 4 first, and as nothing has claimed the night, 4 is its
// newest event and is followed from here on. 3 finds the night claimed, so it is
// Replaced, and it moves 4's Since back to its own time. So does 2. Then 1 shows
// that the receiver was current, and the night is finished. Had the walk met a
// delivered event first, the night would be finished at once, and 3 and 4 healed.
func (t *tracer) visit(page keyPage, nights model.Span, met sighting) {
	p := t.pages[page]
	if p == nil {
		return
	}
	if p.keys == nil {
		p.keys = new([32]keyState)
	}
	standing := NoEvidence
	if met.Status != model.Delivered {
		standing = t.evidence.Of(met.Sequence)
	}
	reached := met.Status == model.Delivered || standing.Clear()
	var finished uint32
	for n := nights.First; n < nights.End(); n++ {
		key := &p.keys[n&31]
		if met.undelivered != nil {
			met.undelivered.take(n, *key)
		}
		switch {
		case key.finished:
		case key.newest != nil && reached:
			key.newest.leave(met.Entry)
			key.finished = true
		case key.newest != nil:
			key.resent = key.resent || standing == ResentOnly
			key.newest.extend(met, key.resent)
		case met.Status == model.Superseded:
			// It is never a key's newest event, even where its successor is not held.
		case reached:
			key.finished = true
		default:
			key.newest, key.resent = met.undelivered, standing == ResentOnly
		}
		if key.finished {
			finished |= 1 << (n & 31)
		}
	}
	t.settle(page, finished)
}

// take notes the state in which the event finds one of its keys.
func (x *Undelivered) take(n model.Night, key keyState) {
	switch {
	case key.finished:
		return
	case key.newest != nil:
		x.Replaced = true
		return
	}
	x.Newest = true
	last := len(x.Stale) - 1
	switch {
	case x.Count == 0:
	case !x.Type.Windowed() || x.Odd&model.OddProperty != 0:
		x.Stale = []model.Span{x.Nights()}
	case last >= 0 && x.Stale[last].End() == n:
		x.Stale[last].Count++
	default:
		x.Stale = append(x.Stale, model.Span{First: n, Count: 1})
	}
}

// extend takes in an earlier undelivered event for one of its keys.
func (x *Undelivered) extend(earlierEvent sighting, resent bool) {
	x.Since, x.Origin = model.Earlier(x.Since, earlierEvent.at), min(x.Origin, earlierEvent.Sequence)
	if !resent {
		x.UnsentSince = model.Earlier(x.UnsentSince, earlierEvent.at)
	}
}

// leave takes in the version that the receiver has. A booking that has moved still
// blocks its former nights there.
func (x *Undelivered) leave(held index.Entry) {
	former := held.Nights()
	if x.Booking == 0 || x.Count == 0 || held.Cancelled || former.Count == 0 || x.Nights().Intersect(former) == former {
		return
	}
	x.Origin, x.Stale = held.Sequence, append(x.Stale, former)
	slices.SortFunc(x.Stale, func(a, b model.Span) int { return cmp.Compare(a.First, b.First) })
}
