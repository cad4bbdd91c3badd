package store

import (
	"time"

	"loomwatch/model"
)

// batch is what one transaction writes: events in sequence order, reduced to the
// newest for each key.
type batch struct {
	passedErased bool // its end may be all that it has to write
	claims       []claim
	winners      grid[*winner]
	contexts     map[string]string
	aside        []*change
	rows         int // keys that have a winner
	text         int // bytes of winners, contexts and events set aside
	aliases      aliases

	winnerSlab slab[winner]
	textSlab   slab[byte]

	integration int64
	polledAt    time.Time
	last        mark // the last event

	// Only a run from the cursor sets these.
	after int64 // the cursor that the batch continues from
	end   mark
	gaps  model.Ranges
	floor int64

	// recovered events come from loomwatch_unapplied, and leave it.
	recovered bool
}

// winner is the newest value of one key.
type winner struct {
	sequence, property int64
	data               []byte
	context            string
}

// The sizes of a batch's slabs.
const winnersAtOnce, textAtOnce = 1 << 10, 64 << 10

// mark is a sequence with its event's id, if that is known.
type mark struct {
	sequence int64
	id       string
}

func newBatch(after int64) *batch {
	return &batch{winners: grid[*winner]{}, contexts: map[string]string{}, aliases: aliases{}, after: after}
}

func (b *batch) empty() bool {
	return len(b.claims) == 0 && len(b.gaps) == 0 && b.floor == 0 && !b.passedErased
}

// Roughly what each takes in memory, besides its text.
const perClaim, perPage, perRow, perAside = 56, 200, 64, 200

// size is roughly the batch's memory.
func (b *batch) size() int {
	return b.text + perClaim*len(b.claims) + perPage*len(b.winners) + perRow*b.rows + perAside*len(b.aside)
}

func (b *batch) add(c *change) {
	b.claims = append(b.claims, c.claim)
	b.last = mark{c.sequence, c.id}
	switch c.disposition {
	case unusable:
		b.aside = append(b.aside, c)
		b.text += len(c.data[0])
	case writable:
		if c.identity.Property != 0 {
			b.aliases[c.identity.Property] = alias{c.identity, c.sequence}
		}
		b.overwrite(c)
	}
}

// overwrite gives each of an event's keys its value, in the memory of the one before.
func (b *batch) overwrite(c *change) {
	context, night := b.shared(c.context), 0
	for cell := range b.winners.cells(c.Keys) {
		if *cell == nil {
			*cell = &b.winnerSlab.take(1, winnersAtOnce)[0]
			b.rows++
		}
		w, data := *cell, c.data[night]
		if cap(w.data) < len(data) {
			w.data = b.textSlab.take(len(data)+len(data)/16, textAtOnce) // a later value may be a little longer
			b.text += cap(w.data)
		}
		*w = winner{c.sequence, c.identity.Property, append(w.data[:0], data...), context}
		night++
	}
}

// shared is the batch's one copy of a context, since most events repeat another's.
func (b *batch) shared(context model.Value) string {
	text, known := b.contexts[string(context)]
	if !known {
		text = string(context)
		b.contexts[text] = text
		b.text += perRow + len(text)
	}
	return text
}

func (b *batch) skip(gap model.Range) {
	b.gaps = b.gaps.Plus(gap)
	b.end = mark{sequence: gap.To}
}

// outcome is what a batch does to a store in a given state.
type outcome struct {
	next  state
	stale model.Ranges // events that the store has something as new for, on every key
	gaps  model.Ranges // those that another applier has not got past already
}

// advance is the store's state once the batch is in.
func (b *batch) advance(now state) (next state, gaps model.Ranges) {
	next = now
	next.exists = true
	next.floor = max(now.floor, b.floor)
	next.polledAt = max(now.polledAt, unixMilli(b.polledAt))
	if now.integration == 0 {
		next.integration = b.integration
	}
	if b.last.sequence > now.newest.sequence {
		next.newest = b.last
	}
	if b.end.sequence > now.cursor.sequence {
		next.cursor = b.end
	}
	return next, b.gaps.Within(model.Above(now.cursor.sequence))
}
