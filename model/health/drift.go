package health

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"loomwatch/model"
	"loomwatch/model/index"
	"loomwatch/model/state"
)

// FindDrift lists the differences that raise an alarm, whatever the night. One that is only
// undelivered is at risk already, unless other evidence has wrongly cleared its event. An
// acknowledgement covers the differences that had been found by then.
func FindDrift(s *index.Snapshot, evidence Evidence) []*model.Difference {
	drift, _ := splitDrift(s, evidence)
	return drift
}

// splitDrift also gives those that would raise one but for an acknowledgement.
func splitDrift(s *index.Snapshot, evidence Evidence) (drift, acknowledged []*model.Difference) {
	if s.Verification == nil {
		return nil, nil
	}
	acknowledgedAt := lastAcknowledged(s, evidence)
	for i := range s.Verification.Differences {
		d := &s.Verification.Differences[i]
		switch at, stands := acknowledgedAt[d.Sequence]; {
		case d.Kind == model.NotDelivered && !evidence.Confirmed.Contains(d.Sequence):
		case stands && at >= d.FirstSeen:
			acknowledged = append(acknowledged, d)
		default:
			drift = append(drift, d)
		}
	}
	return drift, acknowledged
}

// lastAcknowledged tells when each difference's event was last acknowledged, if it still is.
func lastAcknowledged(s *index.Snapshot, evidence Evidence) map[int64]model.Stamp {
	var events []model.Range
	for _, d := range s.Verification.Differences {
		if evidence.Acknowledged.Contains(d.Sequence) {
			events = append(events, model.Range{From: d.Sequence, To: d.Sequence})
		}
	}
	standing, times := model.RangesOf(events...), map[int64]model.Stamp{}
	for _, action := range s.Actions {
		if action.Kind != model.Acked {
			continue
		}
		for _, r := range action.Sequences.Intersect(standing) {
			for i := range r.Len() {
				times[r.From+i] = max(times[r.From+i], model.StampOf(action.At))
			}
		}
	}
	return times
}

// Drift is what the receiver was seen to hold wrongly, on nights that have not passed.
type Drift struct {
	Differences []*model.Difference // nearest night first
	Sequences   model.Ranges        // of the events that should have set them
	Properties  []int64
}

// JudgeDrift leaves out the differences whose nights have passed.
func JudgeDrift(found []*model.Difference, now time.Time) (drift Drift) {
	var sequences []model.Range
	for _, d := range found {
		if d.Over(model.Tonight(now)) {
			continue
		}
		drift.Differences, sequences = append(drift.Differences, d), append(sequences, model.Range{From: d.Sequence, To: d.Sequence})
		if d.PropertyID != 0 {
			drift.Properties = append(drift.Properties, d.PropertyID)
		}
	}
	slices.Sort(drift.Properties)
	drift.Sequences, drift.Properties = model.RangesOf(sequences...), slices.Compact(drift.Properties)
	return drift
}

// acknowledgedDrift leaves out nights that have passed, and events that raise an alarm again.
func (a *Assessment) acknowledgedDrift() []*model.Difference {
	tonight := model.Tonight(a.Now)
	return slices.DeleteFunc(slices.Clone(a.acknowledged), func(d *model.Difference) bool {
		return d.Over(tonight) || a.Drift.Sequences.Contains(d.Sequence)
	})
}

// DriftByProperty counts the values that have drifted by property id.
func (a *Assessment) DriftByProperty() map[int64]int {
	counts := map[int64]int{}
	for _, d := range a.Drift.Differences {
		counts[d.PropertyID]++
	}
	return counts
}

// A failure is forgotten this long after the last try, so that a source which was given up
// does not hold the verdict for ever.
const failureMatters = 24 * time.Hour

// VerifyFailure is the run of failed verifies, if it has gone on and still matters.
func (a *Assessment) VerifyFailure() *model.Failure {
	v := a.Snapshot.Verification
	if v == nil || v.Failure == nil || v.Failure.Count < 2 || v.Failure.Last.Until(a.AsOf) > failureMatters {
		return nil
	}
	return v.Failure
}

