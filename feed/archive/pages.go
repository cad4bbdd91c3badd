package archive

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

const pagesFile = "pages.sqlite"

// Pages is the record of what each notifier was sent. It is a file beside the archives
// and not a table in one, since an incident outlasts a reset of the feed, and a key that
// was never accepted has no archive to page from.
type Pages struct {
	path string
	dir  Dir

	mu sync.Mutex
	db *sql.DB
}

// Pages prepares the directory's record, without touching it.
func (d Dir) Pages() *Pages { return &Pages{dir: d, path: filepath.Join(string(d), pagesFile)} }

// Update changes a notifier's record, which is nil at first. No other process can
// meanwhile. Change is not called if the record can't be read.
func (p *Pages) Update(notifier string, change func(record []byte) ([]byte, error)) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	err := p.open()
	if err == nil {
		err = p.update(notifier, change)
	}
	if err != nil {
		_ = p.disconnect() // the file may be mended or replaced before the next try
		return fmt.Errorf("can't keep what was sent in %s: %w", p.path, err)
	}
	return nil
}

func (p *Pages) open() (err error) {
	if _, err = os.Stat(p.path); errors.Is(err, fs.ErrNotExist) {
		_ = p.disconnect()
		err = p.dir.createFile(p.path, func(string) error { return nil })
	}
	if err != nil || p.db != nil {
		return err
	}
	if p.db, err = sql.Open("sqlite", fileURI(p.path)+"?mode=rw&_txlock=immediate&_pragma=busy_timeout(5000)"); err != nil {
		return err
	}
	_, err = p.db.Exec(`CREATE TABLE IF NOT EXISTS notifiers (id TEXT PRIMARY KEY, record TEXT NOT NULL)`)
	return err
}

func (p *Pages) update(notifier string, change func([]byte) ([]byte, error)) error {
	tx, err := p.db.Begin()
	if err != nil {
		return err
	}
	defer rollback(tx)
	var before []byte
	err = tx.QueryRow(`SELECT record FROM notifiers WHERE id = ?`, notifier).Scan(&before)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	after, err := change(before)
	if err != nil || bytes.Equal(before, after) {
		return err
	}
	if _, err = tx.Exec(`REPLACE INTO notifiers VALUES (?, ?)`, notifier, string(after)); err != nil {
		return err
	}
	return tx.Commit()
}

// Close releases the file.
func (p *Pages) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.disconnect()
}

func (p *Pages) disconnect() (err error) {
	if p.db != nil {
		err, p.db = p.db.Close(), nil
	}
	return err
}
