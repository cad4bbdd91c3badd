package store

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"

	"loomwatch/feed/database"
)

// querier is a pool or a transaction.
type querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	PrepareContext(ctx context.Context, query string) (*sql.Stmt, error)
}

// session runs statements, on the pool or in one transaction, and waits for none of
// them for ever. Each names what it is, such as "a read of loomwatch_gaps", for the
// error that says what was waited for.
type session struct {
	dialect
	database *database.Database
	ctx      context.Context
	on       querier
}

func (s *Store) session(ctx context.Context, on querier) *session {
	return &session{s.dialect, s.database, ctx, on}
}

// watch runs call, and cancels it if the server falls silent. A call that takes many
// answers reports each with heard.
func (c *session) watch(what string, cancel func(), call func(heard func()) error) error {
	limit := c.database.Limits.Answer
	if limit == 0 {
		return c.nameLock(what, call(func() {}))
	}
	timer := time.AfterFunc(limit, cancel)
	err := call(func() { timer.Reset(limit) })
	fired := !timer.Stop()
	if err != nil && fired {
		return fmt.Errorf("%s got %w within %s", what, database.ErrSilent, limit)
	}
	return c.nameLock(what, err)
}

func (c *session) nameLock(what string, err error) error {
	if c.database.Diagnose(err) == database.Locked {
		return fmt.Errorf("%s is waiting for a lock: %w", what, err)
	}
	return err
}

// do makes one call to the database.
func (c *session) do(what string, call func(context.Context) error) error {
	ctx, cancel := context.WithCancel(c.ctx)
	defer cancel()
	return c.watch(what, cancel, func(func()) error { return call(ctx) })
}

func (c *session) exec(what, statement string, args ...any) error {
	return c.do(what, func(ctx context.Context) error {
		_, err := c.on.ExecContext(ctx, statement, args...)
		return err
	})
}

// eachRow scans every row of a query into the same places.
func (c *session) eachRow(what, query string, into []any, use func()) error {
	ctx, cancel := context.WithCancel(c.ctx)
	defer cancel()
	if db, onPool := c.on.(*sql.DB); onPool && c.database.Engine == database.PostgreSQL {
		// Only a transaction has a limit on its wait for a lock, which makes the server report one.
		return c.within(ctx, cancel, what, func() (*sql.Tx, error) { return db.BeginTx(ctx, nil) }, func(c *session, _ *sql.Tx) error {
			return c.eachRow(what, query, into, use)
		})
	}
	return c.watch(what, cancel, func(heard func()) error {
		rows, err := c.on.QueryContext(ctx, query)
		if err != nil {
			return err
		}
		defer func() { _ = rows.Close() }()
		for rows.Next() {
			if err := rows.Scan(into...); err != nil {
				return err
			}
			use()
			heard()
		}
		return rows.Err()
	})
}

// scan reads a query's one row, or gives sql.ErrNoRows.
func (c *session) scan(what, query string, into ...any) error {
	found := false
	err := c.eachRow(what, query, into, func() { found = true })
	if err == nil && !found {
		return sql.ErrNoRows
	}
	return err
}

// inTx commits what work does, unless it fails.
func (s *Store) inTx(ctx context.Context, db *sql.DB, work func(*session) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	begin := func() (*sql.Tx, error) { return s.begin(ctx, db) }
	return s.session(ctx, db).within(ctx, cancel, "the start of a transaction", begin, func(c *session, tx *sql.Tx) error {
		if err := work(c); err != nil {
			return err
		}
		return c.watch("the commit", cancel, func(func()) error { return tx.Commit() })
	})
}

// within runs work in the transaction that begin starts, and rolls back what is not committed.
func (c *session) within(ctx context.Context, cancel func(), what string, begin func() (*sql.Tx, error),
	work func(*session, *sql.Tx) error) error {
	var tx *sql.Tx
	err := c.watch(what, cancel, func(func()) (err error) {
		tx, err = begin()
		return err
	})
	if err != nil {
		return err
	}
	defer func() { _ = c.watch("a rollback", cancel, func(func()) error { return tx.Rollback() }) }()
	inside := &session{c.dialect, c.database, ctx, tx}
	if inside.settle != nil {
		if err := inside.settle(inside); err != nil {
			return err
		}
	}
	return work(inside, tx)
}

// begin starts a transaction. SQLite takes its lock here, in short waits, since its
// own waiting can't be cancelled.
func (s *Store) begin(ctx context.Context, db *sql.DB) (*sql.Tx, error) {
	pause := backoff.WithBackOff(backoff.NewConstantBackOff(s.retryWait))
	return backoff.Retry(ctx, func() (*sql.Tx, error) {
		tx, err := db.BeginTx(ctx, &sql.TxOptions{Isolation: s.isolation})
		if err != nil && s.database.Diagnose(err) != database.Locked {
			err = backoff.Permanent(err)
		}
		return tx, err
	}, pause, backoff.WithMaxElapsedTime(s.database.Limits.Lock))
}
