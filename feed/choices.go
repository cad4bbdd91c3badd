package feed

import (
	"slices"
	"time"

	"loomwatch/model"
)

const (
	statusEvery = 5 * time.Second
	floorEvery  = 5 * time.Minute
	// Pages of history overlap nothing held, so they can't show a reset. The floor does.
	floorWhileReading = 30 * time.Second
	floorShare        = 7 // it gets at most one request in this many
)

// head polls from just below the newest held event: that overlap proves the feed
// is still the archive's, and refreshes the open events near it for free.
func (p *plan) head(s *model.Snapshot, at pace) (request, bool) {
	due := (p.follow || at.yielding) && at.now.Sub(p.polledAt) >= at.pollEvery
	wanted := slices.ContainsFunc(p.asks, func(a *ask) bool { return a.Fresh && !a.polled })
	chase := p.chase && (!at.yielding || p.urgent())
	if p.busy(poll) || p.verified && !due && !wanted && !chase {
		return request{}, false
	}
	cursor := s.Cursor()
	r := request{purpose: poll, Params: Params{After: max(cursor-1, 0), Limit: model.BlockSize}}
	switch near := openRanges(s, model.Above(cursor-model.BlockSize/2)); {
	case p.narrowing && p.narrowAt == cursor:
		r.Limit = 1
	case p.verified && p.chase && s.Head-cursor >= model.BlockSize:
		r.After = s.Head - model.BlockSize + model.BlockSize/10 // leaves room for what comes meanwhile
	case len(near) > 0:
		r.After = near[0].From - 1
	}
	r.target = model.Above(r.After).Intersect(model.Range{From: 1, To: s.Head})
	r.target.To = min(r.target.To, r.After+min(int64(r.Limit), r.target.Len()))
	if r.chasing = chase && !due; !r.chasing {
		p.polledAt = at.now
	}
	return r, true
}

func (p *plan) floor(_ *model.Snapshot, at pace) (request, bool) {
	every := floorEvery
	if p.historyAt.After(p.floorAt) {
		every = floorWhileReading
	}
	due := p.floorAt.IsZero() || p.follow && at.now.Sub(p.floorAt) >= max(every, floorShare*at.interval)
	return request{purpose: floor, Params: Params{Limit: 1}, target: model.Nothing}, due && !p.busy(floor)
}

// statuses reads the block whose open events have waited longest.
func (p *plan) statuses(s *model.Snapshot, at pace) (request, bool) {
	if !p.follow {
		return request{}, false
	}
	taken := p.taken(filter{})
	best, oldest := model.Nothing, at.now.Add(-statusEvery)
	for _, b := range s.Troubled {
		open := b.Open.Intersect(model.Above(s.Expired))
		if open.Len() == 0 {
			continue
		}
		// An event that the server leaves out stays stale, so our own reads count too.
		if read := later(b.OpenReadAt.Time().Add(-s.ClockOffset), p.refreshed[b.Number]); read.Before(oldest) && !taken.Contains(open.From) {
			best, oldest = open, read
		}
	}
	return span(refresh, best), best.Len() > 0
}

// asked serves those who wait, the latest first.
func (p *plan) asked(s *model.Snapshot, at pace) (request, bool) {
	for _, a := range slices.Backward(p.asks) {
		if at.yielding && !a.Urgent {
			continue
		}
		if stale := a.stale.Minus(p.taken(filter{})); len(stale) > 0 {
			return span(refresh, hull(stale, stale.Max())), true
		}
		unread := a.todo(p.wanted(s))
		for _, f := range p.filters(a, unread) {
			todo := unread.Minus(p.filtered[f.key()]).Minus(p.taken(f))
			switch {
			case len(todo) == 0:
			case f.none():
				return p.page(s, todo, a.Ascending), true
			default:
				params := Params{After: todo[0].From - 1, Limit: model.BlockSize, Property: f.property, Types: f.types}
				return request{purpose: history, Params: params, target: model.Everything}, true
			}
		}
	}
	return request{}, false
}

// hole asks again for one range that the server left out, at the polling pace.
// One that reaches the head needs no request: every poll asks for it.
func (p *plan) hole(s *model.Snapshot, at pace) (request, bool) {
	holes := p.holes.Within(model.Range{From: 1, To: s.Cursor()})
	if !p.follow || len(holes) == 0 || at.now.Sub(p.holesAt) < at.pollEvery {
		return request{}, false
	}
	if ahead := holes.Within(model.Above(p.holeCursor)); len(ahead) > 0 {
		holes = ahead
	}
	p.holesAt, p.holeCursor = at.now, holes[0].To
	return span(history, hull(holes, holes[0].From)), true
}

// backfill reads the rest of history, newest first. It reads from the bottom while
// the events there could be gone before that gets to them.
func (p *plan) backfill(s *model.Snapshot, at pace) (request, bool) {
	if !p.follow {
		return request{}, false
	}
	todo := p.wanted(s).Minus(p.taken(filter{}))
	if len(todo) == 0 {
		return request{}, false
	}
	return p.page(s, todo, nearExpiry(s, todo, at)), true
}

func nearExpiry(s *model.Snapshot, todo model.Ranges, at pace) bool {
	retention := time.Duration(s.RetentionDays) * 24 * time.Hour
	remaining := time.Duration(min(float64(todo.Len()/model.BlockSize)*float64(at.interval), float64(retention)))
	for below := range s.Backward(model.Range{From: 1, To: todo[0].From}) {
		return retention > 0 && s.Clock(at.now).Sub(below.At.Time()) > retention-time.Hour-2*remaining
	}
	return false
}

// page reads what is unread of the block at one end of todo.
func (p *plan) page(s *model.Snapshot, todo model.Ranges, ascending bool) request {
	last := todo[len(todo)-1]
	seq, wanted := last.To, p.wanted(s)
	top := wanted.Within(model.Above(seq - 1))[0].To
	switch {
	case ascending:
		seq = todo[0].From
	case p.holes.Contains(min(top, model.Everything.To-1) + 1):
		// Stepping down through a hole might never end; a read from below skips it whole.
		seq = last.From
	}
	r := span(history, hull(wanted.Minus(p.taken(filter{})), seq))
	if limit := p.limits[model.BlockOf(seq)]; limit > 0 {
		// A smaller page must not start on, or run into, what was already refused.
		r = span(history, todo.Within(model.BlockRange(model.BlockOf(seq)))[0])
		r.Limit = min(r.Limit, limit)
		r.target = model.BlockRange(model.BlockOf(seq))
	}
	return r
}

// hull spans the part of set that lies in seq's block.
func hull(set model.Ranges, seq int64) model.Range {
	part := set.Within(model.BlockRange(model.BlockOf(seq)))
	return model.Range{From: part[0].From, To: part.Max()}
}
