package model

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strings"
)

// Range is a run of sequences, both ends included. Sequences start at 1 and may
// reach the largest int64, so nothing here computes To+1 unguarded.
type Range struct {
	From int64 `json:"from"`
	To   int64 `json:"to"`
}

// The widest range and the empty one.
var (
	Everything = Range{1, math.MaxInt64}
	Nothing    = Range{1, 0}
)

// Above is every sequence greater than seq.
func Above(seq int64) Range {
	if seq == math.MaxInt64 {
		return Nothing
	}
	return Range{seq + 1, math.MaxInt64}
}

// Len is the number of sequences in the range.
func (r Range) Len() int64 { return max(r.To-r.From+1, 0) }

// Contains reports whether seq is in the range.
func (r Range) Contains(seq int64) bool { return seq >= r.From && seq <= r.To }

// Intersect is what both ranges hold.
func (r Range) Intersect(o Range) Range { return Range{max(r.From, o.From), min(r.To, o.To)} }

func (r Range) String() string {
	if r.From == r.To {
		return Sequence(r.From)
	}
	return Sequence(r.From) + "–" + Sequence(r.To)
}

// Ranges is a set of sequences as sorted ranges that do not touch. No method but
// Extended changes its receiver.
type Ranges []Range

// RangesOf builds a set from ranges in any order.
func RangesOf(parts ...Range) Ranges {
	parts = slices.DeleteFunc(slices.Clone(parts), func(r Range) bool { return r.Len() == 0 })
	slices.SortFunc(parts, func(a, b Range) int { return cmp.Compare(a.From, b.From) })
	set := parts[:0]
	for _, r := range parts {
		if n := len(set); n > 0 && r.From-1 <= set[n-1].To {
			set[n-1].To = max(set[n-1].To, r.To)
		} else {
			set = append(set, r)
		}
	}
	return set
}

// Plus is the union.
func (s Ranges) Plus(o ...Range) Ranges { return RangesOf(slices.Concat(s, o)...) }

// Minus is what s holds and o does not.
func (s Ranges) Minus(o Ranges) Ranges {
	var rest Ranges
next:
	for _, r := range s {
		for _, cut := range o[o.search(r.From):] {
			if cut.From > r.To {
				break
			}
			if cut.From > r.From {
				rest = append(rest, Range{r.From, cut.From - 1})
			}
			if cut.To >= r.To {
				continue next
			}
			r.From = cut.To + 1
		}
		rest = append(rest, r)
	}
	return rest
}

// Within is the part of s inside r.
func (s Ranges) Within(r Range) Ranges {
	var part Ranges
	for _, have := range s[s.search(r.From):] {
		both := have.Intersect(r)
		if both.Len() == 0 {
			break
		}
		part = append(part, both)
	}
	return part
}

// Intersect is what both sets hold.
func (s Ranges) Intersect(o Ranges) Ranges { return s.Minus(s.Minus(o)) }

// Contains reports whether seq is in the set.
func (s Ranges) Contains(seq int64) bool {
	i := s.search(seq)
	return i < len(s) && s[i].From <= seq
}

// Overlaps reports whether the set holds any of r.
func (s Ranges) Overlaps(r Range) bool {
	i := s.search(r.From)
	return i < len(s) && s[i].Intersect(r).Len() > 0
}

// Covers reports whether the set holds all of r.
func (s Ranges) Covers(r Range) bool {
	i := s.search(r.From)
	return r.Len() == 0 || i < len(s) && s[i].Intersect(r) == r
}

// Len is the number of sequences in the set.
func (s Ranges) Len() (n int64) {
	for _, r := range s {
		n += r.Len()
	}
	return n
}

// Max is the highest sequence in the set, or 0.
func (s Ranges) Max() int64 {
	if len(s) == 0 {
		return 0
	}
	return s[len(s)-1].To
}

// String names the first few ranges.
func (s Ranges) String() string { return s.Listed(3) }

// Listed names up to that many ranges.
func (s Ranges) Listed(most int) string {
	var parts []string
	for _, r := range s[:min(len(s), most)] {
		parts = append(parts, r.String())
	}
	if len(s) > most {
		parts = append(parts, "…")
	}
	return strings.Join(parts, ", ")
}

// search finds the first range that ends at or after seq.
func (s Ranges) search(seq int64) int {
	return sort.Search(len(s), func(i int) bool { return s[i].To >= seq })
}

// Extended appends a sequence above all others, in place, to a set being built.
func (s Ranges) Extended(seq int64) Ranges {
	if n := len(s); n > 0 && s[n-1].To == seq-1 {
		s[n-1].To = seq
		return s
	}
	return append(s, Range{seq, seq})
}
