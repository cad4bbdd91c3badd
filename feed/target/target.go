package target

import (
	"context"
	"errors"
	"net/http"
	"time"

	"loomwatch/model"
	"loomwatch/model/index"
)

// Source is where events come from.
type Source interface {
	index.Reader
	Snapshot() *index.Snapshot
	// Await has the feed read from seq upwards first and returns once seq is no
	// longer unread (held, pruned or in a gap). If it can't be read, it returns a
	// snapshot in which seq is still unread.
	Await(ctx context.Context, seq int64) (*index.Snapshot, error)
}

// Cursors keeps webhook cursors, since a handler can't be asked for its own.
type Cursors interface {
	WebhookCursor(target string) (seq int64, ok bool, err error)
	SetWebhookCursor(target string, seq int64) error
}

// Options is what a webhook target needs beside its URL.
type Options struct {
	Secret    string            // signs each request; "" sends no signature
	Cursors   Cursors           // without it, a webhook takes only queries
	RetryWait time.Duration     // before the first retry; zero is a quarter of a second
	Transport http.RoundTripper // nil is the real network
}

// Position is how far a target has got.
type Position struct {
	Exists      bool // something has been applied; a store that saw only queries has Cursor 0
	Integration int64
	Cursor      int64
	EventID     string // of the event at Cursor, if it was ever seen
	Floor       int64  // the highest After a store was given
	Gaps        model.Ranges
	Unapplied   int64
}

// destination is what differs between a store and a webhook handler.
type destination interface {
	position(ctx context.Context) (Position, error)
	holds(ctx context.Context, src Source, events index.Selection) (model.Ranges, error)
	setAside(ctx context.Context) (model.Ranges, error)
	apply(ctx context.Context, r *run) error
	close() error
}

// Target is a store or a webhook handler. It connects when first used and again
// after a failure, and is safe for concurrent use.
type Target struct {
	spec Spec
	to   destination
}

// New prepares a target without touching it. The spec must come from Parse.
func New(spec Spec, o Options) *Target {
	if o.RetryWait == 0 {
		o.RetryWait = 250 * time.Millisecond
	}
	if spec.Webhook() {
		return &Target{spec, newWebhook(spec, o)}
	}
	return &Target{spec, newStore(spec, o)}
}

// Spec is what the target was made from.
func (t *Target) Spec() Spec { return t.spec }

// Close drops the target's connections.
func (t *Target) Close() error { return t.to.close() }

// Position reads the target's cursor. It never writes or creates anything.
func (t *Target) Position(ctx context.Context) (Position, error) { return t.to.position(ctx) }

// Holds lists the events for all of whose keys a store has that sequence or a
// newer one; its floor counts for every key. It never writes, and never waits for
// the feed. Nothing is known to be held by a webhook handler.
func (t *Target) Holds(ctx context.Context, src Source, events index.Selection) (model.Ranges, error) {
	return t.to.holds(ctx, src, events)
}

// SetAside lists the events that a store could not apply. It never writes.
func (t *Target) SetAside(ctx context.Context) (model.Ranges, error) { return t.to.setAside(ctx) }

// Apply runs the job: its chosen events, or else everything from the target's
// cursor to the head as it is now. Events from saved files always count as chosen.
func (t *Target) Apply(ctx context.Context, src Source, job Job) (Result, error) {
	r := &run{Job: job, src: src, result: newResult(t.spec, job), meter: meter{report: job.Progress}}
	err := r.begin(ctx)
	if err == nil {
		err = t.to.apply(ctx, r)
	}
	r.result.Integration = src.Snapshot().NamedIntegration()
	if gap, ok := errors.AsType[*GapError](err); ok {
		r.result.StoppedAt = &gap.Range
	}
	if err != nil && ctx.Err() != nil {
		// Each driver has its own words for being interrupted.
		err = ctx.Err()
	}
	if job.DryRun || len(r.result.Accepted) == 0 {
		r.result.Accepted = model.Ranges{}
	}
	return r.result, err
}
