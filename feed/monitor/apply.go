package monitor

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"

	"loomwatch/feed"
	"loomwatch/feed/apply"
	"loomwatch/feed/archive"
	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/model/query"
)

// Progress counts a run's events.
type Progress = apply.Progress

// GapError is how a run stops before events that the archive will never hold.
type GapError = apply.GapError

// Result is what a run did, or in a dry run would do.
type Result struct {
	model.ApplyResult
	Found  *Found        `json:"-"`      // the query's matches, if there was one
	Repair *model.Repair `json:"repair"` // nil unless the receiver was verified afterwards
}

// Job says what to apply. With neither Query nor Only, it catches up from the
// target's cursor.
type Job struct {
	Query                        *query.Query
	Only                         model.Ranges
	After                        *int64
	AcceptGap, DryRun, KeepGoing bool
	Follow                       bool // go on with new events until ctx ends
	Rebind                       bool // a handler of another feed takes this one's events from now on
	Note                         string

	Progress func(Progress)
	Retrying func(why error, pause time.Duration) // called when the target holds the run up
	// Prepared is called when what the run needs has been read, before anything is sent.
	Prepared func()
	// Round is called after each pass while following, with the totals so far.
	Round func(Result, error)
}

func (j Job) fromCursor() bool { return j.Query == nil && j.Only == nil }

// Gap is the gap at which a run stopped, if that is what err says.
func Gap(err error) (*GapError, bool) { return errors.AsType[*GapError](err) }

// run is one Apply.
type run struct {
	m      *Monitor
	target *Target
	job    Job

	found   *Found
	total   model.ApplyResult
	changed <-chan struct{} // taken before a pass, so that what arrives during it is not missed

	archive  *archive.Archive // the feed that these count in:
	done     model.Ranges     // events that have had their turn
	unsent   model.Ranges     // what the last pass meant to send to a handler, and did not get to
	unlogged model.Ranges     // accepted, and not yet known to need an action
}

// Apply applies events to a target. The result is valid beside an error too.
func (m *Monitor) Apply(ctx context.Context, t *Target, job Job) (Result, error) {
	r := &run{m: m, target: t, job: job, total: model.ApplyResult{Target: t.String(), DryRun: job.DryRun}}
	if job.DryRun && job.Follow {
		return Result{ApplyResult: r.total}, Usage(errors.New("a dry run moves no cursor, so it can't follow the feed"))
	}
	if err := m.checkSaved(); err != nil {
		return Result{ApplyResult: r.total}, err
	}
	if !job.DryRun && job.fromCursor() && m.config.Follow {
		if c := m.addTarget(t, true); c != nil {
			m.watch(c)
		}
	}
	err := r.prepare(ctx)
	if err == nil && job.Query != nil && job.Query.UsesRisk() {
		err = r.checkStore(ctx) // what it has lost is at risk again
	}
	if err == nil && job.Prepared != nil {
		job.Prepared()
	}
	if err == nil {
		err = r.pass(ctx)
	}
	for end := time.Now().Add(health.ReplicaLag); errors.Is(err, apply.ErrAhead) && r.mayPollAgain(end); {
		err = cmp.Or(sleep(ctx, time.Second), r.prepare(ctx))
		if err == nil {
			err = r.pass(ctx)
		}
	}
	if job.Follow {
		err = r.follow(ctx, err)
	}
	return r.result(), errors.Join(err, r.log(true), r.checkAfterwards(ctx))
}

func (r *run) mayPollAgain(until time.Time) bool {
	return !r.job.Follow && r.m.follower != nil && time.Now().Before(until)
}

func (r *run) result() Result {
	result := Result{ApplyResult: r.total, Found: r.found}
	result.ToHandler, result.Receiver, result.FromFiles = r.target.Webhook(), r.target.Receiver, r.m.Snapshot().FromFiles
	return result
}

// prepare reads the head, and the statuses that may have turned superseded.
func (r *run) prepare(ctx context.Context) (err error) {
	if r.job.Query == nil {
		if r.m.config.Follow && r.m.Connection().Verified {
			return nil // the follower keeps them fresh
		}
		return r.m.readToApply(ctx)
	}
	r.found, err = r.m.gatherAll(ctx, r.job.Query, r.m.readStatusesToApply)
	if err != nil || r.found.Len() == 0 || !r.target.Webhook() {
		return err
	}
	// A handler is also sent the later events that overlap the chosen ones.
	return r.m.read(ctx, feed.Need{Range: model.Above(r.found.At(0).Sequence)})
}

func (r *run) follow(ctx context.Context, err error) error {
	pause := &backoff.ExponentialBackOff{InitialInterval: time.Second, Multiplier: 2, MaxInterval: 30 * time.Second}
	for ctx.Err() == nil {
		if err != nil && (IsUsage(err) || !apply.Retryable(err)) {
			return err
		}
		if r.job.Round != nil {
			r.job.Round(r.result(), err)
		}
		if err == nil {
			pause.Reset()
			select {
			case <-r.changed:
			case <-ctx.Done():
			}
		}
		wait := viewsApart
		if err != nil {
			wait = pause.NextBackOff()
		}
		if sleep(ctx, wait) == nil {
			err = cmp.Or(r.pass(ctx), r.log(false))
		}
	}
	return nil
}

