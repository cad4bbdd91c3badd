package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"

	"loomwatch/feed/apply"
	"loomwatch/feed/database"
	"loomwatch/model"
)

// commitTries covers a dropped connection or a deadlock with the user's own
// queries. Longer trouble is the caller's to wait out.
const commitTries = 3

// lockWait is how long each try waits for a turn at a SQLite file.
const lockWait = 20 * time.Second

// commit writes a batch, or in a dry run only judges it, and counts it.
func (f *storeRun) commit(ctx context.Context, b *batch) error {
	snap := f.Source.Snapshot()
	b.integration, b.polledAt = cmp.Or(b.integration, snap.Integration.ID), snap.PolledAt

	var reported int64
	progress := func(fraction float64) {
		if share := int64(len(b.claims)) - readShare(len(b.claims)); !b.recovered {
			due := max(int64(fraction*float64(share)), reported)
			f.AddDone(due - reported)
			reported = due
		}
	}
	o, err := backoff.Retry(ctx, func() (o outcome, err error) {
		if f.DryRun {
			o, err = f.judge(ctx, f.db, f.now, b)
		} else {
			o, err = f.transact(ctx, b, progress)
		}
		err = f.explain(err)
		if err != nil && !apply.Retryable(err) {
			err = backoff.Permanent(err)
		}
		return o, err
	}, backoff.WithBackOff(&backoff.ExponentialBackOff{InitialInterval: f.retryWait, Multiplier: 2, MaxInterval: time.Minute}), backoff.WithMaxTries(commitTries))
	if err != nil {
		return err
	}
	progress(1)
	f.now = o.next
	f.count(b, o)
	if !f.DryRun && !snap.FromFiles {
		f.agreedHead.Store(apply.HeadOf(snap))
	}
	return nil
}

// judge works out what a batch does. A run's events ascend, so an earlier batch
// never makes a later one stale, and a dry run needs no memory of its own.
func (s *Store) judge(ctx context.Context, q querier, now state, b *batch) (o outcome, err error) {
	if err := s.sameIntegration(now.integration, b.integration); err != nil {
		return o, err
	}
	if now.cursor.sequence < b.after {
		return o, errors.New("its cursor moved back during the run")
	}
	o.next, o.gaps = b.advance(now)
	now.floor = o.next.floor
	// An unusable event's keys are a guess, so only the floor makes it stale.
	claims := slices.Clone(b.claims)
	for i, c := range claims {
		if c.disposition != writable {
			claims[i].Keys = model.Keys{}
		}
	}
	o.stale, err = covered(ctx, q, now, claims)
	return o, err
}

func (f *storeRun) transact(ctx context.Context, b *batch, progress func(float64)) (o outcome, err error) {
	if !f.now.exists {
		if err := f.create(ctx, b.integration); err != nil {
			return o, err
		}
	}
	err = f.inTx(ctx, func(tx *sql.Tx) error {
		now, err := f.readState(ctx, tx, f.lockRow)
		if err != nil {
			return err
		}
		if !now.exists {
			return errors.New("its cursor was removed during the run")
		}
		o, err = f.judge(ctx, tx, now, b)
		if err != nil {
			return err
		}
		if err := f.writeRows(ctx, tx, b, o.stale, progress); err != nil {
			return err
		}
		if err := f.writeUnapplied(ctx, tx, b, o.stale); err != nil {
			return err
		}
		if err := f.writeGaps(ctx, tx, o.gaps); err != nil {
			return err
		}
		return f.writeState(ctx, tx, o.next)
	})
	return o, err
}

// create makes the tables, and the row that every later transaction locks.
func (f *storeRun) create(ctx context.Context, integration int64) (err error) {
	f.db, err = f.database.Create()
	if err != nil {
		return err
	}
	if !f.now.hasTables {
		if err := f.inTx(ctx, func(tx *sql.Tx) error { return f.createTables(ctx, tx) }); err != nil {
			return err
		}
	}
	return f.inTx(ctx, func(tx *sql.Tx) error {
		w := f.inserter(ctx, tx, cursorTable, f.ifAbsent)
		w.add(0, integration, 0, schemaVersion)
		return w.flush()
	})
}

func (f *storeRun) inTx(ctx context.Context, work func(*sql.Tx) error) error {
	tx, err := backoff.Retry(ctx, func() (*sql.Tx, error) {
		tx, err := f.db.BeginTx(ctx, &sql.TxOptions{Isolation: f.isolation})
		if err != nil && f.database.Diagnose(err) != database.Locked {
			err = backoff.Permanent(err)
		}
		return tx, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(f.retryWait)), backoff.WithMaxElapsedTime(lockWait))
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit()
}

func (s *Store) writeRows(ctx context.Context, tx *sql.Tx, b *batch, stale model.Ranges, progress func(float64)) error {
	nights := s.inserter(ctx, tx, nightsTable, s.ifNewer)
	bookings := s.inserter(ctx, tx, bookingsTable, s.ifNewer)
	properties := s.inserter(ctx, tx, propertiesTable, s.ifNewer)
	dates := map[model.Night]any{}
	failed := func() error { return cmp.Or(nights.err, bookings.err, properties.err) }
	seen := 0
	for k, c := range b.winners.sorted() {
		if err := failed(); err != nil {
			return err
		}
		seen++
		if seen%4096 == 0 {
			progress(float64(seen) / float64(b.rows+1))
		}
		if stale.Contains(c.sequence) {
			continue
		}
		data := c.data[k.night-c.Nights.First]
		switch tableOf(k.Type) {
		case nightsTable:
			if dates[k.night] == nil {
				dates[k.night] = k.night.String()
			}
			nights.add(len(data)+len(c.context), subjectOf(k.Stream), k.Type.String(), dates[k.night],
				c.sequence, string(data), string(c.context))
		case bookingsTable:
			bookings.add(len(data), subjectOf(k.Stream), orNull(c.property), c.sequence, string(data))
		default:
			properties.add(len(data), subjectOf(k.Stream), k.Type.String(), c.sequence, string(data))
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
func (s *Store) writeGaps(ctx context.Context, tx *sql.Tx, added model.Ranges) error {
	if len(added) == 0 {
		return nil
	}
	gaps, err := readGaps(ctx, tx)
	if err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, "DELETE FROM loomwatch_gaps"); err != nil {
		return err
	}
	w := s.inserter(ctx, tx, gapsTable, s.ifAbsent)
	for _, gap := range gaps.Plus(added...) {
		w.add(0, gap.From, gap.To)
	}
	return w.flush()
}

// count adds a committed batch to the result.
func (f *storeRun) count(b *batch, o outcome) {
	r := &f.Result
	var held model.Ranges
	for _, c := range b.claims {
		stale := o.stale.Contains(c.sequence)
		switch {
		case b.recovered:
			r.Recovered++
		case c.disposition == superseded:
			r.Superseded++
		case c.disposition == ping:
			r.Pings++
		case stale:
			r.Stale++
		case c.disposition == unusable:
			r.SetAside++
		default:
			r.Applied++
		}
		if c.disposition != superseded && (c.disposition != unusable || stale) {
			held = held.Extended(c.sequence)
		}
	}
	for _, c := range b.aside {
		if len(r.Reasons) < model.MaxExamples && !o.stale.Contains(c.sequence) {
			r.Reasons = append(r.Reasons, model.Aside{Sequence: c.sequence, Reason: c.reason})
		}
	}
	r.Accepted = r.Accepted.Plus(held...)
	f.AddGaps(o.gaps...)
	r.CursorAfter = new(o.next.cursor.sequence)
}
