package notify

import (
	"crypto/rand"
	"maps"
	"slices"
	"time"

	"loomwatch/model/health"
)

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
	// NotBefore is set on a resolve that was refused. Later messages go ahead of it.
	NotBefore time.Time `json:"not_before,omitzero"`
}

// enqueue keeps only an incident's latest update, so a notifier that was down is not flooded.
func (r *record) enqueue(m Message) {
	if m.Event == health.Update {
		r.Queue = slices.DeleteFunc(r.Queue, func(q queued) bool { return q.Message.ID == m.ID && q.Message.Event == m.Event })
	}
	r.Queue = append(r.Queue, queued{Token: rand.Text(), Message: m})
}

// due is the oldest message that is not waiting after a refusal.
func (r *record) due() (next queued, found bool) {
	if i := slices.IndexFunc(r.Queue, func(q queued) bool { return come(q.NotBefore) }); i >= 0 {
		return r.Queue[i], true
	}
	return next, false
}

// come reports whether a wait is over. None is longer than longestWait, unless the clock was set back.
func come(at time.Time) bool {
	wait := time.Until(at)
	return wait <= 0 || wait > longestWait
}

// retryLater keeps a refused resolve, since nothing else would ever close its alert. It
// goes without its attachment, which may be what was refused.
func (r *record) retryLater(m Message) {
	m.Status = nil
	r.Queue = append(r.Queue, queued{rand.Text(), m, time.Now().Add(resolveAgainAfter)})
}

// dropOvertaken drops the refused resolves that would read as the end of a later message's incident.
func (r *record) dropOvertaken(later Message) {
	r.Queue = slices.DeleteFunc(r.Queue, func(q queued) bool {
		return !q.NotBefore.IsZero() && q.Message.Profile == later.Profile && later.Event != health.Resolve
	})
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

// noteAnswer has an open alert remember a refusal, so that it is told again.
func (r *record) noteAnswer(m Message, refused bool) {
	for _, alert := range r.Alerts {
		switch {
		case alert.ID != m.ID:
		case !refused:
			alert.Refused = ""
		case alert.Refused == "":
			alert.Refused = m.Event
		}
	}
}

func (r *record) clone() record {
	copied := *r
	copied.Alerts, copied.Queue = maps.Clone(r.Alerts), slices.Clone(r.Queue)
	return copied
}

func (r *record) alertID(subject string) string {
	if alert := r.Alerts[subject]; alert != nil {
		return alert.ID
	}
	return ""
}

func (r *record) holds(q queued) bool {
	return slices.ContainsFunc(r.Queue, func(held queued) bool { return held.Token == q.Token })
}

// merge brings into the ledger's record what a process did while it could not write:
// the way from saved, which it last had from the ledger, to own. Others may have
// changed the record meanwhile, for their own feeds, and that stays.
func (r *record) merge(saved, own record) {
	for subject, alert := range saved.Alerts {
		if own.alertID(subject) != alert.ID && r.alertID(subject) == alert.ID {
			delete(r.Alerts, subject)
		}
	}
	r.Queue = slices.DeleteFunc(r.Queue, func(q queued) bool { return saved.holds(q) && !own.holds(q) })
	for _, q := range own.Queue {
		if !saved.holds(q) {
			r.Queue = append(r.Queue, q)
		}
	}
	for subject, alert := range own.Alerts {
		switch other := r.alertID(subject); {
		case other == alert.ID:
		case saved.alertID(subject) == alert.ID:
			continue // another process has resolved it
		case other != "":
			// One incident was triggered twice, and only one alert can be kept for its resolve.
			r.enqueue(Message{Event: health.Resolve, ID: other, At: alert.Began, Level: health.Unknown.String(),
				Summary: "The alert " + other + " goes on as " + alert.ID + "."})
		}
		r.Alerts[subject] = alert
	}
	if !own.NextAt.Equal(saved.NextAt) {
		r.NextAt, r.Failures, r.Problem, r.Since = own.NextAt, own.Failures, own.Problem, own.Since
	}
}
