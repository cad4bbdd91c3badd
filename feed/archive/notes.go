package archive

import (
	"database/sql"
	"errors"
	"time"

	"github.com/go-json-experiment/json"

	"loomwatch/model"
)

// Block stores a 429's deadline, so that every process obeys it.
func (a *Archive) Block(until time.Time) error {
	return a.write(func(w *writer) error {
		w.state.BlockedUntil = until
		return nil
	})
}

// Record adds an action to the hand-over log.
func (a *Archive) Record(action model.Action) error {
	sequences, err := json.Marshal(action.Sequences)
	if err != nil {
		return err
	}
	return a.write(func(w *writer) error {
		_, err := w.tx.Exec(`INSERT INTO actions (kind, sequences, who, at, note, target) VALUES (?, ?, ?, ?, ?, ?)`,
			string(action.Kind), string(sequences), action.Who, action.At.UnixMilli(), action.Note, action.Target)
		return err
	})
}

// WebhookCursor is how far a webhook target has been sent events.
func (a *Archive) WebhookCursor(target string) (seq int64, ok bool, err error) {
	err = a.db.QueryRow(`SELECT sequence FROM webhook_cursors WHERE target = ?`, target).Scan(&seq)
	if errors.Is(err, sql.ErrNoRows) {
		return 0, false, nil
	}
	return seq, err == nil, a.explain(err)
}

// SetWebhookCursor moves a webhook target's cursor, backwards too.
func (a *Archive) SetWebhookCursor(target string, seq int64) error {
	_, err := a.db.Exec(`REPLACE INTO webhook_cursors VALUES (?, ?)`, target, seq)
	return a.explain(err)
}
