package notify

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"loomwatch/feed/shell"
	"loomwatch/model"
	"loomwatch/model/health"
)

const (
	longestBackoff = time.Minute
	longestWait    = time.Hour // whatever a reply asks for
	// A process that is killed while it sends holds the others up for this long.
	claimLasts = sendTimeout + 5*time.Second
	// A resolve that is refused is sent again this often, for this long.
	resolveAgainAfter = 5 * time.Minute
	resolveAgainFor   = 24 * time.Hour
)

// Ledger keeps a record for each notifier, and lets one process at a time change it.
type Ledger interface {
	Update(notifier string, change func(record []byte) ([]byte, error)) error
}

// Outbox is one notifier's alerts and the messages that it has yet to accept. While
// the ledger fails it works from memory: a full disk must not stop the page about it.
type Outbox struct {
	*Notifier
	ledger Ledger

	mu      sync.Mutex
	record  record
	saved   record // as the ledger last had it
	started bool   // the ledger has been read
	unsaved error  // why record may be ahead of it
}

// NewOutbox does not touch the ledger yet.
func NewOutbox(n *Notifier, ledger Ledger) *Outbox {
	return &Outbox{Notifier: n, ledger: ledger, record: record{Alerts: map[string]*health.Alert{}}}
}

// update runs change exactly once, on the newest record to be had.
func (o *Outbox) update(change func(*record)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	ran := false
	o.unsaved = o.ledger.Update(o.id, func(stored []byte) ([]byte, error) {
		if err := o.load(stored); err != nil {
			return nil, err
		}
		ran = true
		change(&o.record)
		return json.Marshal(o.record, model.Lenient, json.Deterministic(true))
	})
	if !ran {
		change(&o.record)
	}
	if o.unsaved == nil {
		o.saved = o.record.clone()
	}
}

func (o *Outbox) load(stored []byte) error {
	if stored == nil {
		o.saved, o.started = record{}, true // it is new, or was deleted
		return nil
	}
	kept := record{Alerts: map[string]*health.Alert{}}
	if err := json.Unmarshal(stored, &kept, model.Lenient); err != nil {
		return err
	}
	saved := kept.clone()
	if o.unsaved != nil {
		kept.merge(o.saved, o.record)
	}
	// A refusal shows until something is accepted, or the service is restarted.
	if !o.started && len(kept.Queue) == 0 {
		kept.Problem, kept.Since = "", time.Time{}
	}
	o.record, o.saved, o.started = kept, saved, true
	return nil
}

// Decide lets decide change the open alerts, and queues the messages that it returns.
// Both are kept or neither, so no restart repeats or loses one.
func (o *Outbox) Decide(decide func(alerts map[string]*health.Alert) []Message) {
	o.update(func(r *record) {
		for _, m := range decide(r.Alerts) {
			r.enqueue(m)
		}
	})
}

// Attempt is one try at sending a message.
type Attempt struct {
	Notifier string
	Message  Message
	Err      error
	Dropped  bool // it was refused for good
	Repeated bool // the attempt before it failed too
}

// SendNext tries the oldest message, if there is one and its time has come.
func (o *Outbox) SendNext(ctx context.Context) (attempt Attempt, tried bool) {
	var next queued
	o.update(func(r *record) {
		if q, found := r.due(); found && come(r.NextAt) {
			next, tried, r.NextAt = q, true, time.Now().Add(claimLasts)
		}
	})
	if !tried {
		return attempt, false
	}
	// An attempt that was cut short might have arrived, and would be repeated.
	err := shell.WithoutOutput(o.Send(context.WithoutCancel(ctx), next.Message))
	attempt = Attempt{Notifier: o.Name, Message: next.Message, Err: err}
	var asked time.Duration
	var refused bool
	if f, ok := errors.AsType[*failure](err); ok {
		refused, asked = f.final, min(f.wait, longestWait)
	}
	again := refused && next.Message.Event == health.Resolve && time.Since(next.Message.At) < resolveAgainFor
	attempt.Dropped = refused && !again
	o.update(func(r *record) {
		attempt.Repeated = r.Failures > 0 || !next.NotBefore.IsZero()
		r.note(err)
		wait := max(o.Apart, asked)
		if again {
			r.retryLater(next.Message)
		} else if err == nil && o.chat {
			r.dropOvertaken(next.Message)
		}
		if err == nil || refused {
			r.noteAnswer(next.Message, refused)
			r.Queue, r.Failures = slices.DeleteFunc(r.Queue, func(q queued) bool { return q.Token == next.Token }), 0
		} else {
			wait = max(wait, min(time.Second<<min(r.Failures, 10), longestBackoff))
			r.Failures++
		}
		r.NextAt = time.Now().Add(wait)
	})
	return attempt, true
}

// State is how the notifier is doing, and why the ledger can't be kept, if so.
func (o *Outbox) State() (health.Notifier, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	r := o.record
	return health.Notifier{Name: o.Name, Waiting: len(r.Queue), Problem: r.Problem, FailingSince: r.Since}, o.unsaved
}
