package index_test

import (
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"loomwatch/model"
	"loomwatch/model/expect"
	"loomwatch/model/index"
	"loomwatch/model/storytest"
)

// blockOf holds the set's part of a block, with a status that depends on salt.
func blockOf(number int64, set model.Ranges, salt int64) *index.Block {
	var headers []index.Header
	for _, seq := range storytest.Members(set.Within(index.BlockRange(number))) {
		headers = append(headers, index.Header{Slot: index.SlotOf(seq), Type: model.Rates, Status: model.Statuses[(seq/70+salt)%6]})
	}
	return index.NewBlock(number, headers, nil)
}

func sequencesOf(entries func(func(index.Entry) bool)) (list []int64) {
	for e := range entries {
		list = append(list, e.Sequence)
	}
	return list
}

func TestASnapshotFollowsItsBlocksAndLeavesOlderOnesAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, want := index.NewSnapshot(), map[int64]model.Status{}
		for salt := range int64(4) {
			set := model.RangesOf(rapid.SliceOfN(storytest.RangesNear(0, 800), 0, 4).Draw(t, "held")...)
			var blocks []*index.Block
			for _, number := range storytest.Sorted(rapid.SliceOfN(rapid.Int64Range(0, 3), 0, 4).Draw(t, "blocks")) {
				b := blockOf(number, set, salt)
				blocks = append(blocks, b)
				maps.DeleteFunc(want, func(seq int64, _ model.Status) bool { return index.BlockOf(seq) == number })
				for i := range b.Headers {
					want[b.Entry(i).Sequence] = b.Headers[i].Status
				}
			}
			old, oldHeld := s, storytest.Members(s.Held)
			s = s.With(blocks...)
			expect.Same(t, "the older snapshot", [][]int64{storytest.Members(old.Held), sequencesOf(old.Entries(model.Everything))}, [][]int64{oldHeld, oldHeld})
		}
		held := slices.Sorted(maps.Keys(want))
		var mix model.Mix
		for _, status := range want {
			mix[status]++
		}
		r := storytest.RangesNear(0, 800).Draw(t, "range")
		backward := sequencesOf(s.Backward(r))
		slices.Reverse(backward)
		_, found := s.Find(r.From)
		expect.Same(t, "held", storytest.Members(s.Held), held)
		expect.Same(t, "mix", s.Mix(), mix)
		expect.Same(t, "forward", sequencesOf(s.Entries(r)), storytest.Filter(held, r.Contains))
		expect.Same(t, "backward", backward, storytest.Filter(held, r.Contains))
		expect.Same(t, "found", found, slices.Contains(held, r.From))
		expect.Same(t, "undelivered", storytest.Members(s.UndeliveredSequences()), storytest.Filter(held, func(n int64) bool { return want[n].Undelivered() }))

		s.Head, s.Expired = 800, r.To
		missing := storytest.Filter(storytest.Members(model.Ranges{{From: 1, To: 800}}), func(n int64) bool { return want[n] == model.NoStatus })
		expect.Same(t, "gaps", storytest.Members(s.Gaps()), storytest.Filter(missing, func(n int64) bool { return n <= r.To }))
		expect.Same(t, "unread", storytest.Members(s.Unread()), storytest.Filter(missing, func(n int64) bool { return n > r.To }))
	})
}

func TestASelectionBehavesLikeASortedList(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sets := rapid.SliceOfN(storytest.RangesNear(0, 600), 0, 5)
		held, chosen := model.RangesOf(sets.Draw(t, "held")...), model.RangesOf(sets.Draw(t, "chosen")...)
		s := index.NewSnapshot().With(blockOf(0, held, 0), blockOf(1, held, 0), blockOf(2, held, 0))
		selection, want := s.Only(chosen), storytest.Filter(storytest.Members(held), chosen.Contains)
		expect.Same(t, "entries", sequencesOf(selection.Entries()), want)
		expect.Same(t, "ranges", storytest.Members(selection.Ranges()), want)

		r := storytest.RangesNear(0, 600).Draw(t, "range")
		at, found := slices.BinarySearch(want, r.From)
		expect.Same(t, "search", selection.Search(r.From), at)
		expect.Same(t, "contains", selection.Contains(r.From), found)
		if at < len(want) {
			expect.Same(t, "at", selection.At(at).Sequence, want[at])
		}
		expect.Same(t, "within", storytest.Members(selection.Within(r).Ranges()), storytest.Filter(want, r.Contains))
		expect.Same(t, "newest", storytest.Members(selection.Newest(len(want)-at).Ranges()), want[at:])
	})
}
