package target

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"loomwatch/feed/target/dbtest"
)

func TestASQLiteFileIsPrivateAndNamedExactly(t *testing.T) {
	dir := t.TempDir()
	l := newLab(t, "sqlite", filepath.Join(dir, "a?b#c %41.db"))
	f := newFeed(rates(902, 12, 1))
	files := func() (names []string) {
		entries, err := os.ReadDir(dir)
		must(t, err)
		for _, e := range entries {
			info, err := e.Info()
			must(t, err)
			names = append(names, e.Name()+" "+info.Mode().String())
		}
		return names
	}
	l.apply(f, Job{})
	same(t, "files", files(), []string{"a?b#c %41.db -rw-------", "a?b#c %41.db-shm -rw-------", "a?b#c %41.db-wal -rw-------"})
	must(t, l.target.Close())

	before, _ := os.ReadFile(l.url)
	l.target = l.another()
	l.apply(f.add(rates(902, 13, 1)), Job{DryRun: true})
	must(t, l.target.Close())
	now, _ := os.ReadFile(l.url)
	same(t, "files after a dry run", files(), []string{"a?b#c %41.db -rw-------"})
	same(t, "unchanged", slices.Equal(now, before), true)
}

func TestADeletedSQLiteFileIsFilledAgain(t *testing.T) {
	l, f := newLab(t, "sqlite", sqliteURL(t)), newFeed(rates(902, 12, 1))
	l.apply(f, Job{})
	must(t, os.Remove(l.url))
	same(t, "position", l.position(), Position{})
	same(t, "applied", l.apply(f, Job{}).Applied, 1)
	l.expect("SELECT night FROM loomwatch_nights", "2026-10-12")
}

func TestAFileThatIsNoDatabaseIsLeftAlone(t *testing.T) {
	path, text := sqliteURL(t), strings.Repeat("notes\n", 100)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	_, err := open(t, path, Options{}).Apply(t.Context(), newFeed(rates(902, 12, 1)), Job{})
	failsWith(t, err, ErrSetup)
	now, _ := os.ReadFile(path)
	same(t, "file", string(now), text)
}

func TestAFullSQLiteStoreLosesNothing(t *testing.T) {
	events := []event{rates(902, 12, 1), {typ: "rates", subject: 902, first: 1, nights: 30, note: strings.Repeat("x", 9000)}}
	l, f := newLab(t, "sqlite", sqliteURL(t)), newFeed(events[0])
	l.apply(f, Job{})
	db, _ := l.target.to.(*store).open(false)
	db.SetMaxOpenConns(1)
	_, err := db.Exec("PRAGMA max_page_count = 1")
	must(t, err)
	if _, err = l.target.Apply(t.Context(), f.add(events[1]), Job{}); !Retryable(err) || !strings.Contains(err.Error(), "disk space") {
		t.Fatalf("got %v", err)
	}
	same(t, "contents", l.contents(), contentsAfter(events[:1]))
	l.target = l.another()
	l.apply(f, Job{})
	same(t, "contents", l.contents(), contentsAfter(events))
}

func TestServerMistakesNameTheirRemedyAndNoPassword(t *testing.T) {
	for _, e := range engines[1:] {
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			url := e.url(t)
			for wrong, remedy := range map[string]string{
				strings.Replace(url, dbtest.Password, dbtest.Password+"2", 1): checkLogin,
				url + "x": makeDatabase,
				url + "?sslmode=x&tls=x&password=" + dbtest.Password: "URL's options",
			} {
				_, err := open(t, wrong, Options{}).Position(t.Context())
				if err == nil || Retryable(err) || !strings.Contains(err.Error(), remedy) || strings.Contains(err.Error(), dbtest.Password) {
					t.Errorf("got %v, want %q", err, remedy)
				}
			}
		})
	}
}

func TestALostConnectionIsReplacedMidRun(t *testing.T) {
	for _, e := range engines[1:] {
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			l, events := newLab(t, e.name, e.url(t)), slices.Repeat([]event{rates(902, 12, 2), rates(902, 13, 2)}, 6)
			l.db.SetMaxOpenConns(1)
			f := unreadFeed(events...)
			f.onAwait = func(seq int64) {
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
			l.apply(f, Job{})
			same(t, "contents", l.contents(), contentsAfter(events))
		})
	}
}

// This changes a setting of the shared server, so it runs alone.
func TestASmallMaxAllowedPacket(t *testing.T) {
	l := newLab(t, "mariadb", dbtest.MariaDB(t))
	l.exec("SET GLOBAL max_allowed_packet = 1048576")
	defer l.exec("SET GLOBAL max_allowed_packet = DEFAULT")
	f := newFeed(event{typ: "rates", subject: 902, first: 1, nights: 30, note: strings.Repeat("x", 100<<10)})
	same(t, "applied", l.apply(f, Job{}).Applied, 1)
	_, err := l.target.Apply(t.Context(), f.add(event{typ: "property", subject: 902, note: strings.Repeat("x", 2<<20)}), Job{})
	failsWith(t, err, ErrSetup)
	same(t, "cursor", l.position().Cursor, 1)
}

func TestMariaDBFinishesHalfMadeTables(t *testing.T) {
	l, f := newLab(t, "mariadb", dbtest.MariaDB(t)), newFeed(rates(902, 12, 1))
	l.apply(newFeed(), Job{})
	l.exec("DROP TABLE loomwatch_gaps, loomwatch_cursor")
	same(t, "position", l.position(), Position{})
	same(t, "applied", l.apply(f, Job{}).Applied, 1)
}

func TestWaitingForASQLiteLockCanBeCancelled(t *testing.T) {
	t.Parallel()
	l, f := newLab(t, "sqlite", sqliteURL(t)), newFeed(rates(902, 12, 1))
	l.apply(f, Job{})
	tx, err := l.db.Begin()
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err = l.target.Apply(ctx, f.add(rates(902, 12, 1)), Job{})
	failsWith(t, err, context.DeadlineExceeded)
	must(t, tx.Rollback())
	same(t, "applied", l.apply(f, Job{}).Applied, 1)
}

func TestWhatWasReadIsCommittedWhileTheFeedStalls(t *testing.T) {
	path := sqliteURL(t)
	synctest.Test(t, func(t *testing.T) {
		l, f := newLab(t, "sqlite", path), newFeed(rates(902, 12, 1))
		f.publish(rates(902, 13, 1))
		var meanwhile Position
		f.onAwait = func(int64) {
			time.Sleep(2 * batchAge)
			meanwhile, _ = l.target.Position(t.Context())
		}
		l.apply(f, Job{})
		same(t, "cursor during the stall", meanwhile.Cursor, 1)
	})
}
