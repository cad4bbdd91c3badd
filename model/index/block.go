package index

import (
	"cmp"
	"hash/fnv"
	"math"
	"slices"
	"strings"

	"loomwatch/model"
)

// BlockSize is the number of sequences in a block, so that one request can fill it.
const BlockSize = model.PageSize

// BlockOf is the number of the block that holds seq.
func BlockOf(seq int64) int64 { return (seq - 1) / BlockSize }

// SlotOf is seq's position in its block.
func SlotOf(seq int64) uint8 { return uint8((seq - 1) % BlockSize) }

// BlockRange is the sequences of a block.
func BlockRange(number int64) model.Range {
	before := number * BlockSize
	return model.Range{From: before + 1, To: before + min(BlockSize, math.MaxInt64-before)}
}

// Header is all that the index keeps of an event: 32 bytes and no pointers.
type Header struct {
	Booking   uint64      // BookingKey of data.id; 0 for other events
	At        model.Stamp // occurred_at
	StatusAt  model.Stamp // delivered_at if delivered, otherwise when the status was last read
	Identity  uint32      // index into Snapshot.Identities; 0 for none
	First     model.Night
	Count     uint16
	Odd       model.Oddities
	Type      model.Type
	Status    model.Status
	Slot      uint8
	Cancelled bool // a booking that takes no nights
}

// NewHeader shrinks the record. The caller numbers the identity.
func NewHeader(r *model.Record, identity uint32) Header {
	h := Header{
		Booking: BookingKey(r.Event.BookingID), At: r.Event.At, Identity: identity,
		First: r.Event.Nights.First, Count: uint16(r.Event.Nights.Count),
		Odd: r.Odd(), Type: r.Event.Type, Status: r.Status, Slot: SlotOf(r.Sequence),
		Cancelled: r.Event.Cancelled && r.Event.BookingID != "",
	}
	if r.Status == model.Delivered {
		h.StatusAt = model.ParseStamp(r.DeliveredAt)
	} else {
		h.StatusAt = model.StampOf(r.ReadAt)
	}
	return h
}

// Nights is the event's window or stay.
func (h *Header) Nights() model.Span { return model.Span{First: h.First, Count: int(h.Count)} }

// BookingKey hashes a booking's id, or gives 0 for "".
func BookingKey(id string) uint64 {
	if id == "" {
		return 0
	}
	h := fnv.New64a()
	h.Write([]byte(id))
	return h.Sum64() | 1<<63
}

// BookingName hashes a name that a person may type for a booking, ignoring case.
func BookingName(name string) uint64 { return BookingKey(strings.ToLower(name)) }

// BookingAlias lets a booking be found by a name other than its exact id.
type BookingAlias struct {
	Name    uint64 // BookingName
	Booking uint64 // BookingKey
}

// BookingAliases lists the names of the event's booking whose BookingName is
// not already its key: the external id, and an id with capital letters.
func BookingAliases(e *model.Event) []BookingAlias {
	var aliases []BookingAlias
	if key := BookingKey(e.BookingID); key != 0 {
		for _, name := range [...]string{e.ExternalID, e.BookingID} {
			if n := BookingName(name); n != 0 && n != key {
				aliases = append(aliases, BookingAlias{n, key})
			}
		}
	}
	return aliases
}

// Entry is a header with its sequence.
type Entry struct {
	Sequence int64
	*Header
}

// Block is the index of up to BlockSize consecutive sequences. It never changes
// once built, so its address identifies its content.
type Block struct {
	Number  int64
	Headers []Header // by slot; a block may be sparse
	Aliases []BookingAlias
	Summary
}

// Summary lets a pass over the index skip a block without touching its headers, which
// may not be in memory yet. It has no pointers, so it can be stored as it is.
type Summary struct {
	Counts         [model.NumTypes][model.NumStatuses]uint8
	Undelivered    int         // open and dead events
	Open           model.Range // from the first open event to the last; empty if none
	OpenReadAt     model.Stamp // when the stalest of them was read
	Oldest, Newest model.Stamp
	LastDelivery   model.Stamp
	// Lingering counts the events whose wait may outlast the block: all but those that are
	// delivered, or superseded and seen here to be replaced whole.
	Lingering int
}

// NewBlock counts the headers, which must be in slot order.
func NewBlock(number int64, headers []Header, aliases []BookingAlias) *Block {
	b := &Block{Number: number, Headers: headers, Aliases: aliases, Summary: Summary{Open: model.Nothing}}
	for i := range headers {
		h := &headers[i]
		b.Counts[h.Type][h.Status]++
		b.Oldest, b.Newest = model.Earlier(b.Oldest, h.At), max(b.Newest, h.At)
		if h.Status == model.Delivered {
			b.LastDelivery = max(b.LastDelivery, h.StatusAt, h.At) // delivered_at may be missing
			continue
		}
		if h.Status != model.Superseded || !h.replacedAmong(headers[i+1:]) {
			b.Lingering++
		}
		if h.Status.Undelivered() {
			b.Undelivered++
		}
		if h.Status.Open() {
			seq := b.Entry(i).Sequence
			if b.Open.Len() == 0 {
				b.Open.From = seq
			}
			b.Open.To, b.OpenReadAt = seq, model.Earlier(b.OpenReadAt, h.StatusAt)
		}
	}
	return b
}

// replacedAmong reports whether one of the later events has all of h's keys. An identity
// stands in for its property, so a replacement that came with a new name is missed.
func (h *Header) replacedAmong(later []Header) bool {
	keys := func(h *Header) (model.Keys, bool) {
		return model.KeysOf(h.Type, h.Odd, int64(h.Identity), h.Booking, h.Nights())
	}
	own, known := keys(h)
	for i := 0; known && i < len(later); i++ {
		if later[i].Identity != h.Identity {
			continue
		}
		if k, known := keys(&later[i]); known && k.Stream == own.Stream && k.Nights.Intersect(own.Nights) == own.Nights {
			return true
		}
	}
	return false
}

// Entry is the block's i-th event.
func (b *Block) Entry(i int) Entry {
	h := &b.Headers[i]
	return Entry{b.Number*BlockSize + int64(h.Slot) + 1, h}
}

// Search is the position of the first event at or after seq, and whether it is seq.
func (b *Block) Search(seq int64) (int, bool) {
	return slices.BinarySearchFunc(b.Headers, seq-1-b.Number*BlockSize, func(h Header, slot int64) int {
		return cmp.Compare(int64(h.Slot), slot)
	})
}

// appendHeld adds the sequences that the block holds.
func (b *Block) appendHeld(held model.Ranges) model.Ranges {
	if whole := BlockRange(b.Number); len(b.Headers) == BlockSize {
		held = held.Extended(whole.From)
		held[len(held)-1].To = whole.To
		return held
	}
	for i := range b.Headers {
		held = held.Extended(b.Entry(i).Sequence)
	}
	return held
}
