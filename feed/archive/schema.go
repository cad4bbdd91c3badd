package archive

import (
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"loomwatch/model"
)

const (
	applicationID = 0x4c4f4f4d // "LOOM"
	// formatVersion covers the stored truth. Raising it needs a migration.
	formatVersion = 1
	// headerVersion covers the cache: the headers and identities tables. Raise it
	// whenever the decoder or the header codec changes, and they are rebuilt.
	headerVersion = 1
)

const schema = `
CREATE TABLE state (json TEXT NOT NULL);
CREATE TABLE envelopes (block INTEGER PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE statuses (block INTEGER PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE actions (id INTEGER PRIMARY KEY, kind TEXT NOT NULL, sequences TEXT NOT NULL,
	who TEXT NOT NULL, at INTEGER NOT NULL, note TEXT NOT NULL, target TEXT NOT NULL);
CREATE TABLE webhook_cursors (target TEXT PRIMARY KEY, sequence INTEGER NOT NULL);
CREATE TABLE headers (block INTEGER PRIMARY KEY, revision INTEGER NOT NULL, data BLOB NOT NULL);
CREATE INDEX headers_by_revision ON headers (revision);
CREATE TABLE identities (ref INTEGER PRIMARY KEY, property INTEGER NOT NULL,
	alias TEXT NOT NULL, master INTEGER NOT NULL, name TEXT NOT NULL);`

// state is the archive's one row of facts about the feed as a whole.
type state struct {
	Revision      int64             `json:"revision"`
	HeaderVersion int               `json:"header_version"`
	RebuiltAt     int64             `json:"rebuilt_at_revision"`
	Integration   model.Integration `json:"integration"`
	Head          int64             `json:"head"`
	FirstHead     int64             `json:"first_head"`
	PolledAt      time.Time         `json:"polled_at,omitzero"`
	Expired       int64             `json:"expired"`
	FloorReadAt   time.Time         `json:"floor_read_at,omitzero"`
	RetentionDays int               `json:"retention_days"`
	ClockOffsetMS int64             `json:"clock_offset_ms,omitzero"`
	VerifiedIn    int64             `json:"verified_in_revision,omitzero"`
	Pruned        model.Ranges      `json:"pruned"`
	Erased        model.Ranges      `json:"erased,omitzero"`   // those of Pruned that went with a whole booking
	Erasures      int               `json:"erasures,omitzero"` // each may change rows that are otherwise only added
	Saved         bool              `json:"saved,omitzero"`
	Owners        owners            `json:"owners,omitzero"`
	Newest        landmark          `json:"newest,omitzero"`
	Breaks        model.Breaks      `json:"breaks,omitzero"`
	Lease         Lease             `json:"lease,omitzero"`
}

func (s state) feed() model.Feed {
	return model.Feed{
		Integration: s.Integration, Head: s.Head, PolledAt: s.PolledAt, FirstHead: s.FirstHead,
		Expired: s.Expired, RetentionDays: s.RetentionDays, FromFiles: s.Saved, HeadKnown: s.Head > 0 || !s.PolledAt.IsZero(),
		BaseURL: s.Owners.BaseURL, ClockOffset: time.Duration(s.ClockOffsetMS) * time.Millisecond,
	}
}

// querier is a database or a transaction.
type querier interface {
	QueryRow(query string, args ...any) *sql.Row
	Exec(query string, args ...any) (sql.Result, error)
}

func readState(q querier) (s state, err error) {
	var text []byte
	if err = q.QueryRow(`SELECT json FROM state`).Scan(&text); err != nil && !errors.Is(err, sql.ErrNoRows) {
		return s, err
	}
	if err = json.Unmarshal(text, &s); err != nil {
		return s, fmt.Errorf("%w (its state is unreadable)", ErrDamaged)
	}
	return s, nil
}

func writeState(q querier, s state) error {
	text, err := json.Marshal(s, model.Lenient)
	if err == nil {
		_, err = q.Exec(`REPLACE INTO state (rowid, json) VALUES (1, ?)`, string(text))
	}
	return err
}

func createSchema(db *sql.DB, feed model.Feed) error {
	// auto_vacuum lets prune hand space back without rewriting the file. Its
	// incremental mode takes quadratic time.
	_, err := db.Exec(fmt.Sprintf(`PRAGMA auto_vacuum = FULL; BEGIN;
		PRAGMA application_id = %d; PRAGMA user_version = %d; %s COMMIT;`, applicationID, formatVersion, schema))
	if err != nil {
		return err
	}
	return writeState(db, state{Revision: 1, HeaderVersion: headerVersion, Integration: feed.Integration, Saved: feed.FromFiles})
}

func checkFormat(q querier) error {
	var id, version int
	err := q.QueryRow(`SELECT * FROM pragma_application_id, pragma_user_version`).Scan(&id, &version)
	switch {
	case err != nil:
		return err
	case id != applicationID:
		return fmt.Errorf("%w (it is not a loomwatch archive)", ErrDamaged)
	case version > formatVersion:
		return fmt.Errorf("it has format %d and this release reads %d: upgrade loomwatch", version, formatVersion)
	}
	return nil
}
