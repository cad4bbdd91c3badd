package apply

import (
	"context"
	"fmt"

	"loomwatch/model"
	"loomwatch/model/index"
)

// Step is the next thing to apply: events of one block, or an accepted gap.
type Step struct {
	Erased bool // the gap is only a booking that was erased, so the cursor passes it unrecorded
	Part   index.Part
	Gap    model.Range
}

// IsGap reports whether the step is a gap rather than events.
func (s Step) IsGap() bool { return s.Part.Block == nil }

// HeadOf is the highest sequence that is known to exist.
func HeadOf(snap *index.Snapshot) int64 { return max(snap.Head, snap.Cursor()) }

// Walk hands the run's steps to take, in sequence order. Without chosen events
// they cover unbroken history from just after cursor.
func (r *Run) Walk(ctx context.Context, cursor int64, take func(Step) error) error {
	if r.Only != nil {
		r.meter.add(0, int64(r.Only.Len()))
		return TakeAll(ctx, *r.Only, take)
	}
	r.meter.add(0, max(r.Head-cursor, 0))
	snap, awaited := r.Source.Snapshot(), int64(0)
	for cursor < r.Head {
		rest := model.Range{From: cursor + 1, To: r.Head}
		var err error
		if held, ok := leading(snap.Held, rest); ok {
			cursor, err = held.To, TakeAll(ctx, snap.Only(model.Ranges{held}), take)
		} else if erased, ok := leading(snap.Erased, rest); ok {
			r.meter.add(0, -erased.Len())
			r.erased = r.erased.Plus(erased)
			cursor, err = erased.To, take(Step{Gap: erased, Erased: true})
		} else if gap, ok := leading(lost(snap), rest); ok {
			if !r.AcceptGap {
				return StopAtGap(snap, gap)
			}
			r.meter.add(0, -gap.Len())
			cursor, err = gap.To, take(Step{Gap: gap})
		} else if awaited != rest.From {
			awaited = rest.From
			snap, err = r.Source.Await(ctx, awaited)
		} else {
			return &UnreadError{awaited}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// TakeAll hands events to take, a block at a time.
func TakeAll(ctx context.Context, events index.Selection, take func(Step) error) error {
	for _, part := range events.Parts() {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := take(Step{Part: part}); err != nil {
			return err
		}
	}
	return nil
}

// lost is the history that can never be read.
func lost(snap *index.Snapshot) model.Ranges {
	return snap.Gaps().Plus(snap.Pruned.Minus(snap.Held).Minus(snap.Erased)...)
}

// leading is the unbroken start of r that lies in set.
func leading(set model.Ranges, r model.Range) (model.Range, bool) {
	if !set.Contains(r.From) {
		return model.Range{}, false
	}
	return set.Within(r)[0], true
}

// Rows reads all of a part or fails, so that no cursor passes an event that was
// pruned after the walk saw it.
func (r *Run) Rows(part index.Part) ([]model.Row, error) {
	rows, err := part.Rows(r.Source)
	if err == nil && len(rows) != part.Bits.Len() {
		err = fmt.Errorf("some of events %s left the archive during the run; apply again", index.BlockRange(part.Block.Number))
	}
	return rows, err
}
