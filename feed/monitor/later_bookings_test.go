package monitor

import (
	"maps"
	"testing"
	"time"

	"loomwatch/feed/sim"
	"loomwatch/model/state"
)

func (d *desk) marks(typed string) (map[int64]state.Since, LaterBookings) {
	d.Helper()
	found := d.gather(typed, 0)
	later, err := d.FetchLaterBookings(d.Context(), found, found.Selection, time.Minute)
	d.ok(err)
	marks, err := state.Outdated(d.Context(), later.Snapshot, found.Reader, found.Entries(), later.Unread)
	d.ok(err)
	return marks, later
}

func TestBookingsAreMarkedOnPartialHistoryAsOnTheWhole(t *testing.T) {
	story(t, month, func(d *desk) {
		const early = "type:booking seq:1..1500"
		d = d.open(Config{})
		found := d.gather(early, 0)
		unaided, err := state.Outdated(d.Context(), found.Snapshot, found.Reader, found.Entries(), nil)
		d.ok(err)

		got, later := d.marks(early)
		d.same("unread", later.Unread.Len(), int64(0))
		d.same("complete", later.Snapshot.Complete(), false)
		d.ok(d.Sync(d.Context()))
		want, _ := d.marks(early)
		d.same("marks", got, want)
		d.same("right without reading on", maps.Equal(unaided, want), false)
	})
}

func TestLaterBookingsThatDoorloomWithholdsAreCalledUnread(t *testing.T) {
	story(t, month, func(d *desk) {
		d = d.open(Config{})
		found := d.gather("type:booking seq:1..150", 0)
		d.doorloom.Fail(sim.Hang, 1000)
		began := time.Now()
		later, err := d.FetchLaterBookings(d.Context(), found, found.Selection, 2*time.Second)
		d.ok(err)
		d.same("waited", time.Since(began), 2*time.Second)
		d.same("unread", later.Unread.Contains(3000), true)
		marks, err := state.Outdated(d.Context(), later.Snapshot, found.Reader, found.Entries(), later.Unread)
		d.ok(err)
		d.same("the first row's mark", marks[found.At(0).Sequence].Unread, true)
	})
}

func TestTheNewestBookingsNeedNoFurtherRequest(t *testing.T) {
	story(t, month, func(d *desk) {
		d.doorloom.SetEndpoint(sim.Refusing)
		d.doorloom.Emit(3000)
		d = d.open(Config{})
		found := d.gather("", 100)
		began := time.Now()
		later, err := d.FetchLaterBookings(d.Context(), found, found.Newest(100), time.Minute)
		d.ok(err)
		d.same("a booking is among them", later.Range.Len() > 0, true)
		d.same("waited", time.Since(began), time.Duration(0))
	})
}
