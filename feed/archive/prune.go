package archive

import (
	"cmp"
	"database/sql"
	"maps"
	"slices"

	"loomwatch/model"
	"loomwatch/model/index"
)

// Prune drops for good the sequences that choose picks from the current index,
// held or not, and hands the space back. It is one transaction.
func (a *Archive) Prune(choose func(*index.Snapshot) model.Ranges) error {
	err := a.write(func(w *writer) error {
		drop := choose(w.snapshot)
		if err := w.keepStays(w.snapshot.Only(drop)); err != nil {
			return err
		}
		return w.prune(drop)
	})
	if err != nil {
		return err
	}
	// The commit moved live pages over the freed ones; this cuts the file short.
	_, err = a.db.Exec(`PRAGMA wal_checkpoint(TRUNCATE)`)
	return a.explain(cmp.Or(err, a.removeImage()))
}

func (w *writer) prune(drop model.Ranges) error {
	w.state.Pruned = w.state.Pruned.Plus(drop...)
	for _, part := range w.snapshot.Only(drop).Parts() {
		if err := w.drop(part, drop); err != nil {
			return err
		}
	}
	return w.dropBookingDifferences(drop)
}

// drop leaves an emptied block's header row, which tells other processes.
func (w *writer) drop(part index.Part, drop model.Ranges) error {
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

// keepStays notes the nights, and nothing else, of the bookings that are delivered,
// about to be dropped and not yet over. Should a later change to one fail, they are
// what it leaves stale.
func (w *writer) keepStays(dropped index.Selection) error {
	stays := map[uint64]model.Span{}
	maps.Copy(stays, w.snapshot.PrunedStays)
	for e := range dropped.Entries() {
		switch {
		case e.Booking == 0 || e.Status != model.Delivered:
		case e.Cancelled:
			delete(stays, e.Booking)
		default:
			stays[e.Booking] = e.Nights()
		}
	}
	// The first prune makes the table, so an archive may lack it.
	_, err := w.tx.Exec(`DROP TABLE IF EXISTS pruned_stays;
		CREATE TABLE pruned_stays (booking INTEGER PRIMARY KEY, first_night INTEGER NOT NULL, nights INTEGER NOT NULL)`)
	tonight := model.Tonight(w.snapshot.PolledAt.Add(-max(w.snapshot.ClockOffset, 0)))
	for booking, stay := range stays {
		if err == nil && stay.End() > tonight {
			_, err = w.tx.Exec(`INSERT INTO pruned_stays VALUES (?, ?, ?)`, int64(booking), stay.First, stay.Count)
		}
	}
	return err
}

func loadPrunedStays(tx *sql.Tx) (map[uint64]model.Span, error) {
	var tables int
	if err := tx.QueryRow(`SELECT COUNT(*) FROM sqlite_schema WHERE name = 'pruned_stays'`).Scan(&tables); tables == 0 {
		return nil, err
	}
	stays := map[uint64]model.Span{}
	return stays, each(tx, func(rows *sql.Rows) error {
		var booking int64
		var stay model.Span
		err := rows.Scan(&booking, &stay.First, &stay.Count)
		stays[uint64(booking)] = stay
		return err
	}, `SELECT booking, first_night, nights FROM pruned_stays`)
}
