package store

import (
	"cmp"
	"context"
	"database/sql"
	"time"

	"golang.org/x/sync/errgroup"

	"loomwatch/feed/apply"
	"loomwatch/model"
)

// storeRun is one run against a store. Once the pipeline is running, its writer
// alone uses db, now and the result.
type storeRun struct {
	*Store
	*apply.Run
	db  *sql.DB // nil while there is no file
	now state   // as of the last batch; in a dry run, as it would be

	aliasesCheck aliasesCheck
}

// decoded is a step whose events are being decoded in the background.
type decoded struct {
	apply.Step
	done    chan struct{}
	changes []*change
	err     error
}

// fill walks, decodes, batches and writes, all at once. What was read before the
// walk had to stop is still written; stop is the reason it had to.
func (f *storeRun) fill(ctx context.Context) (stop, err error) {
	first, err := f.firstBatch()
	if err != nil {
		return nil, err
	}
	cursor, isNew := max(first.after, first.end.sequence), !f.now.exists
	f.Result.Created = f.Result.Created || isNew
	steps := make(chan *decoded, min(2*model.Workers(), 8))
	batches, written := make(chan *batch), make(chan struct{}, 1)
	g, running := errgroup.WithContext(ctx)
	g.Go(func() error {
		defer close(steps)
		stop = f.Walk(running, cursor, func(next apply.Step) error {
			d := &decoded{Step: next, done: make(chan struct{})}
			g.Go(func() error { f.decode(d); return nil })
			return pass(running, steps, d)
		})
		return nil
	})
	g.Go(func() error {
		defer close(batches)
		return f.gather(running, first, steps, batches, written)
	})
	g.Go(func() error {
		for b := range batches {
			if err := f.commit(running, b); err != nil {
				return err
			}
			written <- struct{}{}
		}
		return nil
	})
	err = g.Wait()
	if err == nil && stop == nil && isNew && !f.now.exists {
		// Even a run that found nothing leaves tables to query.
		err = f.commit(ctx, newBatch(0))
	}
	return stop, err
}

func pass[T any](ctx context.Context, to chan<- T, v T) error {
	select {
	case to <- v:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// firstBatch starts at the cursor, and carries what After says.
func (f *storeRun) firstBatch() (b *batch, err error) {
	if f.Only != nil {
		return newBatch(0), nil
	}
	b = newBatch(f.now.cursor.sequence)
	if f.After != nil && *f.After > f.now.floor {
		b.floor = *f.After
	}
	if b.floor > b.after {
		b.skip(model.Range{From: b.after + 1, To: b.floor})
		b.end.id, err = idAt(f.Source, f.Source.Snapshot(), b.floor)
	}
	return b, err
}

func (f *storeRun) decode(d *decoded) {
	defer close(d.done)
	if d.IsGap() {
		return
	}
	var rows []model.Row
	rows, d.err = f.Rows(d.Part)
	d.changes = make([]*change, len(rows))
	for i, row := range rows {
		d.changes[i] = newChange(row)
	}
}

// roomForBatches is what the batch being written and the next may take together. The
// index grows with the feed, and up to half of batchBytes makes way for it.
func (f *storeRun) roomForBatches() int {
	const indexPerEvent = 32
	snap := f.Source.Snapshot()
	events := snap.Len() + min(snap.Unread().Len(), int64(f.batchBytes))
	return f.batchBytes - int(min(indexPerEvent*events, int64(f.batchBytes/2)))
}

// gather folds steps into a batch until it is full or old, and hands it over once the
// one before has been written.
func (f *storeRun) gather(ctx context.Context, b *batch, steps <-chan *decoded,
	batches chan<- *batch, written <-chan struct{}) error {
	age := time.NewTimer(batchAge)
	defer age.Stop()
	room := f.roomForBatches()
	due, writing, writingBytes := false, false, 0
	for steps != nil || !b.empty() {
		input, output := steps, batches
		full := !b.empty() && b.size()+writingBytes >= room
		if full {
			input = nil
		}
		if ready := full || due || steps == nil; !ready || writing || b.empty() {
			output = nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-age.C:
			due = true
		case <-written:
			writing, writingBytes = false, 0
		case output <- b:
			due, writing, writingBytes = false, true, b.size()
			b = newBatch(max(b.after, b.end.sequence))
			age.Reset(batchAge)
		case d, more := <-input:
			if !more {
				steps = nil
			} else if err := f.fold(b, d); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *storeRun) fold(b *batch, d *decoded) error {
	<-d.done
	if d.err != nil {
		return d.err
	}
	if d.Erased {
		b.end, b.passedErased = mark{sequence: d.Gap.To}, true
		return nil
	}
	if d.IsGap() {
		b.skip(d.Gap)
		return nil
	}
	b.integration = cmp.Or(b.integration, f.Source.Snapshot().Integration.ID)
	before := len(b.claims)
	for _, c := range d.changes {
		if err := f.sameIntegration(b.integration, c.integration); err != nil {
			return err
		}
		b.integration = cmp.Or(b.integration, c.integration)
		b.add(c)
	}
	if f.Only == nil {
		b.end = b.last
	}
	f.AddDone(readShare(len(b.claims)) - readShare(before))
	return nil
}

// readShare is how many of a batch's events count as done once they are read.
// The rest follow as it is written, so that progress does not move in leaps.
func readShare(events int) int64 { return int64(events / 3) }
