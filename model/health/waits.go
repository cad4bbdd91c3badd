package health

import (
	"iter"

	"loomwatch/model"
	"loomwatch/model/index"
)

// Wait is the time an event spent undelivered. A zero stamp means not yet.
type Wait struct {
	index.Entry
	// Left is when it left the backlog: delivered, superseded or, if dead, healed.
	Left model.Stamp
	// Healed is when the receiver got this event or newer ones for all its keys,
	// or it became clear.
	Healed model.Stamp
}

// passed is when its nights were over, or 0 if it has none.
func (w Wait) passed() model.Stamp {
	if w.Count == 0 {
		return 0
	}
	return max(w.Nights().PassesAt(), w.At)
}

// backlogEnd is Left, except that a dead event also leaves when its nights pass.
// That may lie in the future.
func (w Wait) backlogEnd() model.Stamp {
	left := w.Left
	if w.Status == model.Dead {
		left = model.Earlier(left, w.passed())
	}
	if left == 0 {
		return 0
	}
	return max(left, w.At)
}

// unsettled follows an event that was not delivered until later ones cover its keys.
type unsettled struct {
	Wait
	healing model.Stamp // the latest delivery that has covered some of them
}

// claims is the keys that unsettled events are waiting to see covered.
type claims struct {
	byPage map[keyPage][]claim
	filter pageFilter
	pages  map[*unsettled]int // how many each still has
}

type claim struct {
	*unsettled
	nights uint32
}

func newClaims() *claims { return &claims{byPage: map[keyPage][]claim{}, pages: map[*unsettled]int{}} }

func (c *claims) add(u *unsettled, k model.Keys) {
	for page, nights := range pagesOf(k) {
		c.byPage[page] = append(c.byPage[page], claim{u, nightMask(nights)})
		c.filter.add(page, 1)
		c.pages[u]++
	}
}

// cover strikes out the keys, and tells each event that lost some whether they
// were its last.
func (c *claims) cover(k model.Keys, struck func(u *unsettled, last bool)) {
	for page, nights := range pagesOf(k) {
		if !c.filter.mayHave(page) {
			continue
		}
		list, mask := c.byPage[page], nightMask(nights)
		kept := list[:0]
		for _, cl := range list {
			hit := cl.nights&mask != 0
			cl.nights &^= mask
			if cl.nights != 0 {
				kept = append(kept, cl)
			} else {
				c.dropPage(cl.unsettled)
			}
			if hit {
				struck(cl.unsettled, cl.nights == 0 && c.pages[cl.unsettled] == 0)
			}
		}
		if len(kept) < len(list) {
			c.byPage[page] = kept
			c.filter.add(page, int32(len(kept)-len(list)))
		}
	}
}

func (c *claims) dropPage(u *unsettled) {
	c.pages[u]--
	if c.pages[u] == 0 {
		delete(c.pages, u)
	}
}

func (u *unsettled) end(healed model.Stamp) Wait {
	u.Healed = model.Earlier(u.Healed, healed)
	if u.Status == model.Dead {
		u.Left = u.Healed
	}
	if u.Status == model.Superseded && u.Left == 0 {
		u.Left, u.Healed = u.At, u.At // what replaced it is not held, so its wait is unknown
	}
	return u.Wait
}

// Waits yields, in no particular order, every event that occurred or was still
// in the backlog at or after from, and maybe others. The feed gives no time for superseding or dying, so
// those waits are rebuilt from the later events that cover the same keys.
func Waits(s *index.Snapshot, from model.Stamp) iter.Seq[Wait] {
	return func(yield func(Wait) bool) {
		more := true
		emit := func(w Wait) {
			if w.At != 0 && (w.Left == 0 || w.Healed == 0 || max(w.At, w.Left, w.Healed) >= from) {
				more = more && yield(w)
			}
		}
		unreplaced, unhealed := newClaims(), newClaims()
		cleared := clearedAt(s)
		for _, b := range s.Blocks {
			// A block whose own waits were over by then matters only to earlier events.
			over := b.Lingering == 0 && max(b.Newest, b.LastDelivery) < from
			for e := range (index.Part{Block: b, Bits: unhealed.filter.sift(s, b, !over)}).Entries() {
				if !more {
					return
				}
				w, k := plainWait(s, e, cleared), s.Keys(e)
				unreplaced.cover(k, func(u *unsettled, last bool) {
					if last {
						u.Left = e.At
					}
				})
				if w.Healed != 0 && e.Status != model.NoStatus {
					unhealed.cover(k, func(u *unsettled, last bool) {
						u.healing = max(u.healing, w.Healed)
						if last {
							emit(u.end(u.healing))
						}
					})
				}
				if over {
					continue
				}
				if e.Status == model.Delivered || e.Status == model.NoStatus || e.Type == model.Ping {
					emit(w)
					continue
				}
				u := &unsettled{Wait: w}
				unhealed.add(u, k)
				if e.Status == model.Superseded {
					unreplaced.add(u, k)
				}
			}
		}
		for u := range unhealed.pages {
			emit(u.end(0))
		}
	}
}

// plainWait is what an event's own status tells of its wait.
func plainWait(s *index.Snapshot, e index.Entry, cleared func(int64) model.Stamp) Wait {
	switch {
	case e.Status == model.Delivered:
		at := max(e.StatusAt, e.At)
		return Wait{e, at, at}
	case e.Status == model.NoStatus || e.Type == model.Ping && !e.Status.Open():
		return Wait{e, e.At, e.At}
	case e.Status.Open() && !s.IsOpen(e):
		return Wait{e, e.StatusAt, cleared(e.Sequence)} // known to wait only until it was last seen
	}
	return Wait{Entry: e, Healed: cleared(e.Sequence)}
}

// clearedAt tells when an event became clear, by the acknowledgement that stands or
// by the receiver's store, and 0 if it has not.
func clearedAt(s *index.Snapshot) func(int64) model.Stamp {
	acknowledged, confirmed := map[int64]model.Stamp{}, map[int64]model.Stamp{}
	for _, a := range s.Actions {
		times := acknowledged
		switch a.Kind {
		case model.Received, model.Verified, model.Withdrawn:
			times = confirmed
		case model.Acked, model.Unacked:
		default:
			continue
		}
		for e := range s.Only(a.Sequences).Entries() {
			if a.Kind == model.Unacked || a.Kind == model.Withdrawn {
				delete(times, e.Sequence)
			} else {
				times[e.Sequence] = model.Earlier(times[e.Sequence], model.StampOf(a.At))
			}
		}
	}
	return func(seq int64) model.Stamp { return model.Earlier(acknowledged[seq], confirmed[seq]) }
}
