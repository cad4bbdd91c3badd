package state

import (
	"cmp"
	"context"
	"slices"

	"loomwatch/model"
	"loomwatch/model/index"
)

// NightValue is what one event says about one night.
type NightValue struct {
	*model.Record             // nil when no retained event covers the night
	Entry         model.Value // its entry of dates[]; nil if it has none for the night
	Context       model.Value // the rest of its data
}

// Cell is one type on one night.
type Cell struct {
	Current NightValue
	// Seen is the last delivered setting, where Current is undelivered: what the
	// guest probably saw.
	Seen NightValue
}

// Stay is a booking on one night.
type Stay struct {
	*model.Record // the booking's newest event
	// Left marks a booking that has moved away or was cancelled, while the last
	// delivered version still has it here.
	Left bool
}

// Day is everything known about one night of one property.
type Day struct {
	Cells [3]Cell // by WindowTypes
	Stays []Stay
}

// Calendar is a run of one property's nights.
type Calendar struct {
	Property int64
	Nights   model.Span
	Days     []Day
}

// versions is the newest event of a key, and the newest delivered one.
type versions struct{ newest, delivered int64 }

// older takes in the key's events, newest first.
func (v *versions) older(e index.Entry) {
	if v.newest == 0 {
		v.newest = e.Sequence
	}
	if v.delivered == 0 && e.Status == model.Delivered {
		v.delivered = e.Sequence
	}
}

// NewCalendar works out each night from the newest event that covers it.
func NewCalendar(ctx context.Context, s *index.Snapshot, r index.Reader, property int64, nights model.Span) (*Calendar, error) {
	owned := owners(s, property)
	cells := make([][3]versions, nights.Count)
	bookings := map[uint64]*versions{}
	for e := range s.Backward(model.Everything) {
		if !owned[e.Identity] || e.Status == model.Superseded {
			continue
		}
		part := e.Nights().Intersect(nights)
		for n := part.First; n < part.End() && e.Type.Windowed(); n++ {
			cells[n-nights.First][e.Type-model.Availability].older(e)
		}
		if part.Count > 0 && e.Booking != 0 {
			bookings[e.Booking] = new(versions)
		}
	}
	// A booking's newest version may be on other nights, or at another property.
	for e := range s.Backward(model.Everything) {
		if e.Booking != 0 && e.Status != model.Superseded && bookings[e.Booking] != nil {
			bookings[e.Booking].older(e)
		}
	}

	var wanted []int64
	for _, night := range cells {
		for _, v := range night {
			wanted = append(wanted, v.newest, v.delivered)
		}
	}
	// occupies is the nights that a version of a booking takes here.
	occupies := func(seq int64) model.Span {
		if e, held := s.Find(seq); held && owned[e.Identity] && !e.Cancelled {
			return e.Nights().Intersect(nights)
		}
		return model.Span{}
	}
	var stays []placement
	for _, v := range bookings {
		stay := placement{sequence: v.newest, here: occupies(v.newest)}
		if newest, _ := s.Find(v.newest); newest.Status.Undelivered() {
			stay.seen = occupies(v.delivered)
		}
		if stay.here.Count+stay.seen.Count > 0 {
			stays, wanted = append(stays, stay), append(wanted, v.newest)
		}
	}
	slices.SortFunc(stays, func(a, b placement) int { return cmp.Compare(a.sequence, b.sequence) })
	records, err := index.Fetch(ctx, r, slices.DeleteFunc(wanted, func(seq int64) bool { return seq == 0 })...)
	if err != nil {
		return nil, err
	}

	c := &Calendar{Property: property, Nights: nights, Days: make([]Day, nights.Count)}
	settings := nightValues{}
	for i := range c.Days {
		night := nights.First + model.Night(i)
		for t, v := range cells[i] {
			cell := &c.Days[i].Cells[t]
			cell.Current = settings.of(records[v.newest], night)
			if cell.Current.Record != nil && cell.Current.Status.Undelivered() {
				cell.Seen = settings.of(records[v.delivered], night)
			}
		}
	}
	for _, stay := range stays {
		for i := range c.Days {
			night := nights.First + model.Night(i)
			if record := records[stay.sequence]; record != nil && (stay.here.Contains(night) || stay.seen.Contains(night)) {
				c.Days[i].Stays = append(c.Days[i].Stays, Stay{record, !stay.here.Contains(night)})
			}
		}
	}
	return c, nil
}

// placement is where a booking's newest event puts it, and where the receiver has
// it while that event is undelivered.
type placement struct {
	sequence   int64
	here, seen model.Span
}

// nightValues splits each windowed event by night only once.
type nightValues map[int64]model.Nightly

func (all nightValues) of(r *model.Record, night model.Night) NightValue {
	if r == nil {
		return NightValue{}
	}
	nightly, ok := all[r.Sequence]
	if !ok {
		nightly, _ = r.Event.Nightly() // a mismatch leaves only the odd nights unknown
		all[r.Sequence] = nightly
	}
	setting := NightValue{Record: r, Context: nightly.Context}
	if r.Event.Nights.Contains(night) {
		setting.Entry = nightly.Dates[night-r.Event.Nights.First]
	}
	return setting
}

// owners tells by identity whether an event is about one of the properties.
func owners(s *index.Snapshot, properties ...int64) []bool {
	owned := make([]bool, len(s.Identities))
	for ref, id := range s.Identities {
		owned[ref] = ref > 0 && slices.Contains(properties, id.Property)
	}
	return owned
}
