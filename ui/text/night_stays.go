package text

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"loomwatch/model"
	"loomwatch/model/state"
)

// stay names a night's stay or former stay, with what the endpoint has not accepted of it.
func (x NightWriter) stay(n *state.Night, b *state.Booking) string {
	details := b.Details()
	if x.Redact {
		details.GuestName = model.Masked
	}
	return x.MarkStay(Safe(join(" ", details.GuestName, "#"+details.ID.Text())), n, b)
}

// MarkStay adds to a booking's name that its newest event was not accepted, if so.
func (x NightWriter) MarkStay(name string, n *state.Night, b *state.Booking) string {
	if !x.Grid.Waiting(b.Newest) {
		return name
	}
	event := fmt.Sprintf("event %d is %s", b.Newest.Sequence, cmp.Or(x.status(b.Newest), "waiting"))
	if slices.Contains(n.Former, b) {
		return fmt.Sprintf("former: %s (now %s, but %s)", name, x.place(b.Newest, n.Date), event)
	}
	return fmt.Sprintf("%s (%s, and the endpoint had accepted %s)", name, event, x.acceptedPlace(b, n.Date))
}

func (x NightWriter) acceptedPlace(b *state.Booking, near model.Night) string {
	if b.Accepted == nil {
		return noneAccepted
	}
	return "it as " + x.place(b.Accepted, near)
}

// place says where a version of a booking puts its guest.
func (x NightWriter) place(version *state.Source, near model.Night) string {
	if version.Cancelled {
		return "cancelled"
	}
	return join(", ", Safe(x.Grid.Snapshot.Identities[version.Identity].Label()), stayNear(version.Nights(), near.Time()))
}

// undelivered lists the night's stays and former stays whose newest events were not accepted.
func (x NightWriter) undelivered(n *state.Night) (waiting []*state.Booking) {
	for _, b := range n.Bookings() {
		if x.Grid.Waiting(b.Newest) {
			waiting = append(waiting, b)
		}
	}
	return waiting
}

func (x NightWriter) appendUndelivered(b []byte, n *state.Night) []byte {
	b = append(b, '[')
	for i, booking := range x.undelivered(n) {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendValue(append(b, `{"id":`...), booking.Details().ID)
		b = strconv.AppendInt(append(b, `,"sequence":`...), booking.Newest.Sequence, 10)
		b = appendNullable(append(b, `,"status":`...), x.status(booking.Newest))
		if booking.Accepted == nil {
			b = append(b, `,"accepted":null}`...)
		} else {
			b = fmt.Appendf(b, `,"accepted":{"sequence":%d}}`, booking.Accepted.Sequence)
		}
	}
	return append(b, ']')
}

// undeliveredFields is those bookings' ids, sequences and statuses, each in the same order.
func (x NightWriter) undeliveredFields(n *state.Night) []string {
	waiting := x.undelivered(n)
	var sequences, statuses []string
	for _, b := range waiting {
		sequences, statuses = append(sequences, model.Sequence(b.Newest.Sequence)), append(statuses, x.status(b.Newest))
	}
	return []string{bookingIDs(waiting), join(" ", sequences...), join(" ", statuses...)}
}

func appendBookingIDs(b []byte, bookings []*state.Booking) []byte {
	b = append(b, '[')
	for i, booking := range bookings {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendValue(b, booking.Details().ID)
	}
	return append(b, ']')
}

func bookingIDs(bookings []*state.Booking) string {
	var ids []string
	for _, b := range bookings {
		ids = append(ids, b.Details().ID.Text())
	}
	return strings.Join(ids, " ")
}
