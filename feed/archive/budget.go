package archive

import (
	"crypto/hmac"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"

	sqlite3 "modernc.org/sqlite/lib"
)

// BudgetName is the file in which the processes on a directory share their request budgets.
const BudgetName = "budget.sqlite"

const budgetSchema = `
CREATE TABLE IF NOT EXISTS salt (salt BLOB NOT NULL);
INSERT INTO salt SELECT randomblob(16) WHERE NOT EXISTS (SELECT * FROM salt);
CREATE TABLE IF NOT EXISTS ledgers (owner BLOB PRIMARY KEY, data BLOB NOT NULL, crc INTEGER NOT NULL) WITHOUT ROWID`

// BudgetFile keeps one small record for each owner, whose name is stored only as
// a salted hash. It is not safe for concurrent use.
//
// What it holds matters for minutes, so unlike an archive it is never synced to
// disk, and a damaged one is emptied.
type BudgetFile struct {
	dir    Dir
	db     *sql.DB
	opened fs.FileInfo
	salt   []byte
}

// BudgetFile touches nothing: the file is made by the first Update.
func (d Dir) BudgetFile() *BudgetFile { return &BudgetFile{dir: d} }

func (f *BudgetFile) path() string { return filepath.Join(string(f.dir), BudgetName) }

// Read gives the owner's record, or nil if there is none.
func (f *BudgetFile) Read(owner string) ([]byte, error) {
	err := f.open()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var data []byte
	if err == nil {
		data, err = readLedger(f.db, f.hash(owner))
	}
	return data, f.reset(err)
}

// Update replaces the owner's record while no other process can.
func (f *BudgetFile) Update(owner string, change func(old []byte) ([]byte, error)) error {
	err := f.open()
	if errors.Is(err, fs.ErrNotExist) {
		if err = f.create(); err == nil {
			err = f.open()
		}
	}
	if err == nil {
		err = f.update(f.hash(owner), change)
	}
	return f.reset(err)
}

func (f *BudgetFile) update(owner []byte, change func([]byte) ([]byte, error)) error {
	tx, err := f.db.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	data, err := readLedger(tx, owner)
	if err != nil {
		return err
	}
	if data, err = change(data); err != nil {
		return err
	}
	if _, err = tx.Exec(`REPLACE INTO ledgers VALUES (?, ?, ?)`, owner, data, crc32.ChecksumIEEE(data)); err != nil {
		return err
	}
	return tx.Commit()
}

func readLedger(from interface{ QueryRow(string, ...any) *sql.Row }, owner []byte) (data []byte, _ error) {
	var crc any
	switch err := from.QueryRow(`SELECT data, crc FROM ledgers WHERE owner = ?`, owner).Scan(&data, &crc); {
	case errors.Is(err, sql.ErrNoRows):
		return nil, nil
	case err != nil:
		return nil, err
	case crc != int64(crc32.ChecksumIEEE(data)):
		return nil, ErrDamaged
	}
	return data, nil
}

func (f *BudgetFile) hash(owner string) []byte {
	mac := hmac.New(sha256.New, f.salt)
	mac.Write([]byte(owner))
	return mac.Sum(nil)
}

// open connects if need be, and reads the salt, which changes when the file is emptied.
func (f *BudgetFile) open() error {
	info, err := os.Stat(f.path())
	if err != nil {
		return err
	}
	if f.db == nil || !os.SameFile(info, f.opened) {
		_ = f.Close() // the file has been replaced
		// A process that was suspended while it held the lock must not stop the others.
		const options = "mode=rw&_txlock=immediate&_pragma=busy_timeout(500)&_pragma=synchronous(OFF)&_pragma=journal_mode(MEMORY)"
		if f.db, err = sql.Open("sqlite", fileURI(f.path())+"?"+options); err != nil {
			return err
		}
		f.opened = info
	}
	readSalt := func() error { return f.db.QueryRow(`SELECT salt FROM salt`).Scan(&f.salt) }
	err = readSalt()
	if code(err) == sqlite3.SQLITE_ERROR || errors.Is(err, sql.ErrNoRows) {
		if _, err = f.db.Exec(`BEGIN IMMEDIATE;` + budgetSchema + `; COMMIT`); err == nil {
			err = readSalt()
		}
	}
	return err
}

func (f *BudgetFile) create() error {
	return f.dir.createFile(f.path(), func(string) error { return nil })
}

// reset starts afresh after an error, and names the file in it.
func (f *BudgetFile) reset(err error) error {
	if err == nil {
		return nil
	}
	_ = f.Close() // the first error is the one to tell
	switch code(err) {
	case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR:
		err = fmt.Errorf("%w (%w)", ErrDamaged, err)
	}
	if errors.Is(err, ErrDamaged) {
		// To SQLite an empty file is a new database, and it keeps its permissions.
		err = errors.Join(err, os.Truncate(f.path(), 0))
	}
	return fmt.Errorf("%s: %w", f.path(), err)
}

// Close releases the file. It is opened again when next used.
func (f *BudgetFile) Close() error {
	if f.db == nil {
		return nil
	}
	db := f.db
	f.db = nil
	return db.Close()
}
