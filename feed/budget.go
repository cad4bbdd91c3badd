package feed

import (
	"fmt"
	"slices"
	"time"

	"loomwatch/feed/archive"
	"loomwatch/feed/web"
	"loomwatch/model"
)

const (
	maxInFlight   = 8
	defaultRPM    = 30   // when Doorloom sends no limit
	uncappedRPM   = 6000 // what "no cap" counts as once a 429 must halve it
	fastestPoll   = 2 * time.Second
	maxRetryAfter = time.Hour

	// A process's first requests go at once, if there is room.
	firstBurst  = 8
	startingFor = 10 * time.Second
	// When a person starts a process or asks for something, this many go ahead of the queue.
	firstAnswer  = 3
	answersApart = 30 * time.Second
	// Not even those take a directory further ahead of the even pace than this.
	mostAhead = 12
	// They go into production's reserve only while it is no further ahead than this, so
	// that commands in a loop, each a new process, keep to the pace between them.
	mostAheadInReserve = 4

	// A process that can't use the budget file goes as if this many shared the pace.
	unseenProcesses = 4
	// With no cap there is only another process's 429 to look for, this often.
	uncappedRefresh = 100 * time.Millisecond
)

// budget paces one process's requests within the rate limit that we share with
// production. What the processes have in common is the ledger, which holds a
// rateWindow for each limit. docs/rate-limit.md gives the rules.
type budget struct {
	shared   sharedLedger
	maxRPM   float64 // this process's own cap; 0 for none
	loopback bool

	sent      int
	firstSent time.Time
	lastSent  time.Time // by the wall clock, to compare with the ledger
	own       meter     // against maxRPM

	outOfTurn int       // requests that may still go ahead of the queue
	hurriedAt time.Time // when those were granted

	quota       Quota
	quotaAt     time.Time // when it came
	unavailable time.Time // until when a 503 asked us to stay away
}

func newBudget(client *Client, dir archive.Dir, o Options) *budget {
	owner := func() string { return client.endpoint.String() + "\n" + client.key.value() }
	return &budget{
		shared: sharedLedger{file: dir.BudgetFile(), owner: owner},
		maxRPM: o.MaxRPM, loopback: web.Loopback(client.endpoint), outOfTurn: firstAnswer,
	}
}

func (b *budget) close() error { return b.shared.file.Close() }

// pace is what the budget allows at one moment.
type pace struct {
	now       time.Time
	interval  time.Duration // between the requests that loomwatch can count on; 0 is no cap
	pollEvery time.Duration
	yielding  bool // only polls and a person's one-off requests may go
	scarce    bool // requests must wait for their turns
}

func (b *budget) pace(now time.Time) pace {
	interval := max(b.sharedInterval(now), b.ownInterval(now))
	// The head gets at most a third of the pace.
	return pace{now, interval, max(fastestPoll, 3*interval), b.yielding(now), interval > 0 && !b.mayBurst(now)}
}

// blockedUntil is the deadline of the last 429 that any of the processes met.
func (b *budget) blockedUntil() time.Time { return b.shared.BlockedUntil }

// stoppedUntil is how long Doorloom has asked us to stay away.
func (b *budget) stoppedUntil() time.Time { return later(b.blockedUntil(), b.unavailable) }

// describe fills in what the link says about the budget.
func (b *budget) describe(link *model.Connection, now time.Time) {
	link.Limit, link.Remaining = b.quota.Limit, b.quota.Remaining
	for _, w := range b.shared.Windows {
		if w.SeenAt.After(b.quotaAt) && !w.outdated(now) {
			link.Limit, link.Remaining = w.Limit, w.Remaining // another process has heard more lately
		}
	}
	at := b.pace(now)
	link.Yielding, link.PollEvery, link.RequestEvery = at.yielding, at.pollEvery, at.interval
	link.RetryAt = later(link.RetryAt, b.stoppedUntil())
	if b.shared.problem != nil && link.Notice.Text == "" {
		link.Notice.Text = fmt.Sprintf("The request budget can't be shared with other processes, so this one goes at "+
			"a quarter of the pace. Check the permissions and free space: %s.", b.shared.problem)
	}
}

// sharedInterval is the even pace of all processes together; 0 is no cap.
func (b *budget) sharedInterval(now time.Time) time.Duration {
	interval, slow := b.shared.interval(), now.Before(b.shared.SlowUntil)
	switch {
	case interval > 0:
	case !b.loopback:
		interval = perMinute(max(defaultRPM, b.maxRPM))
	case slow:
		interval = perMinute(uncappedRPM)
	}
	if slow {
		interval *= 2
	}
	if b.shared.problem != nil {
		interval *= unseenProcesses
	}
	return interval
}

// ownInterval is this process's own cap; 0 for none.
func (b *budget) ownInterval(now time.Time) time.Duration {
	switch {
	case b.maxRPM <= 0:
		return 0
	case now.Before(b.shared.SlowUntil):
		return perMinute(b.maxRPM / 2)
	}
	return perMinute(b.maxRPM)
}

func perMinute(requests float64) time.Duration {
	return time.Duration(min(float64(time.Minute)/requests, float64(24*time.Hour)))
}

