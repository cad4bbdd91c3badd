package target

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"loomwatch/model"
	"loomwatch/model/index"
)

// Writing a key once for many events is where the speed comes from, so batches
// are as large as memory and the loss from a kill allow.
const (
	batchBytes = 96 << 20
	batchAge   = 2 * time.Second
)

// store is a SQL database.
type store struct {
	dialect
	spec       Spec
	retryWait  time.Duration
	batchBytes int

	agreedHead atomic.Int64 // the head when store and feed last proved to match
	reviewed   atomic.Bool  // this release has tried everything in loomwatch_unapplied
}

func newStore(spec Spec, o Options) *store {
	s := &store{spec: spec, retryWait: o.RetryWait, batchBytes: batchBytes}
	switch spec.kind {
	case postgresKind:
		s.dialect = postgresDialect(spec)
	case mysqlKind:
		s.dialect = mysqlDialect(spec)
	default:
		s.dialect = sqliteDialect(spec.path)
	}
	return s
}

func (s *store) close() error { return s.dialect.close() }

// explain gives a database's error the store's name and a remedy.
func (s *store) explain(err error) error {
	if _, ours := errors.AsType[kindError](err); ours || err == nil {
		return err
	}
	switch remedy, setup := s.advise(err); {
	case setup:
		return errorf(ErrSetup, "%s: %w; %s", s.spec, err, remedy)
	case remedy != "":
		return fmt.Errorf("%s: %w; %s", s.spec, err, remedy)
	}
	return fmt.Errorf("%s: %w; check that the database is up and has room, then try again", s.spec, err)
}

func (s *store) position(ctx context.Context) (Position, error) {
	db, now, err := s.peek(ctx)
	if !now.exists || err != nil {
		return Position{}, s.explain(err)
	}
	p := Position{Exists: true, Integration: now.integration, Cursor: now.cursor.sequence, EventID: now.cursor.id, Floor: now.floor}
	if p.Gaps, err = readGaps(ctx, db); err == nil {
		err = db.QueryRowContext(ctx, "SELECT COUNT(*) FROM loomwatch_unapplied").Scan(&p.Unapplied)
	}
	if err != nil {
		return Position{}, s.explain(err)
	}
	return p, nil
}

func (s *store) holds(ctx context.Context, src Source, events index.Selection) (model.Ranges, error) {
	db, now, err := s.peek(ctx)
	if !now.exists || err != nil {
		return nil, s.explain(err)
	}
	if err := s.verify(src, now); err != nil {
		return nil, err
	}
	var claims []claim
	var pings model.Ranges
	err = takeAll(ctx, events, func(next step) error {
		rows, err := next.part.Rows(src)
		for _, row := range rows {
			row.Status = model.NoStatus // only the keys matter here
			if c := newChange(row); c.fate == ping {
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
	held, err := covered(ctx, db, now, claims)
	if err != nil {
		return nil, s.explain(err)
	}
	return held.Plus(pings...), nil
}

func (s *store) apply(ctx context.Context, r *run) error {
	db, now, err := s.peek(ctx)
	if err != nil {
		return s.explain(err)
	}
	if now.exists {
		r.result.CursorBefore, r.result.CursorAfter = new(now.cursor.sequence), new(now.cursor.sequence)
	}
	if err := s.sameIntegration(now.integration, r.src.Snapshot().Integration.ID); err != nil {
		return err
	}
	if err := now.awaitMarks(ctx, r.src); err != nil {
		return err
	}
	if err := s.verify(r.src, now); err != nil {
		return err
	}
	f := &filling{store: s, run: r, db: db, now: now}
	stop, err := f.fill(ctx)
	if err != nil {
		return err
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
