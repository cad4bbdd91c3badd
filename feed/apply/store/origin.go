package store

import (
	"context"
	"database/sql"
	"errors"
	"strings"

	"loomwatch/feed/apply"
	"loomwatch/model/index"
)

// origin is the base URL that the store was filled through, or "" if it has no record of one.
func (s *Store) origin(ctx context.Context, q querier) (baseURL string, err error) {
	var tables int
	exists := strings.Replace(s.tableExists, cursorTable.name, originTable.name, 1)
	if err := q.QueryRowContext(ctx, exists).Scan(&tables); tables == 0 || err != nil {
		return "", err
	}
	err = q.QueryRowContext(ctx, "SELECT base_url FROM loomwatch_origin").Scan(&baseURL)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return baseURL, err
}

// verifyOrigin goes by the base URL, where no event shows whether the feed is the store's.
func (s *Store) verifyOrigin(ctx context.Context, q querier, snap *index.Snapshot) error {
	own, err := s.origin(ctx, q)
	if err != nil || own == "" || snap.BaseURL == "" || own == snap.BaseURL {
		return s.explain(err)
	}
	return apply.Errorf(apply.ErrIntegration, "%s was filled from %s, and no event shows that %s is the same feed. "+
		"Check the key and the API's URL; if the feed has moved, delete the row of loomwatch_origin", s.database, own, snap.BaseURL)
}

// noteOrigin records the base URL of a feed that has passed verify.
func (f *storeRun) noteOrigin(ctx context.Context) error {
	baseURL := f.Source.Snapshot().BaseURL
	if own, err := f.origin(ctx, f.db); err != nil || baseURL == "" || own == baseURL {
		return err
	}
	// An older store lacks the table. MySQL would end a transaction by making it.
	if err := f.inTx(ctx, func(tx *sql.Tx) error { return f.createTables(ctx, tx) }); err != nil {
		return err
	}
	return f.inTx(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, "DELETE FROM loomwatch_origin"); err != nil {
			return err
		}
		w := f.inserter(ctx, tx, originTable, f.ifAbsent)
		w.add(0, 1, baseURL)
		return w.flush()
	})
}
