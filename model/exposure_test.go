package model

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

type exposed struct {
	Sequence int64
	Since    Stamp
	Newest   bool
	Stale    []Night
}

// naiveExposures works from a map of all keys.
func (s story) naiveExposures(cleared Ranges, expired int64) (all []exposed) {
	lost := func(e told) bool { return e.status.Open() && e.seq <= expired }
	newest, since := map[string]int64{}, map[string]Stamp{}
	ageOf := map[string]Stamp{} // since, as it stood at the key's newest event
	for _, e := range s.events {
		for _, key := range e.keys() {
			if e.status == Delivered || lost(e) || cleared.Contains(e.seq) {
				delete(since, key)
			} else if since[key] == 0 {
				since[key] = stamp(e.at)
			}
			if e.status != Superseded {
				newest[key], ageOf[key] = e.seq, since[key]
			}
		}
	}
	for _, e := range s.events {
		if !e.status.Undelivered() || lost(e) {
			continue
		}
		x := exposed{Sequence: e.seq, Since: stamp(e.at)}
		for _, key := range e.keys() {
			if newest[key] == e.seq {
				x.Newest, x.Since = true, earlier(x.Since, ageOf[key])
			}
		}
		for n := e.nights.First; n < e.nights.End(); n++ {
			if newest[e.keyOn(n)] == e.seq || e.kind == Booking && x.Newest {
				x.Stale = append(x.Stale, n)
			}
		}
		all = append(all, x)
	}
	return all
}

func flattened(x *Exposure) exposed {
	flat := exposed{Sequence: x.Sequence, Since: x.Since, Newest: x.Newest}
	for _, span := range x.Stale {
		for n := span.First; n < span.End(); n++ {
			flat.Stale = append(flat.Stale, n)
		}
	}
	return flat
}

func TestRiskAgreesWithAMapOfAllKeys(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		story := stories(t)
		s, cleared := story.snapshot(), story.some(t, "cleared")
		s.Expired = story.events[0].seq - 1 + rapid.Int64Range(0, 5).Draw(t, "expired")
		exposures, want := s.Exposures(cleared), story.naiveExposures(cleared, s.Expired)
		var got []exposed
		for i := range exposures {
			got = append(got, flattened(&exposures[i]))
		}
		same(t, "exposures", got, want)

		var atRisk []int64
		var replayAfter *int64
		for _, x := range want {
			if !x.Newest || cleared.Contains(x.Sequence) {
				continue
			}
			if replayAfter == nil && x.Sequence > s.Expired {
				replayAfter = new(x.Sequence - 1)
			}
			late := story.events[x.Sequence-story.events[0].seq].status != Pending || stamp(story.now)-x.Since >= 120
			if late && (x.Stale == nil || slices.Max(x.Stale) >= night("2028-02-24")) {
				atRisk = append(atRisk, x.Sequence)
			}
		}
		risk := s.JudgeRisk(exposures, after(story.now), 2*time.Minute)
		same(t, "at risk", members(risk.Sequences), atRisk)
		same(t, "replay after", risk.ReplayAfter, replayAfter)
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
		actions := []Action{{Kind: Acked, Sequences: story.some(t, "acknowledged")}}
		atRisk := func(s *Snapshot) (list []exposed) {
			s.Actions = actions
			for _, x := range assess(s).Risk.AtRisk {
				list = append(list, flattened(x))
			}
			return list
		}
		s, cutoff := story.snapshot(), rapid.IntRange(0, story.now+1).Draw(t, "cutoff")
		before := atRisk(s)
		drop, kept := s.Prunable(after(cutoff), after(story.now), false)
		same(t, "at risk", atRisk(story.without(drop).snapshot()), before)

		forced, _ := s.Prunable(after(cutoff), after(story.now), true)
		same(t, "kept", int64(kept), forced.Minus(drop).Len())
		for _, e := range story.events {
			same(t, "dropped by force", forced.Contains(e.seq), e.at < cutoff)
			same(t, "an open event dropped", drop.Contains(e.seq) && e.status.Open(), false)
		}
	})
}

func TestPruningDropsWhatNoLongerMatters(t *testing.T) {
	s := tell(100, told{status: Dead}, told{at: 1, status: Delivered}, told{at: 2, status: Dead}, told{at: 3, property: 903, status: Delivered}).snapshot()
	drop, kept := s.Prunable(after(50), after(100), false)
	same(t, "dropped", members(drop), []int64{1, 2, 4})
	same(t, "kept", kept, 1)
}

func TestAFailureIsHealedOnlyOnceDeliveriesCoverAllItsNights(t *testing.T) {
	events := []told{
		{nights: nights("2028-02-27", "2028-02-29"), status: Dead},
		{nights: nights("2028-02-28", "2028-02-28"), status: Delivered},
		{nights: nights("2028-02-25", "2028-02-29"), status: Delivered},
	}
	x := tell(0, events[:2]...).snapshot().Exposures(nil)[0]
	same(t, "still stale", x.Stale, []Span{{night("2028-02-27"), 1}, {night("2028-02-29"), 1}})
	same(t, "healed", []bool{x.Healed(), tell(0, events...).snapshot().Exposures(nil)[0].Healed()}, []bool{false, true})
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
		s.Exposures(nil)
	}
}
