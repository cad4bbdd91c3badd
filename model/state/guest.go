package state

import (
	"context"
	"slices"

	"loomwatch/model"
	"loomwatch/model/index"
)

// Guest is who a booking is for. An event without the field says nothing of that, so the
// guest of an earlier one still stands.
type Guest struct{ Name, Mobile string }

// guestIn is nil for a booking's data that has no such field.
func guestIn(data model.Value) *Guest {
	if !model.HasGuest(data) {
		return nil
	}
	details := model.BookingDetailsOf(data)
	return &Guest{details.GuestName, details.GuestMobile}
}

// readGuests gives the guest, or nil, of each of some events that are in sequence order.
func readGuests(ctx context.Context, r index.Reader, events []index.Entry) ([]*Guest, error) {
	guests := make([]*Guest, len(events))
	err := index.ReadEach(ctx, r, len(events), func(i int) int64 { return events[i].Sequence }, func(i int, envelope []byte) {
		guests[i] = guestIn(model.Value(envelope).Field("data"))
	})
	return guests, err
}

// recallGuests finds the guests of the bookings whose newest events were read and give none.
func (g *Grid) recallGuests(ctx context.Context, r index.Reader) error {
	nameless := map[uint64]*Booking{}
	for _, b := range g.ordered {
		if b.Newest.Context != nil && !model.HasGuest(b.Newest.Context) {
			nameless[b.Newest.Booking] = b
		}
	}
	if len(nameless) == 0 {
		return nil
	}
	var earlier []index.Entry
	for e := range g.Snapshot.Entries(model.Everything) {
		if e.Booking != 0 && nameless[e.Booking] != nil && e.Sequence < nameless[e.Booking].Newest.Sequence {
			earlier = append(earlier, e)
		}
	}
	guests, err := readGuests(ctx, r, earlier)
	for i, guest := range guests {
		if guest != nil {
			nameless[earlier[i].Booking].guest = guest
		}
	}
	return err
}

// LastGuest is the guest that a booking's story ends with.
func LastGuest(steps []BookingStep) Guest {
	for _, step := range slices.Backward(steps) {
		if guest := guestIn(step.Event.Data); guest != nil {
			return *guest
		}
	}
	return Guest{}
}
