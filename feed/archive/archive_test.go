package archive

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"loomwatch/feed/sim"
	"loomwatch/model"
	"loomwatch/model/index"
	"loomwatch/ui/text"
)

var (
	noon = time.Date(2026, 10, 1, 12, 0, 0, 0, time.UTC)
	acme = Name{"api.example.com", 12, 1}
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir Dir) *Archive {
	t.Helper()
	a, err := dir.Open(acme, model.Integration{ID: 12, Slug: "acme-pms"})
	must(t, err)
	t.Cleanup(func() { must(t, a.Close()) })
	return a
}

func record(seq int64, status string, readAt time.Time, envelope string) model.Record {
	row := model.Row{Sequence: seq, Status: model.ParseStatus(status), StatusText: status, Envelope: []byte(envelope)}
	row.MarkRead(readAt)
	return row.Decode()
}

func ping(seq int64, status string, readAt time.Time) model.Record {
	return record(seq, status, readAt, fmt.Sprintf(`{"id":"e%d","type":"ping","version":"2026-09","sequence":%[1]d,"occurred_at":"2026-10-01T10:00:00+05:30"}`, seq))
}

func simulated(events int) []model.Record {
	var records []model.Record
	for _, r := range sim.New(sim.Config{Seed: 3, Events: events, Now: func() time.Time { return noon }}).Rows() {
		next := record(r.Sequence, r.Status, noon, string(r.Envelope))
		next.DeliveredAt = r.DeliveredAt
		records = append(records, next)
	}
	return records
}

func merge(a *Archive, records ...model.Record) error {
	return a.Merge(a.Prepare(slices.Clone(records)))
}

// holds checks the stored rows and the index against the records.
func holds(t *testing.T, a *Archive, want []model.Record) {
	t.Helper()
	s := a.Snapshot()
	var rows []model.Row
	for _, b := range s.Blocks {
		more, err := a.Rows(b.Number)
		must(t, err)
		rows = append(rows, more...)
	}
	if len(rows) != len(want) || s.Len() != int64(len(want)) {
		t.Fatalf("%d rows stored and %d indexed, want %d", len(rows), s.Len(), len(want))
	}
	for i, w := range want {
		got := rows[i]
		if got.Sequence != w.Sequence || got.StatusText != w.StatusText || got.DeliveredAt != w.DeliveredAt ||
			!got.ReadAt.Equal(w.ReadAt) || !bytes.Equal(got.Envelope, w.Envelope) {
			t.Fatalf("stored %+v, want %+v", got, w.Row)
		}
		e, _ := s.Find(w.Sequence)
		if *e.Header != index.NewHeader(&w, e.Identity) || w.Event.Property != 0 && s.Identities[e.Identity] != w.Event.Identity {
			t.Fatalf("event %d is indexed as %+v of %+v, want %+v", w.Sequence, *e.Header, s.Identities[e.Identity], index.NewHeader(&w, e.Identity))
		}
	}
}

func TestAnyOrderOverlapAndWriterGiveTheSameArchive(t *testing.T) {
	records := simulated(1500)
	for seed := range uint64(4) {
		random, dir := rand.New(rand.NewPCG(seed, 0)), Dir(t.TempDir())
		writers := []*Archive{open(t, dir), open(t, dir)}
		todo := slices.Concat(records, records[random.IntN(700):][:600])
		pages := slices.Collect(slices.Chunk(todo, 50+random.IntN(300)))
		if seed%2 == 1 {
			random.Shuffle(len(todo), func(i, j int) { todo[i], todo[j] = todo[j], todo[i] })
		}
		for _, i := range random.Perm(len(pages)) {
			must(t, merge(writers[random.IntN(2)], pages[i]...))
		}
		for _, a := range append(writers, open(t, dir)) {
			must(t, a.Refresh())
			holds(t, a, records)
		}
	}
}

