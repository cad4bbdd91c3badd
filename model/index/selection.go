package index

import (
	"iter"
	"math/bits"
	"sort"

	"loomwatch/model"
)

// Bits marks events of a block by their position in its Headers.
type Bits [(BlockSize + 63) / 64]uint64

// FirstBits marks the first n positions.
func FirstBits(n int) (bits Bits) {
	for w := range bits {
		bits[w] = 1<<max(n-64*w, 0) - 1
	}
	return bits
}

// Set marks position i.
func (b *Bits) Set(i int) { b[uint(i)/64] |= 1 << (uint(i) % 64) }

// Has reports whether position i is marked.
func (b *Bits) Has(i int) bool { return b[uint(i)/64]&(1<<(uint(i)%64)) != 0 }

// Len counts the marks.
func (b *Bits) Len() (n int) {
	for _, word := range b {
		n += bits.OnesCount64(word)
	}
	return n
}

// Part is the selected events of one block.
type Part struct {
	Block *Block
	Bits  Bits
}

// Entries yields the part's events, oldest first.
func (p Part) Entries() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for w, word := range p.Bits {
			for ; word != 0; word &= word - 1 {
				if !yield(p.Block.Entry(w*64 + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

// Selection is an immutable list of events in sequence order. It costs a bit
// per event and finds its n-th event without a scan. The zero value is empty.
type Selection struct {
	parts []Part
	ends  []int // running totals
}

// NewSelection builds a selection from parts in block order.
func NewSelection(parts []Part) Selection {
	var s Selection
	for _, p := range parts {
		if n := p.Bits.Len(); n > 0 {
			s.parts, s.ends = append(s.parts, p), append(s.ends, s.Len()+n)
		}
	}
	return s
}

// Parts lists the blocks with selected events. Callers must not change it.
func (s Selection) Parts() []Part { return s.parts }

// Len is the number of events.
func (s Selection) Len() int { return s.before(len(s.parts)) }

func (s Selection) before(part int) int {
	if part == 0 {
		return 0
	}
	return s.ends[part-1]
}

// At is the n-th event, counting from 0.
func (s Selection) At(n int) Entry {
	part := sort.SearchInts(s.ends, n+1)
	n -= s.before(part)
	for e := range s.parts[part].Entries() {
		if n == 0 {
			return e
		}
		n--
	}
	panic("selection index out of range")
}

// Search is the position of the first event at or after seq, or Len.
func (s Selection) Search(seq int64) int {
	part := s.part(seq)
	n := s.before(part)
	if part < len(s.parts) {
		for e := range s.parts[part].Entries() {
			if e.Sequence >= seq {
				break
			}
			n++
		}
	}
	return n
}

// Contains reports whether seq is selected.
func (s Selection) Contains(seq int64) bool {
	part := s.part(seq)
	if part == len(s.parts) {
		return false
	}
	i, found := s.parts[part].Block.Search(seq)
	return found && s.parts[part].Bits.Has(i)
}

func (s Selection) part(seq int64) int {
	return sort.Search(len(s.parts), func(i int) bool { return s.parts[i].Block.Number >= BlockOf(seq) })
}

// Entries yields every event, oldest first.
func (s Selection) Entries() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for _, p := range s.parts {
			for e := range p.Entries() {
				if !yield(e) {
					return
				}
			}
		}
	}
}

// Within keeps the events inside r.
func (s Selection) Within(r model.Range) Selection {
	var parts []Part
	for _, p := range s.parts[s.part(r.From):] {
		kept := Part{Block: p.Block}
		for i := range p.Block.Headers {
			if p.Bits.Has(i) && r.Contains(p.Block.Entry(i).Sequence) {
				kept.Bits.Set(i)
			}
		}
		parts = append(parts, kept)
	}
	return NewSelection(parts)
}

// Newest keeps the last n events.
func (s Selection) Newest(n int) Selection {
	switch {
	case n >= s.Len():
		return s
	case n <= 0:
		return Selection{}
	}
	return s.Within(model.Above(s.At(s.Len()-n).Sequence - 1))
}

// Ranges is the selected sequences.
func (s Selection) Ranges() model.Ranges {
	var set model.Ranges
	for e := range s.Entries() {
		set = set.Extended(e.Sequence)
	}
	return set
}

// Rows reads the part's rows. Events pruned since it was selected are left out.
func (p Part) Rows(r Reader) ([]model.Row, error) {
	rows, err := r.Rows(p.Block.Number)
	selected := rows[:0]
	for _, row := range rows {
		if i, found := p.Block.Search(row.Sequence); found && p.Bits.Has(i) {
			selected = append(selected, row)
		}
	}
	return selected, err
}
