package health

import (
	"fmt"
	"strings"
	"time"

	"loomwatch/model"
)

// tally counts some events, with the worst level that any of them has earned.
type tally struct {
	count int
	level Level
}

func (t *tally) add(level Level) { t.count, t.level = t.count+1, max(t.level, level) }

// suspects sums up the events that count towards the verdict.
type suspects struct {
	open, dead, expired, resent tally
	unknown                     tally // with a status that tells nothing of whose problem it is
	undated                     int64 // an open event whose age can't be told

	// Of the open ones.
	age               time.Duration // of the oldest
	untriedAge        time.Duration // the longest that a waiting event has itself waited
	failed            bool          // an attempt has failed
	property          model.Identity
	kind              model.Type
	properties, kinds bool // more than one of them
}

func (t *suspects) addOpen(x *Undelivered, id model.Identity, waited time.Duration, level Level) {
	if t.open.count > 0 {
		t.properties = t.properties || id.Property != t.property.Property
		t.kinds = t.kinds || x.Type != t.kind
	}
	t.open.add(level)
	t.property, t.kind, t.age = id, x.Type, max(t.age, waited)
	if x.Status == model.Failed {
		t.failed = true
	} else {
		t.untriedAge = max(t.untriedAge, waited-x.Since.Until(x.Time))
	}
}

// levelOf is the level that an event at risk has earned. What a handler has been
// re-sent is a warning at most, and what Doorloom will not deliver a warning at least.
func (a *Assessment) levelOf(x *Undelivered) Level {
	level := min(a.Limits.Level(x.Waited(a.AsOf)), Warning)
	if x.Standing != ResentOnly {
		level = max(level, a.Limits.Level(x.UnsentSince.Until(x.knownUntil(a.AsOf))))
	}
	if !x.Open() {
		level = max(level, Warning)
	}
	return level
}

func (a *Assessment) suspects() (t suspects) {
	tonight := model.Tonight(a.Now)
	for i := range a.Undelivered {
		x := &a.Undelivered[i]
		waited, property := x.Waited(a.AsOf), a.Snapshot.Identities[x.Identity]
		atRisk := a.Risk.Sequences.Contains(x.Sequence)
		// A queue that has stopped shows even where it leaves nothing stale, as with a
		// ping or with nights that have passed.
		counts := atRisk || !a.Outage.Refused && a.Outage.Alarming.Contains(x.Sequence)
		switch {
		case x.Open() && x.Since == 0 && x.Needed(tonight):
			t.undated = x.Sequence
		case atRisk && x.Standing == ResentOnly:
			t.resent.add(a.levelOf(x))
		case atRisk && x.Status == model.Dead:
			t.dead.add(a.levelOf(x))
		case atRisk && x.Expired:
			t.expired.add(a.levelOf(x))
		case !x.Open() || waited < a.Limits.Warn/2:
			// A stray failure that its first retry cures must not shift the blame.
		case x.Status == model.OtherStatus:
			if counts {
				t.unknown.add(a.levelOf(x))
			}
		case counts:
			t.addOpen(x, property, waited, a.levelOf(x))
		case x.Newest && !x.Standing.Clear() && waited < a.Limits.Warn:
			// Not late yet, but it shows how wide the trouble is.
			t.addOpen(x, property, waited, OK)
		}
	}
	return t
}

// judgeDelivery says whose problem undelivered events are.
func (a *Assessment) judgeDelivery(v *Verdict) {
	t := a.suspects()
	if level := max(t.open.level, a.refusalLevel()); level > OK {
		cause, text := a.blame(t)
		v.add(level, cause, "%s", text)
		if cause == EndpointRefusing && len(a.Risk.AtRisk) == 0 {
			v.explain("Nothing is at risk.", "This ends with the next delivery, or with `loomwatch ack status:failed,dead`.")
		}
	}
	if t.dead.count > 0 {
		v.add(t.dead.level, DeadEvents, "Doorloom gave up on %s that your endpoint never accepted.", model.Count(t.dead.count, "event"))
	}
	if t.expired.count > 0 {
		v.add(t.expired.level, ExpiredEvents, "%s expired at Doorloom without being seen delivered.", model.Count(t.expired.count, "event"))
	}
	if t.unknown.level > OK {
		v.add(t.unknown.level, StatusUnknown, "Doorloom gives %s a status that loomwatch does not know, which counts as undelivered.",
			model.Count(t.unknown.count, "event"))
	}
	if t.resent.level > OK {
		v.add(t.resent.level, ResentUnconfirmed, "Your handler accepted %s re-sent, which is no proof: handlers drop late events too.",
			model.Count(t.resent.count, "event"))
		v.explain("", "Check the application, then run `loomwatch ack is:resent`.")
	}
	if v.Level > OK && !v.Has(PropertyFailing) && !v.Has(TypeFailing) {
		a.describeRecovery(v, recoveryMatters)
	}
	if level := max(t.open.level, t.dead.level, t.expired.level, t.unknown.level); level > OK && len(a.Risk.AtRisk) > 0 {
		v.add(level, StaleData, "")
		v.explain(a.whoIsAtRisk(), a.howToReplay())
		v.concern(a.Risk.Properties)
	}
	if t.undated != 0 {
		v.add(Unknown, AgeUnknown, "Event %s is undelivered, for how long is unknown: its time is missing or in the future.",
			model.Number(t.undated))
	}
}