func (a *Assessment) judgeDrift(v *Verdict) {
	if n := len(a.Drift.Differences); n > 0 {
		v.add(Warning, Drifted, "Your application does not hold what Doorloom sent: %s, as verified %s ago.",
			model.Count(n, "value"), model.Age(a.Snapshot.Verification.At.Until(a.AsOf)))
		v.explain(a.whoHasDrifted(), "Re-send them from screen 4, or with `loomwatch apply is:drifted --target URL --receiver`.")
		v.concern(a.Drift.Properties)
	}
	if failure := a.VerifyFailure(); failure != nil {
		v.add(Unknown, VerifyFailed, "Your application could not be verified in the last %s, over %s: %s.",
			model.Count(failure.Count, "try"), model.Age(failure.First.Until(failure.Last)), strings.TrimSuffix(failure.Error, "."))
	}
}

func (a *Assessment) whoHasDrifted() string {
	n, noun := int64(len(a.Drift.Properties)), "property"
	if n == 0 {
		n, noun = a.Drift.Sequences.Len(), "event"
	}
	if n == 1 {
		return model.Count(n, noun) + " has drifted."
	}
	return model.Count(n, noun) + " have drifted."
}

// describeApplication says no more of the application than is known.
func (a *Assessment) describeApplication(v *Verdict, cursorWatched bool) {
	switch verified := a.Snapshot.Verification; {
	case verified != nil && verified.At != 0:
		found := model.Count(verified.Checked, "value")
		if verified.Unchecked > 0 {
			found += "; " + model.Number(verified.Unchecked) + " more could not be checked"
		}
		v.add(OK, Healthy, "Your application was last verified %s ago, on %s.", model.Age(verified.At.Until(a.AsOf)), found)
	case cursorWatched:
		v.add(OK, Healthy, "Of your application, only this is known: its cursor is current.")
	default:
		v.add(OK, Unwatched, "Your application itself is not watched.")
		v.advise(model.WatchConsumer, "")
	}
}

// mostKept is how many differences an archive keeps in full. Of the further ones it
// keeps one for each event, so that every event stays selected until its nights pass.
const mostKept = 50_000

// AfterVerify is the record with a comparison's outcome in place of the part that it
// covered. sources names the tables that were compared.
func AfterVerify(before *model.Verification, outcome *state.Outcome, sources []string, now time.Time) *model.Verification {
	after := &model.Verification{At: model.StampOf(now), Checked: outcome.Checked, Unchecked: outcome.Unchecked()}
	after.Differences = slices.Clone(outcome.Differences)
	if before == nil {
		before = new(model.Verification)
	}
	if failure := before.Failure; failure != nil {
		if slices.ContainsFunc(failure.Sources, func(name string) bool { return !slices.Contains(sources, name) }) {
			after.Failure = failure
		}
	}
	found := map[model.ValueKey]*model.Difference{}
	for i := range after.Differences {
		found[after.Differences[i].Key] = &after.Differences[i]
	}
	var standing []model.Difference
	for _, old := range before.Differences {
		switch again := found[old.Key]; {
		case again != nil && again.Sequence == old.Sequence && again.Kind == old.Kind && bytes.Equal(again.Found, old.Found):
			again.FirstSeen = old.FirstSeen
		case again == nil && !outcome.Decided[old.Key]:
			standing = append(standing, old)
		}
	}
	tonight := model.Tonight(now)
	after.Differences = slices.DeleteFunc(append(after.Differences, standing...), func(d model.Difference) bool { return d.Over(tonight) })
	state.SortDifferences(after.Differences, tonight)
	after.Differences = thinned(after.Differences)
	return after
}

func thinned(all []model.Difference) []model.Difference {
	if len(all) <= mostKept {
		return all
	}
	last := map[int64]model.ValueKey{}
	for _, d := range all[mostKept:] {
		last[d.Sequence] = d.Key
	}
	rest := slices.DeleteFunc(all[mostKept:], func(d model.Difference) bool { return last[d.Sequence] != d.Key })
	return all[:mostKept+len(rest)]
}

// AfterFailedVerify is the record with one more failure.
func AfterFailedVerify(before *model.Verification, problem string, sources []string, now time.Time) *model.Verification {
	after, failure := new(model.Verification), model.Failure{First: model.StampOf(now)}
	if before != nil {
		after = before.With(before.Differences)
	}
	if after.Failure != nil && after.Failure.Last.Until(model.StampOf(now)) <= failureMatters {
		failure = *after.Failure
	}
	failure.Last, failure.Count, failure.Error, failure.Sources = model.StampOf(now), failure.Count+1, problem, sources
	after.Failure = &failure
	return after
}
