package archive

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"loomwatch/model"
)

// Dir is a directory of archives, one file per API host and integration.
type Dir string

// Name identifies an archive. A feed that is reset gets the next generation.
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

// Path is where the archive of that name is kept.
func (d Dir) Path(n Name) string { return filepath.Join(string(d), n.File()) }

// all lists every archive, later generations first.
func (d Dir) all() ([]Name, error) {
	entries, err := os.ReadDir(string(d))
	if errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("can't read the archive directory: %w. A shared one needs you to be in its group", err)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("can't read the archive directory: %w. --archive names a directory; --integration chooses a file in it", err)
	}
	var names []Name
	for _, entry := range entries {
		if m := fileName.FindStringSubmatch(entry.Name()); m != nil {
			id, _ := strconv.ParseInt(m[2], 10, 64)
			generation, _ := strconv.Atoi(m[3])
			if n := (Name{m[1], id, max(generation, 1)}); n.File() == entry.Name() {
				names = append(names, n)
			}
		}
	}
	slices.SortStableFunc(names, func(a, b Name) int { return cmp.Compare(b.Generation, a.Generation) })
	return names, nil
}

// current lists the latest generation of each archive.
func (d Dir) current() ([]Name, error) {
	names, err := d.all()
	var latest []Name
	for _, n := range names {
		if !slices.ContainsFunc(latest, n.sameFeed) {
			latest = append(latest, n)
		}
	}
	return latest, err
}

func (n Name) sameFeed(o Name) bool { return n.Host == o.Host && n.Integration == o.Integration }

// Latest is n, or a later generation of it if there is one.
func (d Dir) Latest(n Name) (Name, error) {
	names, err := d.current()
	if i := slices.IndexFunc(names, n.sameFeed); i >= 0 {
		n.Generation = max(n.Generation, names[i].Generation)
	}
	return n, err
}

// LastUsed is the host's most recently polled archive: the best guess at a key's
// integration until an event names it.
func (d Dir) LastUsed(host string) (best Name, found bool, err error) {
	names, err := d.current()
	names = slices.DeleteFunc(names, func(n Name) bool { return n.Host != host })
	if len(names) == 1 {
		return names[0], true, nil
	}
	var newest time.Time
	for _, n := range names {
		if st, ok := d.peek(n); ok && (!found || st.PolledAt.After(newest)) {
			best, newest, found = n, st.PolledAt, true
		}
	}
	return best, found, err
}

// peek reads an archive's state. One that is unreadable is reported when opened.
func (d Dir) peek(n Name) (state, bool) {
	a, err := connect(d.Path(n))
	if err != nil {
		return state{}, false
	}
	st, err := readState(a.db)
	return st, errors.Join(err, a.Close()) == nil
}

// Choose finds the archive to use offline. The choice is a slug, an id or a file
// name, and may be empty when there is only one.
func (d Dir) Choose(choice string) (Name, error) {
	all, err := d.all()
	if err != nil {
		return Name{}, err
	}
	if i := slices.IndexFunc(all, func(n Name) bool { return n.File() == choice }); i >= 0 {
		return all[i], nil
	}
	names, err := d.current()
	switch {
	case err != nil:
		return Name{}, err
	case len(names) == 0:
		return Name{}, fmt.Errorf("there is no archive in %s yet: run `loomwatch sync` first, or name another directory with --archive", d)
	case len(names) == 1 && choice == "":
		return names[0], nil
	}
	var matches []Name
	var labels []string
	for _, n := range names {
		st, _ := d.peek(n)
		labels = append(labels, fmt.Sprintf("%s (%s)", n.File(), st.Integration.Slug))
		if choice == "" || strings.EqualFold(choice, st.Integration.Slug) || choice == strconv.FormatInt(n.Integration, 10) {
			matches = append(matches, n)
		}
	}
	if len(matches) != 1 {
		return Name{}, fmt.Errorf("choose an archive with --integration SLUG, ID or FILE; %s holds %s", d, strings.Join(labels, ", "))
	}
	return matches[0], nil
}

// Open opens the archive of that name, creating it if it is new.
func (d Dir) Open(n Name, integration model.Integration) (*Archive, error) {
	path := d.Path(n)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := d.create(path, integration); err != nil {
			return nil, fmt.Errorf("can't create the archive in %s: %w. Choose another directory with --archive", d, err)
		}
	}
	return Open(path)
}

// create builds the file under another name first. So an archive is never seen
// half made, and an empty file under an archive's name is known to be damage.
func (d Dir) create(path string, integration model.Integration) error {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return err
	}
	dir, err := os.Stat(string(d))
	if err != nil {
		return err
	}
	draft, err := os.CreateTemp(string(d), ".new-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	// Only a setgid directory shows that its owner means to share with the group.
	if dir.Mode()&fs.ModeSetgid != 0 {
		err = draft.Chmod(0o600 | dir.Mode()&0o060)
	}
	if err = errors.Join(err, draft.Close()); err != nil {
		return err
	}
	db, err := sql.Open("sqlite", dsn(draft.Name(), "mode=rw"))
	if err != nil {
		return err
	}
	if err = createSchema(db, model.Feed{Integration: integration}); err == nil {
		_, err = db.Exec(`PRAGMA journal_mode = WAL`)
	}
	if err = errors.Join(err, db.Close()); err != nil {
		return err
	}
	// Unlike a rename, a link never replaces the archive of a faster process.
	if err = os.Link(draft.Name(), path); errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}
