package feed

import (
	"slices"
	"time"

	"loomwatch/model"
)

const (
	statusEvery = 5 * time.Second
	floorEvery  = 5 * time.Minute
)

type purpose uint8

const (
	poll    purpose = iota // the head, with the events up to it
	floor                  // the first retained event
	refresh                // open statuses
	history                // unread sequences, filtered or not
)

// request is a read that the plan has chosen.
type request struct {
	Params
	purpose  purpose
	target   model.Range // what no other request should ask for meanwhile
	began    time.Time
	snapshot *model.Snapshot // the archive when it began
	chasing  bool            // a poll for the newest page, outside the polling pace
	id       int
}

func (r request) filter() filter { return filter{r.Property, r.Types} }

// pace is what the budget allows at one moment.
type pace struct {
	now       time.Time
	interval  time.Duration
	pollEvery time.Duration
	yielding  bool
}

// plan decides what to read next. Requests are the scarce thing, so they go in
// order of worth: see next.
type plan struct {
	follow bool
	asks   []*ask
	lastID int
	knowledge
}

// knowledge is what the plan has learnt about the current archive's feed.
type knowledge struct {
	verified  bool // a poll has matched the archive
	wasBehind bool // the last poll's head was below the archive's

	flying  []request
	resting []rest

	polledAt  time.Time
	chase     bool  // the last poll left the newest page unread
	narrowAt  int64 // the cursor after which a poll was too large
	narrowing bool

	floorAt     time.Time    // zero while the floor is unknown or in doubt
	absent      model.Ranges // sequences whose absence has already cast doubt on it
	emptyHead   int64        // the head of an empty read from 0 that awaits a second one
	refreshed   map[int64]time.Time
	afterStatus bool // the last request, polls aside, was for statuses

	holes      model.Ranges
	holesAt    time.Time
	holeCursor int64
	refused    model.Ranges  // events past a limit
	limits     map[int64]int // blocks being read in smaller pages, to find such an event
	filtered   map[string]model.Ranges
	unfiltered bool // a filtered page was past a limit, and only plain ones can be narrowed
}

// rest keeps a request that failed from crowding out all others.
type rest struct {
	request
	until time.Time
}

func newPlan(follow bool) plan {
	p := plan{follow: follow}
	p.restart()
	return p
}

// restart forgets the feed, and with it the requests still out.
func (p *plan) restart() {
	p.knowledge = knowledge{refreshed: map[int64]time.Time{}, limits: map[int64]int{}, filtered: map[string]model.Ranges{}}
	for _, a := range p.asks {
		a.polled, a.primed = false, false
	}
}

// doubt stops everything until a poll has matched the archive again.
func (p *plan) doubt() { p.verified = false }

func (p *plan) add(a *ask) { p.asks = append(p.asks, a) }

// next picks the request to send now, if any.
func (p *plan) next(s *model.Snapshot, at pace) (request, bool) {
	p.asks = slices.DeleteFunc(p.asks, (*ask).abandoned)
	p.resting = slices.DeleteFunc(p.resting, func(r rest) bool { return !at.now.Before(r.until) })
	p.prime(s)
	if !p.follow && len(p.asks) == 0 {
		return request{}, false
	}
	choices := []func(*model.Snapshot, pace) (request, bool){
		p.head, p.floor, p.statuses, p.asked, p.hole, p.expiring, p.newest,
	}
	switch {
	case !p.verified:
		choices = choices[:1]
	case at.yielding && !p.urgent():
		choices = choices[:1]
	case at.yielding:
		choices = append(choices[:2], p.asked)
	case p.afterStatus:
		// Under a tight budget statuses are always due: they get every other turn.
		choices = append(slices.Delete(choices, 2, 3), p.statuses)
	}
	for _, choose := range choices {
		if r, ok := choose(s, at); ok {
			return p.launch(r, s, at.now), true
		}
	}
	return request{}, false
}

func (p *plan) launch(r request, s *model.Snapshot, now time.Time) request {
	p.lastID++
	r.id, r.began, r.snapshot, r.Superseded = p.lastID, now, s, true
	p.flying = append(p.flying, r)
	if r.purpose != poll {
		p.afterStatus = r.purpose == refresh
	}
	return r
}

func (p *plan) urgent() bool {
	return slices.ContainsFunc(p.asks, func(a *ask) bool { return a.Urgent })
}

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
	due := p.floorAt.IsZero() || p.follow && at.now.Sub(p.floorAt) >= floorEvery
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
		if read := later(b.OpenReadAt.Time(), p.refreshed[b.Number]); read.Before(oldest) && !taken.Contains(open.From) {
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

// expiring reads from the bottom while the events there could be gone before
// the newest-first reading gets to them.
func (p *plan) expiring(s *model.Snapshot, at pace) (request, bool) {
	todo := p.wanted(s).Minus(p.taken(filter{}))
	if !p.follow || len(todo) == 0 || !nearExpiry(s, todo, at) {
		return request{}, false
	}
	return p.page(s, todo, true), true
}

func nearExpiry(s *model.Snapshot, todo model.Ranges, at pace) bool {
	retention := time.Duration(s.RetentionDays) * 24 * time.Hour
	remaining := time.Duration(min(float64(todo.Len()/model.BlockSize)*float64(at.interval), float64(retention)))
	for below := range s.Backward(model.Range{From: 1, To: todo[0].From}) {
		return retention > 0 && at.now.Sub(below.At.Time()) > retention-time.Hour-2*remaining
	}
	return false
}

func (p *plan) newest(s *model.Snapshot, _ pace) (request, bool) {
	todo := p.wanted(s).Minus(p.taken(filter{}))
	if !p.follow || len(todo) == 0 {
		return request{}, false
	}
	return p.page(s, todo, false), true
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

func span(why purpose, r model.Range) request {
	return request{purpose: why, target: r, Params: Params{After: r.From - 1, Limit: int(r.Len())}}
}

// wanted is what is unread and worth asking for.
func (p *plan) wanted(s *model.Snapshot) model.Ranges { return s.Unread().Minus(p.unserved()) }

func (p *plan) unserved() model.Ranges { return p.holes.Plus(p.refused...) }

// pending lists the requests that are out or resting.
func (p *plan) pending() []request {
	requests := slices.Clone(p.flying)
	for _, r := range p.resting {
		requests = append(requests, r.request)
	}
	return requests
}

func (p *plan) busy(why purpose) bool {
	return slices.ContainsFunc(p.pending(), func(r request) bool { return r.purpose == why })
}

// taken is what pending requests with that filter are about.
func (p *plan) taken(f filter) model.Ranges {
	var targets []model.Range
	for _, r := range p.pending() {
		if r.Property == f.property && slices.Equal(r.Types, f.types) {
			targets = append(targets, r.target)
		}
	}
	return model.RangesOf(targets...)
}
