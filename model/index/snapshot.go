package index

import (
	"cmp"
	"iter"
	"slices"

	"loomwatch/model"
)

// Snapshot is the immutable index of an archive at one moment. Snapshots share
// their blocks, so taking one is cheap.
type Snapshot struct {
	model.Feed
	Blocks     []*Block         // by number, none empty
	Troubled   []*Block         // the blocks with open or dead events
	Identities []model.Identity // append-only; Header.Identity indexes it, and 0 is no property
	Held       model.Ranges
	Pruned     model.Ranges
	Erased     model.Ranges // those of Pruned that went with a whole booking, and so leave no gap
	// PrunedStays has, by Header.Booking, the stay of each booking whose last delivered
	// event was pruned before that stay was over. The receiver still has it there.
	PrunedStays  map[uint64]model.Span
	Counts       [model.NumTypes]model.Mix
	Breaks       model.Breaks
	Actions      []model.Action      // oldest first
	Verification *model.Verification // nil until the receiver has been verified
	// Counted is the blocks of an earlier snapshot, if their census is known. It only saves time.
	Counted Counted
}

// NewSnapshot is the index of an empty archive.
func NewSnapshot() *Snapshot { return &Snapshot{Identities: []model.Identity{{}}} }

// With returns a copy in which the given blocks, sorted by number, replace
// those with their numbers. An empty block removes its number.
func (s *Snapshot) With(blocks ...*Block) *Snapshot {
	next := *s
	if len(blocks) == 0 {
		return &next
	}
	var replaced, held model.Ranges
	for _, b := range blocks {
		if old := s.Block(b.Number); old != nil {
			next.count(old, -1)
			replaced = append(replaced, BlockRange(b.Number))
		}
		next.count(b, 1)
		held = b.appendHeld(held)
	}
	next.Held = s.Held.Minus(model.RangesOf(replaced...)).Plus(held...)
	next.Blocks = replace(s.Blocks, blocks, func(b *Block) bool { return len(b.Headers) > 0 })
	next.Troubled = replace(s.Troubled, blocks, func(b *Block) bool { return b.Undelivered > 0 })
	return &next
}

func (s *Snapshot) count(b *Block, sign int64) {
	for t, byStatus := range b.Counts {
		for status, n := range byStatus {
			s.Counts[t][status] += sign * int64(n)
		}
	}
}

func replace(list, changed []*Block, keep func(*Block) bool) []*Block {
	merged := make([]*Block, 0, len(list)+len(changed))
	for _, b := range changed {
		i, found := searchBlocks(list, b.Number)
		merged = append(merged, list[:i]...)
		if found {
			i++
		}
		list = list[i:]
		if keep(b) {
			merged = append(merged, b)
		}
	}
	return append(merged, list...)
}

func searchBlocks(list []*Block, number int64) (int, bool) {
	return slices.BinarySearchFunc(list, number, func(b *Block, n int64) int { return cmp.Compare(b.Number, n) })
}

// SameEvents reports whether o has the very same events, statuses and actions,
// so that whatever was worked out from them still holds.
func (s *Snapshot) SameEvents(o *Snapshot) bool {
	return o != nil && s.Expired == o.Expired && s.ClockOffset == o.ClockOffset && len(s.Actions) == len(o.Actions) &&
		s.Verification == o.Verification &&
		len(s.Blocks) == len(o.Blocks) && (len(s.Blocks) == 0 || &s.Blocks[0] == &o.Blocks[0])
}

// Block finds a block by number, or gives nil.
func (s *Snapshot) Block(number int64) *Block {
	if i, found := searchBlocks(s.Blocks, number); found {
		return s.Blocks[i]
	}
	return nil
}

// BlocksIn lists the blocks that may hold sequences of r.
func (s *Snapshot) BlocksIn(r model.Range) []*Block {
	if r.Len() == 0 {
		return nil
	}
	first, _ := searchBlocks(s.Blocks, BlockOf(r.From))
	end, _ := searchBlocks(s.Blocks, BlockOf(r.To)+1)
	return s.Blocks[first:end]
}

// Find looks up a held event.
func (s *Snapshot) Find(seq int64) (Entry, bool) {
	if b := s.Block(BlockOf(seq)); b != nil {
		if i, found := b.Search(seq); found {
			return b.Entry(i), true
		}
	}
	return Entry{}, false
}

