package monitor

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"

	"loomwatch/feed"
	"loomwatch/feed/archive"
	"loomwatch/feed/target"
	"loomwatch/model"
	"loomwatch/model/query"
)

// Progress counts a run's events.
type Progress = target.Progress

// Result is what a run did, or in a dry run would do.
type Result struct {
	target.Result
	Found *Found `json:"-"` // the query's matches, if there was one
}

// Job says what to apply. With neither Query nor Only, it catches up from the
// target's cursor.
type Job struct {
	Query                        *query.Query
	Only                         model.Ranges
	After                        *int64
	AcceptGap, DryRun, KeepGoing bool
	Follow                       bool // go on with new events until ctx ends
	Note                         string

	Progress func(Progress)
	// Round is called after each pass while following, with the totals so far.
	Round func(Result, error)
}

// Gap is the range at which a run stopped, if that is what err says.
func Gap(err error) (model.Range, bool) {
	if gap, ok := errors.AsType[*target.GapError](err); ok {
		return gap.Range, true
	}
	return model.Nothing, false
}

// run is one Apply.
type run struct {
	m      *Monitor
	target *Target
	job    Job

	found    *Found
	archive  *archive.Archive // the feed that done and unlogged count in
	done     model.Ranges     // chosen events that have had their turn
	unlogged model.Ranges     // accepted, and not yet known to need an action
	total    target.Result
	changed  <-chan struct{} // taken before a pass, so that what arrives during it is not missed
}

// Apply applies events to a target. The result is valid beside an error too.
func (m *Monitor) Apply(ctx context.Context, t *Target, job Job) (Result, error) {
	r := &run{m: m, target: t, job: job, total: target.Result{Target: t.String(), DryRun: job.DryRun}}
	if job.DryRun && job.Follow {
		return Result{Result: r.total}, Usage(errors.New("a dry run moves no cursor, so it can't follow the feed"))
	}
	if !job.DryRun && job.Query == nil && job.Only == nil && m.config.Follow {
		if c := m.addTarget(t, true); c != nil {
			m.watch(c)
		}
	}
	err := r.prepare(ctx)
	if err == nil {
		err = r.pass(ctx)
	}
	if errors.Is(err, target.ErrAhead) && !job.Follow {
		if err = r.prepare(ctx); err == nil {
			err = r.pass(ctx)
		}
	}
	if job.Follow {
		err = r.follow(ctx, err)
	}
	return Result{r.total, r.found}, errors.Join(err, r.log(true))
}

// prepare reads the head, and the statuses that may have turned superseded.
func (r *run) prepare(ctx context.Context) (err error) {
	if r.job.Query == nil {
		if r.m.config.Follow && r.m.Link().Verified {
			return nil // the follower keeps them fresh
		}
		return r.m.readToApply(ctx)
	}
	if r.found, err = r.m.gatherAll(ctx, r.job.Query, r.m.readStatusesToApply); err != nil || r.found.Len() == 0 || !r.target.Webhook() {
		return err
	}
	// A handler is also sent the later events that overlap the chosen ones.
	return r.m.read(ctx, feed.Need{Range: model.Above(r.found.At(0).Sequence)})
}

func (r *run) follow(ctx context.Context, err error) error {
	pause := &backoff.ExponentialBackOff{InitialInterval: time.Second, Multiplier: 2, MaxInterval: 30 * time.Second}
	for ctx.Err() == nil {
		if err != nil && (IsUsage(err) || !target.Retryable(err)) {
			return err
		}
		if r.job.Round != nil {
			r.job.Round(Result{r.total, r.found}, err)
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
	if err := r.m.awaitProof(ctx); err != nil {
		return err
	}
	r.changed = r.m.changes()
	a, _ := r.m.source()
	if a != r.archive {
		// In another feed the same sequences are other events.
		if err := r.log(true); err != nil {
			return err
		}
		r.archive, r.done = a, nil
	}
	job := target.Job{Cursors: a, After: r.job.After, AcceptGap: r.job.AcceptGap, DryRun: r.job.DryRun, KeepGoing: r.job.KeepGoing, Progress: r.job.Progress}
	chosen := r.job.Only
	if r.job.Query != nil {
		if r.found, err = r.m.Search(ctx, r.job.Query, r.found); err != nil {
			return err
		}
		chosen = r.found.Ranges()
	}
	if r.job.Query != nil || r.job.Only != nil {
		job.Only = new(a.Snapshot().Only(chosen.Minus(r.done)))
	}
	result, err := r.target.Apply(ctx, &source{m: r.m, Archive: a}, job)
	r.total = r.total.Plus(result)
	r.unlogged = r.unlogged.Plus(result.Accepted...)
	if err == nil {
		r.done = r.done.Plus(chosen...)
	}
	// A retry must not go back to After once the cursor has been put there.
	if after := r.job.After; after != nil && result.CursorAfter != nil && (err == nil || len(result.Accepted) > 0) {
		r.job.After = nil
	}
	return err
}

// log records re-sends, and what the receiver was given. Until the end it waits
// for events to be at risk: most are delivered a moment later and need no entry.
func (r *run) log(final bool) error {
	if len(r.unlogged) == 0 || !r.target.Webhook() && !r.target.Receiver {
		r.unlogged = nil
		return nil
	}
	s := r.archive.Snapshot()
	action := model.Action{Kind: model.Received, Note: r.job.Note, Target: r.target.String()}
	if r.target.Webhook() {
		action.Kind = model.Resent
	}
	if r.job.Follow || r.job.Query == nil && r.job.Only == nil || action.Kind == model.Received {
		r.unlogged = r.unlogged.Intersect(s.UndeliveredSequences())
	}
	if action.Sequences = r.unlogged; !final {
		risk := s.JudgeRisk(s.Exposures(s.Cleared()), time.Now(), r.m.config.Limits.Warn/2)
		action.Sequences = r.unlogged.Intersect(risk.Sequences)
	}
	r.unlogged = r.unlogged.Minus(action.Sequences)
	return r.m.record(r.archive, action)
}
