package model_test

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"loomwatch/model"
	"loomwatch/model/expect"
	"loomwatch/model/storytest"
)

func TestRangesBehaveLikeSets(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		gen := storytest.RangesNear(rapid.SampledFrom([]int64{0, math.MaxInt64 - 30}).Draw(t, "base"), 30)
		left, right, r := rapid.SliceOfN(gen, 0, 5).Draw(t, "a"), rapid.SliceOfN(gen, 0, 5).Draw(t, "b"), gen.Draw(t, "r")
		a, b, inA, inB := model.RangesOf(left...), model.RangesOf(right...), storytest.Sorted(storytest.Members(left)), storytest.Sorted(storytest.Members(right))
		check := func(what string, got model.Ranges, want []int64) {
			var canonical model.Ranges
			for _, n := range want {
				canonical = canonical.Extended(n)
			}
			expect.Same(t, what, got, canonical)
			expect.Same(t, what+" size", got.Len(), int64(len(want)))
		}
		check("union", a.Plus(b...), storytest.Sorted(slices.Concat(inA, inB)))
		check("difference", a.Minus(b), storytest.Filter(inA, func(n int64) bool { return !slices.Contains(inB, n) }))
		check("intersection", a.Intersect(b), storytest.Filter(inA, func(n int64) bool { return slices.Contains(inB, n) }))
		inside := storytest.Filter(inA, r.Contains)
		check("within", a.Within(r), inside)
		check("the receiver, afterwards", a, inA)
		expect.Same(t, "contains", a.Contains(r.From), slices.Contains(inA, r.From))
		expect.Same(t, "overlaps", a.Overlaps(r), len(inside) > 0)
		expect.Same(t, "covers", a.Covers(r), int64(len(inside)) == r.Len())
	})
}
