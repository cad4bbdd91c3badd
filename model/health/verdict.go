package health

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"loomwatch/model"
	"loomwatch/model/index"
)

// Level is how bad things are. Known trouble outranks not knowing.
type Level uint8

// The levels, from best to worst.
const (
	OK Level = iota
	Unknown
	Warning
	Critical
)

// Levels lists them all.
var Levels = []Level{OK, Unknown, Warning, Critical}

func (l Level) String() string { return [...]string{"ok", "unknown", "warning", "critical"}[l] }

// Cause names a situation, for scripts and tests. A Reason's words are for people.
type Cause string

// The causes.
const (
	Healthy           Cause = "healthy"
	Unwatched         Cause = "no_consumer"
	EndpointRefusing  Cause = "endpoint_refusing"
	QueueNotSending   Cause = "queue_not_sending"
	PropertyFailing   Cause = "property_failing"
	TypeFailing       Cause = "type_failing"
	DeliveriesLate    Cause = "deliveries_late"
	DeadEvents        Cause = "dead_events"
	StatusUnknown     Cause = "status_unknown"
	ExpiredEvents     Cause = "expired_undelivered"
	ResentUnconfirmed Cause = "resent_unconfirmed"
	AcceptingAgain    Cause = "accepting_again"
	EventsSetAside    Cause = "events_set_aside"
	Drifted           Cause = "drift"
	VerifyFailed      Cause = "verify_failed"
	FeedQuiet         Cause = "feed_quiet"
	AgeUnknown        Cause = "age_unknown"
	NoEventsServed    Cause = "no_events_served"
	StaleData         Cause = "stale_data"
	ConsumerLate      Cause = "consumer_late"
	ConsumerRewound   Cause = "consumer_rewound"
	ConsumerAhead     Cause = "consumer_ahead"
	ConsumerExpired   Cause = "consumer_past_retention"
	ConsumerUnknown   Cause = "consumer_unknown"
	NewGap            Cause = "gap"
	FeedReset         Cause = "feed_reset"
	BadKey            Cause = "key_rejected"
	WrongIntegration  Cause = "wrong_integration"
	Throttled         Cause = "rate_limited"
	NoContact         Cause = "no_contact"
	PartialHistory    Cause = "history_incomplete"
	OldStatuses       Cause = "statuses_stale"
	ServiceStopped    Cause = "service_stopped"
	NotifierFailing   Cause = "notifier_failing"
	NotLive           Cause = "saved_file"
)

// Reason is one finding in plain sentences, which may quote the feed. Any part may be empty.
type Reason struct {
	Level Level
	Cause Cause

	Finding  string // what broke, or how things stand
	Affected string // who is affected
	Advice   string // what to do

	Properties []int64 // those that Affected counts
	Consumer   string  // the one that it is about, if any

	Remedy model.Remedy // finishes Text
	Then   string       // follows them, and says more of how things stand
}

// Text is the three parts as one passage.
func (r Reason) Text() string {
	parts := slices.DeleteFunc([]string{r.Finding, r.Affected, r.Advice}, func(part string) bool { return part == "" })
	return strings.Join(parts, " ")
}

// Verdict answers: is it broken, whose problem is it, and what to do.
type Verdict struct {
	Level   Level
	Reasons []Reason // worst first; never empty
	Watched []string // the consumers that were judged
}

// Has reports whether one of the reasons has that cause.
func (v Verdict) Has(c Cause) bool {
	return slices.ContainsFunc(v.Reasons, func(r Reason) bool { return r.Cause == c })
}

// LevelOf is the level of the reason with that cause, or OK if there is none.
func (v Verdict) LevelOf(c Cause) Level {
	for _, r := range v.Reasons {
		if r.Cause == c {
			return r.Level
		}
	}
	return OK
}

// blamesDelivery reports whether undelivered events raise an alarm.
func (v Verdict) blamesDelivery() bool {
	causes := []Cause{EndpointRefusing, QueueNotSending, DeliveriesLate, StatusUnknown, StaleData, ResentUnconfirmed}
	return slices.ContainsFunc(causes, v.Has)
}

func (v *Verdict) add(level Level, cause Cause, format string, args ...any) {
	v.Level = max(v.Level, level)
	v.Reasons = append(v.Reasons, Reason{Level: level, Cause: cause, Finding: fmt.Sprintf(format, args...)})
}

// explain says of the last reason who is affected, and what to do.
func (v *Verdict) explain(affected, advice string) {
	last := &v.Reasons[len(v.Reasons)-1]
	last.Affected, last.Advice = affected, advice
}

// concern says which properties the last reason is about.
func (v *Verdict) concern(properties []int64) { v.Reasons[len(v.Reasons)-1].Properties = properties }

// advise gives the last reason a remedy, and a sentence to follow that.
func (v *Verdict) advise(remedy model.Remedy, then string) {
	last := &v.Reasons[len(v.Reasons)-1]
	last.Remedy, last.Then = remedy, then
}

// Level judges how long something has waited.
func (t Thresholds) Level(age time.Duration) Level {
	switch {
	case age >= t.Critical:
		return Critical
	case age >= t.Warn:
		return Warning
	}
	return OK
}

