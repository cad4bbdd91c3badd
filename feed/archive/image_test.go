package archive

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	"loomwatch/model"
	"loomwatch/model/index"
)

// scattered is one booking's event in each of n blocks, from a block on: few events, but
// enough blocks for an image.
func scattered(first, n int64, status string) (records []model.Record) {
	for block := first; block < first+n; block++ {
		seq := index.BlockRange(block).From + block%7
		records = append(records, record(seq, status, noon, fmt.Sprintf(`{"id":"b%d","type":"booking.changed","version":"2026-09",`+
			`"sequence":%[1]d,"occurred_at":"2026-10-01T10:%02d:00+05:30","property":{"doorloom_id":%d,"external_id":"P"},`+
			`"data":{"id":%d,"external_id":"X%[4]d","check_in":"2026-01-12","check_out":"2026-01-14"}}`, seq, block%60, 1+block%5, block)))
	}
	return records
}

// visit opens the archive, merges the records and closes it, as a sync does.
func visit(t *testing.T, dir Dir, records ...model.Record) {
	t.Helper()
	a := open(t, dir)
	must(t, errors.Join(merge(a, records...), a.Close()))
}

// imaged makes an archive that has an image.
func imaged(t *testing.T) (Dir, []model.Record) {
	t.Helper()
	dir, records := Dir(t.TempDir()), scattered(0, 2*fewBlocks, "failed")
	visit(t, dir, records...)
	return dir, records
}

func imageOf(dir Dir) string { return dir.Path(acme) + "-index" }

