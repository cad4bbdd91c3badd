package notify

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"loomwatch/model"
	"loomwatch/model/health"
)

const (
	longestBackoff = time.Minute
	longestWait    = time.Hour // whatever a reply asks for
	// A process that is killed while it sends holds the others up for this long.
	claimLasts = sendTimeout + 5*time.Second
)

// Ledger keeps a record for each notifier, and lets one process at a time change it.
type Ledger interface {
	Update(notifier string, change func(record []byte) ([]byte, error)) error
}

// record is all that is kept of one notifier.
type record struct {
	Alerts   map[string]*health.Alert `json:"alerts"` // the open ones, by subject
	Queue    []queued                 `json:"queue"`
	NextAt   time.Time                `json:"next_at,omitzero"` // nobody sends before then
	Failures int                      `json:"failures,omitzero"`
	Problem  string                   `json:"problem,omitzero"`
	Since    time.Time                `json:"failing_since,omitzero"`
}

type queued struct {
	Token   string  `json:"token"`
	Message Message `json:"message"`
}

// Outbox is one notifier's alerts and the messages that it has yet to accept. While
// the ledger fails it works from memory: a full disk must not stop the page about it.
type Outbox struct {
	*Notifier
	ledger Ledger

	mu      sync.Mutex
	record  record
	started bool
	unsaved error // why record is ahead of the ledger
	changed bool  // since the ledger failed
}

// NewOutbox does not touch the ledger yet.
func NewOutbox(n *Notifier, ledger Ledger) *Outbox { return &Outbox{Notifier: n, ledger: ledger} }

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
		o.apply(change)
		return json.Marshal(o.record, model.Lenient, json.Deterministic(true))
	})
	if !ran {
		o.apply(change)
	}
	o.changed = o.unsaved != nil && (o.started || len(o.record.Alerts)+len(o.record.Queue) > 0)
}

func (o *Outbox) load(stored []byte) error {
	if stored == nil || o.changed && o.started {
		o.started = true
		return nil
	}
	var kept record
	if err := json.Unmarshal(stored, &kept, model.Lenient); err != nil {
		return err
	}
	if o.changed {
		kept.absorb(o.record)
	}
	// A refusal shows until something is accepted, or the service is restarted.
	if !o.started && len(kept.Queue) == 0 {
		kept.Problem, kept.Since = "", time.Time{}
	}
	o.record, o.started = kept, true
	return nil
}

// absorb adds what was decided before the ledger could first be read. An alert that
// both have was triggered twice, so the earlier one is resolved.
func (r *record) absorb(recent record) {
	for subject, alert := range recent.Alerts {
		if earlier := r.Alerts[subject]; earlier != nil {
			r.enqueue(Message{Event: health.Resolve, ID: earlier.ID, At: alert.Began, Level: health.Unknown.String(),
				Summary: "The alert " + earlier.ID + " goes on as " + alert.ID + "."})
		}
		r.Alerts[subject] = alert
	}
	r.Queue = append(r.Queue, recent.Queue...)
}

func (o *Outbox) apply(change func(*record)) {
	if o.record.Alerts == nil {
		o.record.Alerts = map[string]*health.Alert{}
	}
	change(&o.record)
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

// enqueue drops the updates that m makes stale, so a notifier that was down is not flooded.
func (r *record) enqueue(m Message) {
	r.Queue = slices.DeleteFunc(r.Queue, func(q queued) bool { return q.Message.ID == m.ID && q.Message.Event == health.Update })
	r.Queue = append(r.Queue, queued{rand.Text(), m})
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
		// No wait is longer than longestWait, unless the clock was set back.
		if wait := time.Until(r.NextAt); len(r.Queue) > 0 && (wait <= 0 || wait > longestWait) {
			next, tried, r.NextAt = r.Queue[0], true, time.Now().Add(claimLasts)
		}
	})
	if !tried {
		return attempt, false
	}
	// An attempt that was cut short might have arrived, and would be repeated.
	err := o.Send(context.WithoutCancel(ctx), next.Message)
	attempt = Attempt{Notifier: o.Name, Message: next.Message, Err: err}
	var asked time.Duration
	if f, ok := errors.AsType[*failure](err); ok {
		attempt.Dropped, asked = f.final, min(f.wait, longestWait)
	}
	o.update(func(r *record) {
		attempt.Repeated = r.Failures > 0
		r.note(err)
		wait := max(o.Apart, asked)
		if err == nil || attempt.Dropped {
			r.Queue, r.Failures = slices.DeleteFunc(r.Queue, func(q queued) bool { return q.Token == next.Token }), 0
		} else {
			wait = max(wait, min(time.Second<<min(r.Failures, 10), longestBackoff))
			r.Failures++
		}
		r.NextAt = time.Now().Add(wait)
	})
	return attempt, true
}

func (r *record) note(err error) {
	switch {
	case err == nil:
		r.Problem, r.Since = "", time.Time{}
	case r.Problem == "":
		r.Problem, r.Since = err.Error(), time.Now()
	default:
		r.Problem = err.Error()
	}
}

// State is how the notifier is doing, and why the ledger can't be kept, if so.
func (o *Outbox) State() (health.Notifier, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	r := o.record
	return health.Notifier{Name: o.Name, Waiting: len(r.Queue), Problem: r.Problem, FailingSince: r.Since}, o.unsaved
}
