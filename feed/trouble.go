package feed

import (
	"errors"
	"fmt"
	"time"

	"loomwatch/model"
)

// How long a one-shot command holds out.
const (
	giveUpOnErrors = 30 * time.Second
	giveUpOnBudget = 5 * time.Minute
)

// fail backs off. Requests that were already out when another failed count as one.
func (f *Follower) fail(began, now time.Time, trouble model.ErrorKind, err error) {
	if f.link.ErrorKind != trouble {
		f.link.Since = began
	}
	if trouble != model.Unreachable {
		f.erringAt = time.Time{}
	} else if f.erringAt.IsZero() {
		f.erringAt = began
	}
	f.link.ErrorKind, f.link.Detail, f.link.Remedy = trouble, err.Error(), model.RemedyFor(err)
	if !began.Before(f.failedAt) {
		f.failedAt, f.retryAt = now, now.Add(f.backoff.NextBackOff())
	}
	if !f.options.Follow && trouble != model.Unreachable && trouble != model.RateLimited {
		f.fatal = model.WithRemedy(errors.New(f.link.Detail), f.link.Remedy)
	}
}

// succeed ends the trouble, unless the request is older than the failure. A good
// poll or check alone is no progress while other requests are starved or failing.
func (f *Follower) succeed(r request) {
	progress := r.purpose != poll && r.purpose != check
	if progress {
		f.starvedAt = time.Time{}
	}
	if r.began.Before(f.failedAt) {
		return
	}
	f.link.ErrorKind, f.link.Detail, f.link.Remedy, f.link.Since = model.NoError, "", model.NoRemedy, time.Time{}
	f.backoff.Reset()
	if progress || !f.plan.postponing() {
		f.erringAt = time.Time{}
	}
}

func (f *Follower) considerGivingUp(now time.Time) {
	starved := f.budget.pace(now).yielding || f.link.ErrorKind == model.RateLimited || now.Before(f.budget.blockedUntil())
	if !starved {
		f.starvedAt = time.Time{}
	} else if f.starvedAt.IsZero() {
		f.starvedAt = now
	}
	switch {
	case f.options.Follow || !f.plan.awaitedByAnyone():
	case !f.starvedAt.IsZero() && later(now, f.budget.blockedUntil()).Sub(f.starvedAt) > giveUpOnBudget:
		f.giveUp(model.WaitOrGoOffline, "the rate limit leaves no requests for at least %.0f minutes", giveUpOnBudget.Minutes())
	case f.link.ErrorKind == model.Unreachable && f.budget.unavailable.Sub(now) > giveUpOnErrors:
		f.giveUp(model.WaitOrGoOffline, "%s. Doorloom asks for a wait of %s", f.link.Detail, model.Age(f.budget.unavailable.Sub(now)))
	case f.link.ErrorKind == model.Unreachable && now.Sub(f.erringAt) >= giveUpOnErrors:
		f.giveUp(f.link.Remedy, "gave up after %s: %s", giveUpOnErrors, f.link.Detail)
	}
}

func (f *Follower) giveUp(remedy model.Remedy, format string, args ...any) {
	f.fatal = model.WithRemedy(fmt.Errorf(format, args...), remedy)
}
