package health

import (
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"loomwatch/model"
	"loomwatch/model/expect"
	"loomwatch/model/index"
	"loomwatch/model/storytest"
)

type exposed struct {
	Sequence           int64
	Since, UnsentSince model.Stamp
	Newest             bool
	Stale              []model.Night
}

// naiveUndelivered works from a map of all keys. Expiry plays no part in it.
func naiveUndelivered(s storytest.Story, evidence Evidence) (all []exposed) {
	type state struct {
		since, unsentSince model.Stamp
		held               storytest.Told // the last version that the receiver is known to have
	}
	newest, now := map[string]int64{}, map[string]state{}
	atNewest := map[string]state{}
	clear := evidence.Acknowledged.Plus(evidence.Confirmed...)
	for _, e := range s.Events {
		for _, key := range e.Keys() {
			st := now[key]
			switch {
			case e.Status == model.Delivered || clear.Contains(e.Seq):
				st = state{held: e}
			case evidence.Resent.Contains(e.Seq):
				st.since, st.unsentSince = model.Earlier(st.since, storytest.Stamp(e.At)), 0
			default:
				st.since, st.unsentSince = model.Earlier(st.since, storytest.Stamp(e.At)), model.Earlier(st.unsentSince, storytest.Stamp(e.At))
			}
			if now[key] = st; e.Status != model.Superseded {
				newest[key], atNewest[key] = e.Seq, st
			}
		}
	}
	for _, e := range s.Events {
		if !e.Status.Undelivered() {
			continue
		}
		x := exposed{Sequence: e.Seq, Since: storytest.Stamp(e.At), UnsentSince: storytest.Stamp(e.At)}
		for _, key := range e.Keys() {
			if st := atNewest[key]; newest[key] == e.Seq {
				x.Newest, x.Since, x.UnsentSince = true, model.Earlier(x.Since, st.since), model.Earlier(x.UnsentSince, st.unsentSince)
			}
		}
		for n := storytest.NightOf("2028-02-01"); n < storytest.NightOf("2028-04-01"); n++ {
			stale := e.Nights.Contains(n) && newest[e.KeyOn(n)] == e.Seq
			if e.Kind == model.Booking && x.Newest {
				held := atNewest[e.Keys()[0]].held
				stale = e.Nights.Contains(n) || held.Nights.Contains(n) && !held.Cancelled
			}
			if stale {
				x.Stale = append(x.Stale, n)
			}
		}
		all = append(all, x)
	}
	return all
}

func flattened(x *Undelivered) exposed {
	flat := exposed{Sequence: x.Sequence, Since: x.Since, UnsentSince: x.UnsentSince, Newest: x.Newest}
	for _, span := range x.Stale {
		for n := span.First; n < span.End(); n++ {
			flat.Stale = append(flat.Stale, n)
		}
	}
	slices.Sort(flat.Stale)
	flat.Stale = slices.Compact(flat.Stale)
	return flat
}

func TestRiskAgreesWithAMapOfAllKeys(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		story := storytest.Stories(t)
		s := story.Snapshot()
		evidence := Evidence{Acknowledged: story.Some(t, "acknowledged"), Confirmed: story.Some(t, "confirmed"), Resent: story.Some(t, "re-sent")}
		s.Expired = story.Events[0].Seq - 1 + rapid.Int64Range(0, 5).Draw(t, "expired")
		exposures, want := FindUndelivered(s, evidence, storytest.Stamp(story.Now)), naiveUndelivered(story, evidence)
		var got []exposed
		for i := range exposures {
			got = append(got, flattened(&exposures[i]))
		}
		expect.Same(t, "exposures", got, want)

		var atRisk []int64
		var replayAfter *int64
		for _, x := range want {
			if !x.Newest || evidence.Acknowledged.Contains(x.Sequence) || evidence.Confirmed.Contains(x.Sequence) {
				continue
			}
			if replayAfter == nil && x.Sequence > s.Expired {
				replayAfter = new(x.Sequence - 1)
			}
			late := story.Events[x.Sequence-story.Events[0].Seq].Status != model.Pending || storytest.Stamp(story.Now)-x.Since >= 120 || x.Sequence <= s.Expired
			if late && (x.Stale == nil || slices.Max(x.Stale) >= storytest.NightOf("2028-02-24")) {
				atRisk = append(atRisk, x.Sequence)
			}
		}
		risk := JudgeRisk(s, exposures, storytest.After(story.Now), 2*time.Minute)
		expect.Same(t, "at risk", storytest.Members(risk.Sequences), atRisk)
		expect.Same(t, "replay after", risk.ReplayAfter, replayAfter)
	})
}

func TestAnIncidentLastsExactlyWhileTheVerdictBlamesDelivery(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		story := storytest.Stories(t)
		s := story.Snapshot()
		s.Expired = story.Events[0].Seq - 1
		for _, kind := range []model.ActionKind{model.Acked, model.Resent, model.Received} {
			s.Actions = append(s.Actions, model.Action{Kind: kind, Sequences: story.Some(t, string(kind)), At: storytest.After(story.Now)})
		}
		a := assess(s)
		lasts, stale := false, map[int64]bool{}
		for _, in := range a.Incidents(0, math.MaxUint32) {
			lasts = lasts || in.End == 0
			for id := range in.AtRisk {
				stale[id] = true
			}
		}
		t.Logf("%s%s", story, a.Verdict.spoken())
		expect.Same(t, "an incident lasts", lasts, a.Verdict.blamesDelivery())
		if lasts {
			expect.Same(t, "stale properties", slices.Sorted(maps.Keys(stale)), a.Risk.Properties)
		}
	})
}

