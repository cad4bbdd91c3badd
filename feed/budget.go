package feed

import (
	"time"

	"loomwatch/feed/archive"
	"loomwatch/feed/web"
	"loomwatch/model"
)

const (
	maxInFlight   = 8
	firstBurst    = 8
	defaultRPM    = 30   // when Doorloom sends no limit
	uncappedRPM   = 6000 // what "no cap" counts as once a 429 must halve it
	fastestPoll   = 2 * time.Second
	yieldingPoll  = 10 * time.Second
	slowAfter429  = 5 * time.Minute
	maxRetryAfter = time.Hour
)

// budget paces requests, so that the rate limit we share with production is
// never ours to exhaust. It has no clock: callers pass the time.
type budget struct {
	maxRPM   float64 // from --max-rpm; 0 follows the server
	loopback bool

	quota        Quota
	quotaAt      time.Time // when the request that gave it began
	sent         int
	last         time.Time
	blockedUntil time.Time
	slowUntil    time.Time
}

func newBudget(client *Client, _ archive.Dir, o Options) *budget {
	return &budget{maxRPM: o.MaxRPM, loopback: web.Loopback(client.endpoint)}
}

func (b *budget) close() error { return nil }

// pace is what the budget allows at one moment.
type pace struct {
	now       time.Time
	interval  time.Duration // between the requests that loomwatch can count on; 0 is no cap
	pollEvery time.Duration
	yielding  bool // only polls and a person's one-off requests may go
}

func (b *budget) pace(now time.Time, inFlight int) pace {
	return pace{now, b.interval(now), b.pollEvery(now), b.yielding(inFlight)}
}

// describe fills in what the link says about the budget.
func (b *budget) describe(link *model.Link, now time.Time) {
	link.Limit, link.Remaining = b.quota.Limit, b.quota.Remaining
	link.Yielding, link.PollEvery, link.RequestEvery = b.yielding(0), b.pollEvery(now), b.interval(now)
}

// interval is the time between requests; 0 is no cap.
func (b *budget) interval(now time.Time) time.Duration {
	slow := now.Before(b.slowUntil)
	var rpm float64
	switch {
	case b.maxRPM > 0:
		rpm = b.maxRPM
	case b.quota.Limit > 0:
		rpm = float64(b.quota.Limit) / 2
	case !b.loopback:
		rpm = defaultRPM
	case slow:
		rpm = uncappedRPM
	default:
		return 0
	}
	if slow {
		rpm /= 2
	}
	return time.Duration(float64(time.Minute) / rpm)
}

// yielding reports whether what is left of this minute belongs to production.
func (b *budget) yielding(inFlight int) bool {
	return b.quota.Limit > 0 && b.quota.Remaining-inFlight <= b.quota.Limit/2
}

// pollEvery gives the head at most a third of the pace.
func (b *budget) pollEvery(now time.Time) time.Duration {
	every := max(fastestPoll, 3*b.interval(now))
	if b.yielding(0) {
		return max(every, yieldingPoll)
	}
	return every
}

// readyAt is when the next request may start.
func (b *budget) readyAt(now time.Time) time.Time {
	if b.sent < firstBurst {
		return b.blockedUntil
	}
	return later(b.blockedUntil, b.last.Add(b.interval(now)))
}

func (b *budget) spend(_ purpose, now time.Time) {
	b.sent++
	b.last = now
}

// observe takes in what a reply says about the rate limit. err is nil for a good one.
func (b *budget) observe(q Quota, err *Error, began, now time.Time) {
	if err != nil && err.Trouble == model.RateLimited {
		b.block(now.Round(0).Add(q.RetryAfter))
	}
	if q.Limit > 0 && !began.Before(b.quotaAt) {
		b.quota, b.quotaAt = q, began
	}
}

// block obeys a 429, ours or another process's.
func (b *budget) block(until time.Time) {
	if until.After(b.blockedUntil) {
		b.blockedUntil, b.slowUntil, b.sent = until, until.Add(slowAfter429), firstBurst
	}
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
