package apply

import (
	"context"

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

// Target is a store or a webhook handler. It connects when first used and again
// after a failure, and is safe for concurrent use.
type Target interface {
	// Apply runs the job: its chosen events, or else everything from the target's
	// cursor to the head as it is now. Events from saved files always count as chosen.
	Apply(ctx context.Context, src Source, job Job) (model.ApplyResult, error)
	// Position reads the target's cursor. It never writes or creates anything.
	Position(ctx context.Context) (Position, error)
	// Holds lists the events for all of whose keys a store has that sequence or a
	// newer one; its floor counts for every key. It never writes, and never waits for
	// the feed. Nothing is known to be held by a webhook handler.
	Holds(ctx context.Context, src Source, events index.Selection) (model.Ranges, error)
	// SetAside lists the events that a store could not apply. It never writes.
	SetAside(ctx context.Context) (model.Ranges, error)
	// Close drops the target's connections.
	Close() error
}
