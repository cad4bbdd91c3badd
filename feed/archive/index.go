package archive

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"loomwatch/model"
	"loomwatch/model/index"
)

// Refresh picks up what other processes have written.
func (a *Archive) Refresh() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.upToDate() {
		return nil
	}
	return a.explain(a.refresh())
}

// upToDate costs a fraction of a refresh, which is left to report any failure.
func (a *Archive) upToDate() bool {
	var revision int64
	var version int
	err := a.versions.QueryRow().Scan(&revision, &version)
	return err == nil && revision == a.state.Revision && version == headerVersion
}

func (a *Archive) refresh() error {
	tx, err := a.db.BeginTx(context.Background(), &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return err
	}
	defer rollback(tx)
	return a.load(tx)
}

// rollback ends a transaction that has nothing to keep, or has been committed.
func rollback(tx *sql.Tx) { _ = tx.Rollback() }

// load publishes a snapshot with every revision that tx sees.
func (a *Archive) load(tx *sql.Tx) error {
	st, err := readState(tx)
	switch {
	case err != nil:
		return err
	case st.HeaderVersion != headerVersion:
		return errStaleHeaders
	case st.Revision == a.state.Revision:
		return nil
	}
	seen, s := a.state.Revision, index.NewSnapshot()
	indexed := seen // the revision of the blocks in s
	switch {
	case st.follows(seen):
		s = a.Snapshot().With()
	case seen == 0 && st.follows(a.image.revision):
		s, seen, indexed, a.refs = a.image.snapshot(), 0, a.image.revision, nil
	default:
		seen, indexed, a.refs = 0, 0, nil
	}
	if s.Identities, err = loadIdentities(tx, s.Identities); err != nil {
		return err
	}
	erased := st.Erasures != a.state.Erasures
	if erased {
		s.Actions = nil
	}
	if s.Actions, err = loadActions(tx, s.Actions); err != nil {
		return err
	}
	if erased || !slices.Equal(s.Pruned, st.Pruned) {
		if s.PrunedStays, err = loadPrunedStays(tx); err != nil {
			return err
		}
	}
	if st.VerifiedIn > seen {
		if s.Verification, err = loadVerification(tx); err != nil {
			return err
		}
	}
	blocks, err := loadBlocks(tx, indexed, len(s.Identities))
	if err != nil {
		return err
	}
	s = s.With(blocks...)
	s.Feed, s.Pruned, s.Erased = st.feed(), st.Pruned, st.Erased
	s.Breaks = st.Breaks
	s.Head = max(s.Head, s.Cursor())
	a.state = st
	a.current.Store(&published{s, st})
	return nil
}

// follows reports whether the index of that revision, with the blocks written since, is this one's.
func (s state) follows(revision int64) bool {
	return revision >= max(s.RebuiltAt, 1) && revision <= s.Revision
}

// each runs a query and calls row for every result.
func each(tx *sql.Tx, row func(*sql.Rows) error, query string, args ...any) error {
	rows, err := tx.Query(query, args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := row(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// loadIdentities appends in place: older snapshots never look past their length.
func loadIdentities(tx *sql.Tx, known []model.Identity) ([]model.Identity, error) {
	err := each(tx, func(rows *sql.Rows) error {
		var id model.Identity
		err := rows.Scan(&id.Property, &id.Alias, &id.Master, &id.Name)
		known = append(known, id)
		return err
	}, `SELECT property, alias, master, name FROM identities WHERE ref >= ? ORDER BY ref`, len(known))
	return known, err
}

func loadActions(tx *sql.Tx, known []model.Action) ([]model.Action, error) {
	err := each(tx, func(rows *sql.Rows) error {
		var action model.Action
		var sequences []byte
		var at int64
		if err := rows.Scan(&action.Kind, &sequences, &action.Who, &at, &action.Note, &action.Target); err != nil {
			return err
		}
		if json.Unmarshal(sequences, &action.Sequences) != nil {
			return fmt.Errorf("%w (an acknowledgement is unreadable)", ErrDamaged)
		}
		action.At = time.UnixMilli(at)
		known = append(known, action)
		return nil
	}, `SELECT kind, sequences, who, at, note, target FROM actions WHERE id > ? ORDER BY id`, len(known))
	return known, err
}

// loadBlocks decodes headers on other cores while this one reads the next ones.
func loadBlocks(tx *sql.Tx, after int64, identities int) ([]*index.Block, error) {
	type loading struct {
		number int64
		blob   stored
		block  *index.Block
	}
	const chunk = 64
	var all []*loading
	var decoders errgroup.Group
	decoders.SetLimit(model.Workers())
	decode := func(part []*loading) {
		decoders.Go(func() (err error) {
			for _, s := range part {
				if s.block, err = unpackHeaders(s.number, s.blob, identities); err != nil {
					return err
				}
				s.blob = nil
			}
			return nil
		})
	}
	query := `SELECT block, data FROM headers WHERE revision > ?`
	if after == 0 {
		query = `SELECT block, data FROM headers NOT INDEXED WHERE revision > ?`
	}
	err := each(tx, func(rows *sql.Rows) error {
		s := new(loading)
		if err := rows.Scan(&s.number, &s.blob); err != nil {
			return err
		}
		all = append(all, s)
		if len(all)%chunk == 0 {
			decode(all[len(all)-chunk:])
		}
		return nil
	}, query, after)
	decode(all[len(all)/chunk*chunk:])
	if err := cmp.Or(err, decoders.Wait()); err != nil {
		return nil, err
	}
	blocks := make([]*index.Block, len(all))
	for i, s := range all {
		blocks[i] = s.block
	}
	slices.SortFunc(blocks, func(a, b *index.Block) int { return cmp.Compare(a.Number, b.Number) })
	return blocks, nil
}

// rebuildHeaders makes the cache again from the stored truth.
func (a *Archive) rebuildHeaders() error {
	return a.transact(func(tx *sql.Tx) error {
		st, err := readState(tx)
		if err != nil {
			return err
		}
		st.Revision++
		st.HeaderVersion, st.RebuiltAt = headerVersion, st.Revision
		w := &writer{codec: a.codec, tx: tx, state: st, snapshot: index.NewSnapshot()}
		if _, err := tx.Exec(`DELETE FROM headers; DELETE FROM identities`); err != nil {
			return err
		}
		err = each(tx, func(rows *sql.Rows) error {
			var block int64
			if err := rows.Scan(&block); err != nil {
				return err
			}
			held, err := w.readRows(tx, block)
			if err != nil {
				return err
			}
			return w.putHeaders(block, decode(held), nil)
		}, `SELECT block FROM statuses`)
		if err != nil {
			return err
		}
		return writeState(tx, w.state)
	})
}
