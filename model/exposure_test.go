package model

import (
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

type exposed struct {
	Sequence           int64
	Since, UnsentSince Stamp
	Newest             bool
	Stale              []Night
}

// naiveExposures works from a map of all keys. Expiry plays no part in it.
func (s story) naiveExposures(evidence Evidence) (all []exposed) {
	type state struct {
		since, unsentSince Stamp
		held               told // the last version that the receiver is known to have
	}
	newest, now := map[string]int64{}, map[string]state{}
	atNewest := map[string]state{}
	clear := evidence.Acknowledged.Plus(evidence.Confirmed...)
	for _, e := range s.events {
		for _, key := range e.keys() {
			st := now[key]
			switch {
			case e.status == Delivered || clear.Contains(e.seq):
				st = state{held: e}
			case evidence.Resent.Contains(e.seq):
				st.since, st.unsentSince = Earlier(st.since, stamp(e.at)), 0
			default:
				st.since, st.unsentSince = Earlier(st.since, stamp(e.at)), Earlier(st.unsentSince, stamp(e.at))
			}
			if now[key] = st; e.status != Superseded {
				newest[key], atNewest[key] = e.seq, st
			}
		}
	}
	for _, e := range s.events {
		if !e.status.Undelivered() {
			continue
		}
		x := exposed{Sequence: e.seq, Since: stamp(e.at), UnsentSince: stamp(e.at)}
		for _, key := range e.keys() {
			if st := atNewest[key]; newest[key] == e.seq {
				x.Newest, x.Since, x.UnsentSince = true, Earlier(x.Since, st.since), Earlier(x.UnsentSince, st.unsentSince)
			}
		}
		for n := night("2028-02-01"); n < night("2028-04-01"); n++ {
			stale := e.nights.Contains(n) && newest[e.keyOn(n)] == e.seq
			if e.kind == Booking && x.Newest {
				held := atNewest[e.keys()[0]].held
				stale = e.nights.Contains(n) || held.nights.Contains(n) && !held.cancelled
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
		story := stories(t)
		s := story.snapshot()
		evidence := Evidence{Acknowledged: story.some(t, "acknowledged"), Confirmed: story.some(t, "confirmed"), Resent: story.some(t, "re-sent")}
		s.Expired = story.events[0].seq - 1 + rapid.Int64Range(0, 5).Draw(t, "expired")
		exposures, want := s.Exposures(evidence, stamp(story.now)), story.naiveExposures(evidence)
		var got []exposed
		for i := range exposures {
			got = append(got, flattened(&exposures[i]))
		}
		same(t, "exposures", got, want)

		var atRisk []int64
		var replayAfter *int64
		for _, x := range want {
			if !x.Newest || evidence.Acknowledged.Contains(x.Sequence) || evidence.Confirmed.Contains(x.Sequence) {
				continue
			}
			if replayAfter == nil && x.Sequence > s.Expired {
				replayAfter = new(x.Sequence - 1)
			}
			late := story.events[x.Sequence-story.events[0].seq].status != Pending || stamp(story.now)-x.Since >= 120 || x.Sequence <= s.Expired
			if late && (x.Stale == nil || slices.Max(x.Stale) >= night("2028-02-24")) {
				atRisk = append(atRisk, x.Sequence)
			}
		}
		risk := s.JudgeRisk(exposures, after(story.now), 2*time.Minute)
		same(t, "at risk", members(risk.Sequences), atRisk)
		same(t, "replay after", risk.ReplayAfter, replayAfter)
	})
}

func TestAnIncidentLastsExactlyWhileTheVerdictBlamesDelivery(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		story := stories(t)
		s := story.snapshot()
		s.Expired = story.events[0].seq - 1
		for _, kind := range []ActionKind{Acked, Resent, Received} {
			s.Actions = append(s.Actions, Action{Kind: kind, Sequences: story.some(t, string(kind)), At: after(story.now)})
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
		same(t, "an incident lasts", lasts, a.Verdict.blamesDelivery())
		if lasts {
			same(t, "stale properties", slices.Sorted(maps.Keys(stale)), a.Risk.Properties)
		}
	})
}

func TestLaterOverlapsLeaveEveryTouchedKeyAtItsNewest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		story := stories(t)
		s, chosen := story.snapshot(), story.some(t, "chosen")
		var want []int64
		touched := map[string]bool{}
		for _, e := range story.events {
			if chosen.Contains(e.seq) || e.status != Superseded && slices.ContainsFunc(e.keys(), func(k string) bool { return touched[k] }) {
				want = append(want, e.seq)
				for _, key := range e.keys() {
					touched[key] = true
				}
			}
		}
		same(t, "re-sent", members(s.WithLaterOverlaps(s.Only(chosen)).Ranges()), want)
	})
}

