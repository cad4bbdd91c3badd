package feed

import (
	"slices"
	"time"

	"loomwatch/model"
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

func span(why purpose, r model.Range) request {
	return request{purpose: why, target: r, Params: Params{After: r.From - 1, Limit: int(r.Len())}}
}

// rest keeps a request that failed from crowding out all others.
type rest struct {
	request
	until time.Time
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

// land notes that a request is back, and reports whether it still matters.
func (p *plan) land(r request) bool {
	before := len(p.flying)
	p.flying = slices.DeleteFunc(p.flying, func(out request) bool { return out.id == r.id })
	return len(p.flying) < before
}

// rest holds a failed request back. A poll waits only for the general backoff.
func (p *plan) rest(r request, until time.Time) {
	if r.purpose != poll {
		p.resting = append(p.resting, rest{r, until})
	}
}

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
