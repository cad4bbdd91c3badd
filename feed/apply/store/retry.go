package store

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"

	"loomwatch/feed/apply"
	"loomwatch/feed/database"
)

// tries covers a dropped connection, a deadlock with the user's own queries, or a
// minute's wait for a lock. Longer trouble is the caller's to wait out.
const tries = 6

// limits bound each try. A server reports a lock itself, so its limit is the shorter.
var limits = database.Limits{Lock: 10 * time.Second, Answer: 20 * time.Second}

// retry calls try again after each failure that is worth it, and tells the user why.
// Its error is explained.
func (f *storeRun) retry(ctx context.Context, worth func(error) bool, try func() error) error {
	pauses := &backoff.ExponentialBackOff{
		InitialInterval: f.retryWait, Multiplier: 2, RandomizationFactor: 0.2, MaxInterval: time.Minute,
	}
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := f.explain(try())
		if err != nil && !worth(err) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxTries(tries), backoff.WithMaxElapsedTime(0), backoff.WithNotify(f.noteRetry))
	return err
}

// noteRetry leaves out the advice, which is for when the run has given up.
func (f *storeRun) noteRetry(err error, pause time.Duration) {
	if e, ok := errors.AsType[*database.Error](err); ok {
		err = &database.Error{Database: e.Database, Cause: e.Cause, Err: e.Err}
	}
	f.NoteRetry(err, pause)
}

// timedOut is the only failure that a run's first question is asked again after, so
// that a mistyped host fails at once.
func timedOut(err error) bool {
	e, ok := errors.AsType[*database.Error](err)
	return ok && apply.Retryable(err) && (e.Cause == database.Silent || e.Cause == database.Locked)
}
