package model

import (
	"bytes"
	"context"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Workers is how many goroutines parallel work should use. A program may allow
// itself more threads than it has cores, so that its screen never waits for one.
func Workers() int { return min(runtime.NumCPU(), runtime.GOMAXPROCS(0)) }

// Fetch reads and decodes the given events, each block once. Events that are
// not held are absent from the result.
func Fetch(ctx context.Context, r Reader, sequences ...int64) (map[int64]*Record, error) {
	byBlock := map[int64][]int64{}
	for _, seq := range sequences {
		byBlock[BlockOf(seq)] = append(byBlock[BlockOf(seq)], seq)
	}
	records := make(map[int64]*Record, len(sequences))
	var mu sync.Mutex
	var readers errgroup.Group
	readers.SetLimit(Workers())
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

// owners tells by identity whether an event is about one of the properties.
func (s *Snapshot) owners(properties ...int64) []bool {
	owned := make([]bool, len(s.Identities))
	for ref, id := range s.Identities {
		owned[ref] = ref > 0 && slices.Contains(properties, id.Property)
	}
	return owned
}
