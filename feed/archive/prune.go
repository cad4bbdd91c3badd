package archive

import (
	"slices"

	"loomwatch/model"
)

// Prune drops for good the sequences that choose picks from the current index,
// held or not, and hands the space back. It is one transaction.
func (a *Archive) Prune(choose func(*model.Snapshot) model.Ranges) error {
	err := a.write(func(w *writer) error {
		drop := choose(w.snapshot)
		w.state.Pruned = w.state.Pruned.Plus(drop...)
		for _, part := range w.snapshot.Only(drop).Parts() {
			if err := w.drop(part, drop); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	// The commit moved live pages over the freed ones; this cuts the file short.
	_, err = a.db.Exec(`PRAGMA wal_checkpoint(TRUNCATE)`)
	return a.explain(err)
}

// drop leaves an emptied block's header row, which tells other processes.
func (w *writer) drop(part model.Part, drop model.Ranges) error {
	number := part.Block.Number
	if part.Bits.Len() == len(part.Block.Headers) {
		if _, err := w.tx.Exec(`DELETE FROM envelopes WHERE block = ?1; DELETE FROM statuses WHERE block = ?1`, number); err != nil {
			return err
		}
		return w.putHeaders(number, nil, nil)
	}
	rows, err := w.readRows(w.tx, number)
	if err != nil {
		return err
	}
	rows = slices.DeleteFunc(rows, func(r model.Row) bool { return drop.Contains(r.Sequence) })
	return w.put(number, w.packRows(rows), decode(rows), nil)
}
