package store

import (
	"io"
	"net"
	neturl "net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"loomwatch/feed/apply"
	. "loomwatch/feed/apply/applytest"
	"loomwatch/feed/database"
	"loomwatch/feed/database/dbtest"
)

// impatient has a store wait for less than it usually does.
func impatient(s *Store, limits database.Limits) *Store {
	s.database = database.New(s.database.URL, limits)
	return s
}

func says(t *testing.T, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got %v, want %q", err, phrase)
	}
}

// heldUp applies the feed, and calls release when the run first says that it is held up.
func heldUp(t *testing.T, s *Store, f *Feed, release func()) (why error) {
	t.Helper()
	_, err := s.Apply(t.Context(), f, apply.Job{Retrying: func(err error, _ time.Duration) {
		if why == nil {
			why = err
			release()
		}
	}})
	Must(t, err)
	return why
}

func TestAHeldLockIsNamedAndWaitedOut(t *testing.T) {
	onEveryStore(t, func(l *lab) {
		events := []Event{Rates(902, 12, 1), Rates(902, 12, 1)}
		f := NewFeed(events[0])
		l.apply(f, apply.Job{})
		tx, err := l.db.Begin()
		Must(l, err)
		_, err = tx.Exec("UPDATE loomwatch_nights SET data = 'theirs'")
		Must(l, err)
		s := impatient(l.another(), database.Limits{Lock: 100 * time.Millisecond, Answer: time.Minute})
		why := heldUp(l.T, s, f.Add(events[1]), func() { _ = tx.Rollback() })
		if l.engine == "sqlite" {
			says(l.T, why, "the start of a transaction is waiting for a lock")
		} else {
			says(l.T, why, "a write to loomwatch_nights is waiting for a lock")
		}
		Same(l, "contents", l.contents(), contentsAfter(events))
	})
}

func TestALockThatIsNeverReleasedEndsTheRun(t *testing.T) {
	t.Parallel()
	l, f := newLab(t, "postgres", dbtest.Postgres(t)), NewFeed(Rates(902, 12, 1))
	l.apply(f, apply.Job{})
	tx, err := l.db.Begin()
	Must(t, err)
	defer func() { _ = tx.Rollback() }()
	_, err = tx.Exec("SELECT 1 FROM loomwatch_cursor FOR UPDATE")
	Must(t, err)
	s := impatient(l.another(), database.Limits{Lock: 20 * time.Millisecond, Answer: time.Minute})
	_, err = s.Apply(t.Context(), f.Add(Rates(902, 13, 1)), apply.Job{})
	says(t, err, "loomwatch_cursor is waiting for a lock")
	says(t, err, "another session holds")
	Same(t, "retryable", apply.Retryable(err), true)
	Same(t, "cursor", l.position().Cursor, 1)
}

func TestAReadNamesTheLockOnItsTable(t *testing.T) {
	t.Parallel()
	l, f := newLab(t, "postgres", dbtest.Postgres(t)), NewFeed(Rates(902, 12, 1))
	l.apply(f, apply.Job{})
	tx, err := l.db.Begin()
	Must(t, err)
	_, err = tx.Exec("LOCK TABLE loomwatch_cursor")
	Must(t, err)
	s := impatient(l.another(), database.Limits{Lock: 100 * time.Millisecond, Answer: 5 * time.Second})
	says(t, heldUp(t, s, f, func() { _ = tx.Rollback() }), "a read of loomwatch_cursor is waiting for a lock")
}

// swallow relays connections to a server. The first request that matches word gets no
// further, and its connection stays silent until the client gives up.
func swallow(t *testing.T, url, word string) string {
	u, err := neturl.Parse(url)
	Must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	address, pattern := u.Host, regexp.MustCompile("(?i)"+word)
	var swallowed atomic.Bool
	relay := func(client net.Conn) {
		defer func() { _ = client.Close() }()
		server, err := net.Dial("tcp", address)
		if err != nil {
			return
		}
		defer func() { _ = server.Close() }()
		go func() {
			_, _ = io.Copy(client, server)
			_ = client.Close()
		}()
		request := make([]byte, 64<<10)
		for n, err := client.Read(request); err == nil; n, err = client.Read(request) {
			if pattern.Match(request[:n]) && !swallowed.Swap(true) {
				_, _ = client.Read(request)
				return
			}
			_, _ = server.Write(request[:n])
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client)
		}
	}()
	u.Host, u.RawQuery = listener.Addr().String(), "sslmode=disable"
	if u.Scheme == "mysql" {
		u.RawQuery = "tls=false"
	}
	return u.String()
}

func TestASilentServerIsNamedAndAskedAgain(t *testing.T) {
	t.Parallel()
	for _, e := range servers {
		for word, what := range map[string]string{
			"'LOOMWATCH_CURSOR'":           "a read of loomwatch_cursor",
			"INSERT INTO LOOMWATCH_NIGHTS": "a write to loomwatch_nights",
			`COMMIT\b`:                     "the commit",
		} {
			t.Run(e.name+"/"+what, func(t *testing.T) {
				t.Parallel()
				l, events := newLab(t, e.name, e.url(t)), []Event{Rates(902, 12, 1), Rates(902, 13, 1)}
				f := NewFeed(events[0])
				l.apply(f, apply.Job{})
				s := impatient(open(t, swallow(t, l.url, word)), database.Limits{Lock: time.Second, Answer: 2 * time.Second})
				says(t, heldUp(t, s, f.Add(events[1]), func() {}), what+" got no answer within 2s")
				Same(t, "contents", l.contents(), contentsAfter(events))
			})
		}
	}
}