func TestWhichStatusWins(t *testing.T) {
	for _, c := range []struct {
		first, second string
		later         time.Duration
		want          string
	}{
		{"pending", "failed", time.Second, "failed"},
		{"failed", "pending", -time.Second, "failed"},
		{"pending", "delivered", -time.Second, "delivered"},
		{"delivered", "pending", time.Hour, "delivered"},
		{"superseded", "delivered", time.Hour, "superseded"},
		{"dead", "superseded", time.Hour, "superseded"},
		{"pending", "paused", time.Second, "paused"},
		{"pending", "failed", -time.Hour, "failed"}, // the clock was set back
	} {
		a := open(t, Dir(t.TempDir()))
		must(t, merge(a, ping(7, c.first, noon)))
		must(t, merge(a, ping(7, c.second, noon.Add(c.later))))
		rows, err := a.Rows(0)
		must(t, err)
		if e, _ := a.Snapshot().Find(7); rows[0].StatusText != c.want || e.Status != model.ParseStatus(c.want) {
			t.Errorf("%s, then %s %s later: stored %s and indexed %s, want %s", c.first, c.second, c.later, rows[0].StatusText, e.Status, c.want)
		}
	}
}

func TestAnotherEventAtAHeldSequenceStoresNothing(t *testing.T) {
	a := open(t, Dir(t.TempDir()))
	held := ping(300, "delivered", noon)
	must(t, merge(a, held))
	err := merge(a, ping(1, "pending", noon), record(300, "pending", noon, `{"id":"other","property":{"doorloom_id":5}}`))
	if !errors.Is(err, ErrOtherFeed) {
		t.Fatalf("got %v", err)
	}
	must(t, merge(a, record(300, "delivered", noon, `{ "id": "e300" }`)))
	holds(t, a, []model.Record{held})
}

func TestOddRowsAndHugeSequencesSurvive(t *testing.T) {
	dir := Dir(t.TempDir())
	records := []model.Record{
		record(1, "", noon, ""),
		record(2, "unknown", noon, "null"),
		record(3, "pending", noon, `{"type":"rates.changed","occurred_at":"1999-01-01T00:00:00Z","property":{"doorloom_id":-4,"external_id":"a\u0000b"},"window":{"from":"0001-01-01","to":"0002-06-01"}}`),
		record(4, "dead", noon, `{"type":"booking.changed","data":{"id":"B-1","external_booking_id":"X","check_in":"9999-12-01","check_out":"9999-12-31"}}`),
		ping(math.MaxInt64-1, "failed", noon), ping(math.MaxInt64, "failed", noon),
	}
	must(t, merge(open(t, dir), records...))
	holds(t, open(t, dir), records)
}

func tamper(t *testing.T, path, statement string) {
	t.Helper()
	db, err := sql.Open("sqlite", path)
	must(t, err)
	_, err = db.Exec(statement)
	must(t, errors.Join(err, db.Close()))
}

func TestTheIndexIsRebuiltFromTheEnvelopes(t *testing.T) {
	records := simulated(700)
	for _, statement := range []string{
		`UPDATE state SET json = json_set(json, '$.header_version', 0)`,
		`UPDATE headers SET data = x'0102030405060708' WHERE block = 1`,
		`DELETE FROM identities`,
	} {
		dir := Dir(t.TempDir())
		running := open(t, dir)
		must(t, merge(running, records...))
		tamper(t, dir.Path(acme), statement)
		holds(t, open(t, dir), records)
		must(t, running.Refresh())
		holds(t, running, records)
	}
}

func TestDamagedEnvelopesAreReportedWithTheWayOut(t *testing.T) {
	dir := Dir(t.TempDir())
	a := open(t, dir)
	must(t, merge(a, simulated(300)...))
	tamper(t, dir.Path(acme), `UPDATE envelopes SET data = CAST(substr(data, 1, 900) || x'ffff' || substr(data, 903) AS BLOB) WHERE block = 1`)
	_, err := a.Rows(1)
	if !errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), "201–400") || !strings.Contains(err.Error(), "move it away") {
		t.Errorf("got %v", err)
	}
	if _, err := a.Rows(0); err != nil {
		t.Errorf("a sound block: %v", err)
	}
}

func TestAFullDiskLosesNothing(t *testing.T) {
	a, records := open(t, Dir(t.TempDir())), simulated(2000)
	a.db.SetMaxOpenConns(1) // the cap is one connection's
	must(t, merge(a, records[:200]...))
	_, err := a.db.Exec(`PRAGMA max_page_count = 1`)
	must(t, err)
	if err := merge(a, records[200:]...); err == nil || !strings.Contains(text.Error(err), "free some disk space") {
		t.Fatalf("got %v", err)
	}
	holds(t, a, records[:200])
	_, err = a.db.Exec(`PRAGMA max_page_count = 100000`)
	must(t, errors.Join(err, merge(a, records[200:]...)))
	holds(t, a, records)
}

