package feed

import (
	"slices"
	"time"

	"loomwatch/model"
	"loomwatch/model/index"
)

func (p *plan) add(read *pendingRead, now time.Time) {
	if read.Since.IsZero() {
		read.Since = now
	}
	p.reads = append(p.reads, read)
}

func (p *plan) awaitedByAnyone() bool { return len(p.reads) > 0 }

func (p *plan) urgent() bool {
	return slices.ContainsFunc(p.reads, func(read *pendingRead) bool { return read.Urgent })
}

func (p *plan) surveying() bool {
	return slices.ContainsFunc(p.reads, func(read *pendingRead) bool { return read.Survey })
}

func (p *plan) updateReads(s *index.Snapshot, now time.Time) {
	for _, read := range p.reads {
		if read.state == readNew {
			read.start(s, p.recent)
		}
		read.crossOff(s, now)
	}
}

// forReads serves those who wait, the latest first.
func (p *plan) forReads(s *index.Snapshot, at pace) (request, bool) {
	for _, read := range slices.Backward(p.reads) {
		if at.yielding && !read.Urgent {
			continue
		}
		if stale := read.stale.Minus(p.requests.taken(filter{})); len(stale) > 0 {
			return span(refresh, stalest(s, stale)), true
		}
		unread := read.todo(p.wanted(s))
		for _, f := range p.filters(read, unread) {
			todo := unread.Minus(p.history.filtered[f.key()]).Minus(p.requests.taken(f))
			switch {
			case len(todo) == 0:
			case f.none():
				return p.page(s, todo, read.Ascending, at), true
			default:
				params := Params{After: todo[0].From - 1, Limit: index.BlockSize, Property: f.property, Types: f.types}
				return request{purpose: page, Params: params, target: model.Everything}, true
			}
		}
	}
	return request{}, false
}

// stalest is the part of set in the block that was read longest ago, so that short
// runs, one after another, get round them all.
func stalest(s *index.Snapshot, set model.Ranges) model.Range {
	best := s.Block(index.BlockOf(set.Max()))
	for _, b := range slices.Backward(s.Troubled) {
		if (best == nil || b.OpenReadAt < best.OpenReadAt) && len(set.Within(index.BlockRange(b.Number))) > 0 {
			best = b
		}
	}
	return hull(set, index.BlockRange(best.Number).From)
}

// filters lists the filtered reads that together answer the need, or just the
// zero filter where plain pages, which also count as history, cost no more.
func (p *plan) filters(read *pendingRead, unread model.Ranges) []filter {
	switch {
	case p.history.filters == filtersRefused || unread.Len() <= int64(max(len(read.Properties), 1))*index.BlockSize:
		return []filter{{}}
	case read.Properties == nil:
		return []filter{{types: read.Types}}
	}
	filters := make([]filter, len(read.Properties))
	for i, id := range read.Properties {
		filters[i] = filter{id, read.Types}
	}
	return filters
}

// lacks is the history that a read still waits for.
func (p *plan) lacks(read *pendingRead, s *index.Snapshot) (lacking model.Ranges) {
	unread := read.todo(p.wanted(s))
	for _, f := range p.filters(read, unread) {
		lacking = lacking.Plus(unread.Minus(p.history.filtered[f.key()])...)
	}
	return lacking
}

// finished removes and returns the reads that need nothing more.
func (p *plan) finished(s *index.Snapshot, now time.Time) (done []*pendingRead) {
	if p.trust != proved || !p.floorKnown() {
		return nil
	}
	p.updateReads(s, now)
	p.reads = slices.DeleteFunc(p.reads, func(read *pendingRead) bool {
		waiting := read.awaitsPoll() || read.Fresh && p.behind(s) || len(read.stale) > 0 ||
			len(p.lacks(read, s)) > 0 || p.head.awaitsLateRows(read, s, now)
		if read.Survey && !waiting {
			_, waiting = p.outageStart(s)
		}
		if !waiting {
			done = append(done, read)
		}
		return !waiting
	})
	return done
}

// awaited sums up what the reads still need.
func (p *plan) awaited(s *index.Snapshot) (a model.Awaited) {
	if p.trust != proved {
		return a
	}
	var unread, stale model.Ranges
	for _, read := range p.reads {
		if !read.Optional {
			unread, stale = unread.Plus(p.lacks(read, s)...), stale.Plus(read.stale...).Plus(read.Next...)
		}
	}
	a.Events = unread.Len()
	if a.Events > 0 {
		a.Requests = (a.Events-1)/index.BlockSize + 1
	}
	for _, b := range s.Troubled {
		if n := stale.Within(index.BlockRange(b.Number)).Len(); n > 0 {
			a.Statuses, a.Requests = a.Statuses+min(n, int64(b.Undelivered)), a.Requests+1
		}
	}
	return a
}
