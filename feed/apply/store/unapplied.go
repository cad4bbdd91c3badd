package store

import (
	"context"
	"fmt"
	"slices"

	"loomwatch/model"
	"loomwatch/model/index"
)

// SetAside lists the events in loomwatch_unapplied.
func (s *Store) SetAside(ctx context.Context) (aside model.Ranges, _ error) {
	db, now, err := s.peek(ctx)
	if now.exists && err == nil {
		var sequence int64
		err = s.session(ctx, db).eachRow(unappliedTable.reading(), "SELECT sequence FROM loomwatch_unapplied ORDER BY sequence",
			[]any{&sequence}, func() { aside = aside.Extended(sequence) })
	}
	return aside, s.explain(err)
}

func (c *session) writeUnapplied(b *batch, stale model.Ranges) error {
	if b.recovered {
		var sequences []int64
		for _, claim := range b.claims {
			sequences = append(sequences, claim.sequence)
		}
		for chunk := range slices.Chunk(sequences, maxListed) {
			statement := "DELETE FROM loomwatch_unapplied WHERE sequence IN " + sqlList(chunk)
			if err := c.exec(unappliedTable.writing(), statement); err != nil {
				return err
			}
		}
	}
	w := c.inserter(unappliedTable, c.ifAbsent)
	for _, aside := range b.aside {
		if !stale.Contains(aside.sequence) {
			w.add(len(aside.data[0]), aside.sequence, aside.reason, []byte(aside.data[0]))
		}
	}
	return w.flush()
}

// recoverUnapplied applies what an earlier release set aside and this one
// understands, and drops what has been superseded since.
func (f *storeRun) recoverUnapplied(ctx context.Context) error {
	snap := f.Source.Snapshot()
	for after, more := int64(0), true; more; {
		b := newBatch(0)
		b.recovered, more = true, false
		var row model.Row
		query := fmt.Sprintf("SELECT sequence, envelope FROM loomwatch_unapplied WHERE sequence > %d ORDER BY sequence LIMIT %d",
			after, index.BlockSize)
		err := f.session(ctx, f.db).eachRow(unappliedTable.reading(), query, []any{&row.Sequence, &row.Envelope}, func() {
			after, more, row.Status = row.Sequence, true, model.NoStatus
			if e, held := snap.Find(row.Sequence); held {
				row.Status = e.Status
			}
			if c := newChange(row); c.disposition != unusable {
				b.add(c)
			}
		})
		if err != nil {
			return f.explain(err)
		}
		if !b.empty() {
			if err := f.commit(ctx, b); err != nil {
				return err
			}
		}
	}
	return nil
}