func TestPruneFreesSpaceAndIsFinal(t *testing.T) {
	dir, records := Dir(t.TempDir()), simulated(3000)
	a, other := open(t, dir), open(t, dir)
	must(t, errors.Join(merge(a, records...), other.Refresh()))
	size := func() int64 {
		_, err := a.db.Exec(`PRAGMA wal_checkpoint(TRUNCATE)`)
		info, statErr := os.Stat(a.Path())
		must(t, errors.Join(err, statErr))
		return info.Size()
	}
	before := size()
	must(t, a.Prune(func(*index.Snapshot) model.Ranges { return model.Ranges{{From: 1, To: 9}, {From: 11, To: 2500}} }))
	if after := size(); after > before/2 {
		t.Errorf("the file went from %d to %d bytes", before, after)
	}
	must(t, merge(other, records...))
	holds(t, other, append(records[9:10:10], records[2500:]...))
}

func TestSharingNeedsASetgidDirectory(t *testing.T) {
	for mode, want := range map[fs.FileMode]fs.FileMode{0o775: 0o600, 0o770 | fs.ModeSetgid: 0o660} {
		dir := filepath.Join(t.TempDir(), "a b?c#d%41")
		must(t, errors.Join(os.Mkdir(dir, 0o700), os.Chmod(dir, mode)))
		must(t, merge(open(t, Dir(dir)), ping(1, "pending", noon)))
		files, err := os.ReadDir(dir)
		must(t, err)
		for _, file := range files {
			if info, _ := file.Info(); info.Mode() != want || !strings.HasPrefix(file.Name(), acme.File()) {
				t.Errorf("in a %v directory, %s is %v; want %v", mode, file.Name(), info.Mode(), want)
			}
		}
	}
}

func TestChoosingAnArchive(t *testing.T) {
	dir, reset, other := Dir(t.TempDir()), Name{acme.Host, 12, 2}, Name{acme.Host, 13, 1}
	for name, slug := range map[Name]string{acme: "acme-pms", reset: "acme-pms", other: "zen"} {
		a, err := dir.Open(name, model.Integration{ID: name.Integration, Slug: slug})
		must(t, errors.Join(err, a.Close()))
	}
	for choice, want := range map[string]Name{"ACME-pms": reset, "13": other, acme.File(): acme} {
		if got, err := dir.Choose(choice); got != want {
			t.Errorf("%s: got %v, %v", choice, got, err)
		}
	}
	if _, err := dir.Choose(""); err == nil || !strings.Contains(err.Error(), "(zen)") {
		t.Errorf("got %v", err)
	}
}

// format1 is what testdata/format1.db holds. That file is never made again: it
// stands for the archives that users have.
func format1() ([]model.Record, model.Action) {
	rates := record(201, "delivered", noon, `{"id":"r1","type":"rates.changed","version":"2026-09","sequence":201,`+
		`"occurred_at":"2026-10-01T15:04:11+05:30","property":{"doorloom_id":7,"external_id":"\u0918\u0930"},`+"\n"+
		`"window":{"from":"2026-10-12","to":"2026-10-12"},"data":{"dates":[{"date":"2026-10-12","base_price":3100.50}]}}`)
	rates.DeliveredAt = "2026-10-01T15:04:12+05:30"
	return []model.Record{ping(199, "dead", noon), ping(200, "paused", noon.Add(time.Second)), rates},
		model.Action{Kind: model.Acked, Sequences: model.Ranges{{From: 199, To: 199}}, Who: "ops", At: time.UnixMilli(noon.UnixMilli()), Note: "known"}
}

func TestFormat1Opens(t *testing.T) {
	dir := Dir(t.TempDir())
	stored, err := os.ReadFile("testdata/format1.db")
	must(t, errors.Join(err, os.WriteFile(dir.Path(acme), stored, 0o600)))
	a := open(t, dir)
	records, action := format1()
	holds(t, a, records)
	s := a.Snapshot()
	cursor, _, err := a.WebhookCursor("handler")
	got := fmt.Sprint(s.Integration, s.Head, s.RetentionDays, s.Gaps(), s.Pruned, s.Unread(), cursor, err)
	if want := "acme-pms (integration 12) 205 30 1–100 101–198 202–205 200 <nil>"; got != want || !reflect.DeepEqual(s.Actions, []model.Action{action}) {
		t.Errorf("got %s and %+v, want %s", got, s.Actions, want)
	}
}
