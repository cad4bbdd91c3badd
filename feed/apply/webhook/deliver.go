package webhook

import (
	"context"
	"net/http"
	"time"

	"loomwatch/feed/web"
	"loomwatch/model"
)

const (
	postTries     = 5
	maxRetryAfter = time.Hour
	// A 429 that names no time starts from this many of the usual first pause. The four
	// pauses then come to 75 s, which outlasts a limit that is counted by the minute.
	throttledPauses = 20
	// A try and its pause that take this long are worth telling the user about.
	longWait = 5 * time.Second
)

// deliver posts one event until the handler accepts it or another try can't help,
// and gives the last answer. The error is a *DeliveryError unless the context ended.
func (s *webhookRun) deliver(ctx context.Context, row model.Row) (answer, error) {
	for try := 1; ; try++ {
		if err := s.awaitPace(ctx); err != nil {
			return answer{}, err
		}
		began := time.Now()
		a := s.post(ctx, row.Envelope, s.Source.Snapshot().Feed)
		switch {
		case a.accepted():
			return a, nil
		case ctx.Err() != nil:
			return answer{}, ctx.Err()
		}
		failure := newDeliveryError(row.Sequence, a)
		if !failure.mayPass {
			return a, failure
		}
		pause, asked := s.pauseAfter(a, try)
		if try < postTries || asked {
			s.holdBack(pause)
		}
		if try == postTries {
			return a, failure
		}
		if time.Since(began)+pause >= longWait {
			s.NoteRetry(failure, pause)
		}
	}
}

// pauseAfter is how long to wait after a try that failed, and whether the handler asked for that.
func (w *Handler) pauseAfter(a answer, try int) (pause time.Duration, asked bool) {
	pause = w.RetryWait << (try - 1)
	throttled := a.status == http.StatusTooManyRequests
	wait, asked := web.RetryAfter(a.header)
	switch {
	case asked && (throttled || a.header.Get("Retry-After") != ""):
		return max(min(wait, maxRetryAfter), pause), true
	case throttled:
		return throttledPauses * pause, false
	}
	return pause, false
}

// awaitPace waits until the next request is due. Retries count like any other.
func (w *Handler) awaitPace(ctx context.Context) error {
	select {
	case <-time.After(time.Until(w.nextPost)):
	case <-ctx.Done():
	}
	w.holdBack(time.Duration(float64(time.Second) / w.Rate))
	return ctx.Err()
}

// holdBack lets no request go for that long, in this run or a later one.
func (w *Handler) holdBack(d time.Duration) {
	if until := time.Now().Add(d); until.After(w.nextPost) {
		w.nextPost = until
	}
}