func (a *Assessment) judge() Verdict {
	var v Verdict
	a.judgeDelivery(&v)
	for _, c := range a.Lags {
		if c.Passive {
			continue
		}
		before := len(v.Reasons)
		a.judgeConsumer(&v, c)
		if len(v.Reasons) > before {
			v.Reasons[before].Consumer = c.Name
		}
		// Before the first poll a cursor has no lag, so its having no reason shows nothing.
		if len(v.Reasons) > before || c.Lag != nil {
			v.Watched = append(v.Watched, c.Name)
		}
	}
	a.judgeResets(&v)
	if len(a.NewGaps) > 0 {
		v.add(Warning, NewGap, "Events %s.", model.Gap(a.NewGaps))
		v.explain("", "If your endpoint missed any, take a snapshot or ask for a full sync; then acknowledge the gap.")
	}
	if len(a.SetAside) > 0 {
		v.add(Warning, EventsSetAside, "The receiver's store has set aside %s that it could not apply (%s).",
			model.Count(a.SetAside.Len(), "event"), a.SetAside)
		v.explain("", "loomwatch_unapplied says why; once you have dealt with them, run `loomwatch ack is:set-aside`.")
	}
	a.judgeDrift(&v)
	a.judgeQuiet(&v)
	a.judgeService(&v)
	a.judgeKnowledge(&v)
	if v.Level == OK {
		a.describeHealth(&v, len(v.Watched) > 0)
	}
	a.describeNotifiers(&v)
	slices.SortStableFunc(v.Reasons, func(x, y Reason) int { return cmp.Compare(y.Level, x.Level) })
	return v
}

// judgeKnowledge finds the reasons why all may not be what it seems.
func (a *Assessment) judgeKnowledge(v *Verdict) {
	link, s := a.Connection, a.Snapshot
	heard := "Nothing has been read yet."
	if a.Polled() {
		heard = "The last good poll was " + model.Age(a.PollAge) + " ago."
	}
	detail := strings.TrimSuffix(link.Detail, ".")
	switch contact := a.contactForVerdict(); {
	case contact == FromFiles:
		v.add(Unknown, NotLive, "These are saved events: they say nothing about the feed now. Ages count up to the newest of them.")
	case contact == KeyRejected:
		v.add(Unknown, BadKey, "%s. %s", detail, heard)
	case contact == WrongKey:
		v.add(Unknown, WrongIntegration, "Nothing is being watched: %s.", detail)
		v.advise(link.Remedy, "")
	case contact == RateLimited:
		v.add(Unknown, Throttled, "Doorloom is rate limiting us; the next request is in %s. %s", model.Age(link.RetryAt.Sub(a.Now)), heard)
	case contact == ArchiveUnusable:
		v.add(Unknown, NoContact, "loomwatch can't use its archive: %s.", detail)
		v.advise(link.Remedy, heard)
	case contact == Unreachable:
		v.add(Unknown, NoContact, "Can't read the feed: %s.", detail)
		v.advise(link.Remedy, heard)
	case contact == Connecting:
		v.add(Unknown, NoContact, "Waiting for Doorloom's reply. %s", heard)
	case contact == Silent:
		v.add(Unknown, NoContact, "loomwatch has not heard from Doorloom. %s", heard)
	case contact == Abandoned:
		v.add(Unknown, NoContact, "Offline, and nothing is keeping the archive fresh. %s", heard)
	case a.StatusesStale():
		v.add(Unknown, OldStatuses, "Open statuses are up to %s old: the request budget can't keep up.", model.Age(a.Delivery.StatusAge))
	case s.Head > 0 && s.Cursor() == 0 && len(a.Unread) == 0:
		v.add(Unknown, NoEventsServed, "Doorloom serves none of its %s: they have all expired, or its replies are empty by mistake.",
			model.Count(s.Head, "event"))
	}
	if len(a.Unread) == 0 {
		return
	}
	text := fmt.Sprintf("History is %d%% read (%s unread), so figures are provisional.", a.History(), model.Count(a.Unread.Len(), "event"))
	if len(link.Holes) > 0 {
		text += fmt.Sprintf(" Doorloom has not served %s.", link.Holes)
	}
	if first, known := a.healthySince(); known && v.Level == OK {
		text = fmt.Sprintf("Healthy since event %s, %s ago. %s", model.Sequence(first.Sequence),
			model.Age(first.At.Until(model.StampOf(a.Now))), text)
	}
	v.add(Unknown, PartialHistory, "%s", text)
}

// healthySince is the first event of the unbroken run up to the head, if that run shows
// a delivery and nothing is at risk.
func (a *Assessment) healthySince() (first index.Entry, known bool) {
	s := a.Snapshot
	if len(s.Held) == 0 || s.Held.Max() != s.Head || len(a.Risk.AtRisk) > 0 {
		return first, false
	}
	for e := range s.Entries(s.Held[len(s.Held)-1]) {
		if first.Header == nil && e.At != 0 {
			first = e
		}
		if first.Header != nil && e.Status == model.Delivered {
			return first, true
		}
	}
	return first, false
}

