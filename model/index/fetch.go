package index

import (
	"bytes"
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"loomwatch/model"
)

// Fetch reads and decodes the given events, each block once. Events that are
// not held are absent from the result.
func Fetch(ctx context.Context, r Reader, sequences ...int64) (map[int64]*model.Record, error) {
	byBlock := map[int64][]int64{}
	for _, seq := range sequences {
		byBlock[BlockOf(seq)] = append(byBlock[BlockOf(seq)], seq)
	}
	records := make(map[int64]*model.Record, len(sequences))
	var mu sync.Mutex
	var readers errgroup.Group
	readers.SetLimit(model.Workers())
	for block, wanted := range byBlock {
		readers.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			rows, err := r.Rows(block)
			for _, row := range rows {
				if slices.Contains(wanted, row.Sequence) {
					row.Envelope = bytes.Clone(row.Envelope) // or it would pin its whole block
					record := row.Decode()
					mu.Lock()
					records[row.Sequence] = &record
					mu.Unlock()
				}
			}
			return err
		})
	}
	return records, readers.Wait()
}

// Reader gives the stored bytes behind a snapshot. The store may be ahead of
// the snapshot, so callers go by sequence, never by position. Its methods are
// safe for concurrent use.
type Reader interface {
	// Rows lists a block's rows in sequence order.
	Rows(block int64) ([]model.Row, error)
	// Envelopes fills into with a block's envelopes, reusing its memory.
	Envelopes(block int64, into *Envelopes) error
}

// Envelopes is the bytes of one block, for searching.
type Envelopes struct {
	Data   []byte            // the memory behind BySlot, to be used again
	BySlot [BlockSize][]byte // slices of Data; nil where none is held
}

var spareEnvelopes = sync.Pool{New: func() any { return new(Envelopes) }}

// ReadEach hands over the envelopes of n events, which are in sequence order. It reads
// each block once, on every core, so use runs concurrently. It must not keep the
// envelope, and is not called for one that is no longer held.
func ReadEach(ctx context.Context, r Reader, n int, sequence func(i int) int64, use func(i int, envelope []byte)) error {
	var starts []int // of each block's events
	for i := range n {
		if i == 0 || BlockOf(sequence(i)) != BlockOf(sequence(i-1)) {
			starts = append(starts, i)
		}
	}
	starts = append(starts, n)
	return model.Parallel(ctx, len(starts)-1, func(part int) error {
		envelopes := spareEnvelopes.Get().(*Envelopes)
		defer spareEnvelopes.Put(envelopes)
		envelopes.BySlot = [BlockSize][]byte{}
		if err := r.Envelopes(BlockOf(sequence(starts[part])), envelopes); err != nil {
			return err
		}
		for i := starts[part]; i < starts[part+1]; i++ {
			if envelope := envelopes.BySlot[SlotOf(sequence(i))]; envelope != nil {
				use(i, envelope)
			}
		}
		return nil
	})
}
