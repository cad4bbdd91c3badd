package text

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"loomwatch/model"
	"loomwatch/model/health"
)

// Headline is the verdict on one line, as monitoring plugins print it.
func Headline(v health.Verdict) string {
	return strings.ToUpper(v.Level.String()) + ": " + Reasons(v)
}

// Reasons is every reason of a verdict, the worst first.
func Reasons(v health.Verdict) string {
	texts := make([]string, len(v.Reasons))
	for i, r := range v.Reasons {
		texts[i] = Reason(r)
	}
	return strings.Join(texts, " ")
}

// Reason is one reason of a verdict, with its remedy.
func Reason(r health.Reason) string {
	sentence := r.Text()
	if r.Remedy != model.NoRemedy {
		sentence = Advised(sentence, r.Remedy) + "."
	}
	return Safe(join(" ", sentence, r.Then))
}

// Mix lists the six statuses, and any others that occur.
func Mix(mix model.Mix) string {
	var parts []string
	for _, s := range ShownStatuses(mix) {
		parts = append(parts, s.String()+" "+model.Number(mix[s]))
	}
	return strings.Join(parts, ", ")
}

// ShownStatuses is the six statuses, and those of the others that mix has.
func ShownStatuses(mix model.Mix) []model.Status {
	shown := []model.Status{model.Delivered, model.Pending, model.Delivering, model.Failed, model.Dead, model.Superseded}
	for _, s := range []model.Status{model.NoStatus, model.OtherStatus} {
		if mix[s] > 0 {
			shown = append(shown, s)
		}
	}
	return shown
}

// Overview is what status prints below the verdict.
func Overview(a *health.Assessment, zone *time.Location) []Fact {
	s, d := a.Snapshot, a.Delivery
	head := "head unknown"
	if s.HeadKnown {
		head = "head " + model.Sequence(s.Head)
	}
	if a.Polled() {
		head += ", polled at " + Time(model.StampOf(s.PolledAt), zone)
	}
	facts := []Fact{{"feed", join(", ", Safe(s.Integration.Slug), head)}}
	if !a.Polled() && !s.FromFiles {
		return slices.Concat(facts, consumerFacts(a), serviceFacts(a))
	}

	delivery := model.Number(d.Open) + " open"
	if d.Open > 0 {
		delivery += ", oldest " + model.Age(d.Oldest)
	}
	delivery += ", " + model.Number(len(a.Risk.AtRisk)) + " at risk"
	if after := a.Risk.ReplayAfter; after != nil {
		delivery += ", replay after " + model.Sequence(*after)
	}
	if len(a.Unread) > 0 {
		delivery += " so far"
	}
	if !a.KnowsStatuses() {
		delivery = "unknown"
	}
	facts = append(facts, Fact{"delivery", join(", ", delivery, some(d.Expired, 0, "expired while last seen open"))})
	facts = append(facts, consumerFacts(a)...)
	if !s.FromFiles {
		facts = append(facts, Fact{"monitor",
			fmt.Sprintf("%s behind, %s held, history %d%% read", model.Number(a.MonitorLag()), model.Count(s.Len(), "event"), a.History())})
	}
	facts = append(facts, serviceFacts(a)...)
	facts = append(facts, Fact{"statuses", Mix(s.Mix())})
	if len(a.Gaps) > 0 {
		facts = append(facts, Fact{"gaps", model.Gap(a.Gaps)})
	}
	if len(s.Pruned) > 0 {
		facts = append(facts, Fact{"pruned", s.Pruned.String()})
	}
	if a.ClockIsOff() {
		facts = append(facts, Fact{"clock", ClockOffset(s.ClockOffset)})
	}
	if a.Connection.Limit > 0 {
		facts = append(facts, Fact{"API", fmt.Sprintf("%s of %s requests left", model.Number(a.Connection.Remaining),
			model.Number(a.Connection.Limit))})
	}
	return facts
}

// ClockOffset says how this machine's clock differs from Doorloom's.
func ClockOffset(offset time.Duration) string {
	direction := "slow"
	if offset < 0 {
		direction = "fast"
	}
	return fmt.Sprintf("ours is %s %s; times are Doorloom's", model.Age(offset.Abs().Round(time.Second)), direction)
}

func consumerFacts(a *health.Assessment) (facts []Fact) {
	for _, c := range a.Lags {
		facts = append(facts, Fact{Safe(c.Name), Consumer(c)})
	}
	return facts
}

// Consumer tells a consumer's lag. Its age and its ETA are labelled apart.
func Consumer(c health.ConsumerLag) string {
	switch {
	case c.Cursor == nil:
		return join(": ", "unknown", Safe(c.Problem))
	case c.Lag == nil:
		return "cursor " + model.Sequence(*c.Cursor) + ", lag unknown"
	}
	parts := []string{string(c.State), "cursor " + model.Sequence(*c.Cursor)}
	if *c.Lag > 0 {
		parts = append(parts, model.Number(*c.Lag)+" behind", "oldest "+Duration(c.Age))
	}
	return join(", ", append(parts, ConsumerOutlook(c))...)
}

// ConsumerOutlook is what lies ahead of a consumer, and what it has skipped.
func ConsumerOutlook(c health.ConsumerLag) string {
	var eta, expiry string
	if c.ETA != nil {
		eta = "ETA " + Duration(c.ETA)
	}
	if c.Lost.Len() > 0 {
		expiry = "past retention"
	} else if c.ExpiresIn != nil {
		expiry = "next event expires in " + Duration(c.ExpiresIn)
	}
	return join(", ", eta, expiry, around("accepted gaps ", c.Gaps.String(), ""), some(int(c.Unapplied), 0, "set aside"))
}

// Duration spells a duration that may be unknown.
func Duration(d *time.Duration) string {
	if d == nil {
		return "unknown"
	}
	return model.Age(*d)
}

// Delays spells the median and the 95th percentile, or nothing without deliveries.
func Delays(d *health.Delays) string {
	p50, ok := d.Percentile(50)
	p95, _ := d.Percentile(95)
	if !ok {
		return ""
	}
	return "p50 " + model.Age(p50) + "  p95 " + model.Age(p95)
}
