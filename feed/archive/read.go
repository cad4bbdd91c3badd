package archive

import (
	"database/sql"
	"errors"

	"loomwatch/model"
	"loomwatch/model/index"
)

// stored is a blob as the driver hands it over. That is a copy of its own already,
// which scanning into a []byte would copy once more.
type stored []byte

// Scan implements sql.Scanner. Anything but a blob then fails its checksum.
func (s *stored) Scan(src any) error {
	*s, _ = src.([]byte)
	return nil
}

// Rows implements model.Reader.
func (a *Archive) Rows(block int64) ([]model.Row, error) {
	rows, err := a.scanRows(a.rows.QueryRow(block), block)
	return rows, a.explain(err)
}

const rowsQuery = `SELECT s.data, e.data FROM statuses s LEFT JOIN envelopes e USING (block) WHERE block = ?`

func (z *codec) readRows(q querier, block int64) ([]model.Row, error) {
	return z.scanRows(q.QueryRow(rowsQuery, block), block)
}

func (z *codec) scanRows(result *sql.Row, block int64) ([]model.Row, error) {
	var statuses, packed stored
	err := result.Scan(&statuses, &packed)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var envelopes index.Envelopes
	if err := z.unpackEnvelopes(block, packed, &envelopes); err != nil {
		return nil, err
	}
	rows, err := z.unpackStatuses(block, statuses)
	for i := range rows {
		rows[i].Envelope = envelopes.BySlot[index.SlotOf(rows[i].Sequence)]
	}
	return rows, err
}

// Envelopes implements model.Reader.
func (a *Archive) Envelopes(block int64, into *index.Envelopes) error {
	var packed stored
	err := a.envelopes.QueryRow(block).Scan(&packed)
	if errors.Is(err, sql.ErrNoRows) {
		*into = index.Envelopes{Data: into.Data[:0]}
		return nil
	}
	if err == nil {
		err = a.unpackEnvelopes(block, packed, into)
	}
	return a.explain(err)
}