// Entries yields the held events of r, oldest first.
func (s *Snapshot) Entries(r model.Range) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for _, b := range s.BlocksIn(r) {
			for i := range b.Headers {
				if e := b.Entry(i); r.Contains(e.Sequence) && !yield(e) {
					return
				}
			}
		}
	}
}

// Backward yields the held events of r, newest first.
func (s *Snapshot) Backward(r model.Range) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for _, b := range slices.Backward(s.BlocksIn(r)) {
			for i := len(b.Headers) - 1; i >= 0; i-- {
				if e := b.Entry(i); r.Contains(e.Sequence) && !yield(e) {
					return
				}
			}
		}
	}
}

// UndeliveredEntries yields the open and dead events, oldest first.
func (s *Snapshot) UndeliveredEntries() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for _, b := range s.Troubled {
			for i := range b.Headers {
				if b.Headers[i].Status.Undelivered() && !yield(b.Entry(i)) {
					return
				}
			}
		}
	}
}

// UndeliveredSequences is the sequences of the open and dead events.
func (s *Snapshot) UndeliveredSequences() (set model.Ranges) {
	for e := range s.UndeliveredEntries() {
		set = set.Extended(e.Sequence)
	}
	return set
}

// IsOpen reports whether e's status can still be read again. An open event that
// Doorloom has expired keeps its last seen status for ever.
func (s *Snapshot) IsOpen(e Entry) bool { return e.Status.Open() && e.Sequence > s.Expired }

// PropertyOf is the Doorloom id of the event's property, or 0.
func (s *Snapshot) PropertyOf(h *Header) int64 { return s.Identities[h.Identity].Property }

// Mix counts the whole archive by status.
func (s *Snapshot) Mix() (mix model.Mix) {
	for _, byStatus := range s.Counts {
		for status, n := range byStatus {
			mix[status] += n
		}
	}
	return mix
}

// Len is the number of events held.
func (s *Snapshot) Len() int64 { return s.Held.Len() }

// OpenRanges spans each block's open events that Doorloom still retains.
func (s *Snapshot) OpenRanges(within model.Range) model.Ranges {
	var open []model.Range
	for _, b := range s.Troubled {
		open = append(open, b.Open.Intersect(within).Intersect(model.Above(s.Expired)))
	}
	return model.RangesOf(open...)
}

// ActionsOn lists what was done about one event, oldest first.
func (s *Snapshot) ActionsOn(seq int64) []model.Action {
	var actions []model.Action
	for i := range s.Actions {
		// A screen asks this for each of its rows, and most actions are nowhere near.
		if on := s.Actions[i].Sequences; len(on) > 0 && on[0].From <= seq && seq <= on.Max() && on.Contains(seq) {
			actions = append(actions, s.Actions[i])
		}
	}
	return actions
}

// Keys gives the event's keys. An event whose keys can't be told is its own key,
// so that nothing is ever assumed to have replaced it.
func (s *Snapshot) Keys(e Entry) model.Keys {
	if keys, known := model.KeysOf(e.Type, e.Odd, s.PropertyOf(e.Header), e.Booking, e.Nights()); known {
		return keys
	}
	return model.WholeKey(model.Stream{Type: model.OtherType, Subject: uint64(e.Sequence)})
}

// Select lists the events of r that match, asking about each in sequence order.
func (s *Snapshot) Select(r model.Range, match func(Entry) bool) Selection {
	blocks := s.BlocksIn(r)
	parts := make([]Part, len(blocks))
	for n, b := range blocks {
		parts[n].Block = b
		for i := range b.Headers {
			if e := b.Entry(i); r.Contains(e.Sequence) && match(e) {
				parts[n].Bits.Set(i)
			}
		}
	}
	return NewSelection(parts)
}

// Only selects the held events among the given sequences.
func (s *Snapshot) Only(set model.Ranges) Selection {
	var parts []Part
	for _, r := range set {
		for _, b := range s.BlocksIn(r) {
			if len(parts) == 0 || parts[len(parts)-1].Block != b {
				parts = append(parts, Part{Block: b})
			}
			first, _ := b.Search(r.From)
			for i := first; i < len(b.Headers) && b.Entry(i).Sequence <= r.To; i++ {
				parts[len(parts)-1].Bits.Set(i)
			}
		}
	}
	return NewSelection(parts)
}
