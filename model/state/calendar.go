package state

import (
	"context"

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
	*model.Record      // the booking's newest event
	Waiting       bool // the endpoint had not accepted that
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
	placed := g.placements(property)
	var wanted []int64
	for _, source := range g.sources {
		wanted = append(wanted, source.Sequence)
	}
	for _, stay := range placed {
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
	valueOf := func(source *Source, n model.Night) NightValue {
		if source == nil || records[source.Sequence] == nil {
			return NightValue{}
		}
		return NightValue{records[source.Sequence], source.DataOn(n), source.Context}
	}

	c := &Calendar{Property: property, Nights: nights, At: at, Days: make([]Day, nights.Count)}
	for i := range c.Days {
		day, night := &c.Days[i], g.Night(property, nights.First+model.Night(i))
		day.Closed, day.DoubleBooked, day.Clashes = night.Closed(), night.DoubleBooked(), night.Clashes()
		for t, versions := range night.Cells {
			cell := &day.Cells[t]
			cell.Current, cell.Waiting = valueOf(versions.Newest, night.Date), g.waiting(versions.Newest)
			if cell.Waiting {
				cell.Seen = valueOf(versions.Accepted, night.Date)
			}
		}
		for _, stay := range placed {
			here := stay.here.Contains(night.Date)
			if record := records[stay.Newest.Sequence]; record != nil && (here || stay.seen.Contains(night.Date)) {
				day.Stays = append(day.Stays, Stay{Record: record, Waiting: g.waiting(stay.Newest), Left: !here})
			}
		}
	}
	return c, nil
}

// waiting reports whether an event is known not to have been accepted. A bare envelope
// from a saved file does not say.
func (g *Grid) waiting(source *Source) bool {
	return source != nil && source.Status != model.NoStatus && !g.Accepted(source.Header)
}

// placement is where a booking's newest event puts it at one property, and where the
// receiver has it while that event is waiting.
type placement struct {
	*Booking
	here, seen model.Span
}

func (g *Grid) placements(property int64) (placed []placement) {
	nightsHere := func(version *Source) model.Span {
		if id, nights := g.occupies(version); id == property {
			return nights
		}
		return model.Span{}
	}
	for _, b := range g.ordered {
		stay := placement{Booking: b, here: nightsHere(b.Newest)}
		if g.waiting(b.Newest) {
			stay.seen = nightsHere(b.Accepted)
		}
		if stay.here.Count+stay.seen.Count > 0 {
			placed = append(placed, stay)
		}
	}
	return placed
}