// yielding reports whether what is left of the window belongs to production.
func (b *budget) yielding(now time.Time) bool {
	return slices.ContainsFunc(b.shared.Windows, func(w rateWindow) bool { return w.spent(now) })
}

// readyAt is when the next request may start.
func (b *budget) readyAt(now time.Time) time.Time {
	var maxAge time.Duration
	if b.sharedInterval(now) == 0 {
		maxAge = uncappedRefresh
	}
	b.shared.refresh(maxAge)

	ready := b.nextTurn(now).Add(-b.headStart(now))
	if early, ok := b.earlyTurn(now); ok {
		ready = sooner(ready, early)
	}
	if b.sent >= firstBurst || now.Before(b.shared.SlowUntil) {
		ready = later(ready, b.own.readyAt(b.ownInterval(now)))
	}
	return later(ready, b.stoppedUntil())
}

// nextTurn is when any of the processes may next send.
func (b *budget) nextTurn(now time.Time) time.Time {
	l := &b.shared.ledger
	turn := l.Sent.readyAt(b.sharedInterval(now))
	for i := range l.Windows {
		turn = later(turn, l.Windows[i].readyAt(l.Sent.Last))
	}
	return turn
}

// headStart gives the next turn to the process that has waited longest. It is 0 for
// the one that sent last, and grows with the wait towards an eighth of a turn.
func (b *budget) headStart(now time.Time) time.Duration {
	interval := b.sharedInterval(now)
	if interval == 0 || !b.lastSent.Before(b.shared.Sent.Last) {
		return 0
	}
	turnsWaited := float64(max(now.Sub(b.lastSent), 0)) / float64(interval)
	return scaled(interval/8, turnsWaited/(turnsWaited+4))
}

// hurry lets the next few requests go out of turn, for a person who waits.
func (b *budget) hurry(now time.Time) {
	if now.Sub(b.hurriedAt) >= answersApart {
		b.outOfTurn, b.hurriedAt = firstAnswer, now
	}
}

// earlyTurn is when a request that someone waits for may go out of turn.
func (b *budget) earlyTurn(now time.Time) (at time.Time, ok bool) {
	if b.mayBurst(now) {
		return now, true
	}
	ahead := b.ahead(now)
	soon := b.outOfTurn > 0 && ahead <= mostAhead
	for i := range b.shared.Windows {
		w := &b.shared.Windows[i]
		soon = soon && w.shareLeft(now) > firstAnswer
		soon = soon && (!w.spent(now) || ahead <= mostAheadInReserve && w.left(now)-1 >= w.margin() && !w.Overdue)
	}
	return b.lastSent.Add(min(b.sharedInterval(now), fastestPoll)), soon
}

// ahead is how far one more request would take the directory ahead of the even pace.
func (b *budget) ahead(now time.Time) float64 {
	return b.shared.Sent.ahead(now, b.sharedInterval(now)) + 1
}

// starting reports whether the process is at its first requests, and nothing calls for care.
func (b *budget) starting(now time.Time) bool {
	careful := b.shared.problem != nil || now.Before(b.shared.SlowUntil)
	return !careful && b.sent < firstBurst && (b.sent == 0 || now.Sub(b.firstSent) < startingFor)
}

func (b *budget) mayBurst(now time.Time) bool {
	full := slices.ContainsFunc(b.shared.Windows, func(w rateWindow) bool { return !w.roomForBurst(now) })
	return b.starting(now) && b.ahead(now) <= firstBurst && !full
}

// mayPress reports whether the search for an outage's start may go on without a pause. It
// needs less room than a burst, since each request waits for the reply to the one before.
func (b *budget) mayPress(now time.Time) bool {
	return b.starting(now) && b.ahead(now) <= mostAhead && !b.yielding(now) && !now.Before(b.stoppedUntil())
}

func (b *budget) spend(now time.Time) {
	if b.sent == 0 {
		b.firstSent = now
	}
	b.sent++
	b.outOfTurn = max(b.outOfTurn-1, 0)
	b.own.spend(now, b.ownInterval(now))
	b.lastSent = now.Round(0)
	if b.sharedInterval(now) > 0 {
		b.shared.update(func(l *ledger) { l.spend(b.lastSent, b.sharedInterval(now)) })
	}
}

// observe takes in what a reply says about the rate limit. err is nil for a good one.
func (b *budget) observe(q Quota, err *Error, began, now time.Time) {
	limited := err != nil && err.Trouble == model.RateLimited
	if !limited && q.RetryAfter > 0 {
		b.unavailable = later(b.unavailable, now.Add(q.RetryAfter))
	}
	took := now.Sub(began)
	now = now.Round(0)
	began = now.Add(-took) // the wall clock may have been set meanwhile
	if q.Limit > 0 {
		b.quota, b.quotaAt = q, now
	}
	if !limited && q.Limit == 0 && len(b.shared.Windows) == 0 {
		return
	}
	b.shared.update(func(l *ledger) {
		l.observe(q, err == nil, began, now)
		if limited {
			l.block(now.Add(q.RetryAfter))
		}
	})
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
