package archive

import (
	"errors"
	"fmt"

	"loomwatch/model/index"
)

// Erase drops for good, in one transaction, the booking with a key: its events, its stay,
// and the notes of actions on erased events alone. check sees the current index first, and
// its error changes nothing. The bytes stay in the file until Scrub.
func (a *Archive) Erase(booking uint64, check func(*index.Snapshot) error) error {
	var refusal error
	err := a.write(func(w *writer) error {
		refusal = check(w.snapshot)
		if refusal != nil {
			return refusal
		}
		return w.erase(booking)
	})
	if refusal != nil {
		return refusal
	}
	return err
}

func (w *writer) erase(booking uint64) error {
	events := w.snapshot.OfBooking(booking).Ranges()
	w.state.Erased, w.state.Erasures = w.state.Erased.Plus(events...), w.state.Erasures+1
	if _, kept := w.snapshot.PrunedStays[booking]; kept {
		if _, err := w.tx.Exec(`DELETE FROM pruned_stays WHERE booking = ?`, int64(booking)); err != nil {
			return err
		}
	}
	for i, action := range w.snapshot.Actions {
		if action.Note == "" || len(action.Sequences.Minus(w.state.Erased)) > 0 {
			continue
		}
		if _, err := w.tx.Exec(`UPDATE actions SET note = '' WHERE id = ?`, i+1); err != nil {
			return err
		}
	}
	return w.prune(events)
}

// Scrub leaves nothing that was dropped in the file, its log or its image. Every earlier
// version of a block may linger in the unused parts of pages, so the whole file is written again.
func (a *Archive) Scrub() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	err := a.removeImage()
	if err == nil {
		_, err = a.db.Exec(`VACUUM`)
	}
	var busy, pages, moved int
	if err == nil {
		err = a.db.QueryRow(`PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, &pages, &moved)
	}
	if err == nil && busy != 0 {
		err = errors.New("another process is still reading an earlier version")
	}
	if err != nil {
		return fmt.Errorf("dropped events may still be in the file, so run this again: %w", a.explain(err))
	}
	return nil
}
