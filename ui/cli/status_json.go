package cli

import (
	"time"

	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/ui/text"
)

// statusJSON is the output of status --json. What is not known is null, never 0.
type statusJSON struct {
	Verdict        string             `json:"verdict"`
	Reasons        []string           `json:"reasons"`
	Causes         []health.Cause     `json:"causes"`
	Integration    *model.Integration `json:"integration"`
	LatestSequence *int64             `json:"latest_sequence"`
	LastEventAge   *int64             `json:"last_event_age_seconds"`
	Monitor        monitorJSON        `json:"monitor"`
	Statuses       map[string]int64   `json:"statuses"`
	Delivery       deliveryJSON       `json:"delivery"`
	Consumers      []consumerJSON     `json:"consumers"`
	Gaps           model.Ranges       `json:"gaps"`
	Service        *serviceJSON       `json:"service"`
}

type serviceJSON struct {
	Running   bool           `json:"running"`
	Notifiers []notifierJSON `json:"notifiers"`
}

type notifierJSON struct {
	Name    string  `json:"name"`
	Waiting int     `json:"waiting"`
	Error   *string `json:"error"`
}

func newServiceJSON(s health.Service) *serviceJSON {
	out := serviceJSON{Running: s.Running && !s.Missing}
	for _, n := range s.Notifiers {
		out.Notifiers = append(out.Notifiers, notifierJSON{n.Name, n.Waiting, when(n.Problem != "", n.Problem)})
	}
	return when(s.Running || s.Missing, out)
}

type monitorJSON struct {
	Cursor    *int64       `json:"cursor"`
	Lag       *int64       `json:"lag"`
	Events    int64        `json:"events"`
	Complete  bool         `json:"complete"`
	Unread    model.Ranges `json:"unread"`
	Pruned    model.Ranges `json:"pruned"`
	PollAge   *int64       `json:"poll_age_seconds"`
	StatusAge *int64       `json:"status_age_seconds"`
	// ClockOffset is Doorloom's clock minus this machine's.
	ClockOffset *int64 `json:"clock_offset_seconds"`
}

type deliveryJSON struct {
	Open        *int   `json:"open"`
	Oldest      *int64 `json:"oldest_open_seconds"`
	AtRisk      *int   `json:"at_risk"`
	ReplayAfter *int64 `json:"replay_after"`
	ExpiredOpen int    `json:"expired_open"`
	Refusing    *int64 `json:"refusing_seconds"`
}

type consumerJSON struct {
	Name      string               `json:"name"`
	Cursor    *int64               `json:"cursor"`
	Lag       *int64               `json:"lag"`
	Age       *int64               `json:"age_seconds"`
	State     health.ConsumerState `json:"state"`
	ExpiresIn *int64               `json:"expires_in_seconds"`
	Gaps      model.Ranges         `json:"gaps"`
	Unapplied int64                `json:"unapplied"`
	Error     *string              `json:"error"`
}

func when[T any](known bool, value T) *T {
	if !known {
		return nil
	}
	return &value
}

func seconds(d *time.Duration) *int64 {
	if d == nil {
		return nil
	}
	return new(int64(max(*d, 0) / time.Second))
}

func newStatusJSON(a *health.Assessment) statusJSON {
	s, d := a.Snapshot, a.Delivery
	known := a.KnowsStatuses()
	lastEventAge, knowsLastEvent := a.LastEventAge()
	out := statusJSON{
		Verdict:        a.Verdict.Level.String(),
		Integration:    when(s.Integration.ID != 0, s.Integration),
		LatestSequence: when(s.HeadKnown, s.Head),
		LastEventAge:   seconds(when(knowsLastEvent, lastEventAge)),
		Monitor: monitorJSON{
			Cursor: when(s.Cursor() > 0 || s.HeadKnown, s.Cursor()), Lag: when(a.Polled(), a.MonitorLag()),
			Events: s.Len(), Complete: s.Complete(), Unread: a.Unread, Pruned: s.Pruned,
			PollAge: seconds(when(a.Polled(), a.PollAge)), StatusAge: seconds(when(a.Polled(), d.StatusAge)),
			ClockOffset: when(a.Polled(), int64(s.ClockOffset.Round(time.Second)/time.Second)),
		},
		Statuses: map[string]int64{},
		Delivery: deliveryJSON{
			Open: when(known, d.Open), Oldest: seconds(when(known, d.Oldest)),
			AtRisk: when(known, len(a.Risk.AtRisk)), ReplayAfter: a.Risk.ReplayAfter, ExpiredOpen: d.Expired,
			Refusing: seconds(when(known, a.Outage.RefusingFor())),
		},
		Gaps: a.Gaps, Service: newServiceJSON(a.Service),
	}
	for _, r := range a.Verdict.Reasons {
		out.Reasons, out.Causes = append(out.Reasons, r.Text()), append(out.Causes, r.Cause)
	}
	mix := s.Mix()
	for _, status := range text.ShownStatuses(mix) {
		out.Statuses[status.String()] = mix[status]
	}
	for _, c := range a.Lags {
		out.Consumers = append(out.Consumers, consumerJSON{
			Name: c.Name, Cursor: c.Cursor, Lag: c.Lag, Age: seconds(c.Age), State: c.State,
			ExpiresIn: seconds(c.ExpiresIn), Gaps: c.Gaps, Unapplied: c.Unapplied, Error: when(c.Problem != "", c.Problem),
		})
	}
	return out
}
