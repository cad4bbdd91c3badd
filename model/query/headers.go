package query

import (
	"slices"
	"sort"
	"time"

	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/model/index"
)

// test marks the events of a block that satisfy a term. Working by the block
// gives each term a tight loop, and a chance to answer from the block's summary.
type test func(*index.Block) index.Bits

func not(pass test) test {
	return func(b *index.Block) index.Bits { return andNot(index.FirstBits(len(b.Headers)), pass(b)) }
}

func either(one, other test) test {
	return func(b *index.Block) index.Bits { return or(one(b), other(b)) }
}

// mark is small enough to be inlined together with match. Events come in no order, so a
// branch on each would often be mispredicted.
func mark(b *index.Block, match func(*index.Header) bool) (bits index.Bits) {
	var word uint64 // the last 64 answers, the newest at the top
	for i := range b.Headers {
		word = word>>1 | bit(match(&b.Headers[i]))<<63
		bits[uint(i)/64] = word >> (63 - uint(i)%64)
	}
	return bits
}

// kinds is a set of pairs of a type and a status.
type kinds [model.NumTypes][model.NumStatuses]bool

func kindsWhere(match func(model.Type, model.Status) bool) (k kinds) {
	for t := range model.NumTypes {
		for s := range model.NumStatuses {
			k[t][s] = match(t, s)
		}
	}
	return k
}

func everyKind() kinds { return kindsWhere(func(model.Type, model.Status) bool { return true }) }

// kindsOf is what a type: or status: term names.
func kindsOf(t term) kinds {
	return kindsWhere(func(typ model.Type, s model.Status) bool {
		if t.field == fieldType {
			return slices.Contains(t.words, typ.Short())
		}
		if s == model.OtherStatus {
			s = model.NoStatus
		}
		return slices.Contains(t.words, s.String()) || slices.Contains(t.words, anyStatus)
	})
}

// and keeps the kinds that are in o or, if negated, those that are not.
func (k kinds) and(o kinds, negated bool) kinds {
	return kindsWhere(func(t model.Type, s model.Status) bool { return k[t][s] && o[t][s] != negated })
}

func (k kinds) or(o kinds) kinds {
	return kindsWhere(func(t model.Type, s model.Status) bool { return k[t][s] || o[t][s] })
}

func (k *kinds) in(b *index.Block) index.Bits {
	count := 0
	for t := range k {
		for s, wanted := range &k[t] {
			if wanted {
				count += int(b.Counts[t][s])
			}
		}
	}
	if count == 0 || count == len(b.Headers) {
		return index.FirstBits(count)
	}
	return mark(b, func(h *index.Header) bool { return k[h.Type][h.Status] })
}

func bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}

// ofProperties takes sorted ids.
func ofProperties(s *index.Snapshot, ids []int64) test {
	wanted := make([]bool, len(s.Identities))
	for i := range s.Identities {
		_, wanted[i] = slices.BinarySearch(ids, s.Identities[i].Property)
	}
	return func(b *index.Block) index.Bits {
		return mark(b, func(h *index.Header) bool { return wanted[h.Identity] })
	}
}

func ofBookings(keys []uint64) test {
	return func(b *index.Block) (bits index.Bits) {
		if b.Counts[model.Booking] == [model.NumStatuses]uint8{} {
			return bits
		}
		for _, key := range keys {
			bits = or(bits, mark(b, func(h *index.Header) bool { return h.Booking == key }))
		}
		return bits
	}
}

func coversNights(nights model.Ranges) test {
	return func(b *index.Block) (bits index.Bits) {
		for _, r := range nights {
			first, end := model.Night(r.From), model.Night(r.To+1)
			bits = or(bits, mark(b, func(h *index.Header) bool {
				return max(h.First, first) < min(h.First+model.Night(h.Count), end)
			}))
		}
		return bits
	}
}

// occurredIn cannot take a block whole: Oldest says nothing of events whose
// time is unknown, and those never match.
func occurredIn(seconds model.Ranges) test {
	r := hull(seconds) // all alternatives are open at the same end
	return func(b *index.Block) index.Bits {
		if int64(b.Newest) < r.From || int64(b.Oldest) > r.To {
			return index.Bits{}
		}
		return mark(b, func(h *index.Header) bool { return r.Contains(int64(h.At)) })
	}
}

func flagged(flags []string, s *index.Snapshot, atRisk model.Ranges, now time.Time) test {
	var named model.Ranges
	if slices.Contains(flags, isAtRisk) {
		named = atRisk
	}
	if slices.Contains(flags, isResent) {
		named = named.Plus(model.Marked(s.Actions, model.Resent, "").Intersect(s.UndeliveredSequences())...)
	}
	if slices.Contains(flags, isDrifted) {
		drift := health.JudgeDrift(health.FindDrift(s, health.EvidenceFrom(s.Actions)), s.Clock(now))
		named = named.Plus(drift.Sequences...)
	}
	if slices.Contains(flags, isSetAside) {
		named = named.Plus(model.Marked(s.Actions, model.SetAside, model.AsideCleared)...)
	}
	open, odd := slices.Contains(flags, isOpen), slices.Contains(flags, isOdd)
	retained := model.RangesOf(model.Above(s.Expired))
	return func(b *index.Block) index.Bits {
		bits := inRanges(b, named)
		if open && b.Open.Len() > 0 {
			bits = or(bits, and(inRanges(b, retained), mark(b, func(h *index.Header) bool { return h.Status.Open() })))
		}
		if odd {
			bits = or(bits, mark(b, func(h *index.Header) bool { return h.Odd != 0 }))
		}
		return bits
	}
}

// inRanges marks the events whose sequences are in the set.
func inRanges(b *index.Block, set model.Ranges) (bits index.Bits) {
	whole := index.BlockRange(b.Number)
	for _, r := range set[sort.Search(len(set), func(i int) bool { return set[i].To >= whole.From }):] {
		r = r.Intersect(whole)
		if r == whole {
			return index.FirstBits(len(b.Headers))
		} else if r.Len() == 0 {
			break
		}
		first, _ := b.Search(r.From)
		end, found := b.Search(r.To)
		if found {
			end++
		}
		bits = or(bits, andNot(index.FirstBits(end), index.FirstBits(first)))
	}
	return bits
}

func and(a, b index.Bits) index.Bits {
	for w := range a {
		a[w] &= b[w]
	}
	return a
}

func or(a, b index.Bits) index.Bits {
	for w := range a {
		a[w] |= b[w]
	}
	return a
}

func andNot(a, b index.Bits) index.Bits {
	for w := range a {
		a[w] &^= b[w]
	}
	return a
}
