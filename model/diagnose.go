package model

import (
	"fmt"
	"time"
)

// A working queue tries an event within this time.
const firstAttempt = 10 * time.Second

// suspects sums up the events that count towards the verdict.
type suspects struct {
	openAge, deadAge      time.Duration // of the oldest
	untriedAge            time.Duration // the longest that a waiting event has itself waited
	failed, waiting, dead int
	property              Identity
	kind                  Type
	properties, kinds     bool // more than one of them
	refused               bool // an event newer than the last delivery has failed
}

func (t *suspects) addOpen(x *Exposure, id Identity, waited time.Duration) {
	if t.failed+t.waiting > 0 {
		t.properties = t.properties || id.Property != t.property.Property
		t.kinds = t.kinds || x.Type != t.kind
	}
	t.property, t.kind, t.openAge = id, x.Type, max(t.openAge, waited)
	if x.Status == Failed {
		t.failed++
	} else {
		t.waiting++
		t.untriedAge = max(t.untriedAge, waited-x.Since.Until(x.At))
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
		x := &a.Exposures[i]
		t.refused = t.refused || (x.Status == Failed || x.Status == Dead) && x.At >= a.Delivery.LastAccepted
		waited := x.Waited(a.asOf)
		counts := a.stuck(x) || a.Risk.Sequences.Contains(x.Sequence)
		switch {
		case x.Status == Dead && counts:
			t.dead, t.deadAge = t.dead+1, max(t.deadAge, waited)
		case x.Status == Dead || waited < a.Limits.Warn/2:
			// A stray failure that its first retry cures must not shift the blame.
		case counts:
			t.addOpen(x, a.Snapshot.Identities[x.Identity], waited)
		case x.Newest && !x.Cleared && waited < a.Limits.Warn:
			// Not late yet, but it shows how wide the trouble is.
			t.addOpen(x, a.Snapshot.Identities[x.Identity], waited)
		}
	}
	return t
}

// judgeDelivery says whose problem undelivered events are.
func (a *Assessment) judgeDelivery(v *Verdict) {
	t := a.suspects()
	level := a.Limits.Level(t.openAge)
	if level > OK {
		cause, text := a.blame(t)
		v.add(level, cause, "%s", text)
	}
	if t.dead > 0 {
		dead := max(a.Limits.Level(t.deadAge), Warning) // waiting won't deliver them
		v.add(dead, DeadEvents, "Doorloom gave up on %s that your endpoint never accepted.", Count(t.dead, "event"))
		level = max(level, dead)
	}
	if level > OK && len(a.Risk.AtRisk) > 0 {
		v.add(level, StaleData, "%s", a.remedy())
	}
}

func (a *Assessment) remedy() string {
	n, noun, state := len(a.Risk.Properties), "property", "stale"
	if n == 0 {
		n, noun, state = len(a.Risk.AtRisk), "event", "at risk"
	}
	verb := "are"
	if n == 1 {
		verb = "is"
	}
	text := fmt.Sprintf("%s %s %s.", Count(n, noun), verb, state)
	expired := a.Risk.Sequences.Within(Range{1, a.Snapshot.Expired}).Len()
	if after := a.Risk.ReplayAfter; after != nil && expired < a.Risk.Sequences.Len() {
		text += " Replay after " + Number(*after) + "."
	}
	if expired > 0 {
		text += " Replay can't reach " + Count(expired, "expired event") + ": use `loomwatch apply is:at-risk`."
	}
	return text
}

func (a *Assessment) blame(t suspects) (Cause, string) {
	// Events that were re-sent by hand raise no alarm, but still show when it began.
	silence := max(t.openAge, a.Delivery.Oldest)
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
	// An event that has just superseded an old one tells nothing of why that waited.
	heldBack := t.untriedAge >= min(firstAttempt, a.Limits.Warn/2)
	culprit := "Your endpoint has received no"
	switch {
	case t.failed > 0:
		culprit = "Your endpoint has refused"
	case heldBack:
		culprit = "Doorloom's queue has held back"
	}
	switch silent := silence >= a.Limits.Warn/2; {
	case silent && (t.refused || t.waiting == 0):
		return EndpointRefusing, fmt.Sprintf("Your endpoint is refusing deliveries: nothing accepted for %s, %s.", Age(silence), backlog)
	case silent && !heldBack:
		return DeliveriesLate, fmt.Sprintf("Nothing has been delivered for %s, %s; the next attempt will show why.", Age(silence), backlog)
	case silent:
		return QueueNotSending, fmt.Sprintf("Doorloom's queue is not sending: nothing delivered for %s, %s.", Age(silence), backlog)
	case !t.properties && t.property.Property != 0:
		return PropertyFailing, fmt.Sprintf("%s events of %s for %s; others get through.", culprit, t.property.Label(), Age(t.openAge))
	case !t.kinds && t.kind != OtherType:
		return TypeFailing, fmt.Sprintf("%s %s events for %s; others get through.", culprit, t.kind.Short(), Age(t.openAge))
	case t.failed > 0 || !heldBack:
		return DeliveriesLate, fmt.Sprintf("Your endpoint accepts events, but some are up to %s late: %s.", Age(t.openAge), backlog)
	}
	return DeliveriesLate, fmt.Sprintf("Doorloom's queue is sending, but up to %s late: %s.", Age(t.openAge), backlog)
}
