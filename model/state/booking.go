package state

import (
	"context"
	"slices"

	"loomwatch/model"
	"loomwatch/model/index"
)

// BookingStep is one event of a booking's story.
type BookingStep struct {
	*model.Record
	// Before is the previous event. It is nil for the first one held, which is the one that
	// made the booking if Made says so.
	Before *model.Record
	Made   bool
	Since  // what this event did
	// Missed says that the endpoint has not accepted it. Overtaken adds that it has
	// accepted a later one, so that nothing is stale because of it.
	Missed, Overtaken bool
}

// BookingStory lists a booking's events, oldest first. It takes the key of their headers.
func BookingStory(ctx context.Context, s *index.Snapshot, r index.Reader, booking uint64) ([]BookingStep, error) {
	var entries []index.Entry
	var sequences []int64
	var lastAccepted int64
	for e := range s.Entries(model.Everything) {
		if e.Booking != booking {
			continue
		}
		entries, sequences = append(entries, e), append(sequences, e.Sequence)
		if e.Status == model.Delivered {
			lastAccepted = e.Sequence
		}
	}
	records, err := index.Fetch(ctx, r, sequences...)
	entries = slices.DeleteFunc(entries, func(e index.Entry) bool { return records[e.Sequence] == nil })
	steps := make([]BookingStep, len(entries))
	for i, e := range entries {
		step := &steps[i]
		step.Record, step.Missed = records[e.Sequence], e.Status != model.Delivered && e.Status != model.NoStatus
		step.Overtaken = step.Missed && lastAccepted > e.Sequence
		if i == 0 {
			step.Made, step.Cancelled = isFirstVersion(s, step.Record), e.Cancelled
			continue
		}
		step.Before, step.Since = steps[i-1].Record, changeOf(s, entries[i-1], e)
	}
	return steps, err
}

// isFirstVersion goes by the booking's revision or, without one, by whether every
// earlier event of the feed is held.
func isFirstVersion(s *index.Snapshot, r *model.Record) bool {
	if revision, given := r.Event.Data.Field(model.Revision).Number(); given {
		return revision <= 1
	}
	return s.Held.Covers(model.Range{From: 1, To: r.Sequence})
}
