package apply

import (
	"context"
	"errors"
	"fmt"
	"time"

	"loomwatch/model"
)

// Run is one call of a Target's Apply.
type Run struct {
	Job
	Source Source
	Head   int64 // where a run from the cursor ends
	Result model.ApplyResult
	meter  meter
	erased model.Ranges // that the walk has passed
}

// Do is what every Target's Apply does before and after its own work.
func Do(ctx context.Context, target string, src Source, job Job, work func(context.Context, *Run) error) (model.ApplyResult, error) {
	r := &Run{Job: job, Source: src, meter: meter{report: job.Progress}}
	// Empty lists, because null means unknown.
	r.Result = model.ApplyResult{
		Target: target, DryRun: job.DryRun, Reasons: []model.Aside{}, Failures: []model.HandlerFailure{},
		Unread: model.Ranges{}, Gaps: model.Ranges{}, Accepted: model.Ranges{},
	}
	err := r.begin(ctx)
	if err == nil {
		err = work(ctx, r)
	}
	r.Result.Integration = src.Snapshot().NamedIntegration()
	r.warnOfErased(err != nil)
	if gap, ok := errors.AsType[*GapError](err); ok {
		r.Result.StoppedAt = &gap.Range
	}
	if err != nil && ctx.Err() != nil {
		// Each driver has its own words for being interrupted.
		err = ctx.Err()
	}
	if job.DryRun || len(r.Result.Accepted) == 0 {
		r.Result.Accepted = model.Ranges{}
	}
	return r.Result, err
}

// warnOfErased names the erased events that the cursor has passed. A run that failed
// may have walked further than that.
func (r *Run) warnOfErased(failed bool) {
	passed := r.erased
	if failed && r.Result.CursorAfter == nil {
		return
	}
	if failed {
		passed = passed.Minus(model.RangesOf(model.Above(*r.Result.CursorAfter)))
	}
	if len(passed) > 0 {
		r.Result.Warnings = append(r.Result.Warnings, fmt.Sprintf("The cursor passes %s erased from the archive (%s), "+
			"which this run could not give the target.", model.Count(passed.Len(), "event"), passed))
	}
}

func (r *Run) begin(ctx context.Context) error {
	snap := r.Source.Snapshot()
	r.Head = HeadOf(snap)
	if snap.FromFiles && r.Only == nil {
		r.Only = new(snap.Only(snap.Held))
	}
	if !snap.FromFiles && r.Head == 0 && snap.PolledAt.IsZero() {
		return errors.New("the feed has not been read yet; run loomwatch sync, then apply again")
	}
	if err := r.check(r.Head); err != nil {
		return err
	}
	// Only an event names the integration, and that is checked before any write.
	if snap.Integration.ID == 0 && len(snap.Held) == 0 {
		if unread := snap.Unread(); len(unread) > 0 {
			_, err := r.Source.Await(ctx, unread.Max())
			return err
		}
	}
	return nil
}

// AddDone reports that so many more events are done. Any goroutine may call it.
func (r *Run) AddDone(events int64) { r.meter.add(events, 0) }

// AddGaps notes gaps that the run has passed.
func (r *Run) AddGaps(gaps ...model.Range) {
	if len(gaps) > 0 {
		r.Result.Gaps = r.Result.Gaps.Plus(gaps...)
	}
}

// NoteRetry tells the user that the run is held up and will try again.
func (r *Run) NoteRetry(why error, pause time.Duration) {
	if r.Retrying != nil {
		r.Retrying(why, pause)
	}
}
