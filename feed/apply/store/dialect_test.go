package store

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"loomwatch/feed/apply"
	. "loomwatch/feed/apply/applytest"
	"loomwatch/feed/database/dbtest"
)

func TestASQLiteFileIsPrivateAndNamedExactly(t *testing.T) {
	dir := t.TempDir()
	l := newLab(t, "sqlite", filepath.Join(dir, "a?b#c %41.db"))
	f := NewFeed(Rates(902, 12, 1))
	files := func() (names []string) {
		entries, err := os.ReadDir(dir)
		Must(t, err)
		for _, e := range entries {
			info, err := e.Info()
			Must(t, err)
			names = append(names, e.Name()+" "+info.Mode().String())
		}
		return names
	}
	l.apply(f, apply.Job{})
	Same(t, "files", files(), []string{"a?b#c %41.db -rw-------", "a?b#c %41.db-shm -rw-------", "a?b#c %41.db-wal -rw-------"})
	Must(t, l.target.Close())

	before, _ := os.ReadFile(l.url)
	l.target = l.another()
	l.apply(f.Add(Rates(902, 13, 1)), apply.Job{DryRun: true})
	Must(t, l.target.Close())
	now, _ := os.ReadFile(l.url)
	Same(t, "files after a dry run", files(), []string{"a?b#c %41.db -rw-------"})
	Same(t, "unchanged", slices.Equal(now, before), true)
}

func TestADeletedSQLiteFileIsFilledAgain(t *testing.T) {
	l, f := newLab(t, "sqlite", sqliteURL(t)), NewFeed(Rates(902, 12, 1))
	l.apply(f, apply.Job{})
	Must(t, os.Remove(l.url))
	Same(t, "position", l.position(), apply.Position{})
	Same(t, "applied", l.apply(f, apply.Job{}).Applied, 1)
	l.expect("SELECT night FROM loomwatch_nights", "2026-10-12")
}

func TestAFileThatIsNoDatabaseIsLeftAlone(t *testing.T) {
	path, text := sqliteURL(t), strings.Repeat("notes\n", 100)
	Must(t, os.WriteFile(path, []byte(text), 0o600))
	_, err := open(t, path).Apply(t.Context(), NewFeed(Rates(902, 12, 1)), apply.Job{})
	FailsWith(t, err, apply.ErrSetup)
	now, _ := os.ReadFile(path)
	Same(t, "file", string(now), text)
}

func TestAFullSQLiteStoreLosesNothing(t *testing.T) {
	events := []Event{Rates(902, 12, 1), {Typ: "rates", Subject: 902, First: 1, Nights: 30, Note: strings.Repeat("x", 9000)}}
	l, f := newLab(t, "sqlite", sqliteURL(t)), NewFeed(events[0])
	l.apply(f, apply.Job{})
	db, _ := l.target.database.Open()
	db.SetMaxOpenConns(1)
	_, err := db.Exec("PRAGMA max_page_count = 1")
	Must(t, err)
	if _, err = l.target.Apply(t.Context(), f.Add(events[1]), apply.Job{}); !apply.Retryable(err) || !strings.Contains(err.Error(), "disk space") {
		t.Fatalf("got %v", err)
	}
	Same(t, "contents", l.contents(), contentsAfter(events[:1]))
	l.target = l.another()
	l.apply(f, apply.Job{})
	Same(t, "contents", l.contents(), contentsAfter(events))
}

func TestServerMistakesNameTheirRemedyAndNoPassword(t *testing.T) {
	for _, e := range servers {
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			url := e.url(t)
			for wrong, remedy := range map[string]string{
				strings.Replace(url, dbtest.Password, dbtest.Password+"2", 1): "check the user and password",
				url + "x": "create the database first",
				url + "?sslmode=x&tls=x&password=" + dbtest.Password: "URL's options",
			} {
				_, err := open(t, wrong).Position(t.Context())
				if err == nil || apply.Retryable(err) || !strings.Contains(err.Error(), remedy) || strings.Contains(err.Error(), dbtest.Password) {
					t.Errorf("got %v, want %q", err, remedy)
				}
			}
		})
	}
}

