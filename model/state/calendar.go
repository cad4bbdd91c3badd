package state

import (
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
	// Waiting says that the endpoint had not accepted Current, by the calendar's moment.
	Waiting bool
	// Seen is the last accepted value, while Current is waiting: what the guest probably saw.
	Seen NightValue
}

// Stay is a booking on one night.
type Stay struct {
	*model.Record        // the booking's newest event
	Waiting       bool   // the endpoint had not accepted that
	Guest         string // the name that it last had, or ""
	// Left marks a booking that has moved away or was cancelled, while the last
	// accepted version still has it here.
	Left bool
}

// Day is everything known about one night of one property.
type Day struct {
	Cells        [3]Cell // by WindowTypes
	Stays        []Stay
	Closed       Truth
	DoubleBooked Truth
	Clashes      []model.Identity // the cluster's other properties that make it so
}

// Calendar is a run of one property's nights.
type Calendar struct {
	Property int64
	Nights   model.Span
	At       model.Stamp // 0 for the present
	Days     []Day
}

// NewCalendar is a grid of one property, with the whole of each event behind it.
func NewCalendar(ctx context.Context, s *index.Snapshot, r index.Reader, property int64, nights model.Span,
	at model.Stamp) (*Calendar, error) {
	g, err := NewGrid(ctx, s, Scope{Properties: []int64{property}, Nights: nights, At: at})
	if err != nil {
		return nil, err
	}
	shown := slices.DeleteFunc(slices.Clone(g.ordered), func(b *Booking) bool { return !g.shows(b) })
	var wanted []int64
	for _, source := range g.sources {
		wanted = append(wanted, source.Sequence)
	}
	for _, stay := range shown {
		wanted = append(wanted, stay.Newest.Sequence)
	}
	records, err := index.Fetch(ctx, r, wanted...)
	if err != nil {
		return nil, err
	}
	for _, source := range g.sources {
		if record := records[source.Sequence]; record != nil {
			g.keepNights(source, record.Envelope, nil)
		}
	}
	for _, stay := range shown {
		if record := records[stay.Newest.Sequence]; record != nil {
			stay.Newest.Context = record.Event.Data
		}
	}
	if err := g.recallGuests(ctx, r); err != nil {
		return nil, err
	}
	valueOf := func(source *Source, n model.Night) NightValue {
		if source == nil || records[source.Sequence] == nil {
			return NightValue{}
		}
		return NightValue{records[source.Sequence], source.DataOn(n), source.Context}
	}

	c := &Calendar{Property: property, Nights: nights, At: at, Days: make([]Day, nights.Count)}
	for i := range c.Days {
		day, night := &c.Days[i], g.Night(property, nights.First+model.Night(i))
		day.Closed, day.DoubleBooked, day.Clashes = night.Closed(), night.doubleBookedAsHeld(), night.Clashes()
		for t, versions := range night.Cells {
			cell := &day.Cells[t]
			cell.Current, cell.Waiting = valueOf(versions.Newest, night.Date), g.Waiting(versions.Newest)
			if cell.Waiting {
				cell.Seen = valueOf(versions.Accepted, night.Date)
			}
		}
		for _, stay := range night.Bookings() {
			if record := records[stay.Newest.Sequence]; record != nil {
				day.Stays = append(day.Stays, Stay{
					Record: record, Guest: stay.Details().GuestName, Waiting: g.Waiting(stay.Newest), Left: slices.Contains(night.Former, stay),
				})
			}
		}
	}
	return c, nil
}