func contents(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

// opensWith checks a new process's index against the records, and against what the
// tables alone give. It tells how many blocks came from an image.
func opensWith(t *testing.T, dir Dir, want []model.Record) (mapped int) {
	t.Helper()
	a := open(t, dir)
	holds(t, a, want)
	plain, err := connect(a.Path())
	must(t, err)
	must(t, errors.Join(plain.Refresh(), plain.Close()))
	s, loaded := a.Snapshot(), plain.Snapshot()
	for i, b := range s.Blocks {
		if b.Summary != loaded.Blocks[i].Summary || !slices.Equal(b.Aliases, loaded.Blocks[i].Aliases) {
			t.Fatalf("block %d is %+v, want %+v", b.Number, b, loaded.Blocks[i])
		}
		if slices.Contains(a.image.Blocks, b) {
			mapped++
		}
	}
	if !reflect.DeepEqual(index.NewCatalog(s), index.NewCatalog(loaded)) || s.Counts != loaded.Counts {
		t.Fatal("the catalogue or the counts are not those of the events")
	}
	must(t, a.Close())
	return mapped
}

func wantMapped(t *testing.T, got, want int) {
	t.Helper()
	if got != want {
		t.Errorf("%d blocks came from the image, want %d", got, want)
	}
}

func TestOnlyNewerBlocksAreLoadedUntilTheyAreMany(t *testing.T) {
	dir, records := imaged(t)
	wantMapped(t, opensWith(t, dir, records), len(records))

	copy(records[10:], scattered(10, 5, "delivered"))
	records = append(records, scattered(1000, 3, "pending")...)
	visit(t, dir, slices.Concat(records[10:15], records[len(records)-3:])...)
	wantMapped(t, opensWith(t, dir, records), len(records)-8)

	more := scattered(2000, fewBlocks, "dead")
	records = append(records, more...)
	visit(t, dir, more...)
	wantMapped(t, opensWith(t, dir, records), len(records))
}

func TestHistoryThatWasReadNewestFirstIsStoredAsTightlyAsAnyOther(t *testing.T) {
	records := simulated(2 * fewBlocks * index.BlockSize)
	size := func(pages iter.Seq2[int, []model.Record]) float64 {
		dir := Dir(t.TempDir())
		a := open(t, dir)
		for _, page := range pages {
			must(t, merge(a, page...))
		}
		must(t, a.Close())
		wantMapped(t, opensWith(t, dir, records), 2*fewBlocks)
		return float64(len(contents(t, a.Path())))
	}
	pages := slices.Collect(slices.Chunk(records, index.BlockSize))
	if ratio := size(slices.Backward(pages)) / size(slices.All(pages)); ratio > 1.02 {
		t.Errorf("it takes %.3f times the room", ratio)
	}
}

func TestStatusesThatCannotBeStoredAgainStayAsTheyWere(t *testing.T) {
	dir, records := Dir(t.TempDir()), scattered(0, 2*fewBlocks, "failed")
	a := open(t, dir)
	must(t, merge(a, records...))
	tamper(t, a.Path(), `CREATE TRIGGER no_room BEFORE INSERT ON statuses WHEN new.block > 9 BEGIN SELECT RAISE(FAIL, 'full'); END`)
	must(t, a.Close())
	wantMapped(t, opensWith(t, dir, records), len(records))
}

func TestASmallArchiveGetsNoImage(t *testing.T) {
	dir := Dir(t.TempDir())
	visit(t, dir, scattered(0, fewBlocks, "dead")...)
	if _, err := os.Stat(imageOf(dir)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestADamagedImageIsMadeAgain(t *testing.T) {
	flip := func(at func(size int) int) func([]byte) []byte {
		return func(data []byte) []byte {
			data[at(len(data))] ^= 1
			return data
		}
	}
	for name, damage := range map[string]func([]byte) []byte{
		"a bit of a name":     flip(func(int) int { return 7 }),
		"a bit of a header":   flip(func(int) int { return 200 }),
		"a bit of a summary":  flip(func(size int) int { return size * 3 / 4 }),
		"a bit of the census": flip(func(size int) int { return size - 1 }),
		"cut short":           func(data []byte) []byte { return data[:len(data)-1] },
		"empty":               func([]byte) []byte { return nil },
		"lost in a power cut": func(data []byte) []byte { return make([]byte, len(data)) },
	} {
		t.Run(name, func(t *testing.T) {
			dir, records := imaged(t)
			must(t, os.WriteFile(imageOf(dir), damage(contents(t, imageOf(dir))), 0o600))
			wantMapped(t, opensWith(t, dir, records), len(records))
		})
	}
}

func TestAnImageWhoseWriterDiedBeforeItsCommitIsNotUsed(t *testing.T) {
	dir, records := imaged(t)
	a := open(t, dir)
	copy(records, scattered(0, 5, "delivered"))
	must(t, merge(a, records[:5]...))
	tx, err := a.db.Begin()
	must(t, err)
	file, err := a.createImage()
	must(t, err)
	_, err = writeImage(tx, file)
	must(t, errors.Join(err, file.Close(), tx.Rollback()))
	wantMapped(t, opensWith(t, dir, records), len(records))
}

// The two copies reach the same revision, with the same blocks, and differ in their statuses.
func TestARestoredOrReplacedArchiveNeverTakesAnothersImage(t *testing.T) {
	dir, older := imaged(t)
	backup, twin := contents(t, dir.Path(acme)), Dir(t.TempDir())
	must(t, os.WriteFile(twin.Path(acme), backup, 0o600))
	must(t, os.WriteFile(imageOf(twin), contents(t, imageOf(dir)), 0o600))
	dead := scattered(0, int64(len(older)), "dead")
	visit(t, twin, dead...)
	visit(t, dir, scattered(0, int64(len(older)), "delivered")...)

	must(t, os.WriteFile(dir.Path(acme), contents(t, twin.Path(acme)), 0o600))
	opensWith(t, dir, dead)
	must(t, os.WriteFile(dir.Path(acme), backup, 0o600))
	opensWith(t, dir, older)
	must(t, os.Remove(dir.Path(acme)))
	opensWith(t, dir, nil)
}

// The first release stamps revisions as this one does, and knows of no image.
func TestAWriterThatKnowsOfNoImageLeavesARightAnswer(t *testing.T) {
	dir, records := imaged(t)
	unaware, err := connect(dir.Path(acme))
	must(t, err)
	defer func() { must(t, unaware.db.Close()) }()
	copy(records[20:], scattered(20, 5, "delivered"))
	must(t, unaware.Refresh())
	must(t, merge(unaware, records[20:25]...))
	must(t, unaware.write(func(w *writer) error { return w.prune(model.Ranges{{From: 1, To: 3 * index.BlockSize}}) }))
	wantMapped(t, opensWith(t, dir, records[3:]), len(records)-8)

	// So few blocks are left that the image does not look outgrown.
	must(t, unaware.write(func(w *writer) error { return w.prune(model.Ranges{{From: 1, To: 250 * index.BlockSize}}) }))
	must(t, unaware.rebuildHeaders())
	wantMapped(t, opensWith(t, dir, records[250:]), 0)
}

func TestAnImageOfAnotherLayoutIsMadeAgain(t *testing.T) {
	dir, records := imaged(t)
	tamper(t, dir.Path(acme), `UPDATE index_image SET layout = '0 z80'`)
	before, err := os.Open(imageOf(dir))
	must(t, err)
	defer func() { must(t, before.Close()) }()
	wantMapped(t, opensWith(t, dir, records), len(records))
	was, err := before.Stat()
	is, statErr := os.Stat(imageOf(dir))
	if must(t, errors.Join(err, statErr)); os.SameFile(was, is) {
		t.Error("the file was kept")
	}
}

func TestTheLayoutHasNotChangedUnnoticed(t *testing.T) {
	dir, records := Dir(t.TempDir()), scattered(0, 2*fewBlocks, "failed")
	mixed, _ := format1()
	replaced := record(2, "superseded", noon, string(mixed[2].Envelope))
	visit(t, dir, slices.Concat(records, []model.Record{replaced, record(3, "delivered", noon, string(replaced.Envelope))}, mixed[:2])...)
	if sum := crc32.ChecksumIEEE(contents(t, imageOf(dir))); imageLayout[:2] != "2 " || sum != 0xe90126b7 {
		t.Errorf("layout %q gives the checksum %#x: a change needs a new imageLayout, and both noted here", imageLayout, sum)
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space left on device") }

func TestAnImageThatCannotBeWrittenCostsOnlyTime(t *testing.T) {
	dir, records := imaged(t)
	a := open(t, dir)
	tx, err := a.db.Begin()
	must(t, err)
	if _, err := writeImage(tx, fullDisk{}); err == nil {
		t.Error("a full disk went unnoticed")
	}
	must(t, errors.Join(tx.Rollback(), a.Close(), os.Remove(imageOf(dir)), os.MkdirAll(filepath.Join(imageOf(dir), "in the way"), 0o700)))
	records = append(records, scattered(1000, 2*fewBlocks, "dead")...)
	visit(t, dir, records...)
	wantMapped(t, opensWith(t, dir, records), 0)
}

// The connection is the one that a read-only directory gets, which root would not be given.
func TestAReaderThatCannotWriteUsesTheImageAndLeavesItAlone(t *testing.T) {
	dir, records := imaged(t)
	writer := open(t, dir)
	records = append(records, scattered(1000, 2*fewBlocks, "dead")...)
	must(t, errors.Join(merge(writer, records...), writer.db.Close()))
	before := contents(t, imageOf(dir))

	reader := &Archive{codec: newCodec(), path: dir.Path(acme)}
	must(t, reader.dial("mode=ro&immutable=1"))
	reader.useImage()
	must(t, reader.Refresh())
	holds(t, reader, records)
	wantMapped(t, len(reader.Snapshot().Counted.Blocks), 2*fewBlocks)
	if must(t, reader.Close()); !bytes.Equal(contents(t, imageOf(dir)), before) {
		t.Error("the image was changed")
	}
}

func TestOpeningDoesNotWaitForAWriter(t *testing.T) {
	dir, records := imaged(t)
	must(t, os.Remove(imageOf(dir)))
	db, err := sql.Open("sqlite", dsn(dir.Path(acme), "mode=rw"))
	must(t, err)
	tx, err := db.Begin()
	must(t, err)
	began := time.Now()
	a := open(t, dir)
	if holds(t, a, records); time.Since(began) > 20*time.Second {
		t.Error("it waited")
	}
	// Its own writes still do.
	time.AfterFunc(50*time.Millisecond, func() { rollback(tx) })
	must(t, errors.Join(merge(a, ping(1e6, "dead", noon)), db.Close()))
}

func TestTheImageIsSharedAsTheArchiveIs(t *testing.T) {
	for _, c := range []struct{ dir, archive, want fs.FileMode }{
		{0o775, 0o664, 0o600}, {0o770 | fs.ModeSetgid, 0o660, 0o660}, {0o770 | fs.ModeSetgid, 0o600, 0o600},
	} {
		dir, records := imaged(t)
		must(t, errors.Join(os.Chmod(string(dir), c.dir), os.Chmod(dir.Path(acme), c.archive), os.Remove(imageOf(dir))))
		opensWith(t, dir, records)
		info, err := os.Stat(imageOf(dir))
		if must(t, err); info.Mode() != c.want {
			t.Errorf("beside a %v archive in a %v directory it is %v, want %v", c.archive, c.dir, info.Mode(), c.want)
		}
	}
}

func TestALinkToAnArchiveGetsNoImageOfItsOwn(t *testing.T) {
	dir, records := imaged(t)
	linked := Dir(t.TempDir())
	must(t, os.Symlink(dir.Path(acme), linked.Path(acme)))
	wantMapped(t, opensWith(t, linked, records), len(records))
	if _, err := os.Stat(imageOf(linked)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestProcessesThatComeAndGoAllSeeTheSameEvents(t *testing.T) {
	dir, records := imaged(t)
	first := open(t, dir)
	kept := first.Snapshot()
	must(t, first.Close())
	before := slices.Clone(records)

	var processes sync.WaitGroup
	for n := range int64(6) {
		own := scattered(1000*(n+1), fewBlocks+1, "pending")
		records = append(records, own...)
		processes.Go(func() {
			for _, batch := range [][]model.Record{own, scattered(0, 2*fewBlocks, "delivered")} {
				a, err := Open(dir.Path(acme))
				if err == nil {
					err = errors.Join(merge(a, batch...), a.Close())
				}
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	processes.Wait()
	copy(records, scattered(0, 2*fewBlocks, "delivered"))
	opensWith(t, dir, records)

	// A snapshot outlives its archive, and the file that it was mapped from.
	for _, r := range before {
		if e, _ := kept.Find(r.Sequence); *e.Header != index.NewHeader(&r, e.Identity) {
			t.Fatalf("event %d has become %+v", r.Sequence, *e.Header)
		}
	}
}

func TestAPruneShrinksTheImage(t *testing.T) {
	dir, records := imaged(t)
	before, a := len(contents(t, imageOf(dir))), open(t, dir)
	must(t, a.Prune(func(*index.Snapshot) model.Ranges { return model.Ranges{{From: 1, To: 10 * index.BlockSize}} }))
	if must(t, a.Close()); len(contents(t, imageOf(dir))) >= before {
		t.Error("the image is as large as before")
	}
	wantMapped(t, opensWith(t, dir, records[10:]), len(records)-10)
}

func TestAnErasedBookingIsInNoFile(t *testing.T) {
	dir, records := imaged(t)
	key, name := index.BookingKey("77"), index.BookingName("X77")
	traces := func() (files []string) {
		entries, err := os.ReadDir(string(dir))
		must(t, err)
		for _, entry := range entries {
			data := contents(t, filepath.Join(string(dir), entry.Name()))
			if bytes.Contains(data, le.AppendUint64(nil, key)) || bytes.Contains(data, le.AppendUint64(nil, name)) {
				files = append(files, entry.Name())
			}
		}
		return files
	}
	if !slices.Contains(traces(), filepath.Base(imageOf(dir))) {
		t.Fatal("the image never had the booking")
	}
	// This process still has the booking in memory when it makes the next image.
	earlier, a := open(t, dir), open(t, dir)
	must(t, earlier.Record(model.Action{Kind: model.Acked}))
	must(t, errors.Join(a.Erase(key, func(*index.Snapshot) error { return nil }), a.Scrub()))
	if left := traces(); left != nil {
		t.Errorf("it is still in %v", left)
	}
	must(t, earlier.Close())
	if left := traces(); left != nil || len(contents(t, imageOf(dir))) == 0 {
		t.Errorf("it is back in %v", left)
	}
	wantMapped(t, opensWith(t, dir, slices.Delete(records, 77, 78)), len(records)-1)
}
