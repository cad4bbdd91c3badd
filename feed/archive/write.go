package archive

import (
	"database/sql"
	"slices"

	"loomwatch/model"
	"loomwatch/model/index"
)

// writer is one write transaction. Its snapshot is current, because no other
// process can write while it lasts.
type writer struct {
	*codec
	tx       *sql.Tx
	state    state
	snapshot *index.Snapshot
	refs     map[model.Identity]uint32 // committed identities
	added    map[model.Identity]uint32
	written  map[int64]*index.Block
}

// transact runs change in a write transaction and then refreshes the index.
func (a *Archive) transact(change func(*sql.Tx) error) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	tx, err := a.db.Begin()
	if err != nil {
		return a.explain(err)
	}
	defer rollback(tx)
	if err = change(tx); err == nil {
		err = tx.Commit()
	}
	if err == nil {
		a.wrote.Store(true)
		err = a.refresh()
	}
	return a.explain(err)
}

// write runs change as one new revision.
func (a *Archive) write(change func(*writer) error) error {
	return a.transact(func(tx *sql.Tx) error {
		if err := a.load(tx); err != nil {
			return err
		}
		s := a.Snapshot()
		if a.refs == nil {
			a.refs = map[model.Identity]uint32{}
		}
		for ref := len(a.refs); ref < len(s.Identities); ref++ {
			a.refs[s.Identities[ref]] = uint32(ref)
		}
		w := &writer{codec: a.codec, tx: tx, state: a.state, snapshot: s, refs: a.refs}
		w.state.Revision++
		if err := change(w); err != nil {
			return err
		}
		return writeState(tx, w.state)
	})
}

// block is a block's index as this transaction has left it, or nil.
func (w *writer) block(number int64) *index.Block {
	if b := w.written[number]; b != nil {
		return b
	}
	return w.snapshot.Block(number)
}

// header indexes a record, numbering its identity if it is new.
func (w *writer) header(r *model.Record) (index.Header, error) {
	id := r.Event.Identity
	ref, known := w.refs[id]
	if !known {
		ref, known = w.added[id]
	}
	if known || id.Property == 0 {
		return index.NewHeader(r, ref), nil
	}
	ref = uint32(len(w.snapshot.Identities) + len(w.added))
	if w.added == nil {
		w.added = map[model.Identity]uint32{}
	}
	w.added[id] = ref
	_, err := w.tx.Exec(`INSERT INTO identities VALUES (?, ?, ?, ?, ?)`, ref, id.Property, id.Alias, id.Master, id.Name)
	return index.NewHeader(r, ref), err
}

func decode(rows []model.Row) []model.Record {
	records := make([]model.Record, len(rows))
	for i, row := range rows {
		records[i] = row.Decode()
	}
	return records
}

// putHeaders stores the headers of records, over those that held has.
func (w *writer) putHeaders(block int64, records []model.Record, held *index.Block) error {
	headers := make([]index.Header, 0, index.BlockSize)
	var older []index.Header
	var aliases []index.BookingAlias
	if held != nil {
		older, aliases = held.Headers, slices.Clone(held.Aliases)
	}
	for i := range records {
		h, err := w.header(&records[i])
		if err != nil {
			return err
		}
		for ; len(older) > 0 && older[0].Slot <= h.Slot; older = older[1:] {
			if older[0].Slot < h.Slot {
				headers = append(headers, older[0])
			}
		}
		headers = append(headers, h)
		for _, alias := range index.BookingAliases(&records[i].Event) {
			if !slices.Contains(aliases, alias) {
				aliases = append(aliases, alias)
			}
		}
	}
	headers = append(headers, older...)
	if w.written == nil {
		w.written = map[int64]*index.Block{}
	}
	w.written[block] = &index.Block{Number: block, Headers: headers, Aliases: aliases}
	_, err := w.tx.Exec(`REPLACE INTO headers VALUES (?, ?, ?)`, block, w.state.Revision, packHeaders(headers, aliases))
	return err
}

// packed is the stored truth of a block. Envelopes is nil when only statuses changed.
type packed struct{ envelopes, statuses []byte }

func (z *codec) packRows(rows []model.Row) packed {
	return packed{z.packEnvelopes(rows), z.packStatuses(rows)}
}

// put stores a block's truth, and the headers of its changed records. Nothing may
// run after a failure: a full disk ends the transaction, and a later statement
// would commit on its own.
func (w *writer) put(block int64, p packed, changed []model.Record, held *index.Block) error {
	if p.envelopes != nil {
		if _, err := w.tx.Exec(`REPLACE INTO envelopes VALUES (?, ?)`, block, p.envelopes); err != nil {
			return err
		}
	}
	if _, err := w.tx.Exec(`REPLACE INTO statuses VALUES (?, ?)`, block, p.statuses); err != nil {
		return err
	}
	return w.putHeaders(block, changed, held)
}
