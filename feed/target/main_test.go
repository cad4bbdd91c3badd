package target

import (
	"database/sql"
	"errors"
	"flag"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"loomwatch/feed/target/dbtest"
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
}{{"sqlite", sqliteURL}, {"postgres", dbtest.Postgres}, {"mariadb", dbtest.MariaDB}}

// reporter is what testing.T and rapid.T share.
type reporter interface {
	Helper()
	Fatalf(format string, args ...any)
}

func same[T any](t reporter, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func must(t reporter, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func failsWith(t reporter, err, kind error) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Fatalf("got %v, want %v", err, kind)
	}
}

func open(t testing.TB, url string, o Options) *Target {
	t.Helper()
	spec, err := Parse(url)
	must(t, err)
	o.RetryWait = time.Millisecond
	target := New(spec, o)
	t.Cleanup(func() { must(t, target.Close()) })
	return target
}

// lab is one empty database, a target on it, and a connection of the test's own.
type lab struct {
	*testing.T
	engine, url string
	target      *Target
	db          *sql.DB
}

func newLab(t *testing.T, engine, url string) *lab {
	l := &lab{T: t, engine: engine, url: url, target: open(t, url, Options{})}
	if engine != "sqlite" {
		l.db = dbtest.Open(t, url)
		return l
	}
	var err error
	l.db, err = openSQLite(url)
	must(t, err)
	t.Cleanup(func() { must(t, l.db.Close()) })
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
func (l *lab) another() *Target { return open(l, l.url, Options{}) }

func (l *lab) apply(f *feed, job Job) Result {
	l.Helper()
	r, err := l.target.Apply(l.Context(), f, job)
	must(l, err)
	return r
}

func (l *lab) position() Position {
	l.Helper()
	p, err := l.target.Position(l.Context())
	must(l, err)
	return p
}

func (l *lab) exec(statement string) {
	l.Helper()
	_, err := l.db.Exec(statement)
	must(l, err)
}

// query gives sorted rows, with their columns joined by bars.
func (l *lab) query(query string) (lines []string) {
	l.Helper()
	rows, err := l.db.Query(query)
	must(l, err)
	names, err := rows.Columns()
	must(l, err)
	for rows.Next() {
		values, into := make([]sql.NullString, len(names)), make([]any, len(names))
		for i := range into {
			into[i] = &values[i]
		}
		must(l, rows.Scan(into...))
		var texts []string
		for _, v := range values {
			texts = append(texts, strings.TrimSuffix(v.String, "T00:00:00Z"))
		}
		lines = append(lines, strings.Join(texts, "|"))
	}
	must(l, errors.Join(rows.Err(), rows.Close()))
	slices.Sort(lines)
	return lines
}

func (l *lab) expect(query string, want ...string) {
	l.Helper()
	same(l, query, l.query(query), want)
}

// contents is every applied row, and the sequences set aside.
func (l *lab) contents() []string {
	l.Helper()
	return slices.Sorted(slices.Values(slices.Concat(
		l.query("SELECT property_id, type, night, sequence, data, context FROM loomwatch_nights"),
		l.query("SELECT 'booking', booking_id, property_id, sequence, data FROM loomwatch_bookings"),
		l.query("SELECT property_id, type, sequence, data FROM loomwatch_properties"),
		l.query("SELECT 'unapplied', sequence FROM loomwatch_unapplied"),
	)))
}

func (l *lab) everything() []string {
	l.Helper()
	return slices.Concat(l.contents(), l.query("SELECT * FROM loomwatch_cursor"), l.query("SELECT * FROM loomwatch_gaps"))
}

// tally is a store's part of a Result.
type tally struct{ applied, stale, superseded, pings, aside int64 }

func tallyOf(r Result) tally { return tally{r.Applied, r.Stale, r.Superseded, r.Pings, r.SetAside} }
