// Package archive is the local copy of one integration's feed: a SQLite file
// that several processes may share.
//
// Every page goes through Merge, which stamps the blocks it changes with a new
// revision. Refresh then folds the revisions this process has not seen into an
// immutable model.Snapshot, whoever wrote them. docs/architecture.md gives the
// file format.
package archive

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"loomwatch/model"
	"loomwatch/model/index"
)

// Archive is an open archive. It is safe for concurrent use.
type Archive struct {
	*codec
	path      string // "" for a throwaway
	db        *sql.DB
	envelopes *sql.Stmt   // a search runs it for every block
	rows      *sql.Stmt   // so does an apply
	versions  *sql.Stmt   // a follower runs it at every step
	image     image       // where the first load starts
	wrote     atomic.Bool // so the image may be out of date

	mu      sync.Mutex // serialises writes and refreshes
	state   state      // as of the snapshot
	refs    map[model.Identity]uint32
	current atomic.Pointer[published]

	handing sync.RWMutex // held for writing by HandOver
	heir    *Archive     // takes the cursors and actions from then on
}

type published struct {
	snapshot *index.Snapshot
	state    state
}

// Open opens an existing archive and loads its index.
func Open(path string) (*Archive, error) {
	a, err := connect(path)
	if err != nil {
		return nil, err
	}
	a.useImage()
	err = a.Refresh()
	if errors.Is(err, errStaleHeaders) {
		err = a.rebuildHeaders()
	}
	if err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

// Throwaway makes an empty archive that SQLite deletes when the process ends.
func Throwaway(feed model.Feed) (*Archive, error) {
	db, err := sql.Open("sqlite", "file:?_pragma=synchronous(OFF)")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1) // each connection would get a database of its own
	a := &Archive{codec: newCodec(), db: db}
	if err = createSchema(db, feed); err == nil {
		err = a.prepare()
	}
	if err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, a.Refresh()
}

// connect opens the file and checks its format, without loading the index.
func connect(path string) (*Archive, error) {
	a := &Archive{codec: newCodec(), path: path}
	err := a.dial("mode=rw")
	if _, wal := os.Stat(path + "-wal"); wal != nil && unwritable(err) {
		// A read-only directory has no room for WAL's side files. With no log to
		// replay, the file alone is the whole archive.
		err = a.dial("mode=ro&immutable=1")
	}
	return a, a.explain(err)
}

func (a *Archive) dial(mode string) (err error) {
	if a.db, err = sql.Open("sqlite", dsn(a.path, mode)); err != nil {
		return err
	}
	connections := model.Workers() + 2
	a.db.SetMaxOpenConns(connections)
	a.db.SetMaxIdleConns(connections)
	if err = checkFormat(a.db); err == nil {
		err = a.prepare()
	}
	if err != nil {
		return errors.Join(err, a.db.Close())
	}
	return nil
}

func (a *Archive) prepare() error {
	var errs [3]error
	a.envelopes, errs[0] = a.db.Prepare(`SELECT data FROM envelopes WHERE block = ?`)
	a.rows, errs[1] = a.db.Prepare(rowsQuery)
	a.versions, errs[2] = a.db.Prepare(`SELECT json ->> 'revision', json ->> 'header_version' FROM state`)
	return cmp.Or(errs[:]...)
}

// patience is how long a write waits for another process's.
const patience = "busy_timeout(30000)"

func dsn(path, mode string) string {
	return fileURI(path) + "?" + mode + "&_txlock=immediate&_pragma=" + patience +
		"&_pragma=synchronous(NORMAL)&_pragma=cache_size(-1000)&_pragma=journal_size_limit(16777216)"
}

// Close releases the file. Its snapshots stay readable.
func (a *Archive) Close() error {
	releaseMapped(a.image.memory)
	if a.path != "" && a.wrote.Load() {
		a.leaveImage()
	}
	return a.db.Close()
}

// Path is the archive's file, or "" for a throwaway.
func (a *Archive) Path() string { return a.path }

// Snapshot is the index as of the last write or Refresh.
func (a *Archive) Snapshot() *index.Snapshot { return a.current.Load().snapshot }

// ErrDamaged marks an archive whose content can't be trusted.
var ErrDamaged = errors.New("damaged")

func code(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code() & 0xff
	}
	return 0
}

func unwritable(err error) bool {
	return code(err) == sqlite3.SQLITE_READONLY || code(err) == sqlite3.SQLITE_CANTOPEN
}

// explain names the archive and the way out.
func (a *Archive) explain(err error) error {
	name := strings.TrimSpace("the archive " + a.path)
	if code(err) == sqlite3.SQLITE_CORRUPT || code(err) == sqlite3.SQLITE_NOTADB {
		err = fmt.Errorf("%w (%w)", ErrDamaged, err)
	}
	switch {
	case err == nil || errors.Is(err, ErrOtherFeed) || errors.Is(err, ErrClaimed):
		return err
	case errors.Is(err, ErrDamaged):
		return fmt.Errorf("%s is %w. It was left as it is, since it may hold the only copy of old events: "+
			"restore it from a backup, or move it away to download again what Doorloom still retains", name, err)
	case code(err) == sqlite3.SQLITE_FULL || code(err) == sqlite3.SQLITE_IOERR:
		return model.WithRemedy(fmt.Errorf("%s: %w", name, err), model.FreeSpace)
	case unwritable(err):
		return model.WithRemedy(fmt.Errorf("%s: %w", name, err), model.CheckPermissions)
	}
	return fmt.Errorf("%s: %w", name, err)
}
