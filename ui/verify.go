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

// proveRepair verifies again after a run that re-sent drifted or at-risk events to the receiver.
func (a *app) proveRepair(m *monitor.Monitor, run *applyRun, before *monitor.View) tea.Msg {
	resent, ctx := run.outcome.result.Accepted, a.feed.ctx
	if !m.CanVerify() || !run.target.Receiver || len(resent.Intersect(before.Drift.Sequences.Plus(before.Risk.Sequences...))) == 0 {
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
			run.proof = text.Repair(repair, run.target.Webhook())
			return sayMsg{text: run.proof[0], bad: !repair.Proven()}
		})
	})
}

// verified is what verifies have found. That says nothing of a past moment.
func (s scene) verified(at model.Stamp) *model.Verification {
	if at != 0 {
		return nil
	}
	return s.view.Snapshot.Verification
}

// standingFor is what was found, unless the event was only undelivered then and has been delivered since.
func standingFor(found *model.Verification, sequence int64, status model.Status) *model.Verification {
	if of := found.Of(sequence); len(of) > 0 && of[0].Kind == model.NotDelivered && status == model.Delivered {
		return nil
	}
	return found
}

// yoursOn is what the receiver was seen to have in place of what an event gives a night, or "".
func yoursOn(found *model.Verification, sequence int64, status model.Status, night model.Night, context model.Value) string {
	return strings.Join(text.YoursOn(standingFor(found, sequence, status), sequence, night, context), ", ")
}

// markDrift adds to a month what the receiver was seen to have instead.
func (m month) markDrift(found *model.Verification) month {
	for i, day := range m.Days {
		night, cells := m.Nights.First+model.Night(i), &m.days[i]
		for kind, cell := range day.Cells {
			if cell.Current.Record != nil {
				cells.values[kind].yours = yoursOn(found, cell.Current.Sequence, cell.Current.Status, night, cell.Current.Context)
			}
		}
		for _, stay := range day.Stays {
			cells.stays.yours = cmp.Or(cells.stays.yours, yoursOn(found, stay.Sequence, stay.Status, night, nil))
		}
	}
	return m
}

// beside follows a value with what the receiver has instead, if anything. That comes
// before the value's status, so that no narrow line loses it.
func (t *theme) beside(value, yours string) string {
	if yours == "" {
		return t.Strong.Of(value)
	}
	return t.Warn.Of(driftMark+" ") + t.Strong.Of(value) + t.Warn.Of(" yours "+yours)
}

// driftRow draws an event whose values the receiver lacks, by its nearest night.
func (r *riskScreen) driftRow(row riskRow) string {
	t, v, d := r.theme, r.view, row.drift[0]
	night, what := "now", text.DriftBrief(d)
	if d.Nights.Count > 0 {
		night = text.Night(max(d.Nights.First, model.Tonight(v.Now)), v.Now)
	}
	summaries := []string{what}
	if more := model.Number(len(row.drift) - 1); len(row.drift) > 1 {
		summaries = []string{what + t.Faint.Of(" and "+more+" more"), what + t.Faint.Of(" +"+more)}
	}
	return r.columns(night, r.label(row), d.Type.Short(), t.Warn.Of(driftMark+" drifted"),
		model.Age(d.FirstSeen.Until(v.AsOf)), t.Faint.Of(model.Sequence(d.Sequence)), summaries...)
}
