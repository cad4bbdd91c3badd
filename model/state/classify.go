package state

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"sync"

	"loomwatch/model"
	"loomwatch/model/index"
)

// classify tells each mismatch's kind from the earlier events of its key, and leaves
// undecided those whose event is too recent.
//
// Take a night whose price was 3100 in event 1001 and is 4500 in event 1043. A row with
// 3100 is not_applied if 1043 was accepted, and undelivered if it was not; either way it is
// undecided for the first minutes after 1043 was built, accepted or re-sent. A row with 9900
// is wrong at once, since it was wrong before 1043 too.
func (c *Comparison) classify(ctx context.Context, t *tally) error {
	if err := c.trace(ctx, t.mismatches); err != nil {
		return err
	}
	for _, m := range t.mismatches {
		earlierValue := m.FoundIn != 0 || m.Found == nil
		awaited := c.recent(m.event) && (earlierValue || !m.hasAcceptedEarlier)
		if awaited {
			t.Awaited = append(t.Awaited, m.Difference)
		}
		switch known := c.known[m.Key]; {
		case awaited && !m.repeats(known):
			t.skip(Undecided, 1, "")
			continue
		case awaited && known.Sequence != m.Sequence:
			m.Difference = *known
		case m.Status.Undelivered() && (earlierValue || !m.hasEarlier):
			m.Kind = model.NotDelivered
		case m.FoundIn != 0:
			m.Kind = model.NotApplied
		case m.Found == nil:
			m.Kind = model.Missing
		default:
			m.Kind = model.Wrong
		}
		c.decide(t, m.Key)
		t.Differences = append(t.Differences, m.Difference)
	}
	t.mismatches = nil
	return nil
}

// repeats reports whether a difference that was known is still there, however recent the
// event is that could end it. One that only waited for a delivery starts afresh with that.
func (m *mismatch) repeats(known *model.Difference) bool {
	switch {
	case known == nil:
		return false
	case known.Kind == model.NotDelivered:
		return known.Sequence == m.Sequence && m.Status.Undelivered()
	}
	return known.Sequence == m.Sequence || bytes.Equal(known.Found, m.Found)
}

// subjectOf is the property or the booking that an event is about.
func (c *Comparison) subjectOf(h *index.Header) uint64 {
	return cmp.Or(h.Booking, uint64(c.Grid.Snapshot.PropertyOf(h)))
}

// trace looks through the earlier events of each mismatch's key for the value that was found.
func (c *Comparison) trace(ctx context.Context, mismatches []*mismatch) error {
	type place struct {
		subject uint64
		night   model.Night // 0 for a booking
	}
	open := map[place][]*mismatch{}
	for _, m := range mismatches {
		if m.column != nil {
			at := place{c.subjectOf(m.event.Header), m.Key.Night}
			open[at] = append(open[at], m)
		}
	}
	if len(open) == 0 {
		return nil
	}
	subjects := map[uint64]bool{}
	for at := range open {
		subjects[at.subject] = true
	}
	// each visits the mismatches for which an event is an earlier one.
	each := func(e index.Entry, visit func(m *mismatch, night model.Night)) {
		nights := e.Nights()
		if e.Booking != 0 {
			nights = model.Span{Count: 1}
		}
		for night := nights.First; night < nights.End(); night++ {
			for _, m := range open[place{c.subjectOf(e.Header), night}] {
				if e.Sequence < m.Sequence && (e.Type == m.Type || slices.Contains(model.TypesWith(m.Key.Field), e.Type)) {
					visit(m, night)
				}
			}
		}
	}
	var earlier []index.Entry
	for e := range c.Grid.Snapshot.Entries(model.Everything) {
		if e.Booking == 0 && !e.Type.Windowed() || !subjects[c.subjectOf(e.Header)] {
			continue
		}
		wanted := false
		each(e, func(m *mismatch, _ model.Night) {
			wanted, m.hasEarlier, m.hasAcceptedEarlier = true, true, m.hasAcceptedEarlier || e.Status == model.Delivered
		})
		if wanted {
			earlier = append(earlier, e)
		}
	}
	var mu sync.Mutex
	return index.ReadEach(ctx, c.Reader, len(earlier), func(i int) int64 { return earlier[i].Sequence }, func(i int, envelope []byte) {
		e := earlier[i]
		gave := c.valuesOf(e, envelope)
		each(e, func(m *mismatch, night model.Night) {
			if gave(m, night) {
				mu.Lock()
				m.takeSource(e)
				mu.Unlock()
			}
		})
	})
}

// takeSource keeps the newest event that has the value found, preferring those accepted.
func (m *mismatch) takeSource(e index.Entry) {
	accepted := e.Status == model.Delivered
	if accepted && !m.foundInAccepted || accepted == m.foundInAccepted && e.Sequence > m.FoundIn {
		m.FoundIn, m.foundInAccepted = e.Sequence, accepted
	}
}

// valuesOf gives a test of whether an event gave a mismatch's key the value that was found.
func (c *Comparison) valuesOf(e index.Entry, envelope []byte) func(*mismatch, model.Night) bool {
	if e.Booking != 0 {
		data := model.Value(envelope).Field("data").Object()
		return func(m *mismatch, _ model.Night) bool {
			same, _ := c.holdsBookingValue(m.column, m.row, c.bookingValue(m.Key.Field, e.Header, data), e.Header)
			return same
		}
	}
	nightly := model.NightlyOf(envelope, e.Nights())
	return func(m *mismatch, night model.Night) bool {
		if nightly.Dates == nil {
			return false
		}
		value := nightly.Dates[night-e.First].Object().Path(m.Key.Field)
		if value == nil {
			value = nightly.Context.Object().Path(m.Key.Field)
		}
		same, _ := m.column.holds(m.row, value) // it has been read without fault before
		return same && value != nil
	}
}
