package health

import (
	"slices"
	"time"

	"loomwatch/model"
	"loomwatch/model/index"
)

// ResetOf sums up what the receiver lacked of a feed that has been replaced.
func ResetOf(s *index.Snapshot, file string, now time.Time) model.Reset {
	undelivered := FindUndelivered(s, EvidenceFrom(s.Actions), latestTime(s, now))
	r := model.Reset{Archive: file, At: now, AtRisk: len(JudgeRisk(s, undelivered, now, DefaultThresholds.Warn).AtRisk)}
	for i := range undelivered {
		if undelivered[i].Needed(model.Tonight(now)) {
			r.Waiting++
		}
	}
	r.Waiting -= r.AtRisk
	return r
}

func (a *Assessment) judgeResets(v *Verdict) {
	for _, r := range slices.Backward(a.Snapshot.Breaks.NewResets()) {
		left := "none was known to be at risk"
		switch {
		case r.AtRisk > 0 && r.Waiting > 0:
			left = model.Number(r.AtRisk) + " still at risk and " + model.Number(r.Waiting) + " waiting"
		case r.AtRisk > 0:
			left = model.Number(r.AtRisk) + " still at risk"
		case r.Waiting > 0:
			left = model.Number(r.Waiting) + " still waiting"
		}
		v.add(Warning, FeedReset, "The feed was found reset %s ago. Its earlier events are in %s: %s.",
			model.Age(max(a.Now.Sub(r.At), 0)), r.Archive, left)
		v.advise(model.AcknowledgeReset, "")
	}
}

// Overrun is what the archive should now keep of the consumer having been past the head,
// if anything. A cursor that has gone back reads those events after all.
func (l ConsumerLag) Overrun(s *index.Snapshot) (o model.Overrun, keep bool) {
	o, keep = s.Breaks.OverrunOf(l.Source)
	if l.Cursor == nil || l.Lag == nil {
		return o, keep
	}
	keep = keep && *l.Cursor >= o.Cursor && !serverLagged(s, o)
	if l.State == Ahead && !l.JustAhead && !l.Passive && (!keep || o.Acked.Given()) {
		return model.Overrun{
			Source: l.Source, Cursor: l.Cursors.at(s.PolledAt.Add(-ReplicaLag)), Head: s.Head, At: s.PolledAt,
			AfterReset: len(s.Breaks.NewResets()) > 0,
		}, true
	}
	return o, keep
}

// serverLagged reports whether the cursor's event turned out to have been built by the
// time the cursor was read, so that it was the head that was wrong.
func serverLagged(s *index.Snapshot, o model.Overrun) bool {
	e, held := s.Find(o.Cursor)
	return held && !o.AfterReset && e.At != 0 && e.At <= model.StampOf(o.At.Add(-ReplicaLag/2))
}

// noteSkipping keeps up the alarm about a cursor that the head has since caught up with.
func (l *ConsumerLag) noteSkipping(s *index.Snapshot) {
	o, kept := l.Overrun(s)
	if kept && l.Lag != nil && o.Cursor <= s.Head && !o.Acked.Given() && (o.AfterReset || !s.Unread().Contains(o.Cursor)) {
		l.State, l.Skipped = Skipping, model.Range{From: o.Head + 1, To: o.Cursor}
		if o.AfterReset {
			l.Skipped.From = 1 // its cursor counted another feed's events
		}
	}
}
