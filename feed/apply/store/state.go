package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"loomwatch/feed/apply"
	"loomwatch/model"
)

// state is the one row of loomwatch_cursor.
type state struct {
	exists      bool
	hasTables   bool
	integration int64 // 0 until an event names it
	cursor      mark
	newest      mark  // the highest event ever taken; a query can put it above the cursor
	floor       int64 // events up to here are stale for every key
	polledAt    int64 // Unix milliseconds of the latest poll that any writer had seen
}

func unixMilli(t time.Time) int64 { return max(t.UnixMilli(), 0) }

// peek reads the state without writing or locking. The pool is nil if the store
// has no file.
func (s *Store) peek(ctx context.Context) (*sql.DB, state, error) {
	db, err := s.database.Open()
	if db == nil || err != nil {
		return nil, state{}, err
	}
	c := s.session(ctx, db)
	exists, err := c.hasTable(cursorTable)
	if !exists || err != nil {
		return db, state{}, err
	}
	now, err := c.readState("")
	return db, now, err
}

func (c *session) readState(lock string) (state, error) {
	now := state{hasTables: true}
	// The version is read alone, because a newer schema may lack the other columns.
	var version int64
	err := c.scan(cursorTable.reading(), "SELECT schema_version FROM loomwatch_cursor"+lock, &version)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return now, nil
	case err != nil:
		return now, err
	case version > schemaVersion:
		return now, apply.Errorf(apply.ErrSchema, "%s has schema version %d and this release knows up to %d; upgrade loomwatch",
			c.database, version, schemaVersion)
	}
	now.exists = true
	err = c.scan(cursorTable.reading(), `SELECT integration_id, sequence, COALESCE(event_id, ''), floor_sequence,
		newest_sequence, COALESCE(newest_event_id, ''), polled_at FROM loomwatch_cursor`,
		&now.integration, &now.cursor.sequence, &now.cursor.id, &now.floor,
		&now.newest.sequence, &now.newest.id, &now.polledAt)
	return now, err
}

func (c *session) writeState(next state) error {
	p := c.param
	return c.exec(cursorTable.writing(), fmt.Sprintf(`UPDATE loomwatch_cursor
		SET integration_id = %s, sequence = %s, event_id = %s,
		floor_sequence = %s, newest_sequence = %s, newest_event_id = %s, polled_at = %s`,
		p(1), p(2), p(3), p(4), p(5), p(6), p(7)),
		next.integration, next.cursor.sequence, orNull(next.cursor.id),
		next.floor, next.newest.sequence, orNull(next.newest.id), next.polledAt)
}

func orNull[T comparable](v T) any {
	var zero T
	if v == zero {
		return nil
	}
	return v
}

func (c *session) readGaps() (model.Ranges, error) {
	var gaps []model.Range
	var gap model.Range
	err := c.eachRow(gapsTable.reading(), "SELECT first_sequence, last_sequence FROM loomwatch_gaps",
		[]any{&gap.From, &gap.To}, func() { gaps = append(gaps, gap) })
	return model.RangesOf(gaps...), err
}
