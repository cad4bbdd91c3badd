package ui

import (
	"cmp"
	"slices"

	"loomwatch/model"
	"loomwatch/model/health"
)

// riskRow is a heading, a gap, a run of events set aside, or an undelivered event.
type riskRow struct {
	heading string
	level   health.Level

	sequences           model.Range
	*health.Undelivered // nil for a gap or events set aside
	setAside            bool
	first               model.Night
	alarming, acked     bool
}

// riskRows groups undelivered events by whether they still matter. Those at risk
// come nearest stay first, the rest newest first.
func riskRows(a *health.Assessment) []riskRow {
	tonight, alarming, acked := model.Tonight(a.Now), a.Alarming(), a.Evidence.Acknowledged
	var gaps, setAside, atRisk, resent, refused, handled, passed, replaced, healed []riskRow
	for _, gap := range a.NewGaps {
		gaps = append(gaps, riskRow{sequences: gap, alarming: true})
	}
	for _, gap := range a.Gaps.Intersect(acked) {
		handled = append(handled, riskRow{sequences: gap, acked: true})
	}
	for _, run := range a.SetAside {
		setAside = append(setAside, riskRow{sequences: run, setAside: true, alarming: true})
	}
	for _, run := range a.Evidence.SetAside.Intersect(acked) {
		handled = append(handled, riskRow{sequences: run, setAside: true, acked: true})
	}
	for i := len(a.Undelivered) - 1; i >= 0; i-- {
		x := &a.Undelivered[i]
		first, over := x.Upcoming(tonight)
		row := riskRow{
			sequences: model.Range{From: x.Sequence, To: x.Sequence}, Undelivered: x, first: first,
			alarming: alarming.Contains(x.Sequence), acked: x.Standing.Clear(),
		}
		switch isAtRisk := a.Risk.Sequences.Contains(x.Sequence); {
		case isAtRisk && x.Standing == health.ResentOnly:
			resent = append(resent, row)
		case isAtRisk:
			atRisk = append(atRisk, row)
		case a.Outage.Alarming.Contains(x.Sequence) && !x.Standing.Clear() && !x.Replaced:
			refused = append(refused, row)
		case x.Standing.Clear() && x.Newest || acked.Contains(x.Sequence):
			handled = append(handled, row)
		case x.Status != model.Failed && x.Status != model.Dead || x.Type == model.Ping:
			// It is on its way, or leaves nothing stale.
		case x.Healed():
			healed = append(healed, row)
		case over:
			passed = append(passed, row)
		default:
			replaced = append(replaced, row)
		}
	}
	nearestFirst := func(x, y riskRow) int {
		return cmp.Or(cmp.Compare(x.first, y.first), cmp.Compare(x.Sequence, y.Sequence))
	}
	slices.SortFunc(atRisk, nearestFirst)
	slices.SortFunc(resent, nearestFirst)

	var rows []riskRow
	section := func(title string, level health.Level, part []riskRow) {
		if len(part) > 0 {
			rows = append(append(rows, riskRow{heading: title + " (" + model.Number(len(part)) + ")", level: level}), part...)
		}
	}
	section("Gaps", health.Warning, gaps)
	section("At risk, nearest stay first", max(a.Verdict.Level, health.Warning), atRisk)
	section("Re-sent, but not confirmed", health.Warning, resent)
	section("Set aside by the receiver's store", health.Warning, setAside)
	section("Held up by the outage, though not at risk", health.Warning, refused)
	section("Handled: acknowledged, or held by the receiver", health.OK, handled)
	section("Replaced by a later event that is itself undelivered", health.Unknown, replaced)
	section("Never delivered, but the nights have passed", health.Unknown, passed)
	section("Replaced by a later event that was delivered", health.OK, healed)
	return rows
}
