package archive

import (
	"cmp"
	"database/sql"
	"errors"
	"slices"

	"github.com/go-json-experiment/json"

	"loomwatch/model"
)

// Record adds an action to the hand-over log.
func (a *Archive) Record(action model.Action) error {
	a.handing.RLock()
	defer a.handing.RUnlock()
	a = cmp.Or(a.heir, a)
	return a.write(func(w *writer) error { return w.record(action) })
}

func (w *writer) record(action model.Action) error {
	sequences, err := json.Marshal(action.Sequences)
	if err != nil {
		return err
	}
	_, err = w.tx.Exec(`INSERT INTO actions (kind, sequences, who, at, note, target) VALUES (?, ?, ?, ?, ?, ?)`,
		string(action.Kind), string(sequences), action.Who, action.At.UnixMilli(), action.Note, action.Target)
	return err
}

// ChangeBreaks lets change alter the latest record of resets and overruns.
func (a *Archive) ChangeBreaks(change func(*model.Breaks)) error {
	return a.write(func(w *writer) error {
		b := &w.state.Breaks
		b.Resets, b.Overruns = slices.Clone(b.Resets), slices.Clone(b.Overruns) // snapshots share them
		change(b)
		return nil
	})
}

// WebhookCursor is how far a webhook target has been sent events.
func (a *Archive) WebhookCursor(target string) (seq int64, ok bool, err error) {
	a.handing.RLock()
	defer a.handing.RUnlock()
	a = cmp.Or(a.heir, a)
	err = a.db.QueryRow(`SELECT sequence FROM webhook_cursors WHERE target = ?`, target).Scan(&seq)
	if errors.Is(err, sql.ErrNoRows) {
		return 0, false, nil
	}
	return seq, err == nil, a.explain(err)
}

// SetWebhookCursor moves a webhook target's cursor, backwards too.
func (a *Archive) SetWebhookCursor(target string, seq int64) error {
	a.handing.RLock()
	defer a.handing.RUnlock()
	a = cmp.Or(a.heir, a)
	_, err := a.db.Exec(`REPLACE INTO webhook_cursors VALUES (?, ?)`, target, seq)
	return a.explain(err)
}

// HandOver gives a throwaway's webhook cursors and actions, which can't be read
// again from Doorloom, to the archive that takes its place. Those that come later
// go there too. A cursor that the heir has already stays as it is.
func (a *Archive) HandOver(heir *Archive) error {
	a.handing.Lock()
	defer a.handing.Unlock()
	tx, err := a.db.Begin()
	if err != nil {
		return a.explain(err)
	}
	defer rollback(tx)
	err = heir.write(func(w *writer) error {
		for _, action := range a.Snapshot().Actions {
			if err := w.record(action); err != nil {
				return err
			}
		}
		return each(tx, func(rows *sql.Rows) error {
			var target string
			var seq int64
			if err := rows.Scan(&target, &seq); err != nil {
				return err
			}
			_, err := w.tx.Exec(`INSERT INTO webhook_cursors VALUES (?, ?) ON CONFLICT DO NOTHING`, target, seq)
			return err
		}, `SELECT target, sequence FROM webhook_cursors`)
	})
	if err == nil {
		a.heir = heir
	}
	return err
}
