package model

import (
	"maps"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func filter(list []int64, keep func(int64) bool) []int64 {
	return slices.DeleteFunc(slices.Clone(list), func(n int64) bool { return !keep(n) })
}

func sorted(list []int64) []int64 { return slices.Compact(slices.Sorted(slices.Values(list))) }

// ranges draws ranges, empty ones too, among the size sequences above base.
func ranges(base, size int64) *rapid.Generator[Range] {
	return rapid.Custom(func(t *rapid.T) Range {
		from := rapid.Int64Range(1, size).Draw(t, "from")
		return Range{base + from, base + min(from+rapid.Int64Range(-1, size/3).Draw(t, "more"), size)}
	})
}

func TestRangesBehaveLikeSets(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		gen := ranges(rapid.SampledFrom([]int64{0, math.MaxInt64 - 30}).Draw(t, "base"), 30)
		left, right, r := rapid.SliceOfN(gen, 0, 5).Draw(t, "a"), rapid.SliceOfN(gen, 0, 5).Draw(t, "b"), gen.Draw(t, "r")
		a, b, inA, inB := RangesOf(left...), RangesOf(right...), sorted(members(left)), sorted(members(right))
		check := func(what string, got Ranges, want []int64) {
			var canonical Ranges
			for _, n := range want {
				canonical = canonical.Extended(n)
			}
			same(t, what, got, canonical)
			same(t, what+" size", got.Len(), int64(len(want)))
		}
		check("union", a.Plus(b...), sorted(slices.Concat(inA, inB)))
		check("difference", a.Minus(b), filter(inA, func(n int64) bool { return !slices.Contains(inB, n) }))
		check("intersection", a.Intersect(b), filter(inA, func(n int64) bool { return slices.Contains(inB, n) }))
		inside := filter(inA, r.Contains)
		check("within", a.Within(r), inside)
		check("the receiver, afterwards", a, inA)
		same(t, "contains", a.Contains(r.From), slices.Contains(inA, r.From))
		same(t, "overlaps", a.Overlaps(r), len(inside) > 0)
		same(t, "covers", a.Covers(r), int64(len(inside)) == r.Len())
	})
}

// blockOf holds the set's part of a block, with a status that depends on salt.
func blockOf(number int64, set Ranges, salt int64) *Block {
	var headers []Header
	for _, seq := range members(set.Within(BlockRange(number))) {
		headers = append(headers, Header{Slot: SlotOf(seq), Type: Rates, Status: Statuses[(seq/70+salt)%6]})
	}
	return NewBlock(number, headers, nil)
}

func sequencesOf(entries func(func(Entry) bool)) (list []int64) {
	for e := range entries {
		list = append(list, e.Sequence)
	}
	return list
}

func TestASnapshotFollowsItsBlocksAndLeavesOlderOnesAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, want := NewSnapshot(), map[int64]Status{}
		for salt := range int64(4) {
			set := RangesOf(rapid.SliceOfN(ranges(0, 800), 0, 4).Draw(t, "held")...)
			var blocks []*Block
			for _, number := range sorted(rapid.SliceOfN(rapid.Int64Range(0, 3), 0, 4).Draw(t, "blocks")) {
				b := blockOf(number, set, salt)
				blocks = append(blocks, b)
				maps.DeleteFunc(want, func(seq int64, _ Status) bool { return BlockOf(seq) == number })
				for i := range b.Headers {
					want[b.Entry(i).Sequence] = b.Headers[i].Status
				}
			}
			old, oldHeld := s, members(s.Held)
			s = s.With(blocks...)
			same(t, "the older snapshot", [][]int64{members(old.Held), sequencesOf(old.Entries(Everything))}, [][]int64{oldHeld, oldHeld})
		}
		held := slices.Sorted(maps.Keys(want))
		var mix Mix
		for _, status := range want {
			mix[status]++
		}
		r := ranges(0, 800).Draw(t, "range")
		backward := sequencesOf(s.Backward(r))
		slices.Reverse(backward)
		_, found := s.Find(r.From)
		same(t, "held", members(s.Held), held)
		same(t, "mix", s.Mix(), mix)
		same(t, "forward", sequencesOf(s.Entries(r)), filter(held, r.Contains))
		same(t, "backward", backward, filter(held, r.Contains))
		same(t, "found", found, slices.Contains(held, r.From))
		same(t, "undelivered", members(s.UndeliveredSequences()), filter(held, func(n int64) bool { return want[n].Undelivered() }))

		s.Head, s.Expired = 800, r.To
		missing := filter(members(Ranges{{1, 800}}), func(n int64) bool { return want[n] == NoStatus })
		same(t, "gaps", members(s.Gaps()), filter(missing, func(n int64) bool { return n <= r.To }))
		same(t, "unread", members(s.Unread()), filter(missing, func(n int64) bool { return n > r.To }))
	})
}

func TestASelectionBehavesLikeASortedList(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sets := rapid.SliceOfN(ranges(0, 600), 0, 5)
		held, chosen := RangesOf(sets.Draw(t, "held")...), RangesOf(sets.Draw(t, "chosen")...)
		s := NewSnapshot().With(blockOf(0, held, 0), blockOf(1, held, 0), blockOf(2, held, 0))
		selection, want := s.Only(chosen), filter(members(held), chosen.Contains)
		same(t, "entries", sequencesOf(selection.Entries()), want)
		same(t, "ranges", members(selection.Ranges()), want)

		r := ranges(0, 600).Draw(t, "range")
		at, found := slices.BinarySearch(want, r.From)
		same(t, "search", selection.Search(r.From), at)
		same(t, "contains", selection.Contains(r.From), found)
		if at < len(want) {
			same(t, "at", selection.At(at).Sequence, want[at])
		}
		same(t, "within", members(selection.Within(r).Ranges()), filter(want, r.Contains))
		same(t, "newest", members(selection.Newest(len(want)-at).Ranges()), want[at:])
	})
}
