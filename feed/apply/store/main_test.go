package store

import (
	"database/sql"
	"errors"
	"flag"
	neturl "net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"loomwatch/feed/apply"
	. "loomwatch/feed/apply/applytest"
	"loomwatch/feed/database/dbtest"
	"loomwatch/model"
)

func TestMain(m *testing.M) {
	// Defaults: the command line is parsed later, and wins.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "25", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	defer dbtest.Stop()
	m.Run()
}

func sqliteURL(t testing.TB) string { return filepath.Join(t.TempDir(), "store.db") }

var engines = []struct {
	name string
	url  func(testing.TB) string
}{
	{"sqlite", sqliteURL}, {"postgres", dbtest.Postgres}, {"mariadb", dbtest.MariaDB}, {"mysql", dbtest.MySQL},
	{"pgbouncer", dbtest.PgBouncer},
}

func open(t testing.TB, url string) *Store {
	t.Helper()
	spec, err := apply.Parse(url)
	Must(t, err)
	s := New(spec.Database)
	s.retryWait = time.Millisecond
	t.Cleanup(func() { Must(t, s.Close()) })
	return s
}

// servers are the engines that are reached directly.
var servers = engines[1:4]

// lab is one empty database, a target on it, and a connection of the test's own.
type lab struct {
	*testing.T
	engine, url string
	target      *Store
	db          *sql.DB
}

func newLab(t *testing.T, engine, url string) *lab {
	l := &lab{T: t, engine: engine, url: url, target: open(t, url)}
	if engine != "sqlite" {
		l.db = dbtest.Open(t, url)
		return l
	}
	file := neturl.URL{Scheme: "file", Path: url, RawQuery: "mode=rw&_txlock=immediate&_pragma=busy_timeout(2000)"}
	var err error
	l.db, err = sql.Open("sqlite", file.String())
	Must(t, err)
	t.Cleanup(func() { Must(t, l.db.Close()) })
	return l
}

func onEveryStore(t *testing.T, test func(*lab)) {
	t.Parallel()
	for _, e := range engines {
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			test(newLab(t, e.name, e.url(t)))
		})
	}
}

// another is a second process on the same store.
func (l *lab) another() *Store { return open(l, l.url) }

func (l *lab) apply(f *Feed, job apply.Job) model.ApplyResult {
	l.Helper()
	r, err := l.target.Apply(l.Context(), f, job)
	Must(l, err)
	return r
}

func (l *lab) position() apply.Position {
	l.Helper()
	p, err := l.target.Position(l.Context())
	Must(l, err)
	return p
}

func (l *lab) exec(statement string) {
	l.Helper()
	_, err := l.db.Exec(statement)
	Must(l, err)
}

// query gives sorted rows, with their columns joined by bars.
func (l *lab) query(query string) (lines []string) {
	l.Helper()
	rows, err := l.db.Query(query)
	Must(l, err)
	names, err := rows.Columns()
	Must(l, err)
	for rows.Next() {
		values, into := make([]sql.NullString, len(names)), make([]any, len(names))
		for i := range into {
			into[i] = &values[i]
		}
		Must(l, rows.Scan(into...))
		var texts []string
		for _, v := range values {
			texts = append(texts, strings.TrimSuffix(v.String, "T00:00:00Z"))
		}
		lines = append(lines, strings.Join(texts, "|"))
	}
	Must(l, errors.Join(rows.Err(), rows.Close()))
	slices.Sort(lines)
	return lines
}

func (l *lab) expect(query string, want ...string) {
	l.Helper()
	Same(l, query, l.query(query), want)
}

// contents is every applied row, and the sequences set aside.
func (l *lab) contents() []string {
	l.Helper()
	return slices.Sorted(slices.Values(slices.Concat(
		l.query("SELECT property_id, type, night, sequence, data, context FROM loomwatch_nights"),
		l.query("SELECT 'booking', booking_id, property_id, sequence, data FROM loomwatch_bookings"),
		l.query("SELECT property_id, type, sequence, data FROM loomwatch_properties"),
		l.query("SELECT 'unapplied', sequence FROM loomwatch_unapplied"),
		l.query("SELECT 'alias', property_id, alias, sequence FROM loomwatch_aliases"),
	)))
}

func (l *lab) everything() []string {
	l.Helper()
	return slices.Concat(l.contents(), l.query("SELECT * FROM loomwatch_cursor"), l.query("SELECT * FROM loomwatch_gaps"))
}

// tally is a store's part of a Result.
type tally struct{ applied, stale, superseded, pings, aside int64 }

func tallyOf(r model.ApplyResult) tally {
	return tally{r.Applied, r.Stale, r.Superseded, r.Pings, r.SetAside}
}
