package feed

import (
	"slices"
	"time"

	"loomwatch/model"
	"loomwatch/model/index"
)

type purpose uint8

const (
	poll       purpose = iota // the head, with the events up to it
	newestPage                // the events at the head, when a poll fell far short of them
	check                     // the newest held event, to confirm the replies before it
	firstEvent                // the floor
	refresh                   // statuses
	page                      // unread sequences, filtered or not
	sample                    // a page far back in an outage
)

// request is a read that the plan has chosen.
type request struct {
	Params
	purpose  purpose
	target   model.Range // what no other request should ask for meanwhile
	began    time.Time
	snapshot *index.Snapshot // the archive when it began
	catchUp  bool            // for the rest of a burst, outside the polling pace
	id       int             // rises with each request
	room     int             // the most bytes that its reply may have
}

func (r request) filter() filter { return filter{r.Property, r.Types} }

func span(why purpose, r model.Range) request {
	return request{purpose: why, target: r, Params: Params{After: r.From - 1, Limit: int(r.Len())}}
}

// requests are those that have been sent and are not in the archive yet.
type requests struct {
	inFlight    []request
	unconfirmed []unconfirmed
	backingOff  []backOff
}

// backOff keeps a request that failed from crowding out all others.
type backOff struct {
	request
	until time.Time
}

// complete notes that a request is back, and reports whether it still matters.
func (p *plan) complete(r request) bool {
	before := len(p.requests.inFlight)
	p.requests.inFlight = slices.DeleteFunc(p.requests.inFlight, func(out request) bool { return out.id == r.id })
	return len(p.requests.inFlight) < before
}

// postpone holds a failed request back. Polls and checks wait only for the general backoff.
func (p *plan) postpone(r request, until time.Time) {
	if r.purpose != poll && r.purpose != check {
		p.requests.backingOff = append(p.requests.backingOff, backOff{r, until})
	}
}

func (p *plan) postponing() bool { return len(p.requests.backingOff) > 0 }

func (q *requests) endBackOffs(now time.Time) {
	q.backingOff = slices.DeleteFunc(q.backingOff, func(b backOff) bool { return !now.Before(b.until) })
}

// sent lists the requests that are in flight or unconfirmed.
func (q *requests) sent() []request {
	sent := slices.Clone(q.inFlight)
	for _, u := range q.unconfirmed {
		sent = append(sent, u.request)
	}
	return sent
}

// pending also lists those that are backing off.
func (q *requests) pending() []request {
	pending := q.sent()
	for _, b := range q.backingOff {
		pending = append(pending, b.request)
	}
	return pending
}

func hasPurpose(why purpose) func(request) bool {
	return func(r request) bool { return r.purpose == why }
}

func (q *requests) out(why purpose) bool { return slices.ContainsFunc(q.sent(), hasPurpose(why)) }

func (q *requests) busy(why purpose) bool { return slices.ContainsFunc(q.pending(), hasPurpose(why)) }

// taken is what pending requests with that filter are about.
func (q *requests) taken(f filter) model.Ranges {
	var targets []model.Range
	for _, r := range q.pending() {
		if r.Property == f.property && slices.Equal(r.Types, f.types) {
			targets = append(targets, r.target)
		}
	}
	return model.RangesOf(targets...)
}
