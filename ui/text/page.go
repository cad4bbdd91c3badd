package text

import (
	"cmp"
	"slices"
	"strings"

	"loomwatch/model"
	"loomwatch/model/health"
)

const namedInPage = 5

// PageWords is a notification in words.
type PageWords struct {
	Summary string // what broke
	Affects string
	Next    string // a command, without the flags that choose the feed
}

// Page words a notification about the feed of that name.
func Page(p health.Page, a *health.Assessment, feed string) PageWords {
	feed, lasted := Safe(feed), model.Age(p.Lasted)
	switch {
	case p.Event == health.Resolve && p.Blind:
		return PageWords{Summary: "RESOLVED " + feed + ": loomwatch can tell again. The verdict is " + a.Verdict.Level.String() + "."}
	case p.Event == health.Resolve:
		return PageWords{
			Summary: "RESOLVED " + feed + " after " + lasted + ": " + Reason(a.Verdict.Reasons[0]),
			Next:    "loomwatch report",
		}
	}
	verdict := a.Verdict
	if p.Blind {
		known := func(r health.Reason) bool { return r.Level != health.Unknown }
		verdict = health.Verdict{Level: health.Unknown, Reasons: slices.DeleteFunc(slices.Clone(verdict.Reasons), known)}
	}
	heading := strings.ToUpper(verdict.Level.String()) + " " + feed
	if p.Reminder {
		heading += ", still open after " + lasted
	} else if p.Event == health.Update {
		heading += ", changed after " + lasted
	}
	words := PageWords{Summary: heading + ": " + Reasons(verdict), Affects: affected(a), Next: nextCommand(verdict)}
	if verdict.Level == health.Unknown {
		words.Affects = "not known: trouble could go unseen"
	}
	return words
}

// affected names the properties with the most events at risk, and the consumers in trouble.
func affected(a *health.Assessment) string {
	counts, labels := a.AtRiskByProperty(), map[int64]string{}
	for _, x := range a.Risk.AtRisk {
		id := a.Snapshot.Identities[x.Identity]
		labels[id.Property] = Cut(Safe(id.Label()), 60)
	}
	worstFirst := slices.SortedStableFunc(slices.Values(a.Risk.Properties), func(x, y int64) int { return counts[y] - counts[x] })
	var names []string
	for _, id := range worstFirst[:min(len(worstFirst), namedInPage)] {
		names = append(names, labels[id])
	}
	properties := join(" and ", strings.Join(names, ", "), some(len(worstFirst)-len(names), 0, "more"))
	parts := []string{around("", properties, " ("+model.Count(len(a.Risk.AtRisk), "event")+" at risk)")}
	for _, c := range a.Lags {
		lost := c.State == health.Ahead || c.State == health.Rewound || c.Lost.Len() > 0
		if !c.Passive && (lost || c.AtLeast >= a.Limits.Warn) {
			parts = append(parts, "whatever reads from "+Safe(c.Name))
		}
	}
	return cmp.Or(join("; ", parts...), "no property is known to be stale")
}

func nextCommand(v health.Verdict) string {
	switch {
	case v.Has(health.StaleData):
		return "loomwatch events is:at-risk"
	case v.Has(health.ResentUnconfirmed):
		return "loomwatch events is:resent"
	case v.Has(health.EventsSetAside):
		return "loomwatch events is:set-aside"
	}
	return "loomwatch status"
}

func serviceFacts(a *health.Assessment) (facts []Fact) {
	switch {
	case a.Service.Missing:
		facts = append(facts, Fact{"service", "stopped"})
	case a.Service.Running:
		facts = append(facts, Fact{"service",
			"running; warning after " + model.Age(a.Limits.Warn) + ", critical after " + model.Age(a.Limits.Critical)})
	}
	for _, n := range a.Service.Notifiers {
		state := "no failure"
		if n.Problem != "" {
			state = "failing: " + Safe(n.Problem)
		}
		facts = append(facts, Fact{"notify", join(", ", Safe(n.Name)+": "+state, some(n.Waiting, 0, "waiting"))})
	}
	return facts
}
