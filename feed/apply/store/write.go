package store

import (
	"cmp"

	"loomwatch/model"
)

func (c *session) writeRows(b *batch, stale model.Ranges, progress func(float64)) error {
	nights := c.inserter(nightsTable, c.ifNewer)
	bookings := c.inserter(bookingsTable, c.ifNewer)
	properties := c.inserter(propertiesTable, c.ifNewer)
	dates := map[model.Night]any{}
	failed := func() error { return cmp.Or(nights.err, bookings.err, properties.err) }
	seen := 0
	for k, winner := range b.winners.sorted() {
		if err := failed(); err != nil {
			return err
		}
		seen++
		if seen%4096 == 0 {
			progress(float64(seen) / float64(b.rows+1))
		}
		if stale.Contains(winner.sequence) {
			continue
		}
		data := winner.data
		switch tableOf(k.Type) {
		case nightsTable:
			if dates[k.night] == nil {
				dates[k.night] = k.night.String()
			}
			nights.add(len(data)+len(winner.context), subjectOf(k.Stream), k.Type.String(), dates[k.night],
				winner.sequence, string(data), winner.context)
		case bookingsTable:
			bookings.add(len(data), subjectOf(k.Stream), orNull(winner.property), winner.sequence, string(data))
		default:
			properties.add(len(data), subjectOf(k.Stream), k.Type.String(), winner.sequence, string(data))
		}
	}
	// A full disk ends SQLite's transaction, so a statement after a failure would commit on its own.
	for _, w := range []*inserter{nights, bookings, properties} {
		if failed() == nil {
			w.err = w.flush()
		}
	}
	return failed()
}

// writeGaps keeps the table's ranges merged, however many runs passed them.
func (c *session) writeGaps(added model.Ranges) error {
	if len(added) == 0 {
		return nil
	}
	gaps, err := c.readGaps()
	if err != nil {
		return err
	}
	if err := c.exec(gapsTable.writing(), "DELETE FROM loomwatch_gaps"); err != nil {
		return err
	}
	w := c.inserter(gapsTable, c.ifAbsent)
	for _, gap := range gaps.Plus(added...) {
		w.add(0, gap.From, gap.To)
	}
	return w.flush()
}
