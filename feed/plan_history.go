package feed

import (
	"time"

	"loomwatch/model"
	"loomwatch/model/index"
)

// At this pace or slower, requests cost more than merging does. Pages then overlap
// by one event, which proves them without a check, though each straddles two blocks.
const overlapFrom = 20 * time.Millisecond

// filterUse is whether reads may go through the API's filters.
type filterUse uint8

const (
	filtersAllowed filterUse = iota
	filtersRefused           // a filtered page was past a limit, and only plain ones can be narrowed
)

// history is what the plan knows about the unread sequences.
type history struct {
	holes        model.Ranges // asked for, and not served
	leadersHoles model.Ranges // the same, as the leading process found
	retriedAt    time.Time    // when a hole was last asked for again
	retried      int64        // and where that one ended

	refused model.Ranges  // events past a limit
	limits  map[int64]int // blocks being read in smaller pages, to find such an event

	filters  filterUse
	filtered map[string]model.Ranges // what each filter has read
}

func (h *history) unserved() model.Ranges { return h.holes.Plus(h.refused...) }

func (h *history) launched(r request) {
	if hole := h.holes.Within(model.Above(r.After)); r.purpose == page && len(hole) > 0 && hole[0].From == r.After+1 {
		h.retriedAt, h.retried = r.began, hole[0].To
	}
}

func (h *history) learn(r reply, s *index.Snapshot) {
	if f := r.filter(); !f.none() {
		if h.filtered == nil {
			h.filtered = map[string]model.Ranges{}
		}
		h.filtered[f.key()] = h.filtered[f.key()].Plus(r.covered)
		return
	}
	unread := s.Unread()
	h.holes = h.holes.Plus(unread.Within(r.covered)...).Intersect(unread)
}

func (h *history) narrow(r request) {
	if !r.filter().none() {
		h.filters = filtersRefused
		return
	}
	if h.limits == nil {
		h.limits = map[int64]int{}
	}
	first := model.Range{From: r.After + 1, To: r.After + 1}
	block := index.BlockOf(first.From)
	switch {
	case r.Limit == 1:
		h.refused, h.limits[block] = h.refused.Plus(first), index.BlockSize
	case len(h.limits) == 0:
		h.limits[block] = index.BlockSize // pages stop overlapping, so that each lies in one block
	default:
		h.limits[block] = r.Limit / 2
	}
}

// retryHole asks again for one range that the server left out, at the polling pace.
// One that reaches the head needs no request: every poll asks for it.
func (p *plan) retryHole(s *index.Snapshot, at pace) (request, bool) {
	holes := p.history.holes.Within(model.Range{From: 1, To: s.Cursor()}).Minus(p.requests.taken(filter{}))
	if p.role != leading || len(holes) == 0 || at.now.Sub(p.history.retriedAt) < at.pollEvery {
		return request{}, false
	}
	if ahead := holes.Within(model.Above(p.history.retried)); len(ahead) > 0 {
		holes = ahead
	}
	r := span(page, hull(holes, holes[0].From))
	if r.Limit < index.BlockSize && !p.history.refused.Contains(r.target.To+1) {
		r.Limit++ // the event after it, which saves a check
	}
	return r, true
}

// backfill reads the rest of history, newest first. It reads from the bottom while
// the events there could be gone before that gets to them.
func (p *plan) backfill(s *index.Snapshot, at pace) (request, bool) {
	todo := p.wanted(s).Minus(p.requests.taken(filter{}))
	if p.role != leading || len(todo) == 0 {
		return request{}, false
	}
	return p.page(s, todo, nearExpiry(s, todo, at), at), true
}

func nearExpiry(s *index.Snapshot, todo model.Ranges, at pace) bool {
	retention := time.Duration(s.RetentionDays) * 24 * time.Hour
	remaining := time.Duration(min(float64(todo.Len()/index.BlockSize)*float64(at.interval), float64(retention)))
	for below := range s.Backward(model.Range{From: 1, To: todo[0].From}) {
		return retention > 0 && s.Clock(at.now).Sub(below.At.Time()) > retention-time.Hour-2*remaining
	}
	return false
}

// page reads at one end of todo.
func (p *plan) page(s *index.Snapshot, todo model.Ranges, ascending bool, at pace) request {
	last := todo[len(todo)-1]
	seq, wanted := last.To, p.wanted(s)
	top := wanted.Within(model.Above(seq - 1))[0].To
	switch {
	case ascending:
		seq = todo[0].From
	case p.history.holes.Contains(min(top, model.Everything.To-1) + 1):
		// Stepping down through a hole might never end; a read from below skips it whole.
		seq, ascending = last.From, true
	}
	block := index.BlockRange(index.BlockOf(seq))
	if limit := p.history.limits[index.BlockOf(seq)]; limit > 0 {
		// A smaller page must not start on, or run into, what was already refused.
		r := span(page, todo.Within(block)[0])
		r.Limit, r.target = min(r.Limit, limit), block
		return r
	}
	taken := p.requests.taken(filter{})
	free := wanted.Minus(taken)
	if at.interval >= overlapFrom && len(p.history.limits) == 0 {
		known := s.Held.Within(model.Above(s.Expired)).Plus(taken.Intersect(wanted)...)
		if r, ok := overlappingPage(free, known, seq, ascending); ok {
			return r
		}
	}
	return span(page, hull(free, seq))
}

// overlappingPage reads seq, and as much else of free as fits in a page that starts
// or ends on a known event.
func overlappingPage(free, known model.Ranges, seq int64, ascending bool) (request, bool) {
	const reach = index.BlockSize - 1
	var whole model.Range
	if ascending {
		from := known.Within(model.Range{From: max(seq-reach, 1), To: seq}).Max()
		if from == 0 {
			return request{}, false
		}
		reachable := model.Range{From: from, To: from + min(reach, model.Everything.To-from)}
		whole = model.Range{From: from, To: free.Within(reachable).Max()}
	} else {
		above := known.Within(model.Above(seq))
		if len(above) == 0 || above[0].From-seq > reach {
			return request{}, false
		}
		whole = model.Range{From: free.Within(model.Above(max(above[0].From-reach-1, 0)))[0].From, To: above[0].From}
	}
	return span(page, whole), true
}

// hull spans the part of set that lies in seq's block.
func hull(set model.Ranges, seq int64) model.Range {
	part := set.Within(index.BlockRange(index.BlockOf(seq)))
	return model.Range{From: part[0].From, To: part.Max()}
}
