package feed

import (
	"slices"
	"time"

	"loomwatch/feed/archive"
	"loomwatch/model"
	"loomwatch/model/index"
)

// plan decides what to read next. Requests are the scarce thing, so they go in
// order of worth: choices ranks them. Only the plan's own methods change its state.
type plan struct {
	role   role
	reads  []*pendingRead
	lastID int
	knowledge
}

// role is what a process reads without being asked.
type role uint8

const (
	oneShot role = iota // nothing
	leading             // the head, statuses and history, for every process on the archive
	standby             // nothing, for as long as another process is leading
)

// trust is whether the feed is known to be the archive's. Until it is, only polls go.
type trust uint8

const (
	unproved trust = iota
	proved
	lowerHead // the feed ends before the archive does: it lags, or it was reset
)

// knowledge is what the plan has learnt about one archive's feed.
type knowledge struct {
	trust    trust
	requests requests
	head     head
	floor    floor
	history  history
	statuses statuses
	recent   []coverage // of the last unfiltered replies, for reads that reach back in time
}

const mostRecent = 32

func newPlan(follow bool) plan {
	if follow {
		return plan{role: leading}
	}
	return plan{role: oneShot}
}

// restart forgets the feed, and with it the requests still out.
func (p *plan) restart() {
	p.knowledge = knowledge{head: head{polledAt: p.head.polledAt}}
	for _, read := range p.reads {
		read.restart()
	}
}

// markUnproved stops everything until a poll has matched the archive again. What
// is out or unconfirmed may be another feed's, and is dropped.
func (p *plan) markUnproved() {
	p.trust, p.requests = unproved, requests{backingOff: p.requests.backingOff}
}

// markLowerHead is markUnproved for a feed that ends at head. It reports whether that is news.
func (p *plan) markLowerHead(head int64) (news bool) {
	news = p.trust != lowerHead
	p.markUnproved()
	p.trust, p.head.lower = lowerHead, head
	return news
}

func (p *plan) probing() bool { return p.trust == lowerHead }

func (p *plan) verified() bool { return p.trust == proved }

// share takes in what other processes do for this one. led says that one of them is leading.
func (p *plan) share(a *archive.Archive, led bool, at pace) {
	switch {
	case p.role == oneShot:
	case led:
		p.role = standby
	default:
		p.role = leading
	}
	p.history.leadersHoles = nil
	if led {
		p.history.leadersHoles = a.Lease().Holes
	}
	if led || at.scarce && p.role == oneShot {
		p.floor.share(a.FloorReadAt().Add(-a.Snapshot().ClockOffset))
	}
}

// choice proposes a request of one kind, if one is due.
type choice func(*index.Snapshot, pace) (request, bool)

// next picks the request to send now, if any.
func (p *plan) next(s *index.Snapshot, at pace) (request, bool) {
	p.reads = slices.DeleteFunc(p.reads, (*pendingRead).abandoned)
	p.requests.endBackOffs(at.now)
	p.updateReads(s, at.now)
	if p.role == oneShot && len(p.reads) == 0 {
		return request{}, false
	}
	for _, choose := range p.choices(s, at) {
		if r, ok := choose(s, at); ok {
			return p.launch(r, s, at.now), true
		}
	}
	return request{}, false
}

// choices ranks the kinds of request; the first that is due is sent.
//
// Take a first download during an outage, with a few turns a minute. Until a poll has
// proved the feed, only polls go. The first reply shows nothing but undelivered events,
// so sampleOutage takes the next turns, one at a time, to find where that began.
// Then watchRecovery reads the oldest open events now and then, and history gets the
// other turns, since open statuses change only once the outage ends. When it has ended,
// statuses and history take every other turn. A check goes whenever pages wait for proof.
func (p *plan) choices(s *index.Snapshot, at pace) []choice {
	switch {
	case p.trust != proved:
		return []choice{p.poll}
	case at.yielding && !p.urgent():
		return []choice{p.poll, p.anyCheck}
	case at.yielding:
		return []choice{p.poll, p.dueCheck, p.sampleOutage, p.readFloor, p.forReads, p.anyCheck}
	case p.requests.out(sample) || p.requests.tooMuchUnconfirmed():
		return []choice{p.poll, p.dueCheck, p.sampleOutage, p.anyCheck}
	}
	choices := []choice{p.poll, p.dueCheck, p.sampleOutage, p.readFloor, p.watchRecovery}
	if p.head.hadLastTurn && len(p.wanted(s)) > 0 && !p.behind(s) {
		// When others leave us few turns, a poll is due at each. History gets every other one.
		choices = []choice{p.dueCheck, p.sampleOutage, p.readFloor, p.watchRecovery}
	}
	rest := []choice{p.forReads, p.checkForReads, p.retryHole, p.backfill}
	// Under a tight budget statuses are always due: they get every other turn. In an
	// outage watchRecovery has had theirs, and the others change only once that ends.
	if p.statuses.turn == statusesFirst && !undeliveredRun(s) {
		choices = append(append(choices, p.stalestStatuses), rest...)
	} else {
		choices = append(append(choices, rest...), p.stalestStatuses)
	}
	return append(choices, p.poll, p.anyCheck)
}

func (p *plan) launch(r request, s *index.Snapshot, now time.Time) request {
	p.lastID++
	r.id, r.began, r.snapshot, r.Superseded = p.lastID, now, s, true
	p.requests.inFlight = append(p.requests.inFlight, r)
	p.head.launched(r)
	p.history.launched(r)
	p.statuses.launched(r)
	return r
}

// learn takes in a merged reply, which is proof of the feed; s already holds it.
func (p *plan) learn(r reply, s *index.Snapshot, now time.Time) {
	p.trust = proved
	p.history.learn(r, s)
	if !r.filter().none() {
		return
	}
	p.floor.learn(r, s)
	p.statuses.learn(r, now)
	if r.purpose == poll || r.page.Claim != nil {
		p.head.learn(r, s, p.wanted(s), now)
	} else if p.head.state != headOversized && endsShort(s, p.wanted(s)) {
		p.head.noteUnserved(s, now)
	}
	p.recent = append(p.recent[max(len(p.recent)+1-mostRecent, 0):], coverageOf(r))
	for _, read := range p.reads {
		read.learn(coverageOf(r))
	}
}

// narrow reacts to a reply past a limit by asking for less, until the one event
// to blame is found and left out. It reports whether that is a way forward.
func (p *plan) narrow(r request) bool {
	switch {
	case r.purpose == poll && r.Limit > 1:
		p.head.state, p.head.oversizedAfter = headOversized, r.snapshot.Cursor()
		p.markUnproved()
	case r.purpose == newestPage:
		p.head.state = headRead // history finds the event
	case r.purpose == page || r.purpose == sample:
		p.history.narrow(r)
	default:
		return false
	}
	return true
}

// wanted is what is unread and worth asking for.
func (p *plan) wanted(s *index.Snapshot) model.Ranges { return s.Unread().Minus(p.history.unserved()) }

func (p *plan) holes() model.Ranges { return p.history.unserved() }

// describe fills in what the link says about the plan.
func (p *plan) describe(link *model.Connection, s *index.Snapshot) {
	link.Verified = p.verified()
	link.Holes = p.history.unserved().Plus(p.history.leadersHoles...).Intersect(s.Unread())
	link.Awaited = p.awaited(s)
}
