package feed

import (
	"slices"
	"time"

	"loomwatch/model"
)

// plan decides what to read next. Requests are the scarce thing, so they go in
// order of worth: next ranks the choices.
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

	historyAt   time.Time    // when the last page of history was merged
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
		p.head, p.floor, p.statuses, p.asked, p.hole, p.backfill,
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

func (p *plan) urgent() bool {
	return slices.ContainsFunc(p.asks, func(a *ask) bool { return a.Urgent })
}

// wanted is what is unread and worth asking for.
func (p *plan) wanted(s *model.Snapshot) model.Ranges { return s.Unread().Minus(p.unserved()) }

func (p *plan) unserved() model.Ranges { return p.holes.Plus(p.refused...) }
