package ui

import (
	"cmp"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/feed/monitor"
	"loomwatch/model"
	"loomwatch/model/query"
	"loomwatch/ui/text"
)

// driftMark stands before a value that the receiver was seen not to have.
const driftMark = "≠"

func (s scene) verifyAction() action {
	if !s.canVerify {
		return unavailable(keys.verify, "To verify, start loomwatch with --receiver and --nights, --bookings or --received.")
	}
	return s.writes(ask(keys.verify, verifyMsg{}))
}

// verifyNow compares in the background. The result reaches the screens through the archive.
func (a *app) verifyNow() tea.Msg {
	m, ctx := a.monitor, a.feed.ctx
	return inOrder{say("Verifying your application…"), a.terminal.runBeforeExit(func() tea.Msg {
		result, err := m.Verify(ctx, new(query.Query))
		switch {
		case err != nil:
			return complaint(err)
		case !result.Recorded:
			return say("%s The archive may be behind your rows, so this does not count.", text.VerifyTotals(result.Outcome))
		}
		return say("%s", text.VerifyTotals(result.Outcome))
	})}
}

// proveRepair verifies again after a run that re-sent drifted events to the receiver.
func (a *app) proveRepair(m *monitor.Monitor, run *applyRun, before *monitor.View) tea.Msg {
	resent, ctx := run.outcome.result.Accepted, a.feed.ctx
	if !m.CanVerify() || !run.target.Receiver || len(resent.Intersect(before.Drift.Sequences)) == 0 {
		return nil
	}
	run.proof = []string{"Verifying again, for up to " + model.RoundAge(before.Limits.Warn) + "…"}
	return a.terminal.runBeforeExit(func() tea.Msg {
		repair, err := m.ProveRepair(ctx, before, resent)
		return resultMsg(func() tea.Msg {
			if err != nil {
				run.proof = []string{text.Error(err)}
				return complaint(err)
			}
			run.proof = text.Repair(repair)
			return sayMsg{text: run.proof[0], bad: repair.Left > 0}
		})
	})
}

// markDrift adds to a month what the receiver was seen to have instead.
func (m month) markDrift(found *model.Verification) month {
	if found == nil || m.At != 0 {
		return m
	}
	for i := range found.Differences {
		d := &found.Differences[i]
		if d.Key.Property != m.Property || !m.Nights.Contains(d.Key.Night) {
			continue
		}
		day := d.Key.Night - m.Nights.First
		for kind := range m.days[day].values {
			if cell := &m.days[day].values[kind]; cell.sequence == d.Sequence {
				cell.yours = cmp.Or(cell.yours, text.Yours(d, m.Days[day].Cells[kind].Current.Context))
			}
		}
	}
	return m
}

// driftDetail tells, after a value or a stay, what the receiver has instead. It may be "".
func (c *calendarScreen) driftDetail(sequence int64, context model.Value) string {
	yours := text.YoursOn(c.view.Snapshot.Verification, sequence, c.night, context)
	if len(yours) == 0 || c.moment.at != 0 {
		return ""
	}
	return c.theme.Warn.Of(" · " + driftMark + " yours " + strings.Join(yours, ", "))
}

// driftRow draws an event whose values the receiver lacks, by its nearest night.
func (r *riskScreen) driftRow(row riskRow) string {
	t, v, d := r.theme, r.view, row.drift[0]
	night, what := "now", text.DriftBrief(d)
	if d.Nights.Count > 0 {
		night = text.Night(max(d.Nights.First, model.Tonight(v.Now)), v.Now)
	}
	if more := len(row.drift) - 1; more > 0 {
		what += t.Faint.Of(" and " + model.Number(more) + " more")
	}
	label := text.Safe(model.Identity{Property: d.PropertyID, Alias: d.Alias}.Label())
	return r.columns(night, label, d.Type.Short(), t.Warn.Of(driftMark+" drifted"),
		model.Age(d.FirstSeen.Until(v.AsOf)), t.Faint.Of(model.Sequence(d.Sequence)), what)
}
