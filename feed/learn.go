package feed

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"loomwatch/model"
)

const documentedRetentionDays = 30

// narrow reacts to a reply past a limit by asking for less, until the one event
// to blame is found and left out. It reports whether that is a way forward.
func (p *plan) narrow(r request) bool {
	switch {
	case r.purpose == poll && r.Limit > 1:
		p.narrowing, p.narrowAt, p.verified = true, r.snapshot.Cursor(), false
	case r.purpose != history:
		return false
	case !r.filter().none():
		p.unfiltered = true
	case r.Limit > 1:
		p.limits[model.BlockOf(r.After+1)] = r.Limit / 2
	default:
		p.refused = p.refused.Plus(model.Range{From: r.After + 1, To: r.After + 1})
		p.limits[model.BlockOf(r.After+1)] = model.BlockSize
	}
	return true
}

// floorFrom reads the floor off an unfiltered read from 0. An empty read counts
// only the second time, since calling the whole feed expired can't be taken lightly.
func (p *plan) floorFrom(r reply, s *model.Snapshot) (expired int64, known bool) {
	if r.After != 0 || !r.filter().none() {
		return 0, false
	}
	switch {
	case r.first > 0:
		expired = r.first - 1
	case p.emptyHead > 0 || r.head == 0:
		expired = min(p.emptyHead, r.head, oldEnough(s, r.page.ReadAt))
	default:
		p.emptyHead, p.floorAt = r.head, time.Time{}
		return 0, false
	}
	p.emptyHead, p.floorAt = 0, r.began
	return expired, true
}

// oldEnough is the last sequence that an empty reply can show to have expired. A
// broken server gives that reply too, so age must bear it out. With no event held
// there is no age to go by, except that what came after the first poll is new.
func oldEnough(s *model.Snapshot, now time.Time) int64 {
	if s.Cursor() == 0 {
		return s.FirstHead
	}
	cutoff := model.StampOf(now.AddDate(0, 0, -cmp.Or(s.RetentionDays, documentedRetentionDays)))
	last := s.Expired
	for e := range s.Entries(model.Above(s.Expired)) {
		if e.At > cutoff {
			break
		}
		if e.At != 0 {
			last = e.Sequence
		}
	}
	return last
}

// learn takes in a merged reply; s already holds it.
func (p *plan) learn(r reply, s *model.Snapshot, now time.Time) {
	if r.purpose == history {
		p.historyAt = now
	}
	if f := r.filter(); !f.none() {
		p.filtered[f.key()] = p.filtered[f.key()].Plus(r.covered)
		return
	}
	unread := s.Unread()
	if r.purpose == refresh {
		p.refreshed[model.BlockOf(r.After+1)] = r.began
		maps.DeleteFunc(p.refreshed, func(_ int64, at time.Time) bool { return now.Sub(at) > time.Hour })
	}
	// A read that starts late may have run into expiry, which only the floor can show.
	if start := r.covered.From; r.covered.Len() > 0 && r.first != start && start > s.Expired && r.After > 0 &&
		r.began.After(p.floorAt) && !p.absent.Contains(start) {
		p.floorAt, p.absent = time.Time{}, p.absent.Plus(model.Range{From: start, To: start})
	}
	p.holes = p.holes.Plus(unread.Within(r.covered)...).Intersect(unread)
	if r.purpose == poll {
		p.chase = !r.chasing && p.wanted(s).Contains(s.Head) && r.Limit > 1
	}
	for _, a := range p.asks {
		if !r.began.Before(a.began) {
			a.polled = a.polled || r.purpose == poll
			a.stale = a.stale.Minus(model.RangesOf(r.covered))
			if r.purpose == refresh && r.covered.Len() == 0 {
				a.stale = a.stale.Minus(model.RangesOf(r.target))
			}
		}
	}
}

// prime notes which statuses each new ask must see read again.
func (p *plan) prime(s *model.Snapshot) {
	for _, a := range p.asks {
		if a.Fresh && !a.primed {
			a.stale, a.primed = openRanges(s, a.Range), true
		}
	}
}

// finished removes and returns the asks that need nothing more.
func (p *plan) finished(s *model.Snapshot) (done []*ask) {
	if !p.verified || p.floorAt.IsZero() {
		return nil
	}
	p.prime(s)
	p.asks = slices.DeleteFunc(p.asks, func(a *ask) bool {
		if a.Fresh && (!a.polled || p.chase) || len(a.stale) > 0 {
			return false
		}
		unread := a.todo(p.wanted(s))
		for _, f := range p.filters(a, unread) {
			if len(unread.Minus(p.filtered[f.key()])) > 0 {
				return false
			}
		}
		done = append(done, a)
		return true
	})
	return done
}
