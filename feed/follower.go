// Package feed reads Doorloom into an archive.
//
// The Follower's loop asks the plan for the most valuable request, waits until
// the budget allows it, and sends it from a goroutine. Replies come back to the
// loop, which merges them once they are proved to be from the archive's feed.
// All of the follower's state belongs to that loop.
package feed

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"loomwatch/feed/archive"
	"loomwatch/model"
)

const firstBackOff = 400 * time.Millisecond

// Options configure a Follower.
type Options struct {
	MaxRPM float64
	// Follow keeps the head, statuses and history fresh unasked, and never gives
	// up. Without it, only Read causes requests.
	Follow bool
	// Admit may refuse the integration that the key reads, before its archive is opened
	// or made. It is given the zero Integration for a feed with no events.
	Admit func(model.Integration) error
	// OnChange is called from the loop after a merge or a change of the link.
	OnChange func()
	// Guard is deferred in every request's goroutine, so that it can meet a panic.
	Guard func()
}

// Follower keeps an archive up to date.
type Follower struct {
	client   *Client
	options  Options
	selector selector
	budget   *budget
	room     room
	plan     plan
	id       string // as the holder of an archive's lease

	link      model.Connection
	backoff   *backoff.ExponentialBackOff
	failedAt  time.Time
	retryAt   time.Time
	starvedAt time.Time // since when a read has had no budget
	erringAt  time.Time // since when errors have kept a read from getting on
	inFlight  int
	fatal     error

	reads   chan *pendingRead
	replies chan reply
	stopped chan struct{}
	public  atomic.Pointer[public]
}

type public struct {
	archive *archive.Archive
	link    model.Connection
}

// NewFollower opens the archive that the key has proved to be its own, if there is
// one, so that there is something to show before the first reply.
func NewFollower(client *Client, dir archive.Dir, o Options) (*Follower, error) {
	if o.Admit == nil {
		o.Admit = func(model.Integration) error { return nil }
	}
	f := &Follower{
		client: client, options: o, id: rand.Text(),
		selector: selector{dir: dir, host: archive.HostName(client.endpoint.Host), files: map[archive.Name]*archive.Archive{}},
		budget:   newBudget(client, dir, o),
		plan:     newPlan(o.Follow),
		link:     model.Connection{Online: true},
		backoff: &backoff.ExponentialBackOff{
			InitialInterval: firstBackOff, RandomizationFactor: 0.3, Multiplier: 2, MaxInterval: 15 * time.Second,
		},
		reads: make(chan *pendingRead), replies: make(chan reply, maxInFlight), stopped: make(chan struct{}),
	}
	f.selector.admit = o.Admit
	if err := f.selector.start(f.client.Owner()); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	f.publish(time.Now())
	return f, nil
}

// Owner is the key and the base URL, as an archive knows them.
func (c *Client) Owner() archive.Owner {
	base := *c.endpoint
	base.Host, base.Path = strings.ToLower(base.Host), strings.TrimSuffix(base.Path, "/events")
	base.RawPath, base.Fragment = "", ""
	return archive.Owner{BaseURL: base.String(), Key: c.key.value()}
}

// State is the archive to show, and the link. The archive is an empty throwaway
// until one is known to be this key's, and changes when the feed does.
func (f *Follower) State() (*archive.Archive, model.Connection) {
	p := f.public.Load()
	return p.archive, p.link
}

// Close closes every archive the follower opened. Call it after Run returns.
func (f *Follower) Close() error {
	if f.selector.shown != nil {
		_ = f.selector.shown.Release(f.id) // a lease that is not released lapses in seconds
	}
	return errors.Join(f.selector.close(), f.budget.close())
}

