package model

import (
	"fmt"
	"time"
)

// suspects sums up the events that count towards the verdict.
type suspects struct {
	age                   time.Duration // of the oldest
	openAge               time.Duration
	failed, waiting, dead int
	property              Identity
	kind                  Type
	properties, kinds     bool // more than one of them
}

func (t *suspects) add(x *Exposure, id Identity, waited time.Duration) {
	t.age = max(t.age, waited)
	if x.Status == Dead {
		t.dead++
		return
	}
	if t.failed+t.waiting > 0 {
		t.properties = t.properties || id.Property != t.property.Property
		t.kinds = t.kinds || x.Type != t.kind
	}
	t.property, t.kind, t.openAge = id, x.Type, max(t.openAge, waited)
	if x.Status == Failed {
		t.failed++
	} else {
		t.waiting++
	}
}

// stuck reports whether an event has waited too long with nothing accepted since.
// That shows an outage even where it leaves nothing stale, as with a ping or with
// nights that have passed.
func (a *Assessment) stuck(x *Exposure) bool {
	return x.Status.Open() && !x.Cleared && (x.Newest || x.Type == Ping) &&
		x.At > a.Delivery.LastAccepted && x.Waited(a.asOf) >= a.Limits.Warn
}

func (a *Assessment) suspects() (t suspects) {
	for i := range a.Exposures {
		if x := &a.Exposures[i]; a.stuck(x) || a.Risk.Sequences.Contains(x.Sequence) {
			t.add(x, a.Snapshot.Identities[x.Identity], x.Waited(a.asOf))
		}
	}
	return t
}

// judgeDelivery says whose problem undelivered events are.
func (a *Assessment) judgeDelivery(v *Verdict) {
	t := a.suspects()
	level := a.Limits.Level(t.age)
	if t.dead > 0 {
		level = max(level, Warning) // waiting won't deliver it
	}
	if level == OK {
		return
	}
	if t.openAge >= a.Limits.Warn {
		cause, text := a.blame(t)
		v.add(level, cause, "%s", text)
	} else {
		v.add(level, DeadEvents, "Doorloom gave up on %s, and nothing later has made up for that.", Count(t.dead, "event"))
	}
	if len(a.Risk.AtRisk) == 0 {
		return
	}
	text := Count(len(a.Risk.AtRisk), "event") + " at risk"
	if n := len(a.Risk.Properties); n > 0 {
		text = Count(n, "property") + " stale"
	}
	if after := a.Risk.ReplayAfter; after != nil {
		text += ". Replay after " + Number(*after)
	}
	v.add(level, StaleData, "%s.", text)
}

func (a *Assessment) blame(t suspects) (Cause, string) {
	silence := t.openAge
	if last := a.Delivery.LastAccepted; last != 0 {
		// Only a read can show a delivery, so silence is known up to the last poll.
		heard := a.asOf
		if a.Polled() {
			heard = StampOf(a.Snapshot.PolledAt)
		}
		silence = min(silence, last.Until(heard))
	}
	trend := ""
	switch {
	case a.Delivery.Trend > 0:
		trend = " and growing"
	case a.Delivery.Trend < 0:
		trend = " and draining"
	}
	backlog := fmt.Sprintf("%s open%s", Number(a.Delivery.Open), trend)
	switch silent := silence >= a.Limits.Warn/2; {
	case silent && t.failed > 0:
		return EndpointRefusing, fmt.Sprintf("Your endpoint is refusing deliveries: nothing accepted for %s, %s.", Age(silence), backlog)
	case silent:
		return QueueNotSending, fmt.Sprintf("Doorloom's queue is not sending: nothing delivered or refused for %s, %s.", Age(silence), backlog)
	case !t.properties && t.property.Property != 0:
		return PropertyFailing, fmt.Sprintf("Only %s is failing, for %s: other properties' events get through.", t.property.Label(), Age(t.openAge))
	case !t.kinds:
		return TypeFailing, fmt.Sprintf("Only %s events are failing, for %s: other types get through.", t.kind.Short(), Age(t.openAge))
	case t.failed > 0:
		return DeliveriesLate, fmt.Sprintf("Your endpoint accepts events, but some have failed for up to %s: %s.", Age(t.openAge), backlog)
	}
	return DeliveriesLate, fmt.Sprintf("Doorloom's queue is sending, but up to %s late: %s.", Age(t.openAge), backlog)
}
