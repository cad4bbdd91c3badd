//go:build unix

package cli

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"loomwatch/feed/database/dbtest"
	"loomwatch/feed/sim"
	"loomwatch/ui/cli/clitest"
)

const kills = 8

// timed runs a command undisturbed, and says how long it took.
func (u operator) timed(args ...string) time.Duration {
	u.Helper()
	p := u.start(args...)
	began := time.Now()
	u.finish(p)
	return time.Since(began)
}

// crash kills a command at seeded shares of the time that it takes undisturbed,
// earliest first since each run leaves less to do. It calls check after each kill,
// and then lets the command finish.
func (u operator) crash(whole time.Duration, check func(), args ...string) {
	u.Helper()
	random, hit := rand.New(rand.NewPCG(1, 2)), 0
	for i := range kills {
		p := u.start(args...)
		select {
		case <-p.ended:
		case <-time.After(time.Duration(float64(whole) * (float64(i) + random.Float64()) / kills)):
			p.kill()
		}
		if p.ProcessState.Exited() {
			u.finish(p)
			continue
		}
		hit++
		check()
	}
	if hit == 0 {
		u.Error("every run ended before it was killed")
	}
	u.run(args...)
}

func sqlite(t testing.TB) string { return filepath.Join(t.TempDir(), "store.db") }

// dump is every row of a store, sorted.
func dump(t *testing.T, target string) (rows []string) {
	t.Helper()
	var db *sql.DB
	if strings.Contains(target, "://") {
		db = dbtest.Open(t, target)
	} else {
		db = must(sql.Open("sqlite", target))(t)
		defer func() { _ = db.Close() }()
	}
	for _, table := range []string{"nights", "bookings", "properties", "unapplied", "cursor", "gaps"} {
		columns := "*"
		if table == "cursor" {
			columns = "integration_id, sequence, event_id" // it also notes when it was written
		}
		for _, row := range must(clitest.Rows(db, "SELECT "+columns+" FROM loomwatch_"+table))(t) {
			rows = append(rows, table+" "+row)
		}
	}
	slices.Sort(rows)
	return rows
}

func sameStore(t *testing.T, got, want string) {
	t.Helper()
	a, b := dump(t, got), dump(t, want)
	if len(a) != len(b) || len(b) < 100 {
		t.Fatalf("the store has %d rows, and that of an undisturbed run %d", len(a), len(b))
	}
	for i := range a {
		if a[i] != b[i] {
			t.Fatalf("the store has %s and that of an undisturbed run %s", a[i], b[i])
		}
	}
}

// served is the simulator's truth, as events --format jsonl must write it.
func served(feed *sim.Server) string {
	var b strings.Builder
	for _, r := range feed.Rows() {
		delivered := "null"
		if r.DeliveredAt != "" {
			delivered = `"` + r.DeliveredAt + `"`
		}
		fmt.Fprintf(&b, `{"sequence":%d,"status":%q,"delivered_at":%s,"event":%s}`+"\n", r.Sequence, r.Status, delivered, r.Envelope)
	}
	return b.String()
}

func TestKilledApplyEndsAsAnUndisturbedOne(t *testing.T) {
	t.Parallel()
	for name, store := range map[string]func(testing.TB) string{"SQLite": sqlite, "PostgreSQL": dbtest.Postgres, "MariaDB": dbtest.MariaDB} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			calm, crashed := store(t), store(t)
			u := newOperator(t, sim.Config{Seed: 1, Events: 12_000, Expired: 30, Properties: 12})
			whole := u.elsewhere().timed("apply", "--accept-gap", "--target", calm)
			u.crash(whole, func() {}, "apply", "--accept-gap", "--target", crashed)
			sameStore(t, crashed, calm)
		})
	}
}

func TestKilledSyncLosesAndInventsNothing(t *testing.T) {
	t.Parallel()
	u := newOperator(t, sim.Config{Seed: 2, Events: 12_000, Expired: 30, Latency: 5 * time.Millisecond, Jitter: 10 * time.Millisecond})
	u.crash(u.elsewhere().timed("sync"), func() {
		if made, _ := filepath.Glob(filepath.Join(u.archive, "*.db")); len(made) > 0 {
			u.run("status", "--offline")
		}
	}, "sync")
	if u.held() != served(u.feed) {
		t.Error("the archive differs from the feed")
	}
	if status := u.run("status", "--offline"); !strings.Contains(status, " 1–30 expired") || !strings.Contains(status, "100% read") {
		t.Errorf("want the one true gap and nothing unread:\n%s", status)
	}
}

func TestKilledPruneDropsAllOrNothing(t *testing.T) {
	t.Parallel()
	u := newOperator(t, sim.Config{Seed: 3, Events: 20_000})
	u.run("sync")
	calm := u.elsewhere()
	if err := os.CopyFS(calm.archive, os.DirFS(u.archive)); err != nil {
		t.Fatal(err)
	}
	count := []string{"events", "--offline", "status:any", "--count"}
	prune := []string{"prune", "--before", time.Now().AddDate(0, 0, -5).Format(time.DateOnly)}
	before, whole, after := u.run(count...), calm.timed(prune...), calm.run(count...)
	if before == after {
		t.Fatal("nothing was pruned")
	}
	u.crash(whole, func() {
		if now := u.run(count...); now != before && now != after {
			t.Errorf("the archive holds %q events, want %q or %q", now, before, after)
		}
	}, prune...)
	u.run("sync")
	if u.held() != calm.held() {
		t.Error("the archive differs from one pruned undisturbed")
	}
}

func TestFollowersAndReadersShareAnArchive(t *testing.T) {
	t.Parallel()
	u := newOperator(t, sim.Config{Seed: 4, Events: 3000})
	store, calm := sqlite(t), sqlite(t)
	// The two race to create the archive.
	followers := []*process{u.start("sync", "--follow"), u.start("apply", "--follow", "--target", store)}
	await := func(want string, args ...string) {
		t.Helper()
		var got string
		if !clitest.Eventually(func() bool {
			got = u.run(append(args, "--offline")...)
			return strings.Contains(got, want)
		}) {
			t.Fatalf("%v never said %q:\n%s", args, want, got)
		}
	}
	if !clitest.Eventually(func() bool { return len(must(filepath.Glob(filepath.Join(u.archive, "*.db")))(t)) > 0 }) {
		t.Fatal("no archive was made")
	}
	await("3000", "events", "status:any", "--count")

	u.feed.Emit(500)
	for seq := int64(3001); seq <= 3500; seq++ {
		u.feed.SetStatus(seq, "delivered")
	}
	await("caught up, cursor 3500", "status", "--target", store)
	await(" 0 open", "status")
	for _, p := range followers {
		if err := p.Process.Signal(syscall.SIGTERM); err != nil {
			t.Fatal(err)
		}
		if u.finish(p); strings.Contains(p.stderr.String(), "can't") {
			t.Errorf("%v had trouble:\n%s", p.Args[1:], &p.stderr)
		}
	}
	if got, want := strings.Count(u.held(), "\n"), len(u.feed.Rows()); got != want {
		t.Errorf("the archive holds %d events, want %d", got, want)
	}
	u.elsewhere().run("apply", "--target", calm)
	sameStore(t, store, calm)
}
