package archive

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"loomwatch/model"
)

// Dir is a directory of archives, one file per feed.
type Dir string

// Name identifies an archive. Each further feed of a host and integration, after a
// reset or at another base URL, gets the next generation.
type Name struct {
	Host        string
	Integration int64
	Generation  int
}

var (
	fileName   = regexp.MustCompile(`^([a-z0-9.-]+)_(-?\d+)(?:_(\d+))?\.db$`)
	notHostish = regexp.MustCompile(`[^a-z0-9.-]`)
)

// HostName spells a host and port as archive names do.
func HostName(host string) string { return notHostish.ReplaceAllString(strings.ToLower(host), "-") }

// File is the archive's file name.
func (n Name) File() string {
	if n.Generation > 1 {
		return fmt.Sprintf("%s_%d_%d.db", n.Host, n.Integration, n.Generation)
	}
	return fmt.Sprintf("%s_%d.db", n.Host, n.Integration)
}

// ParseName reads an archive's file name.
func ParseName(file string) (n Name, ok bool) {
	m := fileName.FindStringSubmatch(file)
	if m == nil {
		return n, false
	}
	id, _ := strconv.ParseInt(m[2], 10, 64)
	generation, _ := strconv.Atoi(m[3])
	n = Name{m[1], id, max(generation, 1)}
	return n, n.File() == file
}

// Path is where the archive of that name is kept.
func (d Dir) Path(n Name) string { return filepath.Join(string(d), n.File()) }

// names lists every archive.
func (d Dir) names() ([]Name, error) {
	entries, err := os.ReadDir(string(d))
	if errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("can't read the archive directory: %w. A shared one needs you to be in its group", err)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, model.WithRemedy(fmt.Errorf("can't read the archive directory: %w", err), model.NameArchiveDirectory)
	}
	var names []Name
	for _, entry := range entries {
		if n, ok := ParseName(entry.Name()); ok {
			names = append(names, n)
		}
	}
	return names, nil
}

// Open opens the archive of that name, creating it if it is new.
func (d Dir) Open(n Name, integration model.Integration) (*Archive, error) {
	path := d.Path(n)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := d.create(path, integration); err != nil {
			return nil, model.WithRemedy(fmt.Errorf("can't create the archive in %s: %w", d, err), model.NameArchiveDirectory)
		}
	}
	return Open(path)
}

// create makes an archive whole, so an empty file under an archive's name is known to be damage.
func (d Dir) create(path string, integration model.Integration) error {
	return d.createFile(path, func(draft string) error {
		db, err := sql.Open("sqlite", dsn(draft, "mode=rw"))
		if err != nil {
			return err
		}
		if err = createSchema(db, model.Feed{Integration: integration}); err == nil {
			_, err = db.Exec(`PRAGMA journal_mode = WAL`)
		}
		return errors.Join(err, db.Close())
	})
}
