package store

import (
	"context"
	"database/sql"
	"errors"

	"loomwatch/feed/apply"
	"loomwatch/feed/database"
	"loomwatch/model/index"
)

// origin is the base URL that the store was filled through, or "" if it has no record of one.
func (c *session) origin() (baseURL string, err error) {
	exists, err := c.hasTable(originTable)
	if !exists || err != nil {
		return "", err
	}
	err = c.scan(originTable.reading(), "SELECT base_url FROM loomwatch_origin", &baseURL)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return baseURL, err
}

// verifyOrigin goes by the base URL, where no event shows whether the feed is the store's.
func (s *Store) verifyOrigin(ctx context.Context, q querier, snap *index.Snapshot) error {
	own, err := s.session(ctx, q).origin()
	if err != nil || own == "" || snap.BaseURL == "" || own == snap.BaseURL {
		return s.explain(err)
	}
	return apply.Errorf(apply.ErrIntegration, "%s was filled from %s, and no event shows that %s is the same feed. "+
		"Check the key and the API's URL; if the feed has moved, delete the row of loomwatch_origin", s.database, own, snap.BaseURL)
}

// noteOrigin records the base URL of a feed that has passed verify. An older store's user
// may have no right to make or write the table; its events still vouch for it.
func (f *storeRun) noteOrigin(ctx context.Context) error {
	return f.retry(ctx, apply.Retryable, func() error {
		if err := f.writeOrigin(ctx); f.database.Diagnose(err) != database.Denied {
			return err
		}
		return nil
	})
}

func (f *storeRun) writeOrigin(ctx context.Context) error {
	baseURL := f.Source.Snapshot().BaseURL
	if own, err := f.session(ctx, f.db).origin(); err != nil || baseURL == "" || own == baseURL {
		return err
	}
	if err := f.addTable(ctx, originTable); err != nil {
		return err
	}
	return f.inTx(ctx, f.db, func(tx *session) error {
		if err := tx.exec(originTable.writing(), "DELETE FROM loomwatch_origin"); err != nil {
			return err
		}
		w := tx.inserter(originTable, f.ifAbsent)
		w.add(0, 1, baseURL)
		return w.flush()
	})
}
