package model

import (
	"iter"
	"slices"
)

// Wait is the time an event spent undelivered. A zero stamp means not yet.
type Wait struct {
	Entry
	// Left is when it left the backlog: delivered, superseded or, if dead, healed.
	Left Stamp
	// Healed is when the receiver got this event or newer ones for all its keys,
	// or someone dealt with it.
	Healed Stamp
}

// passed is when its nights were over, or 0 if it has none.
func (w Wait) passed() Stamp {
	if w.Count == 0 {
		return 0
	}
	return max(w.Nights().over(), w.At)
}

// backlogEnd is Left, except that a dead event also leaves when its nights pass.
// That may lie in the future.
func (w Wait) backlogEnd() Stamp {
	left := w.Left
	if w.Status == Dead {
		left = earlier(left, w.passed())
	}
	if left == 0 {
		return 0
	}
	return max(left, w.At)
}

// unsettled follows a dead or superseded event until later ones cover its keys.
type unsettled struct {
	Wait
	unreplaced, unhealed Ranges // nights
	healing              Stamp
}

// cover applies a later event of the same stream, and reports whether u is healed.
func (u *unsettled) cover(later Entry, nights Span, healedAt Stamp) bool {
	if u.Type.Windowed() && u.Count > 0 && !u.Nights().Overlaps(nights) {
		return false
	}
	covered := Ranges{nights.asRange()}
	if u.Status == Superseded && u.Left == 0 && u.unreplaced.overlaps(covered[0]) {
		if u.unreplaced = u.unreplaced.Minus(covered); len(u.unreplaced) == 0 {
			u.Left = later.At
		}
	}
	if healedAt == 0 || !u.unhealed.overlaps(covered[0]) {
		return false
	}
	u.unhealed, u.healing = u.unhealed.Minus(covered), max(u.healing, healedAt)
	return len(u.unhealed) == 0
}

func (u *unsettled) end(healed Stamp) Wait {
	u.Healed = earlier(u.Healed, healed)
	if u.Status == Dead {
		u.Left = u.Healed
	}
	if u.Status == Superseded && u.Left == 0 {
		u.Left, u.Healed = u.At, u.At // what replaced it is not held, so its wait is unknown
	}
	return u.Wait
}

// Waits yields, in no particular order, every event that occurred or was still
// waiting at or after from. The feed gives no time for superseding or dying, so
// those waits are rebuilt from the later events that cover the same keys.
func (s *Snapshot) Waits(from Stamp) iter.Seq[Wait] {
	return func(yield func(Wait) bool) {
		more := true
		emit := func(w Wait) {
			if w.At != 0 && (w.Left == 0 || w.Healed == 0 || max(w.At, w.Left, w.Healed) >= from) {
				more = more && yield(w)
			}
		}
		pending := map[Stream][]*unsettled{}
		var filter streamFilter
		handled := s.handledAt()
		for _, b := range s.Blocks {
			if len(pending) == 0 && b.allDelivered() && max(b.Newest, b.LastDelivery) < from {
				continue
			}
			for i := 0; i < len(b.Headers) && more; i++ {
				e := b.Entry(i)
				w, k := s.plainWait(e, handled), s.Keys(e)
				if filter.mayHave(k.Stream) && len(pending[k.Stream]) > 0 {
					pending[k.Stream] = slices.DeleteFunc(pending[k.Stream], func(u *unsettled) bool {
						healed := u.cover(e, k.Nights, w.Healed)
						if healed {
							filter.add(k.Stream, -1)
							emit(u.end(u.healing))
						}
						return healed
					})
					if len(pending[k.Stream]) == 0 {
						delete(pending, k.Stream)
					}
				}
				if e.Status != Dead && e.Status != Superseded || e.Type == Ping {
					emit(w)
					continue
				}
				nights := Ranges{k.Nights.asRange()}
				pending[k.Stream] = append(pending[k.Stream], &unsettled{Wait: w, unreplaced: nights, unhealed: nights})
				filter.add(k.Stream, 1)
			}
		}
		for _, list := range pending {
			for _, u := range list {
				emit(u.end(0))
			}
		}
	}
}

// plainWait is what an event's own status tells of its wait.
func (s *Snapshot) plainWait(e Entry, handled func(int64) Stamp) Wait {
	switch {
	case e.Status == Delivered:
		at := max(e.StatusAt, e.At)
		return Wait{e, at, at}
	case e.Status == NoStatus || e.Type == Ping && !e.Status.Open():
		return Wait{e, e.At, e.At}
	case e.Status.Open() && !s.IsOpen(e):
		return Wait{e, e.StatusAt, e.StatusAt} // known to wait only until it was last seen
	}
	return Wait{Entry: e, Healed: handled(e.Sequence)}
}

func (s *Snapshot) handledAt() func(int64) Stamp {
	cleared := s.Cleared()
	return func(seq int64) Stamp {
		if !cleared.Contains(seq) {
			return 0
		}
		var acked, supplied Stamp
		for _, a := range s.ActionsOn(seq) {
			switch a.Kind {
			case Acked:
				acked = earlier(acked, StampOf(a.At))
			case Unacked:
				acked = 0
			case Resent, Received:
				supplied = earlier(supplied, StampOf(a.At))
			}
		}
		return earlier(acked, supplied)
	}
}

func (b *Block) allDelivered() bool {
	n := 0
	for _, byStatus := range b.Counts {
		n += int(byStatus[Delivered])
	}
	return n == len(b.Headers)
}
