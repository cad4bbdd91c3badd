package index

import (
	"slices"

	"loomwatch/model"
)

// Activity sums up the events of one identity. It has no pointers, so it can be stored as it is.
type Activity struct {
	Events       int64
	Newest       int64  // a sequence
	Fingerprint  uint64 // of each event's sequence and status
	Bookings     uint64 // the same, of bookings' events alone
	LastEvent    [model.NumTypes]model.Stamp
	LastDelivery [model.NumTypes]model.Stamp
}

// Census is the activity of each identity, by Header.Identity.
type Census []Activity

// Add takes in a block's events. Blocks may come in any order.
func (c Census) Add(b *Block) {
	for i := range b.Headers {
		e := b.Entry(i)
		a := &c[e.Identity]
		a.count(e, 1)
		a.Newest, a.LastEvent[e.Type] = max(a.Newest, e.Sequence), max(a.LastEvent[e.Type], e.At)
		if e.Status == model.Delivered {
			a.LastDelivery[e.Type] = max(a.LastDelivery[e.Type], e.StatusAt, e.At)
		}
	}
}

// count adds an event to the sums or, with a sign of -1, takes it out.
func (a *Activity) count(e Entry, sign int64) {
	version := uint64(sign) * scramble(uint64(e.Sequence)<<8|uint64(e.Status))
	a.Events += sign
	a.Fingerprint += version
	if e.Booking != 0 {
		a.Bookings += version
	}
}

// scramble spreads a value over all 64 bits, so that two changes to a sum do not cancel.
func scramble(v uint64) uint64 {
	const odd = 0x9e3779b97f4a7c15
	v *= odd
	v = (v ^ v>>32) * odd
	return v ^ v>>29
}

// withdraw takes out a block that next is about to replace. A newest time can't be taken
// back, so it fails unless next has each of its events, and any delivery, unchanged.
func (c Census) withdraw(old, next *Block) bool {
	for i := range old.Headers {
		was := old.Entry(i)
		at, held := next.Search(was.Sequence)
		if !held {
			return false
		}
		now := next.Headers[at]
		if was.Status != model.Delivered {
			now.Status, now.StatusAt = was.Status, was.StatusAt
		}
		if now != *was.Header {
			return false
		}
		c[was.Identity].count(was, -1)
	}
	return true
}

// Counted is some blocks, by number, with their census.
type Counted struct {
	Blocks []*Block
	Census Census
}

// census reads only the blocks that differ from those counted, unless events have gone since.
func (s *Snapshot) census() Census {
	if c, ok := s.Counted.broughtUpTo(s); ok {
		return c
	}
	c, _ := Counted{}.broughtUpTo(s)
	return c
}

func (from Counted) broughtUpTo(s *Snapshot) (Census, bool) {
	c := slices.Concat(from.Census, make(Census, len(s.Identities)-len(from.Census)))
	counted := from.Blocks
	for _, b := range s.Blocks {
		if len(counted) > 0 && counted[0].Number == b.Number {
			old := counted[0]
			counted = counted[1:]
			if old == b {
				continue
			}
			if !c.withdraw(old, b) {
				return nil, false
			}
		}
		c.Add(b)
	}
	return c, len(counted) == 0
}