// refusalLevel judges an endpoint that refuses Doorloom, whatever has been done
// about the events by other means.
func (a *Assessment) refusalLevel() Level {
	level := a.Limits.Level(a.Outage.RefusingFor())
	if !a.Outage.AnyOpen && len(a.Risk.AtRisk) == 0 {
		return min(level, Warning)
	}
	return level
}

func (a *Assessment) describeRecovery(v *Verdict, within time.Duration) {
	if stall, recovered := a.Recovery(within); recovered {
		v.add(v.Level, AcceptingAgain, "Your endpoint is accepting again since %s, after %s with no delivery.",
			stall.Resumed.Time().In(a.Now.Location()).Format("15:04:05 MST"), model.Age(stall.Start.Until(stall.End)))
	}
}

func (a *Assessment) whoIsAtRisk() string {
	n, noun := len(a.Risk.Properties), "property"
	if n == 0 {
		n, noun = len(a.Risk.AtRisk), "event"
	}
	if n == 1 {
		return model.Count(n, noun) + " is at risk."
	}
	return model.Count(n, noun) + " are at risk."
}

func (a *Assessment) howToReplay() string {
	var advice []string
	expired := a.Risk.Sequences.Within(model.Range{From: 1, To: a.Snapshot.Expired}).Len()
	if after := a.Risk.ReplayAfter; after != nil && expired < a.Risk.Sequences.Len() {
		advice = append(advice, "Replay after "+model.Sequence(*after)+".")
	}
	if expired > 0 {
		advice = append(advice, "Replay can't reach "+model.Count(expired, "expired event")+": use `loomwatch apply is:at-risk`.")
	}
	return strings.Join(advice, " ")
}

func (a *Assessment) blame(t suspects) (Cause, string) {
	trend := ""
	switch {
	case a.Delivery.Trend > 0:
		trend = " and growing"
	case a.Delivery.Trend < 0:
		trend = " and draining"
	}
	backlog := fmt.Sprintf("%s waiting%s", model.Number(a.Delivery.Open), trend)
	// An event that has just superseded an old one tells nothing of why that waited.
	heldBack := t.untriedAge >= min(firstAttempt, a.Limits.Warn/2)
	culprit := "Your endpoint has received no"
	switch {
	case t.failed:
		culprit = "Your endpoint has refused"
	case heldBack:
		culprit = "Doorloom's queue has held back"
	}
	silence := model.Age(a.Outage.Age)
	if a.StallAcknowledgedAt != 0 {
		silence = model.Age(max(a.Outage.Age, a.undeliveredFor()))
	}
	if a.outageMayBeOlder() {
		silence = "at least " + silence
	}
	switch silent := a.Outage.Age >= a.Limits.Warn/2; {
	case silent && a.Outage.Refused:
		return EndpointRefusing, fmt.Sprintf("Your endpoint is refusing deliveries: nothing accepted for %s, %s.", silence, backlog)
	case silent && !heldBack:
		return DeliveriesLate, fmt.Sprintf("Nothing has been delivered for %s, %s; the next attempt will show why.", silence, backlog)
	case silent:
		return QueueNotSending, fmt.Sprintf("Doorloom's queue is not sending: nothing delivered for %s, %s.", silence, backlog)
	case !t.properties && t.property.Property != 0:
		return PropertyFailing, fmt.Sprintf("%s events of %s for %s; others get through.", culprit, t.property.Label(), model.Age(t.age))
	case !t.kinds && t.kind != model.OtherType && !a.lastDeliveredWas(t.kind):
		return TypeFailing, fmt.Sprintf("%s %s events for %s; others get through.", culprit, t.kind.Short(), model.Age(t.age))
	case t.failed || !heldBack:
		return DeliveriesLate, fmt.Sprintf("Your endpoint accepts events, but some are up to %s late: %s.", model.Age(t.age), backlog)
	}
	return DeliveriesLate, fmt.Sprintf("Doorloom's queue is sending, but up to %s late: %s.", model.Age(t.age), backlog)
}

// outageMayBeOlder reports whether the event before the lasting stall is unread.
func (a *Assessment) outageMayBeOlder() bool {
	stall, lasts := a.Deliveries.lasting()
	return lasts && a.Unread.Contains(stall.Sequences.From-1)
}

func (a *Assessment) lastDeliveredWas(kind model.Type) bool {
	last, held := a.Snapshot.Find(a.Deliveries.LastSequence)
	return held && last.Type == kind
}
