package health

import (
	"slices"
	"time"

	"loomwatch/model"
	"loomwatch/model/index"
)

// Risk is the exposures judged at one moment.
type Risk struct {
	AtRisk     []*Undelivered // oldest first
	Sequences  model.Ranges   // of AtRisk
	Properties []int64        // those with an event at risk, by id
	// ReplayAfter is nil when nothing needs a replay, and while history is unread:
	// an unread event may need an earlier one.
	ReplayAfter *int64
}

// JudgeRisk picks the events at risk: those that the receiver needs and that have
// failed, can no longer be delivered, or have been open for longer than warnAfter.
func JudgeRisk(s *index.Snapshot, exposures []Undelivered, now time.Time, warnAfter time.Duration) Risk {
	var r Risk
	tonight, asOf, complete := model.Tonight(now), agesCountTo(s, model.StampOf(now)), s.Complete()
	for i := range exposures {
		x := &exposures[i]
		if complete && r.ReplayAfter == nil && x.Newest && !x.Standing.Clear() && x.Sequence > s.Expired {
			r.ReplayAfter = new(x.Sequence - 1)
		}
		if !x.Needed(tonight) || !x.Late(asOf, warnAfter) {
			continue
		}
		r.AtRisk, r.Sequences = append(r.AtRisk, x), r.Sequences.Extended(x.Sequence)
		if id := s.PropertyOf(x.Header); id != 0 {
			r.Properties = append(r.Properties, id)
		}
	}
	slices.Sort(r.Properties)
	r.Properties = slices.Compact(r.Properties)
	return r
}

// Needed is the events that the receiver still lacks: those at risk, those on
// their way, and those that it was seen not to have applied.
func (a *Assessment) Needed() (needed model.Ranges) {
	tonight := model.Tonight(a.Now)
	for i := range a.Undelivered {
		if x := &a.Undelivered[i]; x.Needed(tonight) {
			needed = needed.Extended(x.Sequence)
		}
	}
	return needed.Plus(a.Drift.Sequences...)
}

// AtRiskByProperty counts the events at risk by property id.
func (a *Assessment) AtRiskByProperty() map[int64]int {
	counts := map[int64]int{}
	for _, x := range a.Risk.AtRisk {
		counts[a.Snapshot.PropertyOf(x.Header)]++
	}
	return counts
}

// SameAlarms reports whether the same events raise an alarm in both, at the same level.
func (a *Assessment) SameAlarms(o *Assessment) bool {
	return a.Verdict.Level == o.Verdict.Level && slices.Equal(a.Risk.Sequences, o.Risk.Sequences) &&
		len(a.Drift.Differences) == len(o.Drift.Differences) &&
		slices.Equal(a.Outage.Alarming, o.Outage.Alarming) && slices.Equal(a.SetAside, o.SetAside) && slices.Equal(a.NewGaps, o.NewGaps)
}

// Alarming is the sequences that an acknowledgement would silence: events at
// risk, the others of an outage, drifted ones, events set aside, and new gaps.
func (a *Assessment) Alarming() model.Ranges {
	return model.RangesOf(slices.Concat(a.Risk.Sequences, a.Outage.Alarming, a.Drift.Sequences, a.SetAside, a.NewGaps)...)
}
