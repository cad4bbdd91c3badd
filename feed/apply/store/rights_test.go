package store

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"loomwatch/feed/apply"
	. "loomwatch/feed/apply/applytest"
	"loomwatch/feed/database/dbtest"
	"loomwatch/model/index"
)

// guest is a user of a lab's database who may only read it, until granted more.
type guest struct {
	*lab
	name string
}

func asGuest(t *testing.T, test func(guest)) {
	t.Parallel()
	for _, e := range servers {
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			l := newLab(t, e.name, e.url(t))
			g := guest{l, l.target.database.Label()}
			if e.name == "postgres" {
				l.exec("CREATE USER " + g.name + " PASSWORD '" + dbtest.Password + "'")
				l.exec("REVOKE CREATE ON SCHEMA public FROM PUBLIC")
				l.exec("ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO " + g.name)
			} else {
				l.exec("CREATE USER " + g.name + " IDENTIFIED BY '" + dbtest.Password + "'")
				l.exec("GRANT SELECT ON * TO " + g.name)
			}
			test(g)
		})
	}
}

func (g guest) grant(privileges string, tables ...*table) {
	for _, t := range tables {
		g.exec("GRANT " + privileges + " ON " + t.name + " TO " + g.name)
	}
}

// store is a new process, since MySQL gives a database's privileges at login.
func (g guest) store() *Store { return open(g, strings.Replace(g.url, "loom:", g.name+":", 1)) }

// lacks checks that a dry run is refused, for want of a privilege on that table.
func (g guest) lacks(f *Feed, table string) {
	g.Helper()
	_, err := g.store().Apply(g.Context(), f, apply.Job{DryRun: true})
	FailsWith(g, err, apply.ErrSetup)
	says(g.T, err, table)
	says(g.T, err, "the user needs CREATE")
}

func TestADryRunNoticesThatTablesCannotBeMade(t *testing.T) {
	asGuest(t, func(g guest) {
		f := NewFeed(Rates(902, 12, 1))
		g.lacks(f, "loomwatch_nights")
		if g.engine == "postgres" {
			g.exec("GRANT CREATE ON SCHEMA public TO " + g.name)
		} else {
			g.exec("GRANT INSERT, UPDATE, DELETE ON * TO " + g.name)
			g.lacks(f, "CREATE command")
			g.exec("GRANT CREATE ON * TO " + g.name)
			g.exec("REVOKE INSERT ON * FROM " + g.name)
			g.lacks(f, "INSERT command")
			g.exec("GRANT INSERT ON * TO " + g.name)
		}
		g.target = g.store()
		Same(g, "dry run", g.apply(f, apply.Job{DryRun: true}).Applied, 1)
		made, err := g.target.session(g.Context(), g.db).hasTable(nightsTable)
		Must(g, err)
		Same(g, "made", made, false)
		Same(g, "real run", g.apply(f, apply.Job{}).Applied, 1)
	})
}

func TestADryRunNoticesEachMissingPrivilege(t *testing.T) {
	asGuest(t, func(g guest) {
		f := NewFeed(Rates(902, 12, 1))
		g.apply(f, apply.Job{})
		f.Add(Rates(902, 13, 1))
		before := g.everything()
		g.lacks(f, "loomwatch_nights")
		g.grant("INSERT", coreTables...)
		g.lacks(f, "loomwatch_nights")
		g.grant("UPDATE", coreTables...)
		g.lacks(f, "loomwatch_unapplied")
		g.grant("DELETE", coreTables...)
		g.target = g.store()
		Same(g, "dry run", g.apply(f, apply.Job{DryRun: true}).Applied, 1)
		Same(g, "store", g.everything(), before)
		Same(g, "real run", g.apply(f, apply.Job{}).Applied, 1)
	})
}

func TestADryRunNoticesAReadOnlyDatabase(t *testing.T) {
	t.Parallel()
	l, f := newLab(t, "postgres", dbtest.Postgres(t)), NewFeed(Rates(902, 12, 1))
	for range 2 {
		_, err := open(t, l.url+"?default_transaction_read_only=on").Apply(t.Context(), f, apply.Job{DryRun: true})
		says(t, err, "a server that takes writes")
		l.apply(f, apply.Job{})
	}
}

func TestADryRunNoticesAReadOnlyDirectory(t *testing.T) {
	if os.Geteuid() <= 0 {
		t.Skip("permissions bind neither root nor Windows")
	}
	dir := filepath.Join(t.TempDir(), "closed")
	Must(t, os.Mkdir(dir, 0o500))
	_, err := open(t, filepath.Join(dir, "new", "store.db")).Apply(t.Context(), NewFeed(Rates(902, 12, 1)), apply.Job{DryRun: true})
	FailsWith(t, err, apply.ErrSetup)
}

func TestAliasesThatMayNotBeWrittenAreAWarning(t *testing.T) {
	asGuest(t, func(g guest) {
		f := NewFeed(named(902, "VILLA-9"))
		g.apply(f, apply.Job{})
		g.grant("INSERT, UPDATE, DELETE", coreTables...)
		// First the table is someone else's, and then it is missing.
		for _, next := range []string{"DROP TABLE loomwatch_aliases", "SELECT 1"} {
			g.target = g.store()
			for _, dryRun := range []bool{true, false, false} {
				r := g.apply(f.Add(named(902, "VILLA-9")), apply.Job{DryRun: dryRun})
				Same(g, "warnings", r.Warnings, aliasesCheck{denied: true}.warnings())
			}
			Same(g, "cursor", g.position().Cursor, f.Snapshot().Head)
			g.exec(next)
		}
		g.target = g.another()
		Same(g, "the owner's warnings", len(g.apply(f, apply.Job{}).Warnings), 0)
		g.expect(allAliases, "902|VILLA-9||7")
	})
}

func servedFrom(baseURL string, f *Feed) *Feed {
	return f.Change(func(s *index.Snapshot) { s.BaseURL = baseURL })
}

func TestAnOriginThatMayNotBeWrittenIsLeftOut(t *testing.T) {
	asGuest(t, func(g guest) {
		f := NewFeed(Rates(902, 12, 1))
		g.apply(f, apply.Job{})
		g.grant("INSERT, UPDATE, DELETE", coreTables...)
		servedFrom("https://new.example/v1", f)
		// First the table is someone else's, and then it is missing.
		for _, next := range []string{"DROP TABLE loomwatch_origin", "SELECT 1"} {
			g.target = g.store()
			Same(g, "applied", g.apply(f.Add(Rates(902, 13, 1)), apply.Job{}).Applied, 1)
			g.exec(next)
		}
	})
}

func TestAnyOtherFailureToWriteTheOriginIsReported(t *testing.T) {
	onEveryStore(t, func(l *lab) {
		f := NewFeed(Rates(902, 12, 1))
		l.apply(f, apply.Job{})
		l.exec("ALTER TABLE loomwatch_origin RENAME COLUMN only_row TO renamed")
		r, err := l.another().Apply(l.Context(), servedFrom("https://new.example/v1", f.Add(Rates(902, 13, 1))), apply.Job{})
		says(l.T, err, "only_row")
		Same(l, "applied before it", r.Applied, 1)
	})
}
