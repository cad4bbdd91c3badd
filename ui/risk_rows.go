package ui

import (
	"cmp"
	"slices"

	"loomwatch/model"
	"loomwatch/model/health"
)

// riskRow is a heading, a gap, a run of events set aside, or an event that is undelivered or drifted.
type riskRow struct {
	heading string
	level   health.Level

	sequences           model.Range
	*health.Undelivered // nil for a gap or events set aside
	setAside            bool
	drift               []*model.Difference // nearest night first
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
	drifted, driftHandled := driftRows(a)
	handled = append(driftHandled, handled...)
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
	section("Drift: your application does not hold what was sent", health.Warning, drifted)
	section("Re-sent, but not confirmed", health.Warning, resent)
	section("Set aside by the receiver's store", health.Warning, setAside)
	section("Held up by the outage, though not at risk", health.Warning, refused)
	section("Handled: acknowledged, or held by the receiver", health.OK, handled)
	section("Replaced by a later event that is itself undelivered", health.Unknown, replaced)
	section("Never delivered, but the nights have passed", health.Unknown, passed)
	section("Replaced by a later event that was delivered", health.OK, healed)
	return rows
}

// driftRows has a row for each event whose values the receiver lacks, nearest night first.
func driftRows(a *health.Assessment) (alarming, acked []riskRow) {
	rowsOf := func(differences []*model.Difference, like riskRow) (rows []riskRow) {
		place := map[int64]int{}
		for _, d := range differences {
			if _, listed := place[d.Sequence]; !listed {
				row := like
				row.sequences = model.Range{From: d.Sequence, To: d.Sequence}
				if entry, held := a.Snapshot.Find(d.Sequence); held {
					row.Undelivered = &health.Undelivered{Entry: entry}
				}
				place[d.Sequence], rows = len(rows), append(rows, row)
			}
			rows[place[d.Sequence]].drift = append(rows[place[d.Sequence]].drift, d)
		}
		return rows
	}
	return rowsOf(a.Drift.Differences, riskRow{alarming: true}), rowsOf(a.AcknowledgedDrift, riskRow{acked: true})
}