func TestLaterOverlapsLeaveEveryTouchedKeyAtItsNewest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		story := storytest.Stories(t)
		s, chosen := story.Snapshot(), story.Some(t, "chosen")
		var want []int64
		touched := map[string]bool{}
		for _, e := range story.Events {
			if chosen.Contains(e.Seq) || e.Status != model.Superseded && slices.ContainsFunc(e.Keys(), func(k string) bool { return touched[k] }) {
				want = append(want, e.Seq)
				for _, key := range e.Keys() {
					touched[key] = true
				}
			}
		}
		expect.Same(t, "re-sent", storytest.Members(WithLaterOverlaps(s, s.Only(chosen)).Ranges()), want)
	})
}

func TestPruningChangesNeitherWhatIsAtRiskNorForHowLong(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		story := storytest.Stories(t)
		actions := []model.Action{{Kind: model.Acked, Sequences: story.Some(t, "acknowledged")}, {Kind: model.Resent, Sequences: story.Some(t, "re-sent")}}
		s, cutoff := story.Snapshot(), rapid.IntRange(0, story.Now+1).Draw(t, "cutoff")
		s.Actions, s.Expired = actions, story.Events[0].Seq-1
		plan := PlanPrune(s, storytest.After(cutoff), storytest.After(story.Now), false)
		drop := plan.Drop
		pruned := story.Without(drop).Snapshot()
		pruned.Feed, pruned.Pruned = s.Feed, drop
		// Without the acknowledgement too, since it may be undone later.
		for _, actions := range [][]model.Action{actions, actions[1:]} {
			judge := func(s *index.Snapshot) (atRisk []exposed, a *Assessment) {
				s.Actions = actions
				a = assess(s)
				for _, x := range a.Risk.AtRisk {
					atRisk = append(atRisk, flattened(x))
				}
				return atRisk, a
			}
			want, before := judge(s)
			got, after := judge(pruned)
			t.Logf("%sdropped %s", story, drop)
			expect.Same(t, "at risk", got, want)
			expect.Same(t, "level", after.Verdict.Level, before.Verdict.Level)
			expect.Same(t, "refusing for", after.Outage.RefusingFor(), before.Outage.RefusingFor())
		}

		forced := PlanPrune(s, storytest.After(cutoff), storytest.After(story.Now), true).Drop
		expect.Same(t, "kept", int64(plan.Kept), forced.Minus(drop).Len())
		for _, e := range story.Events {
			expect.Same(t, "dropped by force", forced.Contains(e.Seq), e.At < cutoff)
			expect.Same(t, "an open event dropped", drop.Contains(e.Seq) && e.Status.Open(), false)
		}
	})
}

func TestPruningDropsWhatNoLongerMatters(t *testing.T) {
	s := storytest.Tell(100, storytest.Told{Status: model.Dead}, storytest.Told{At: 1, Status: model.Delivered}, storytest.Told{At: 2, Status: model.Dead}, storytest.Told{At: 3, Property: 903, Status: model.Delivered}).Snapshot()
	plan := PlanPrune(s, storytest.After(50), storytest.After(100), false)
	expect.Same(t, "dropped", storytest.Members(plan.Drop), []int64{1, 2, 4})
	expect.Same(t, "kept", plan.Kept, 1)
}

func TestAFailureIsHealedOnlyOnceDeliveriesCoverAllItsNights(t *testing.T) {
	events := []storytest.Told{
		{Nights: storytest.NightsOf("2028-02-27", "2028-02-29"), Status: model.Dead},
		{Nights: storytest.NightsOf("2028-02-28", "2028-02-28"), Status: model.Delivered},
		{Nights: storytest.NightsOf("2028-02-25", "2028-02-29"), Status: model.Delivered},
	}
	x := FindUndelivered(storytest.Tell(0, events[:2]...).Snapshot(), Evidence{}, storytest.Stamp(0))[0]
	expect.Same(t, "still stale", x.Stale, []model.Span{{First: storytest.NightOf("2028-02-27"), Count: 1}, {First: storytest.NightOf("2028-02-29"), Count: 1}})
	expect.Same(t, "healed", []bool{x.Healed(), FindUndelivered(storytest.Tell(0, events...).Snapshot(), Evidence{}, storytest.Stamp(0))[0].Healed()}, []bool{false, true})
}

func BenchmarkExposuresOfAMillionEvents(b *testing.B) {
	s := index.NewSnapshot()
	for id := range int64(40) {
		s.Identities = append(s.Identities, model.Identity{Property: id + 1})
	}
	blocks := make([]*index.Block, 5000)
	for n := range blocks {
		headers := make([]index.Header, index.BlockSize)
		for i := range headers {
			headers[i] = index.Header{At: model.Stamp(n + 1), Identity: uint32(1 + i%40), First: model.Night(n % 300), Count: 5, Type: model.Rates, Status: model.Delivered, Slot: uint8(i)}
		}
		if n%100 == 0 {
			headers[0].Status = model.Dead
		}
		blocks[n] = index.NewBlock(int64(n), headers, nil)
	}
	s = s.With(blocks...)
	b.ReportAllocs()
	for b.Loop() {
		FindUndelivered(s, Evidence{}, storytest.Stamp(0))
	}
}
