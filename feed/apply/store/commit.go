package store

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"loomwatch/feed/apply"
	"loomwatch/model"
)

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
	var o outcome
	err := f.retry(ctx, apply.Retryable, func() (err error) {
		if f.DryRun {
			o, err = f.judge(f.session(ctx, f.db), f.now, b)
		} else {
			o, err = f.transact(ctx, b, progress)
		}
		return err
	})
	if err != nil {
		return err
	}
	progress(1)
	f.now = o.next
	f.count(b, o)
	f.aliasesCheck.note(b.aliases)
	if !f.DryRun && !snap.FromFiles {
		f.agreedHead.Store(apply.HeadOf(snap))
	}
	return nil
}

// judge works out what a batch does. A run's events ascend, so an earlier batch
// never makes a later one stale, and a dry run needs no memory of its own.
func (s *Store) judge(on *session, now state, b *batch) (o outcome, err error) {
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
	o.stale, err = covered(on, now, claims)
	return o, err
}

func (f *storeRun) transact(ctx context.Context, b *batch, progress func(float64)) (o outcome, err error) {
	if !f.now.exists {
		if err := f.create(ctx, b.integration); err != nil {
			return o, err
		}
	}
	err = f.inTx(ctx, f.db, func(tx *session) error {
		now, err := tx.readState(f.lockRow)
		if err != nil {
			return err
		}
		if !now.exists {
			return errors.New("its cursor was removed during the run")
		}
		o, err = f.judge(tx, now, b)
		if err != nil {
			return err
		}
		if err := tx.writeRows(b, o.stale, progress); err != nil {
			return err
		}
		if f.keepsAliases() {
			if err := tx.writeAliases(b.aliases, o.next.floor); err != nil {
				return err
			}
		}
		if err := tx.writeUnapplied(b, o.stale); err != nil {
			return err
		}
		if err := tx.writeGaps(o.gaps); err != nil {
			return err
		}
		return tx.writeState(o.next)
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
		if err := f.inTx(ctx, f.db, func(tx *session) error { return tx.createTables(firstTables) }); err != nil {
			return err
		}
		if err := f.checkAliases(ctx); err != nil {
			return err
		}
	}
	return f.inTx(ctx, f.db, func(tx *session) error {
		w := tx.inserter(cursorTable, f.ifAbsent)
		w.add(0, integration, 0, schemaVersion)
		return w.flush()
	})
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
