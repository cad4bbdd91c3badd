package state

import (
	"context"
	"iter"

	"loomwatch/model"
	"loomwatch/model/index"
)

// Since is what later events have done to a booking, as far as it makes an earlier
// event misleading. The zero Since is nothing.
type Since struct {
	Cancelled  bool
	Reinstated bool           // a cancellation was taken back
	MovedTo    model.Identity // another property
	Stay       model.Span     // other nights
	Guest      string         // another name
	Mobile     bool           // the same name has another phone number
	Unread     bool           // events that are not read yet may have done more
}

func changeOf(s *index.Snapshot, before, after index.Entry) (since Since) {
	since.Cancelled, since.Reinstated = after.Cancelled && !before.Cancelled, before.Cancelled && !after.Cancelled
	if s.PropertyOf(after.Header) != s.PropertyOf(before.Header) {
		since.MovedTo = s.Identities[after.Identity]
	}
	if after.Nights() != before.Nights() {
		since.Stay = after.Nights()
	}
	return since
}

// noteGuest compares only what both versions give. Either may be nil.
func (since *Since) noteGuest(before, after *Guest) {
	differs := func(was, is string) bool {
		return was != is && was != "" && is != "" && was != model.Masked && is != model.Masked
	}
	switch {
	case before == nil || after == nil:
	case differs(before.Name, after.Name):
		since.Guest = after.Name
	default:
		since.Mobile = differs(before.Mobile, after.Mobile)
	}
}

// sequels is some events of bookings, and what follows them.
type sequels struct {
	listed []index.Entry
	// versions is all events of those bookings, in order, from the oldest that is listed on.
	versions []index.Entry
	newest   map[uint64]index.Entry // by booking; not superseded, unless it is listed
}

func sequelsOf(s *index.Snapshot, events iter.Seq[index.Entry]) sequels {
	q, oldest := sequels{newest: map[uint64]index.Entry{}}, model.Everything.To
	for e := range events {
		if e.Booking != 0 {
			q.listed, q.newest[e.Booking], oldest = append(q.listed, e), e, min(oldest, e.Sequence)
		}
	}
	for e := range s.Entries(model.Above(oldest - 1)) {
		if e.Booking == 0 || q.newest[e.Booking].Header == nil {
			continue
		}
		q.versions = append(q.versions, e)
		if e.Status != model.Superseded && e.Sequence > q.newest[e.Booking].Sequence {
			q.newest[e.Booking] = e
		}
	}
	return q
}

// guests reads those of the bookings that have changed: each version's, and each booking's last.
func (q sequels) guests(ctx context.Context, r index.Reader) (bySequence map[int64]*Guest, last map[uint64]*Guest, _ error) {
	bySequence, last = map[int64]*Guest{}, map[uint64]*Guest{}
	changed := map[uint64]bool{}
	for _, e := range q.listed {
		if q.newest[e.Booking].Sequence > e.Sequence {
			changed[e.Booking] = true
		}
	}
	var wanted []index.Entry
	for _, e := range q.versions {
		if changed[e.Booking] {
			wanted = append(wanted, e)
		}
	}
	guests, err := readGuests(ctx, r, wanted)
	for i, guest := range guests {
		if guest != nil {
			bySequence[wanted[i].Sequence], last[wanted[i].Booking] = guest, guest
		}
	}
	return bySequence, last, err
}

// Outdated tells, by sequence, which of the events describe a booking that has since
// changed, or may have in the unread events.
func Outdated(ctx context.Context, s *index.Snapshot, r index.Reader, events iter.Seq[index.Entry],
	unread model.Ranges) (map[int64]Since, error) {
	q := sequelsOf(s, events)
	guests, lastGuests, err := q.guests(ctx, r)
	outdated := map[int64]Since{}
	for _, e := range q.listed {
		var since Since
		now := q.newest[e.Booking]
		if now.Sequence > e.Sequence {
			since = changeOf(s, e, now)
			since.noteGuest(guests[e.Sequence], lastGuests[e.Booking])
		}
		since.Unread = unread.Max() > now.Sequence
		if since != (Since{}) {
			outdated[e.Sequence] = since
		}
	}
	return outdated, err
}

// LeftBehind lists the events that are not among the given ones, and yet have since moved,
// cancelled or reinstated one of their bookings. There is one for each such booking.
func LeftBehind(s *index.Snapshot, events iter.Seq[index.Entry]) model.Ranges {
	q, last := sequelsOf(s, events), map[uint64]index.Entry{}
	for _, e := range q.listed {
		last[e.Booking] = e
	}
	var later []model.Range
	for booking, e := range last {
		if now := q.newest[booking]; now.Sequence > e.Sequence && changeOf(s, e, now) != (Since{}) {
			later = append(later, model.Range{From: now.Sequence, To: now.Sequence})
		}
	}
	return model.RangesOf(later...)
}

// AfterBookings is the sequences up to the head in which one of the events' bookings may
// have changed again. The events are in order.
func AfterBookings(s *index.Snapshot, events iter.Seq[index.Entry]) model.Range {
	for e := range events {
		if e.Booking != 0 {
			return model.Above(e.Sequence).Intersect(model.Range{From: 1, To: s.Head})
		}
	}
	return model.Nothing
}
