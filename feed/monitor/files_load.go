package monitor

import (
	"errors"
	"fmt"
	"io"

	"golang.org/x/sync/errgroup"

	"loomwatch/feed/archive"
	"loomwatch/feed/file"
	"loomwatch/model"
	"loomwatch/model/index"
)

// Rows in random order rewrite nearly every block they touch, so they are merged
// in large batches.
const shuffledBatch = 100_000

// loadFile decodes on one core and stores on another.
func (m *Monitor) loadFile(a *archive.Archive, in *input, source io.Reader) (file.Summary, error) {
	batches := make(chan []model.Record, 1)
	g, ctx := errgroup.WithContext(m.ctx)
	var summary file.Summary
	g.Go(func() (err error) {
		defer close(batches)
		summary, err = m.fileOptions().Read(in.name, source, func(records []model.Record) error {
			select {
			case batches <- records:
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
		return err
	})
	g.Go(func() error {
		var waiting []model.Record
		for records := range batches {
			waiting = append(waiting, records...)
			if scattered(waiting) && len(waiting) < shuffledBatch {
				continue
			}
			if err := storeRecords(a, in, waiting); err != nil {
				return err
			}
			waiting = nil
		}
		return storeRecords(a, in, waiting)
	})
	if err := g.Wait(); err != nil {
		return summary, err
	}
	return summary, a.Merge(&archive.Page{Head: summary.Head})
}

// scattered reports whether most records lie in another block than the one before.
func scattered(records []model.Record) bool {
	jumps := 0
	for i := 1; i < len(records); i++ {
		if index.BlockOf(records[i].Sequence) != index.BlockOf(records[i-1].Sequence) {
			jumps++
		}
	}
	return jumps > len(records)/2
}

func storeRecords(a *archive.Archive, in *input, records []model.Record) error {
	const remedy = "sequences belong to one feed, so open such files separately"
	integration := a.Snapshot().Integration
	for i := range records {
		if records[i].Event.OriginalSHA256 != "" {
			in.redacted.Store(true)
		}
		named := records[i].Event.Integration
		if integration.ID == 0 {
			integration = named
		}
		if named.ID != 0 && named.ID != integration.ID {
			return fmt.Errorf("%s: event %d is from integration %d, and others are from %d; %s",
				in.name, records[i].Sequence, named.ID, integration.ID, remedy)
		}
	}
	page := a.Prepare(records)
	page.Integration = integration
	err := a.Merge(page)
	if errors.Is(err, archive.ErrOtherFeed) {
		return fmt.Errorf("%s: %w; %s", in.name, err, remedy)
	}
	return err
}
