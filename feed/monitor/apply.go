package monitor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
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

// Target is somewhere to apply events.
type Target struct {
	*target.Target
	Receiver bool // the application reads this store, so what it holds is not at risk
	url      string
}

// Webhook reports whether the target is a handler rather than a store.
func (t *Target) Webhook() bool { return t.Spec().Webhook() }

// String is the target's name, safe to show.
func (t *Target) String() string { return t.Spec().String() }

// Target prepares the target at a URL, without touching it.
func (m *Monitor) Target(url string) (*Target, error) {
	spec, err := target.Parse(url)
	if err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, t := range m.targets {
		if t.url == url {
			return t, nil
		}
	}
	t := &Target{Target: target.New(spec, target.Options{Secret: m.config.Secret, Cursors: cursors{m}}), url: url}
	m.targets = append(m.targets, t)
	return t, nil
}

// Targets lists those in use or, if there are none, a SQLite store beside the archive.
func (m *Monitor) Targets() ([]*Target, error) {
	m.mu.Lock()
	targets := m.targets
	m.mu.Unlock()
	if len(targets) > 0 {
		return targets, nil
	}
	t, err := m.Target("sqlite:" + filepath.Join(m.config.Archive, fmt.Sprintf("store-%d.sqlite", m.Snapshot().Integration.ID)))
	return []*Target{t}, err
}

// cursors keeps webhook cursors in whichever archive is in use.
type cursors struct{ m *Monitor }

func (c cursors) WebhookCursor(name string) (int64, bool, error) {
	a, _ := c.m.source()
	return a.WebhookCursor(name)
}

func (c cursors) SetWebhookCursor(name string, seq int64) error {
	a, _ := c.m.source()
	return a.SetWebhookCursor(name, seq)
}

// source feeds one run of a target from one archive.
type source struct {
	*archive.Archive
	m     *Monitor
	mu    sync.Mutex
	ahead int64 // everything from here up is being read; 0 before the first Await
}

// Await implements target.Source.
func (s *source) Await(ctx context.Context, seq int64) (*model.Snapshot, error) {
	s.mu.Lock()
	if s.ahead == 0 || seq < s.ahead {
		s.ahead = seq
		// It ends with the run. The reads that matter report their own errors.
		go func() { _ = s.m.read(ctx, feed.Need{Range: model.Above(seq - 1), Ascending: true}) }()
	}
	s.mu.Unlock()
	err := s.m.read(ctx, feed.Need{Range: model.Range{From: seq, To: seq}, Ascending: true})
	if current, _ := s.m.source(); err == nil && current != s.Archive {
		err = errors.New("the feed changed under this run: it was reset, or the key is another integration's")
	}
	return s.Snapshot(), err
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
	done     model.Ranges // chosen events that have had their turn
	unlogged model.Ranges // accepted, and not yet known to need an action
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
		return r.m.read(ctx, feed.Need{Range: model.Everything, Fresh: true, HeldOnly: true})
	}
	if r.found, err = r.m.Gather(ctx, r.job.Query, 0); err != nil || r.found.Len() == 0 || !r.target.Webhook() {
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
	r.changed = r.m.changes()
	a, _ := r.m.source()
	job := target.Job{After: r.job.After, AcceptGap: r.job.AcceptGap, DryRun: r.job.DryRun, KeepGoing: r.job.KeepGoing, Progress: r.job.Progress}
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
	r.total = sum(r.total, result)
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

// sum adds a pass to the totals. What describes a state comes from the latest.
func sum(total, pass target.Result) target.Result {
	const examples = 10
	pass.Applied += total.Applied
	pass.Stale += total.Stale
	pass.Superseded += total.Superseded
	pass.Pings += total.Pings
	pass.SetAside += total.SetAside
	pass.Recovered += total.Recovered
	pass.Resent += total.Resent
	pass.Failed += total.Failed
	pass.Overlapping += total.Overlapping
	pass.LaterDelivered += total.LaterDelivered
	pass.Reasons = append(total.Reasons, pass.Reasons...)[:min(len(total.Reasons)+len(pass.Reasons), examples)]
	pass.Failures = append(total.Failures, pass.Failures...)[:min(len(total.Failures)+len(pass.Failures), examples)]
	pass.Gaps, pass.Accepted = total.Gaps.Plus(pass.Gaps...), total.Accepted.Plus(pass.Accepted...)
	pass.CursorBefore, pass.CursorAfter = cmp.Or(total.CursorBefore, pass.CursorBefore), cmp.Or(pass.CursorAfter, total.CursorAfter)
	return pass
}

// log records re-sends, and what the receiver was given. Until the end it waits
// for events to be at risk: most are delivered a moment later and need no entry.
func (r *run) log(final bool) error {
	if len(r.unlogged) == 0 || !r.target.Webhook() && !r.target.Receiver {
		r.unlogged = nil
		return nil
	}
	v := r.m.View()
	action := model.Action{Kind: model.Received, Note: r.job.Note, Target: r.target.String()}
	if r.target.Webhook() {
		action.Kind = model.Resent
	}
	if r.job.Follow || r.job.Query == nil && r.job.Only == nil || action.Kind == model.Received {
		r.unlogged = r.unlogged.Intersect(v.Snapshot.UndeliveredSequences())
	}
	if action.Sequences = r.unlogged; !final {
		risk := v.Snapshot.JudgeRisk(v.Snapshot.Exposures(v.Snapshot.Cleared()), v.Now, v.Limits.Warn/2)
		action.Sequences = r.unlogged.Intersect(risk.Sequences)
	}
	r.unlogged = r.unlogged.Minus(action.Sequences)
	return r.m.record(v.archive, action)
}
