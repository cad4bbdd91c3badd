package store

import (
	"strconv"
	"syscall"
	"testing"
	"time"

	"loomwatch/feed/apply"
	. "loomwatch/feed/apply/applytest"
	"loomwatch/feed/database"
	"loomwatch/feed/database/dbtest"
)

// A stopped backend holds up much of the shared server, so this runs alone.
func TestAFrozenPostgresBackendIsLeftBehind(t *testing.T) {
	l, events := newLab(t, "postgres", dbtest.Postgres(t)), []Event{Rates(902, 12, 1), Rates(902, 13, 1)}
	f := NewFeed(events[0])
	impatient(l.target, database.Limits{Lock: time.Second, Answer: 2 * time.Second})
	l.apply(f, apply.Job{})
	backends := l.query("SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'loomwatch'")
	for _, backend := range backends {
		pid, err := strconv.Atoi(backend)
		Must(t, err)
		Must(t, syscall.Kill(pid, syscall.SIGSTOP))
		defer func() { Must(t, syscall.Kill(pid, syscall.SIGCONT)) }()
	}
	says(t, heldUp(t, l.target, f.Add(events[1]), func() {}), "got no answer")
	Same(t, "contents", l.contents(), contentsAfter(events))
}