func TestALostConnectionIsReplacedMidRun(t *testing.T) {
	for _, e := range servers {
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			l, events := newLab(t, e.name, e.url(t)), slices.Repeat([]Event{Rates(902, 12, 2), Rates(902, 13, 2)}, 6)
			l.db.SetMaxOpenConns(1)
			f := UnreadFeed(events...)
			f.OnAwait = func(seq int64) {
				switch {
				case seq != 10:
				case e.name == "postgres":
					l.query(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity
						WHERE datname = current_database() AND application_name = 'loomwatch'`)
				default:
					for _, id := range l.query("SELECT id FROM information_schema.processlist WHERE db = DATABASE() AND id <> CONNECTION_ID()") {
						l.exec("KILL " + id)
					}
				}
			}
			smallBatches(l.target)
			l.apply(f, apply.Job{})
			Same(t, "contents", l.contents(), contentsAfter(events))
		})
	}
}

// This changes a setting of the shared server, so it runs alone.
func TestASmallMaxAllowedPacket(t *testing.T) {
	l := newLab(t, "mariadb", dbtest.MariaDB(t))
	l.exec("SET GLOBAL max_allowed_packet = 1048576")
	defer l.exec("SET GLOBAL max_allowed_packet = DEFAULT")
	f := NewFeed(Event{Typ: "rates", Subject: 902, First: 1, Nights: 30, Note: strings.Repeat("x", 100<<10)})
	Same(t, "applied", l.apply(f, apply.Job{}).Applied, 1)
	_, err := l.target.Apply(t.Context(), f.Add(Event{Typ: "property", Subject: 902, Note: strings.Repeat("x", 2<<20)}), apply.Job{})
	FailsWith(t, err, apply.ErrSetup)
	Same(t, "cursor", l.position().Cursor, 1)
}

func TestMariaDBFinishesHalfMadeTables(t *testing.T) {
	l, f := newLab(t, "mariadb", dbtest.MariaDB(t)), NewFeed(Rates(902, 12, 1))
	l.apply(NewFeed(), apply.Job{})
	l.exec("DROP TABLE loomwatch_gaps, loomwatch_cursor")
	Same(t, "position", l.position(), apply.Position{})
	Same(t, "applied", l.apply(f, apply.Job{}).Applied, 1)
}

func TestWaitingForASQLiteLockCanBeCancelled(t *testing.T) {
	t.Parallel()
	l, f := newLab(t, "sqlite", sqliteURL(t)), NewFeed(Rates(902, 12, 1))
	l.apply(f, apply.Job{})
	tx, err := l.db.Begin()
	Must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err = l.target.Apply(ctx, f.Add(Rates(902, 12, 1)), apply.Job{})
	FailsWith(t, err, context.DeadlineExceeded)
	Must(t, tx.Rollback())
	Same(t, "applied", l.apply(f, apply.Job{}).Applied, 1)
}

func TestWhatWasReadIsCommittedWhileTheFeedStalls(t *testing.T) {
	path := sqliteURL(t)
	synctest.Test(t, func(t *testing.T) {
		l, f := newLab(t, "sqlite", path), NewFeed(Rates(902, 12, 1))
		f.Publish(Rates(902, 13, 1))
		var meanwhile apply.Position
		f.OnAwait = func(int64) {
			time.Sleep(2 * batchAge)
			meanwhile, _ = l.target.Position(t.Context())
		}
		l.apply(f, apply.Job{})
		Same(t, "cursor during the stall", meanwhile.Cursor, 1)
	})
}

func TestPgBouncerServesRunAfterRun(t *testing.T) {
	t.Parallel()
	l, f := newLab(t, "pgbouncer", dbtest.PgBouncer(t)), NewFeed()
	var events []Event
	for day := range 4 {
		events = append(events, Rates(902, 12+day, 2))
		l.target = l.another()
		noRetry := func(err error, _ time.Duration) { t.Error(err) }
		l.apply(f.Add(events[day]), apply.Job{Retrying: noRetry})
	}
	Same(t, "contents", l.contents(), contentsAfter(events))
	l.expect("SELECT name FROM pg_prepared_statements")
	l.expect("SHOW lock_timeout", "0")
}

func TestOracleMySQLHasNothingToWarnOf(t *testing.T) {
	t.Parallel()
	l := newLab(t, "mysql", dbtest.MySQL(t))
	l.apply(NewFeed(), apply.Job{})
	Must(t, l.target.inTx(t.Context(), l.db, func(c *session) error {
		upsert := c.inserter(bookingsTable, c.ifNewer).statement(1)
		Must(t, c.exec("the upsert", strings.ReplaceAll(upsert, "?", "1")))
		var level, code, message string
		return c.eachRow("its warnings", "SHOW WARNINGS", []any{&level, &code, &message}, func() { t.Error(message) })
	}))
}

func TestWhichServersHaveRowAliases(t *testing.T) {
	for version, want := range map[string]bool{
		"8.0.19": true, "8.4.2-log": true, "9.6.0": true, "8.0.18": false, "5.7.44": false, "10.11.6-MariaDB-0+deb12u1": false, "": false,
	} {
		Same(t, version, hasRowAliases(version), want)
	}
}