// pass applies what there is to apply now.
func (r *run) pass(ctx context.Context) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if err := cmp.Or(r.m.awaitProof(ctx), r.m.admitSaved()); err != nil {
		return err
	}
	r.changed = r.m.changes()
	a, _ := r.m.source()
	if a != r.archive {
		// In another feed the same sequences are other events.
		if err := r.log(true); err != nil {
			return err
		}
		r.archive, r.done, r.unsent = a, nil, nil
	}
	job := apply.Job{
		Cursors: a, After: r.job.After, AcceptGap: r.job.AcceptGap, DryRun: r.job.DryRun, KeepGoing: r.job.KeepGoing,
		Receiver: r.target.Receiver, Needed: r.needed, Progress: r.job.Progress, Retrying: r.job.Retrying,
	}
	if r.target.Webhook() {
		job.Accepting, err = r.guardHandler()
		if err != nil {
			r.total.Integration = a.Snapshot().NamedIntegration()
			return err
		}
	}
	chosen := r.job.Only
	if r.job.Query != nil {
		r.found, err = r.m.searchToApply(ctx, r.job.Query, r.found)
		if err != nil {
			return err
		}
		chosen = r.found.Ranges()
	}
	if !r.job.fromCursor() {
		job.Only = new(a.Snapshot().Only(chosen.Minus(r.done).Plus(r.unsent...)))
	}
	result, err := r.target.Apply(ctx, &source{m: r.m, Archive: a}, job)
	r.total = r.total.Plus(result)
	r.unlogged, r.done = r.unlogged.Plus(result.Accepted...), r.done.Plus(result.Accepted...)
	if err == nil {
		r.done, r.unsent = r.done.Plus(chosen...), nil
	} else if len(result.Unsent) > 0 {
		r.done, r.unsent = r.done.Plus(chosen...), result.Unsent
	}
	// A retry must not go back to After once the cursor has been put there.
	if after := r.job.After; after != nil && result.CursorAfter != nil && (err == nil || len(result.Accepted) > 0) {
		r.job.After = nil
	}
	return err
}

// guardHandler refuses a handler that belongs to another feed. If it belongs to none
// yet, bind is to be called when it first accepts an event.
func (r *run) guardHandler() (bind func() error, err error) {
	if !r.job.Rebind {
		if bound, err := r.m.checkBinding(r.target, r.archive); bound || err != nil {
			return nil, err
		}
	}
	return func() error {
		// A run that goes on must not follow a changed key into another feed.
		r.job.Rebind = false
		if r.archive.Snapshot().Integration.ID != 0 {
			return r.m.bind(r.target, r.archive)
		}
		return nil
	}, nil
}

// needed implements apply.Job.Needed.
func (r *run) needed(ctx context.Context, properties []int64) (needed, unread model.Ranges, err error) {
	if properties != nil {
		err = r.m.read(ctx, feed.Need{Range: model.Everything, Properties: properties})
	}
	v := r.m.View()
	if err == nil && v.archive != r.archive {
		err = errFeedChanged
	}
	unread = v.Connection.Holes
	if !v.Connection.Online {
		unread = v.Unread
	}
	return v.Needed().Minus(r.done), unread, err
}

// log records what a handler or the receiver's store was given. Until the end it
// waits for events to be at risk: most are delivered a moment later and need no entry.
func (r *run) log(final bool) error {
	action := model.Action{Note: r.job.Note, Target: r.target.String()}
	switch {
	case len(r.unlogged) == 0:
		return nil
	case r.target.Webhook() && r.target.Receiver:
		action.Kind = model.Resent
	case r.target.Webhook():
		action.Kind = model.Sent
	case r.target.Receiver:
		action.Kind = model.Received
	default:
		r.unlogged = nil
		return nil
	}
	if r.job.Follow || r.job.fromCursor() || action.Kind == model.Received {
		r.unlogged = r.unlogged.Intersect(r.archive.Snapshot().UndeliveredSequences())
	}
	action.Sequences = r.unlogged
	if !final && len(r.unlogged) > 0 {
		action.Sequences = r.unlogged.Intersect(r.m.nearlyLate(r.archive))
	}
	r.unlogged = r.unlogged.Minus(action.Sequences)
	return r.m.record(r.archive, action)
}

// checkStore records what the receiver's store really holds.
func (r *run) checkStore(ctx context.Context) error {
	if !r.target.Receiver || r.target.Webhook() {
		return nil
	}
	position, err := r.target.Position(ctx)
	if err != nil || !position.Exists {
		return err
	}
	a, _ := r.m.source()
	h, err := r.m.readHoldings(ctx, r.target, a)
	if err != nil {
		return err
	}
	return r.m.recordHoldings(a, r.target, h)
}

// checkAfterwards is checkStore for a run that has written, also if it was interrupted.
func (r *run) checkAfterwards(ctx context.Context) error {
	if r.job.DryRun || r.total.CursorAfter == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cursorTimeout)
	defer cancel()
	return r.checkStore(ctx)
}
