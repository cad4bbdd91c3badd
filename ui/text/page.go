package text

import (
	"cmp"
	"maps"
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
	case p.Abandons():
		heading := "UNKNOWN "
		if p.Event == health.Resolve {
			heading = "CLOSED "
		}
		return PageWords{Summary: heading + feed + ": " + whyAbandoned(p), Affects: "not known: trouble could go unseen"}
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

func whyAbandoned(p health.Page) string {
	if p.Left != "" {
		return "its key now reads another integration. The incident on " + Safe(p.Left) + " is no longer watched, and may not be over."
	}
	return "the service no longer reads " + Safe(strings.Join(p.Dropped, ", ")) + ". That trouble is no longer watched, and may not be over."
}

// affected names the properties that are stale or have drifted, and the consumers in trouble.
func affected(a *health.Assessment) string {
	var atRisk, drifted []int64
	for _, x := range a.Risk.AtRisk {
		atRisk = append(atRisk, a.Snapshot.PropertyOf(x.Header))
	}
	for _, d := range a.Drift.Differences {
		drifted = append(drifted, d.PropertyID)
	}
	parts := []string{
		around("", commonest(a, atRisk), " ("+model.Count(len(atRisk), "event")+" at risk)"),
		around("", commonest(a, drifted), " ("+model.Count(len(drifted), "wrong value")+")"),
	}
	for _, r := range a.Snapshot.Breaks.NewResets() {
		if r.LeftEvents() {
			parts = append(parts, "those of "+model.Count(r.AtRisk+r.Waiting, "undelivered event")+" in "+r.Archive)
		}
	}
	for _, c := range a.Lags {
		lost := c.State == health.Ahead || c.State == health.Skipping || c.State == health.Rewound || c.Lost.Len() > 0
		if !c.Passive && (lost || c.AtLeast >= a.Limits.Warn) {
			parts = append(parts, "whatever reads from "+Safe(c.Name))
		}
	}
	return cmp.Or(join("; ", parts...), "no property is known to be at risk")
}

// commonest names the properties that occur most often, and counts the others.
func commonest(a *health.Assessment, properties []int64) string {
	counts, labels := map[int64]int{}, map[int64]string{}
	for _, id := range properties {
		counts[id]++
	}
	delete(counts, 0)
	for _, id := range a.Snapshot.Identities {
		if id.Alias != "" || labels[id.Property] == "" {
			labels[id.Property] = id.Label()
		}
	}
	ids := slices.Sorted(maps.Keys(counts))
	slices.SortStableFunc(ids, func(x, y int64) int { return counts[y] - counts[x] })
	var names []string
	for _, id := range ids[:min(len(ids), namedInPage)] {
		names = append(names, CutName(Safe(labels[id]), 60))
	}
	return join(" and ", strings.Join(names, ", "), some(len(ids)-len(names), 0, "more"))
}

func nextCommand(v health.Verdict) string {
	switch {
	case v.Has(health.StaleData):
		return "loomwatch events is:at-risk"
	case v.Has(health.Drifted):
		return "loomwatch events is:drifted"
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
