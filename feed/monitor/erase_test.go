package monitor

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"loomwatch/feed/archive"
	"loomwatch/feed/sim"
	"loomwatch/model"
	"loomwatch/model/index"
)

// partnerBooking is the newest event of a booking that has an external id and a stay to come.
func (d *desk) partnerBooking() model.Event {
	d.Helper()
	var found model.Event
	for _, row := range d.doorloom.Rows() {
		e := model.Decode(row.Envelope)
		if e.ExternalID != "" && !e.Cancelled && e.Nights.First > model.Tonight(time.Now()) || e.BookingID != "" && e.BookingID == found.BookingID {
			found = e
		}
	}
	d.same("a booking was found", found.BookingID != "" && !found.Cancelled, true)
	return found
}

// traces names what the archive's files have of a booking. Envelopes are compressed, so
// it looks for what is not: the hashes in the index and among the stays, and a note.
func (d *desk) traces(e model.Event) (found []string) {
	d.Helper()
	paths, err := filepath.Glob(d.View().Path() + "*")
	d.ok(err)
	var all []byte
	for _, path := range paths {
		content, err := os.ReadFile(path)
		d.ok(err)
		all = append(all, content...)
	}
	key := index.BookingKey(e.BookingID)
	for _, trace := range []struct {
		name  string
		bytes []byte
	}{
		{"key", binary.LittleEndian.AppendUint64(nil, key)},
		{"alias", binary.LittleEndian.AppendUint64(nil, index.BookingName(e.ExternalID))},
		{"note", []byte("rang the guest")},
	} {
		if bytes.Contains(all, trace.bytes) {
			found = append(found, trace.name)
		}
	}
	return found
}

func TestAnErasedBookingLeavesNoTrace(t *testing.T) {
	story(t, sim.Config{Events: 900}, func(d *desk) {
		live := d.follow(Config{}) // it keeps the log in being
		e := d.partnerBooking()
		events := d.served(func(row sim.Row) bool { return model.Decode(row.Envelope).BookingID == e.BookingID })
		a, _ := live.source()
		d.ok(a.Record(model.Action{Kind: model.Acked, Sequences: events, Note: "rang the guest"}))
		d.ok(a.Record(model.Action{Kind: model.Acked, Sequences: model.Ranges{{From: 1, To: 900}}, Note: "outage"}))
		d.same("traces before", live.traces(e), []string{"key", "alias", "note"})

		done, err := d.open(Config{Offline: true}).Erase(d.Context(), BookingName{Name: strings.ToLower(e.ExternalID)}, true)
		d.ok(err)
		d.same("events", done.Events, events)
		d.same("notes that stay", done.SharedNotes, 1)
		d.same("traces after", live.traces(e), []string(nil))

		v := live.until(time.Minute, "the erasure", func(v *View) bool { return len(v.Snapshot.Erased) > 0 })
		d.same("notes", []string{v.Snapshot.Actions[0].Note, v.Snapshot.Actions[1].Note}, []string{"", "outage"})
		live.stays(2*time.Minute, "erased", func(v *View) bool { return len(v.Snapshot.Held.Intersect(events)) == 0 })
		d.same("traces once the feed was read on", live.traces(e), []string(nil))
	})
}

func TestErasingRemovesTheStayThatAPruneKept(t *testing.T) {
	story(t, sim.Config{Events: 900}, func(d *desk) {
		d = d.open(Config{})
		d.ok(d.Sync(d.Context()))
		e := d.partnerBooking()
		_, err := d.Prune(time.Now().Add(time.Second), true)
		d.ok(err)
		stays := d.Snapshot().PrunedStays
		d.same("its stay was kept", stays[index.BookingKey(e.BookingID)], e.Nights)
		_, err = d.Erase(d.Context(), BookingName{Name: e.BookingID}, false)
		d.ok(err)
		d.same("stays", len(d.Snapshot().PrunedStays), len(stays)-1)
		d.same("its stay", d.Snapshot().PrunedStays[index.BookingKey(e.BookingID)], model.Span{})
	})
}

func TestErasingIsRefusedWhileHistoryIsUnread(t *testing.T) {
	story(t, sim.Config{Events: 900}, func(d *desk) {
		d = d.open(Config{})
		_, err := d.Lookup(d.Context(), "900")
		d.ok(err)
		_, err = d.Erase(d.Context(), BookingName{Name: d.partnerBooking().BookingID}, false)
		d.same("remedy", model.RemedyFor(err), model.ForceErasure)
		d.same("pruned", len(d.Snapshot().Pruned), 0)
	})
}

// holdingBookings is a monitor whose archive has one event for each "STATUS DATA".
func (d *desk) holdingBookings(events ...string) *desk {
	a, err := archive.Throwaway(model.Feed{Integration: model.Integration{ID: 12}})
	d.ok(err)
	var records []model.Record
	for i, event := range events {
		status, data, _ := strings.Cut(event, " ")
		r, err := model.DecodeRow(fmt.Appendf(nil, `{"status":%q,"event":{"id":"e%[2]d","type":"booking.changed","version":"2026-09","sequence":%[2]d,`+
			`"occurred_at":"1999-12-31T10:00:00Z","integration":{"id":12},"property":{"doorloom_id":902},"data":%s}}`, status, i+1, data))
		d.ok(err)
		records = append(records, r)
	}
	d.ok(a.Merge(a.Prepare(records), &archive.Page{Poll: true, ReadAt: time.Now(), Head: int64(len(records))}))
	d = d.open(Config{Files: []string{d.write("other", saved(d.doorloom.Rows(), ""))}})
	d.local = append(d.local, a)
	return d
}

func TestABookingIsErasedWholeOrNotAtAll(t *testing.T) {
	story(t, quiet, func(d *desk) {
		d = d.holdingBookings(`delivered {"id":55}`, `delivered {"id":56,"external_booking_id":"55"}`, `delivered {"id":57}`, `dead {"id":55}`)
		_, err := d.Erase(d.Context(), BookingName{Name: "55"}, true)
		d.same("an ambiguous name is refused", IsUsage(err) && strings.Contains(err.Error(), "booking:id=56"), true)
		_, err = d.Erase(d.Context(), BookingName{Name: "55", OnlyID: true}, false)
		d.same("a booking at risk is refused", model.RemedyFor(err), model.ForceErasure)
		d.same("held", d.Snapshot().Len(), int64(4))

		_, err = d.Erase(d.Context(), BookingName{Name: "55", OnlyID: true}, true)
		d.ok(err)
		d.same("held", d.Snapshot().Held, model.Ranges{{From: 2, To: 3}})
		store, err := d.Target(filepath.Join(d.dir, "store.db"))
		d.ok(err)
		for _, applied := range []int64{2, 0} {
			result, err := d.Apply(d.Context(), store, Job{})
			d.ok(err)
			d.same("applied, cursor and gaps", []int64{result.Applied, *result.CursorAfter, result.Gaps.Len()}, []int64{applied, 4, 0})
		}
	})
}
