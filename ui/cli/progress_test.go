package cli

import (
	"testing"
	"time"

	"loomwatch/model"
)

func TestALongWaitIsExplained(t *testing.T) {
	began := time.Now()
	now := began.Add(explainAfter)
	paced := func(every time.Duration, awaited model.Awaited) model.Connection {
		return model.Connection{Verified: true, RequestEvery: every, Awaited: awaited}
	}
	for name, c := range map[string]struct {
		link model.Connection
		want string
	}{
		"a short wait": {link: paced(2*time.Second, model.Awaited{Events: 200, Requests: 1})},
		"no cap":       {link: paced(0, model.Awaited{Events: 30000, Requests: 150})},
		"history": {paced(2*time.Second, model.Awaited{Events: 30000, Requests: 150}),
			"Waiting for 30,000 unread events: about 6m to read them all, at 30 requests a minute. Advice."},
		"statuses, in a long window": {paced(2*time.Minute, model.Awaited{Statuses: 900, Requests: 7}),
			"Waiting for the latest status of 900 events: about 16m to read them all, at a request every 2m."},
		"a 503": {model.Connection{ErrorKind: model.Unreachable, Detail: "HTTP 503", RetryAt: now.Add(20 * time.Second)},
			"Trying again in 20s: HTTP 503."},
		"nothing left": {model.Connection{Yielding: true, Limit: 60, Remaining: 2},
			"Waiting for the rate limit to come back: what is left of it, 2 of 60, is production's."},
	} {
		if _, got := (progress{began: began, advice: "Advice."}).wait(c.link, now); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAnEstimateThatRunsOutIsRenewedAtThePaceThatWasHad(t *testing.T) {
	began := time.Now()
	p := progress{began: began, explained: map[waitKind]bool{}}
	for _, step := range []struct {
		after    time.Duration
		requests int64
		want     string
	}{
		{time.Second, 28, "Waiting for 5,600 unread events: about 65s to read them all, at 30 requests a minute."},
		{time.Minute, 22, ""},
		{71 * time.Second, 21, "Waiting for 4,200 unread events: about 4m to read them all, at 6 requests a minute."},
		{2 * time.Minute, 16, ""},
	} {
		link := model.Connection{RequestEvery: 2 * time.Second, Awaited: model.Awaited{Events: 200 * step.requests, Requests: step.requests}}
		if got := p.explain(link, began.Add(step.after)); got != step.want {
			t.Errorf("after %s: got %q, want %q", step.after, got, step.want)
		}
	}
}
