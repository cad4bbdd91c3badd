package archive

import (
	"cmp"
	"database/sql"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"loomwatch/model"
	"loomwatch/model/index"
)

// RecordVerification replaces what is known from verifies, and logs the actions that go
// with that, in one transaction. update is given the current index.
func (a *Archive) RecordVerification(update func(*index.Snapshot) (*model.Verification, []model.Action)) error {
	return a.write(func(w *writer) error {
		verification, actions := update(w.snapshot)
		err := w.putVerification(verification)
		for _, action := range actions {
			err = cmp.Or(err, w.record(action))
		}
		return err
	})
}

func (w *writer) putVerification(verification *model.Verification) error {
	text, err := json.Marshal(verification, model.Lenient)
	if err != nil {
		return err
	}
	// The first verify makes the table, so an archive may lack it.
	if _, err := w.tx.Exec(`CREATE TABLE IF NOT EXISTS verification (json BLOB NOT NULL); DELETE FROM verification`); err != nil {
		return err
	}
	w.state.VerifiedIn = w.state.Revision
	_, err = w.tx.Exec(`INSERT INTO verification VALUES (?)`, text)
	return err
}

// dropBookingDifferences lets a booking's differences go with its events, since they may
// hold a guest's details.
func (w *writer) dropBookingDifferences(dropped model.Ranges) error {
	before := w.snapshot.Verification
	goes := func(d model.Difference) bool { return d.Key.Booking != "" && dropped.Contains(d.Sequence) }
	if before == nil || !slices.ContainsFunc(before.Differences, goes) {
		return nil
	}
	return w.putVerification(before.With(slices.DeleteFunc(slices.Clone(before.Differences), goes)))
}

func loadVerification(tx *sql.Tx) (*model.Verification, error) {
	var text stored
	if err := tx.QueryRow(`SELECT json FROM verification`).Scan(&text); err != nil {
		return nil, err
	}
	verification := new(model.Verification)
	if json.Unmarshal(text, verification, model.Lenient) != nil {
		return nil, fmt.Errorf("%w (the last verify is unreadable)", ErrDamaged)
	}
	return verification, nil
}
