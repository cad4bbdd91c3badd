package target

import (
	"context"
	"errors"
	"fmt"

	"loomwatch/model"
	"loomwatch/model/index"
)

// run is one call of Apply.
type run struct {
	Job
	src    Source
	head   int64 // where a run from the cursor ends
	result Result
	meter  meter
}

// step is the next thing to apply: events of one block, or an accepted gap.
type step struct {
	part index.Part
	gap  model.Range
}

func (s step) isGap() bool { return s.part.Block == nil }

func headOf(snap *index.Snapshot) int64 { return max(snap.Head, snap.Cursor()) }

func (r *run) begin(ctx context.Context) error {
	snap := r.src.Snapshot()
	r.head = headOf(snap)
	if snap.FromFiles && r.Only == nil {
		r.Only = new(snap.Only(snap.Held))
	}
	if !snap.FromFiles && r.head == 0 && snap.PolledAt.IsZero() {
		return errors.New("the feed has not been read yet; run loomwatch sync, then apply again")
	}
	if err := r.check(r.head); err != nil {
		return err
	}
	// Only an event names the integration, and that is checked before any write.
	if snap.Integration.ID == 0 && len(snap.Held) == 0 {
		if unread := snap.Unread(); len(unread) > 0 {
			_, err := r.src.Await(ctx, unread.Max())
			return err
		}
	}
	return nil
}

// walk hands the run's steps to take, in sequence order. Without chosen events
// they cover unbroken history from just after cursor.
func (r *run) walk(ctx context.Context, cursor int64, take func(step) error) error {
	if r.Only != nil {
		r.meter.add(0, int64(r.Only.Len()))
		return takeAll(ctx, *r.Only, take)
	}
	r.meter.add(0, max(r.head-cursor, 0))
	snap, awaited := r.src.Snapshot(), int64(0)
	for cursor < r.head {
		rest := model.Range{From: cursor + 1, To: r.head}
		var err error
		if held, ok := leading(snap.Held, rest); ok {
			cursor, err = held.To, takeAll(ctx, snap.Only(model.Ranges{held}), take)
		} else if gap, ok := leading(lost(snap), rest); ok {
			if !r.AcceptGap {
				return newGapError(snap, gap)
			}
			r.meter.add(0, -gap.Len())
			cursor, err = gap.To, take(step{gap: gap})
		} else if awaited != rest.From {
			awaited = rest.From
			snap, err = r.src.Await(ctx, awaited)
		} else {
			return &UnreadError{awaited}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func takeAll(ctx context.Context, events index.Selection, take func(step) error) error {
	for _, part := range events.Parts() {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := take(step{part: part}); err != nil {
			return err
		}
	}
	return nil
}

// lost is the history that can never be read.
func lost(snap *index.Snapshot) model.Ranges {
	return snap.Gaps().Plus(snap.Pruned.Minus(snap.Held)...)
}

// leading is the unbroken start of r that lies in set.
func leading(set model.Ranges, r model.Range) (model.Range, bool) {
	if !set.Contains(r.From) {
		return model.Range{}, false
	}
	return set.Within(r)[0], true
}

// rows reads all of a part or fails, so that no cursor passes an event that was
// pruned after the walk saw it.
func (r *run) rows(part index.Part) ([]model.Row, error) {
	rows, err := part.Rows(r.src)
	if err == nil && len(rows) != part.Bits.Len() {
		err = fmt.Errorf("some of events %s left the archive during the run; apply again", index.BlockRange(part.Block.Number))
	}
	return rows, err
}
