// Package webhook re-sends events to the user's own handler.
//
//	chosen events → widened by those that must go along → one signed POST each, in order
//
// A handler can't be asked what it has, so its cursor is kept for it in the archive.
package webhook

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"

	"loomwatch/feed/apply"
	"loomwatch/model"
	"loomwatch/model/index"
)

// What a small production server can take beside its own work.
const (
	DefaultRate    = 10 // requests a second
	DefaultTimeout = 30 * time.Second
)

// Options is what a handler needs beside its URL.
type Options struct {
	Secret    string            // signs each request; "" sends no signature
	Headers   http.Header       // added to each request
	Rate      float64           // the most requests a second; zero is DefaultRate
	Timeout   time.Duration     // for each request; zero is DefaultTimeout
	Cursors   apply.Cursors     // without it, a webhook takes only queries
	RetryWait time.Duration     // before the first retry; zero is a quarter of a second
	Transport http.RoundTripper // nil is the real network
}

// Handler is the user's own handler. It implements apply.Target.
type Handler struct {
	Options
	spec   apply.Spec
	client *http.Client
	turn   *semaphore.Weighted // two runs at once would mix their order

	nextPost time.Time // no request goes before it; only the run that has the turn uses it
}

// New prepares a handler without touching it.
func New(spec apply.Spec, o Options) *Handler {
	o.RetryWait = cmp.Or(o.RetryWait, 250*time.Millisecond)
	o.Rate, o.Timeout = cmp.Or(o.Rate, DefaultRate), cmp.Or(o.Timeout, DefaultTimeout)
	return &Handler{Options: o, spec: spec, client: newClient(spec, o.Transport), turn: semaphore.NewWeighted(1)}
}

// Close drops the connections to the handler.
func (w *Handler) Close() error {
	w.client.CloseIdleConnections()
	return nil
}

// Holds lists nothing, since a handler can't be asked.
func (w *Handler) Holds(context.Context, apply.Source, index.Selection) (model.Ranges, error) {
	return nil, nil
}

// SetAside lists nothing, since a handler is sent every event.
func (w *Handler) SetAside(context.Context) (model.Ranges, error) { return nil, nil }

// Position is the cursor that is kept for the handler.
func (w *Handler) Position(context.Context) (apply.Position, error) { return w.positionIn(w.Cursors) }

func (w *Handler) positionIn(cursors apply.Cursors) (p apply.Position, err error) {
	if cursors != nil {
		p.Cursor, p.Exists, err = cursors.WebhookCursor(w.spec.HandlerKey())
	}
	return p, err
}

// Apply sends the job's events.
func (w *Handler) Apply(ctx context.Context, src apply.Source, job apply.Job) (model.ApplyResult, error) {
	return apply.Do(ctx, w.spec.String(), src, job, w.resend)
}

func (w *Handler) resend(ctx context.Context, r *apply.Run) error {
	if !r.DryRun {
		if err := w.turn.Acquire(ctx, 1); err != nil {
			return err
		}
		defer w.turn.Release(1)
	}
	if r.Cursors == nil {
		r.Cursors = w.Cursors
	}
	p, err := w.positionIn(r.Cursors)
	if err != nil {
		return err
	}
	if p.Exists {
		r.Result.CursorBefore, r.Result.CursorAfter = new(p.Cursor), new(p.Cursor)
	}
	r.Result.Unsigned, r.Result.Rate = w.Secret == "", w.Rate
	s := webhookRun{Handler: w, Run: r, cursor: p.Cursor}
	switch {
	case r.Only != nil:
		err = s.widen(ctx)
	case r.Cursors == nil:
		err = apply.Errorf(apply.ErrUsage, "there is no archive to keep the cursor of %s in; give a query", w.spec)
	case r.After != nil:
		s.cursor = *r.After
		err = cmp.Or(s.noteLeftBehind(ctx), s.save())
	case !p.Exists:
		err = apply.Errorf(apply.ErrFirstRun, "nothing has been sent to %s from a cursor yet", w.spec)
		err = model.WithRemedy(err, model.GiveStart)
	}
	if err != nil {
		return err
	}
	if r.Only == nil {
		snap := r.Source.Snapshot()
		s.noteMayDrop(snap, snap.Only(model.RangesOf(model.Range{From: s.cursor + 1, To: r.Head})))
	}
	err = r.Walk(ctx, s.cursor, func(next apply.Step) error { return s.take(ctx, next) })
	r.Result.Unsent = r.Result.Unsent.Within(model.Above(s.reached))
	return errors.Join(err, s.save())
}
