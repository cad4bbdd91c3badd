package database

import (
	"database/sql"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// sqliteFile is a pool that follows its path: a deleted or replaced file is not
// written to for ever through old descriptors.
type sqliteFile struct {
	path   string
	mu     sync.Mutex
	db     *sql.DB
	opened fs.FileInfo
}

func (f *sqliteFile) open(create bool) (*sql.DB, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	info, err := os.Stat(f.path)
	if f.db != nil && (err != nil || !os.SameFile(info, f.opened)) {
		_ = f.db.Close() // its file is gone, and with it anything to lose
		f.db = nil
	}
	if errors.Is(err, fs.ErrNotExist) {
		if !create {
			return nil, nil
		}
		info, err = createPrivate(f.path)
	}
	if err == nil && f.db == nil {
		f.opened = info
		f.db, err = openSQLite(f.path)
	}
	if err == nil && create && info.Size() == 0 {
		// A database that is the user's own keeps its settings. Large pages keep
		// rows of JSON from overflowing.
		_, err = f.db.Exec("PRAGMA page_size = 16384; PRAGMA journal_mode = WAL")
	}
	return f.db, err
}

// createPrivate makes the file before SQLite would make it world-readable. The
// journals inherit its mode.
func createPrivate(path string) (fs.FileInfo, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return os.Stat(path)
}

func openSQLite(path string) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// mode=rw never creates. It serves readers too, because a read-only
	// connection can't remove the WAL files that opening makes.
	options := url.Values{
		"mode": {"rw"}, "_txlock": {"immediate"}, "_pragma": {"busy_timeout(2000)", "journal_size_limit(16777216)"},
	}
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: options.Encode()}
	return sql.Open("sqlite", uri.String())
}

func (f *sqliteFile) close() (err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.db != nil {
		err, f.db = f.db.Close(), nil
	}
	return err
}

// CheckFileAccess fails if a SQLite file could not be written or created. It touches nothing.
func (d *Database) CheckFileAccess() error {
	// The journal goes beside the file, in the nearest directory that exists.
	directory := filepath.Dir(d.path)
	for errors.Is(mayWrite(directory), fs.ErrNotExist) && directory != filepath.Dir(directory) {
		directory = filepath.Dir(directory)
	}
	for _, path := range []string{d.path, directory} {
		if err := mayWrite(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return &fs.PathError{Op: "write", Path: path, Err: err}
		}
	}
	return nil
}

func diagnoseSQLite(err error) Cause {
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return NoFileAccess
	}
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return sqliteCauses[e.Code()&0xff]
	}
	return Unknown
}

var sqliteCauses = map[int]Cause{
	sqlite3.SQLITE_CANTOPEN: NoFileAccess, sqlite3.SQLITE_READONLY: NoFileAccess, sqlite3.SQLITE_PERM: NoFileAccess,
	sqlite3.SQLITE_NOTADB: Damaged, sqlite3.SQLITE_CORRUPT: Damaged,
	sqlite3.SQLITE_FULL: Full, sqlite3.SQLITE_IOERR: Full,
	sqlite3.SQLITE_BUSY: Locked,
}
