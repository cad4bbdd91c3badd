// Package store applies events to loomwatch's tables in a SQL database.
//
//	steps → changes, decoded in parallel → batch → one transaction
//
// A batch keeps only the newest event of each key. Its transaction locks the
// store's single cursor row, so appliers take turns, and writes rows and cursor
// together. Apply-if-newer is part of the upsert itself. A dialect supplies the
// column types and the spelling of that upsert, and no rules.
package store

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"loomwatch/feed/apply"
	"loomwatch/feed/database"
	"loomwatch/model"
	"loomwatch/model/index"
)

// Writing a key once for many events is where the speed comes from, so batches
// are as large as memory and the loss from a kill allow.
const (
	batchBytes = 100 << 20
	batchAge   = 5 * time.Second
)

// Store is a SQL database that holds loomwatch's tables. It implements apply.Target.
type Store struct {
	dialect
	database   *database.Database
	retryWait  time.Duration
	batchBytes int

	agreedHead atomic.Int64 // the head when store and feed last proved to match
	reviewed   atomic.Bool  // this release has tried everything in loomwatch_unapplied

	lastAliasesCheck atomic.Pointer[aliasesCheck]
}

// New prepares a store without touching it.
func New(u database.URL) *Store {
	return &Store{
		dialect: dialects[u.Engine], database: database.New(u, limits), retryWait: 250 * time.Millisecond, batchBytes: batchBytes,
	}
}

// Close drops the store's connections.
func (s *Store) Close() error { return s.database.Close() }

// advice is what to do about the causes that mean more for a store than for any database.
var advice = map[database.Cause]string{
	database.Denied:   "the user needs CREATE for the first run, then SELECT, INSERT, UPDATE and DELETE on the loomwatch_ tables",
	database.ReadOnly: "point the target at a server that takes writes",
	database.NoColumn: "its loomwatch_ tables are not as loomwatch made them; drop them, or use another database",
	database.NoTable:  "one of its loomwatch_ tables is missing; restore it, or drop the others and start again",
	database.Damaged:  "it was left as it is; restore it from a backup, or apply to a new file",
}

// explain gives a database's error the store's name, advice and its kind.
func (s *Store) explain(err error) error {
	if err == nil || apply.HasKind(err) {
		return err
	}
	e := s.database.Explain(err)
	e.Advice = cmp.Or(advice[e.Cause], e.Advice)
	switch {
	case e.Cause == database.BadOptions:
		return apply.Errorf(apply.ErrUsage, "%w", e)
	case !e.Cause.MayPass():
		return apply.Errorf(apply.ErrSetup, "%w", e)
	}
	return e
}

// Position reads the cursor's row, and what the store has passed over.
func (s *Store) Position(ctx context.Context) (apply.Position, error) {
	db, now, err := s.peek(ctx)
	if !now.exists || err != nil {
		return apply.Position{}, s.explain(err)
	}
	p := apply.Position{Exists: true, Integration: now.integration, Cursor: now.cursor.sequence, EventID: now.cursor.id, Floor: now.floor}
	c := s.session(ctx, db)
	p.Gaps, err = c.readGaps()
	if err == nil {
		err = c.scan(unappliedTable.reading(), "SELECT COUNT(*) FROM loomwatch_unapplied", &p.Unapplied)
	}
	if err != nil {
		return apply.Position{}, s.explain(err)
	}
	return p, nil
}

// Holds lists those of the events that the store has, or has something newer for.
func (s *Store) Holds(ctx context.Context, src apply.Source, events index.Selection) (model.Ranges, error) {
	db, now, err := s.peek(ctx)
	if !now.exists || err != nil {
		return nil, s.explain(err)
	}
	if err := s.verify(ctx, db, src, now); err != nil {
		return nil, err
	}
	var claims []claim
	var pings model.Ranges
	err = apply.TakeAll(ctx, events, func(next apply.Step) error {
		rows, err := next.Part.Rows(src)
		for _, row := range rows {
			row.Status = model.NoStatus // only the keys matter here
			if c := newChange(row); c.disposition == ping {
				pings = pings.Extended(c.sequence)
			} else {
				claims = append(claims, c.claim)
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	held, err := covered(s.session(ctx, db), now, claims)
	if err != nil {
		return nil, s.explain(err)
	}
	return held.Plus(pings...), nil
}

// Apply writes the job's events.
func (s *Store) Apply(ctx context.Context, src apply.Source, job apply.Job) (model.ApplyResult, error) {
	return apply.Do(ctx, s.database.String(), src, job, s.write)
}

func (s *Store) write(ctx context.Context, r *apply.Run) error {
	f := &storeRun{Store: s, Run: r}
	err := f.retry(ctx, timedOut, func() (err error) {
		f.db, f.now, err = s.peek(ctx)
		return err
	})
	if err != nil {
		return err
	}
	now := f.now
	if now.exists {
		r.Result.CursorBefore, r.Result.CursorAfter = new(now.cursor.sequence), new(now.cursor.sequence)
	}
	if err := s.sameIntegration(now.integration, r.Source.Snapshot().Integration.ID); err != nil {
		return err
	}
	if err := s.verifyNamed(r, now); err != nil {
		return err
	}
	if err := now.awaitMarks(ctx, r.Source); err != nil {
		return err
	}
	if err := s.verify(ctx, f.db, r.Source, now); err != nil {
		return err
	}
	if err := f.prepare(ctx); err != nil {
		return err
	}
	stop, err := f.fill(ctx)
	r.Result.Warnings = f.aliasesCheck.warnings()
	f.rememberAliases(err != nil)
	if err != nil {
		return err
	}
	if f.now.exists && !r.DryRun && !s.reviewed.Load() {
		if err := f.noteOrigin(ctx); err != nil {
			return err
		}
	}
	// Last, so that the counts above are the same in a dry run.
	if now.exists && !s.reviewed.Load() {
		if err := f.recoverUnapplied(ctx); err != nil {
			return err
		}
	}
	if !r.DryRun {
		s.reviewed.Store(true)
	}
	return stop
}

// prepare is what comes before the first batch. A dry run stops here where the real
// one would lack a privilege.
func (f *storeRun) prepare(ctx context.Context) error {
	if f.DryRun {
		tables := firstTables
		if f.now.hasTables {
			tables = coreTables
		}
		err := f.retry(ctx, timedOut, func() error { return f.rehearse(ctx, tables, f.now.hasTables) })
		if err != nil {
			return err
		}
	}
	return f.prepareAliases(ctx)
}
