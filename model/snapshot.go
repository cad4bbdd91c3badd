package model

import (
	"cmp"
	"iter"
	"slices"
	"time"
)

// Feed is what is known about the feed as a whole.
type Feed struct {
	Integration   Integration
	BaseURL       string    // of the API; "" where it is not known, as for saved files
	Head          int64     // latest_sequence
	HeadKnown     bool      // false until a reply gives it; Head is then only the newest event held
	PolledAt      time.Time // when the request that gave Head began; zero if none has
	FirstHead     int64     // the head when this archive was first filled
	Expired       int64     // every sequence up to here is gone from Doorloom
	RetentionDays int       // 0 when unknown
	// ClockOffset is Doorloom's clock minus this machine's. Every time in an archive
	// is on Doorloom's clock.
	ClockOffset time.Duration
	FromFiles   bool // the events come from saved files, whose holes prove nothing
}

// NamedIntegration is the integration, or nil while no event has named it.
func (f Feed) NamedIntegration() *Integration {
	if f.Integration.ID == 0 {
		return nil
	}
	return &f.Integration
}

// Clock converts a time on this machine's clock to Doorloom's. The zero time stays.
func (f Feed) Clock(local time.Time) time.Time {
	if local.IsZero() {
		return local
	}
	return local.Round(0).Add(f.ClockOffset)
}

// Snapshot is the immutable index of an archive at one moment. Snapshots share
// their blocks, so taking one is cheap.
type Snapshot struct {
	Feed
	Blocks     []*Block   // by number, none empty
	Troubled   []*Block   // the blocks with open or dead events
	Identities []Identity // append-only; Header.Identity indexes it, and 0 is no property
	Held       Ranges
	Pruned     Ranges
	// PrunedStays has, by Header.Booking, the stay of each booking whose last delivered
	// event was pruned before that stay was over. The receiver still has it there.
	PrunedStays map[uint64]Span
	Counts      [NumTypes]Mix
	Actions     []Action // oldest first
}

// NewSnapshot is the index of an empty archive.
func NewSnapshot() *Snapshot { return &Snapshot{Identities: []Identity{{}}} }

// With returns a copy in which the given blocks, sorted by number, replace
// those with their numbers. An empty block removes its number.
func (s *Snapshot) With(blocks ...*Block) *Snapshot {
	next := *s
	if len(blocks) == 0 {
		return &next
	}
	var replaced, held Ranges
	for _, b := range blocks {
		if old := s.Block(b.Number); old != nil {
			next.count(old, -1)
			replaced = append(replaced, BlockRange(b.Number))
		}
		next.count(b, 1)
		held = b.appendHeld(held)
	}
	next.Held = s.Held.Minus(RangesOf(replaced...)).Plus(held...)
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
func (s *Snapshot) BlocksIn(r Range) []*Block {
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
func (s *Snapshot) Entries(r Range) iter.Seq[Entry] {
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
func (s *Snapshot) Backward(r Range) iter.Seq[Entry] {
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
func (s *Snapshot) UndeliveredSequences() (set Ranges) {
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
func (s *Snapshot) Mix() (mix Mix) {
	for _, byStatus := range s.Counts {
		for status, n := range byStatus {
			mix[status] += n
		}
	}
	return mix
}

// Len is the number of events held.
func (s *Snapshot) Len() int64 { return s.Held.Len() }

// Cursor is the newest sequence ever read.
func (s *Snapshot) Cursor() int64 { return max(s.Held.Max(), s.Pruned.Max()) }

// Period is the time from the oldest held event to the newest.
func (s *Snapshot) Period() (oldest, newest Stamp) {
	for _, b := range s.Blocks {
		oldest, newest = Earlier(oldest, b.Oldest), max(newest, b.Newest)
	}
	return oldest, newest
}

// OpenRanges spans each block's open events that Doorloom still retains.
func (s *Snapshot) OpenRanges(within Range) Ranges {
	var open []Range
	for _, b := range s.Troubled {
		open = append(open, b.Open.Intersect(within).Intersect(Above(s.Expired)))
	}
	return RangesOf(open...)
}

// Gaps is what expired at Doorloom before it was read.
func (s *Snapshot) Gaps() Ranges { return s.missing(Range{1, s.Expired}) }

// Unread is what Doorloom should still have and the archive does not.
func (s *Snapshot) Unread() Ranges { return s.missing(Above(s.Expired).Intersect(Range{1, s.Head})) }

func (s *Snapshot) missing(r Range) Ranges {
	if s.FromFiles {
		return nil
	}
	return RangesOf(r).Minus(s.Held).Minus(s.Pruned)
}

// WhyMissing finishes the sentence "event N …" for one that is not held.
func (s *Snapshot) WhyMissing(seq int64) string {
	switch {
	case s.FromFiles:
		return "is not in the saved files"
	case seq < 1:
		return "does not exist: sequences start at 1"
	case seq > s.Head:
		return "is past the head, which was " + Number(s.Head) + " at the last poll"
	case s.Pruned.Contains(seq):
		return "was pruned from the archive"
	case seq <= s.Expired:
		return "expired at Doorloom before it was read"
	}
	return "has not been read: Doorloom did not serve it, or the archive needs a sync"
}

// Complete reports whether nothing that Doorloom retained at the last poll is unread.
func (s *Snapshot) Complete() bool { return !s.PolledAt.IsZero() && len(s.Unread()) == 0 }

// Reader gives the stored bytes behind a snapshot. The store may be ahead of
// the snapshot, so callers go by sequence, never by position. Its methods are
// safe for concurrent use.
type Reader interface {
	// Rows lists a block's rows in sequence order.
	Rows(block int64) ([]Row, error)
	// Envelopes fills into with a block's envelopes, reusing its memory.
	Envelopes(block int64, into *Envelopes) error
}

// Envelopes is the bytes of one block, for searching.
type Envelopes struct {
	Data   []byte            // all envelopes end to end, in slot order
	BySlot [BlockSize][]byte // slices of Data; nil where none is held
}
