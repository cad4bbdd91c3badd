package archive

import (
	"cmp"
	"database/sql"
	"fmt"

	"github.com/go-json-experiment/json"

	"loomwatch/model"
	"loomwatch/model/index"
)

// RecordVerification replaces what is known from verifies, and logs the actions that go
// with that, in one transaction. update is given the current index.
func (a *Archive) RecordVerification(update func(*index.Snapshot) (*model.Verification, []model.Action)) error {
	return a.write(func(w *writer) error {
		verification, actions := update(w.snapshot)
		text, err := json.Marshal(verification, model.Lenient)
		if err != nil {
			return err
		}
		// The first verify makes the table, so an archive may lack it.
		_, err = w.tx.Exec(`CREATE TABLE IF NOT EXISTS verification (json BLOB NOT NULL); DELETE FROM verification`)
		if err == nil {
			_, err = w.tx.Exec(`INSERT INTO verification VALUES (?)`, text)
		}
		for _, action := range actions {
			err = cmp.Or(err, w.record(action))
		}
		w.state.VerifiedIn = w.state.Revision
		return err
	})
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
