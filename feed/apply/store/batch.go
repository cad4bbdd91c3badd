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
	winners      grid[*change]
	aside        []*change
	rows         int // keys that have a winner
	live         int // bytes held by winners and events set aside
	aliases      aliases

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

// mark is a sequence with its event's id, if that is known.
type mark struct {
	sequence int64
	id       string
}

func newBatch(after int64) *batch {
	return &batch{winners: grid[*change]{}, aliases: aliases{}, after: after}
}

func (b *batch) empty() bool {
	return len(b.claims) == 0 && len(b.gaps) == 0 && b.floor == 0 && !b.passedErased
}

// size is roughly the batch's memory.
func (b *batch) size() int {
	const perClaim, perPage = 48, 200
	return b.live + perClaim*len(b.claims) + perPage*len(b.winners)
}

func (b *batch) add(c *change) {
	b.claims = append(b.claims, c.claim)
	b.last = mark{c.sequence, c.id}
	switch c.disposition {
	case unusable:
		b.aside = append(b.aside, c)
		b.live += c.size
	case writable:
		b.live += c.size
		if c.identity.Property != 0 {
			b.aliases[c.identity.Property] = alias{c.identity, c.sequence}
		}
		c.wins = c.Nights.Count
		for cell := range b.winners.cells(c.Keys) {
			b.displace(*cell)
			*cell = c
		}
	}
}

// displace takes a key from the event that held it, if any did.
func (b *batch) displace(loser *change) {
	if loser == nil {
		b.rows++
		return
	}
	loser.wins--
	if loser.wins == 0 {
		b.live -= loser.size
	}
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