// Read returns once the archive holds what is needed, or what is left of it is
// known to be a hole. It fails when ctx ends or the follower gives up.
func (f *Follower) Read(ctx context.Context, need Need) error {
	read := &pendingRead{Need: need, cancelled: ctx.Done(), done: make(chan struct{})}
	for queue := f.reads; ; {
		select {
		case queue <- read:
			queue = nil
		case <-read.done:
			return nil
		case <-f.stopped:
			return f.fatal
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Run follows the feed until ctx ends or, for a one-shot, until it gives up.
func (f *Follower) Run(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	var requests sync.WaitGroup
	defer requests.Wait()
	defer cancel()
	defer close(f.stopped)
	defer func() { f.publish(time.Now()) }() // so that the link says why it ended

	send := func(r request) {
		into := f.selector.reading
		requests.Go(func() {
			if f.options.Guard != nil {
				defer f.options.Guard()
			}
			f.replies <- f.fetch(ctx, r, into)
		})
	}
	timer := time.NewTimer(0)
	defer timer.Stop()
	for f.fatal == nil {
		timer.Reset(time.Until(f.step(time.Now(), send)))
		if f.fatal != nil {
			return
		}
		select {
		case <-ctx.Done():
			f.fatal = ctx.Err()
		case read := <-f.reads:
			f.plan.add(read, time.Now())
			if read.Urgent {
				f.budget.hurry(time.Now())
			}
		case r := <-f.replies:
			batch := []reply{r}
			for len(f.replies) > 0 {
				batch = append(batch, <-f.replies)
			}
			if ctx.Err() == nil {
				f.absorb(batch, time.Now())
			}
		case <-timer.C:
		}
	}
}

// step sends every request that may start now, and says when to look again.
func (f *Follower) step(now time.Time, send func(request)) (wake time.Time) {
	if f.link.ErrorKind == model.KeyRejected || f.link.ErrorKind == model.WrongKey {
		f.reloadKey(now)
	}
	f.lookAtOthers(now)
	// A timer stands still while a laptop sleeps, so nothing waits longer than this.
	wake = now.Add(time.Second)
	for {
		s := f.selector.reading.Snapshot()
		if !f.room.allowsAnother(f.inFlight) || f.inFlight > 0 && f.link.ErrorKind != model.NoError {
			break
		}
		ready := f.budget.readyAt(now)
		if f.inFlight == 0 && f.budget.mayPress(now) && f.plan.datingOutage(s) {
			ready = now
		}
		if ready = later(ready, f.retryAt); ready.After(now) {
			if ready.Sub(now) > fastestPoll && f.link.ErrorKind == model.NoError {
				f.plan.sharePoll(s, now)
			}
			wake = sooner(wake, ready)
			break
		}
		pace := f.budget.pace(now)
		r, ok := f.plan.next(s, pace)
		if !ok {
			if due := f.plan.nextPoll(s, pace); due.After(now) {
				wake = sooner(wake, due)
			}
			break
		}
		f.budget.spend(now)
		r.room = f.room.forReply(f.inFlight)
		f.inFlight++
		send(r)
	}
	f.considerGivingUp(now)
	// Those who wait must find the state that ended their wait.
	done := f.plan.finished(f.selector.reading.Snapshot(), now)
	f.publish(now)
	for _, read := range done {
		close(read.done)
	}
	return wake
}

// reloadKey takes a new key from the file. It may be another integration's, so it starts afresh.
func (f *Follower) reloadKey(now time.Time) {
	if changed := f.client.key.reload(); !changed {
		return
	}
	f.retryAt = now
	f.plan.restart()
	if err := f.selector.start(f.client.Owner()); err != nil {
		f.fail(now, now, model.Storage, err)
	}
}

// lookAtOthers takes in what other processes have read, and whether one is leading.
func (f *Follower) lookAtOthers(now time.Time) {
	a := f.selector.reading
	// An archive that can't be read makes this process poll, and the merge reports it.
	readable := a.Refresh() == nil
	lease := a.Lease()
	led := readable && lease.Holder != f.id && lease.Live(a.Snapshot().Clock(now), f.leaseTerm(now))
	// Only a request of its own can end a process's trouble.
	f.plan.share(a, led && f.link.ErrorKind == model.NoError, f.budget.pace(now))
}

func (f *Follower) leaseTerm(now time.Time) time.Duration { return 2 * f.budget.pace(now).pollEvery }

func (f *Follower) publish(now time.Time) {
	link := f.link
	f.plan.describe(&link, f.selector.shown.Snapshot())
	link.RetryAt, link.Notice = f.retryAt, cmp.Or(f.selector.hidden(), link.Notice)
	f.budget.describe(&link, now)
	if link.ErrorKind == model.NoError && now.Before(f.budget.blockedUntil()) {
		link.ErrorKind, link.Detail, link.Since = model.RateLimited, "rate limited by Doorloom (429)", f.starvedAt
		link.Remedy = model.NoRemedy
	}
	f.public.Store(&public{f.selector.shown, link})
	if f.options.OnChange != nil {
		f.options.OnChange()
	}
}

func sooner(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
