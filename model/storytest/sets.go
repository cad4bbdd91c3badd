package storytest

import (
	"slices"

	"pgregory.net/rapid"

	"loomwatch/model"
)

func Members(set model.Ranges) (sequences []int64) {
	for _, r := range set {
		for i := range r.Len() {
			sequences = append(sequences, r.From+i)
		}
	}
	return sequences
}

func Filter(list []int64, keep func(int64) bool) []int64 {
	return slices.DeleteFunc(slices.Clone(list), func(n int64) bool { return !keep(n) })
}

func Sorted(list []int64) []int64 { return slices.Compact(slices.Sorted(slices.Values(list))) }

// RangesNear draws ranges, empty ones too, among the size sequences above base.
func RangesNear(base, size int64) *rapid.Generator[model.Range] {
	return rapid.Custom(func(t *rapid.T) model.Range {
		from := rapid.Int64Range(1, size).Draw(t, "from")
		return model.Range{From: base + from, To: base + min(from+rapid.Int64Range(-1, size/3).Draw(t, "more"), size)}
	})
}
