package target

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

func sqliteDialect(path string) dialect {
	file := &sqliteFile{path: path}
	return dialect{
		open: file.open, close: file.close,
		types: strings.NewReplacer("{int}", "INTEGER", "{name}", "TEXT", "{date}", "TEXT", "{text}", "TEXT",
			"{bytes}", "BLOB", "{options}", "", "{clustered}", " WITHOUT ROWID"),
		tableExists: "SELECT COUNT(*) FROM sqlite_schema WHERE name = 'loomwatch_cursor'",
		param:       questionMark, ifNewer: onConflictIfNewer, ifAbsent: onConflictNothing,
		maxRows: 32, busy: sqliteBusy, advise: adviseSQLite,
	}
}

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
		// a night's row, with its context, from overflowing.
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
	options := url.Values{"mode": {"rw"}, "_txlock": {"immediate"}, "_pragma": {"busy_timeout(2000)", "journal_size_limit(16777216)"}}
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

func sqliteBusy(err error) bool {
	e, ok := errors.AsType[*sqlite.Error](err)
	return ok && e.Code()&0xff == sqlite3.SQLITE_BUSY
}

func adviseSQLite(err error) (remedy string, setup bool) {
	const access = "give the path of a file that you may write, in a directory that you may write"
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return access, true
	}
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		switch e.Code() & 0xff {
		case sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PERM:
			return access, true
		case sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT:
			return "it was left as it is; restore it from a backup, or apply to a new file", true
		case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR:
			return "free some disk space, then apply again", false
		case sqlite3.SQLITE_BUSY:
			return "another program holds its lock; apply again when that has finished", false
		}
	}
	return "", false
}