func TestPruningChangesNeitherWhatIsAtRiskNorForHowLong(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		story := stories(t)
		actions := []Action{{Kind: Acked, Sequences: story.some(t, "acknowledged")}, {Kind: Resent, Sequences: story.some(t, "re-sent")}}
		s, cutoff := story.snapshot(), rapid.IntRange(0, story.now+1).Draw(t, "cutoff")
		s.Actions, s.Expired = actions, story.events[0].seq-1
		plan := s.PlanPrune(after(cutoff), after(story.now), false)
		drop := plan.Drop
		pruned := story.without(drop).snapshot()
		pruned.Feed, pruned.Pruned = s.Feed, drop
		// Without the acknowledgement too, since it may be undone later.
		for _, actions := range [][]Action{actions, actions[1:]} {
			judge := func(s *Snapshot) (atRisk []exposed, a *Assessment) {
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
			same(t, "at risk", got, want)
			same(t, "level", after.Verdict.Level, before.Verdict.Level)
			same(t, "refusing for", after.Outage.RefusingFor(), before.Outage.RefusingFor())
		}

		forced := s.PlanPrune(after(cutoff), after(story.now), true).Drop
		same(t, "kept", int64(plan.Kept), forced.Minus(drop).Len())
		for _, e := range story.events {
			same(t, "dropped by force", forced.Contains(e.seq), e.at < cutoff)
			same(t, "an open event dropped", drop.Contains(e.seq) && e.status.Open(), false)
		}
	})
}

func TestPruningDropsWhatNoLongerMatters(t *testing.T) {
	s := tell(100, told{status: Dead}, told{at: 1, status: Delivered}, told{at: 2, status: Dead}, told{at: 3, property: 903, status: Delivered}).snapshot()
	plan := s.PlanPrune(after(50), after(100), false)
	same(t, "dropped", members(plan.Drop), []int64{1, 2, 4})
	same(t, "kept", plan.Kept, 1)
}

func TestAFailureIsHealedOnlyOnceDeliveriesCoverAllItsNights(t *testing.T) {
	events := []told{
		{nights: nights("2028-02-27", "2028-02-29"), status: Dead},
		{nights: nights("2028-02-28", "2028-02-28"), status: Delivered},
		{nights: nights("2028-02-25", "2028-02-29"), status: Delivered},
	}
	x := tell(0, events[:2]...).snapshot().Exposures(Evidence{}, stamp(0))[0]
	same(t, "still stale", x.Stale, []Span{{night("2028-02-27"), 1}, {night("2028-02-29"), 1}})
	same(t, "healed", []bool{x.Healed(), tell(0, events...).snapshot().Exposures(Evidence{}, stamp(0))[0].Healed()}, []bool{false, true})
}

func BenchmarkExposuresOfAMillionEvents(b *testing.B) {
	s := NewSnapshot()
	for id := range int64(40) {
		s.Identities = append(s.Identities, Identity{Property: id + 1})
	}
	blocks := make([]*Block, 5000)
	for n := range blocks {
		headers := make([]Header, BlockSize)
		for i := range headers {
			headers[i] = Header{At: Stamp(n + 1), Identity: uint32(1 + i%40), First: Night(n % 300), Count: 5, Type: Rates, Status: Delivered, Slot: uint8(i)}
		}
		if n%100 == 0 {
			headers[0].Status = Dead
		}
		blocks[n] = NewBlock(int64(n), headers, nil)
	}
	s = s.With(blocks...)
	b.ReportAllocs()
	for b.Loop() {
		s.Exposures(Evidence{}, stamp(0))
	}
}