// describeHealth starts with whatever the OK overlooks, since a narrow screen shows only the start.
func (a *Assessment) describeHealth(v *Verdict, watched bool) {
	var sentences []string
	silenced := a.silenced()
	if stalled := a.undeliveredFor(); silenced > 0 && stalled >= a.Limits.Warn {
		sentences = append(sentences, "Acknowledged: Doorloom has still delivered nothing for "+model.Age(stalled)+".")
	}
	if n := len(a.AcknowledgedDrift); n > 0 {
		sentences = append(sentences, "Acknowledged: your application still differs in "+model.Count(n, "value")+".")
	}
	empty := a.Snapshot.Head == 0
	if empty {
		sentences = append(sentences, "This key's feed has no events yet, so nothing shows which integration it is.")
	}
	sentences = append(sentences, "Nothing is overdue.")
	if silenced > 0 {
		sentences = append(sentences,
			"Not counting "+model.Count(silenced, "undelivered event")+" acknowledged, or held by the receiver.")
	}
	if age, known := a.LastEventAge(); known {
		sentences = append(sentences, "Last event "+model.Age(age)+" ago.")
	} else if !empty {
		sentences = append(sentences, "No recent events.")
	}
	if n := len(a.Risk.AtRisk); n > 0 {
		sentences = append(sentences, "Doorloom is retrying "+model.Count(n, "failed event")+".")
	}
	v.add(OK, Healthy, "%s", strings.Join(sentences, " "))
	a.describeRecovery(v, recoveryIsNews)
	a.describeApplication(v, watched)
}

// silenced counts the events that would be at risk had nobody dealt with them.
func (a *Assessment) silenced() (n int) {
	tonight := model.Tonight(a.Now)
	for i := range a.Undelivered {
		x := &a.Undelivered[i]
		if _, passed := x.Upcoming(tonight); x.Standing.Clear() && x.Newest && !passed && x.Late(a.AsOf, a.Limits.Warn) {
			n++
		}
	}
	return n
}

func (a *Assessment) judgeConsumer(v *Verdict, c ConsumerLag) {
	level := a.Limits.Level(c.AtLeast)
	switch {
	case c.Cursor == nil:
		v.add(Unknown, ConsumerUnknown, "The cursor of %s is unknown: %s.", c.Name, cmp.Or(strings.TrimSuffix(c.Problem, "."), "not read yet"))
	case c.State == Skipping:
		v.add(Critical, ConsumerAhead, "%s was ahead of the head and has not gone back, so it has skipped %s (%s).",
			c.Name, model.Count(c.Skipped.Len(), "event"), c.Skipped)
		v.advise(model.RewindConsumer, "")
	case c.JustAhead:
		v.add(Unknown, ConsumerUnknown, "%s is at %s, ahead of the head (%s). Doorloom's replies may lag for a moment.",
			c.Name, model.Sequence(*c.Cursor), model.Sequence(a.Snapshot.Head))
	case c.State == Ahead:
		v.add(Critical, ConsumerAhead, "%s is at %s, ahead of the head (%s), so it would drop new events. "+
			"It follows another integration, or the feed was reset.", c.Name, model.Sequence(*c.Cursor), model.Sequence(a.Snapshot.Head))
	case c.Lost.Len() > 0:
		text := "Replay can't complete the picture: a snapshot or full sync is needed."
		if len(model.RangesOf(c.Lost).Minus(a.Snapshot.Held)) == 0 {
			text += " The archive still holds them, so `loomwatch apply` can supply them instead."
		}
		v.add(Critical, ConsumerExpired, "%s needs events %s, which Doorloom has dropped.", c.Name, c.Lost)
		v.explain("", text)
	case c.State == Rewound:
		v.add(max(level, Warning), ConsumerRewound, "%s was rewound from %s to %s: %s",
			c.Name, model.Sequence(c.Peak), model.Sequence(*c.Cursor), c.describe())
	case level > OK && c.State == Behind:
		v.add(level, ConsumerLate, "%s is %s", c.Name, c.describe())
	case level > OK:
		v.add(level, ConsumerLate, "%s is %s: %s", c.Name, c.State, c.describe())
	case c.Lag != nil && *c.Lag > 0 && a.Snapshot.Pruned.Contains(*c.Cursor+1):
		v.add(Unknown, ConsumerUnknown, "%s is %s behind, for how long is unknown: its next event was pruned.", c.Name,
			model.Count(*c.Lag, "event"))
	}
}

func (l ConsumerLag) describe() string {
	age := model.Age(l.AtLeast)
	if l.Age == nil {
		age = "at least " + age
	}
	text := fmt.Sprintf("%s behind, the oldest %s old", model.Count(*l.Lag, "event"), age)
	if l.ETA != nil {
		text += "; it should catch up in " + model.Age(*l.ETA)
	}
	if l.ExpiresIn != nil {
		text += ". Its next event expires in " + model.Age(*l.ExpiresIn)
	}
	return text + "."
}
