package monitor

import (
	"context"
	"time"

	"loomwatch/feed"
	"loomwatch/model"
	"loomwatch/model/index"
	"loomwatch/model/state"
)

// LaterBookings is what is held of the events that follow some bookings' events.
type LaterBookings struct {
	Snapshot *index.Snapshot
	Range    model.Range  // in which those bookings may have changed again
	Unread   model.Ranges // of that range; bookings may be among them
}

// FetchLaterBookings reads the booking events that come after those shown, since a query
// by property, night or time leaves out a move or a cancellation. It reads no statuses.
// The answer stands without them, so what fails or outlasts its patience is only left unread.
func (m *Monitor) FetchLaterBookings(ctx context.Context, found *Found, shown index.Selection,
	patience time.Duration) (LaterBookings, error) {
	later := LaterBookings{Snapshot: found.Snapshot, Range: state.AfterBookings(found.Snapshot, shown.Entries())}
	later.Unread = found.Snapshot.Unread().Within(later.Range)
	if m.follower == nil || len(later.Unread) == 0 {
		return later, nil
	}
	done, _ := m.readFor(ctx, patience, feed.Need{Range: later.Range, Types: []model.Type{model.Booking}})
	a, link := m.source()
	if found.Reader != index.Reader(a) {
		return later, errFeedChanged
	}
	later.Snapshot = a.Snapshot()
	later.Unread = later.Snapshot.Unread().Within(later.Range)
	if done {
		later.Unread = later.Unread.Intersect(link.Holes) // the rest was read through the API's filter
	}
	return later, ctx.Err()
}
