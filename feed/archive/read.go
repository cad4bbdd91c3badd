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
	rows, err := a.readRows(a.db, block)
	return rows, a.explain(err)
}

func (z *codec) readRows(q querier, block int64) ([]model.Row, error) {
	var statuses, packed stored
	err := q.QueryRow(`SELECT s.data, e.data FROM statuses s LEFT JOIN envelopes e USING (block) WHERE block = ?`, block).
		Scan(&statuses, &packed)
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
