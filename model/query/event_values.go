package query

import (
	"context"
	"slices"

	"loomwatch/model"
	"loomwatch/model/index"
	"loomwatch/model/state"
)

// eventNight is one night of one event, as conditions see it. It has that event's own
// values, so those of other types are unknown.
type eventNight struct {
	kind     model.Type
	entry    model.Value // of dates[], or a booking's whole data
	property int64
	night    model.Night
	present  *state.Grid // nil unless the query asks about double bookings
}

func (e *eventNight) Data(kind model.Type) model.Value {
	if kind != e.kind {
		return nil
	}
	return e.entry
}

func (e *eventNight) Closed() state.Truth {
	if !e.kind.Windowed() {
		return state.Unknown
	}
	return state.Closes(e.kind, e.entry)
}

func (e *eventNight) DoubleBooked() state.Truth {
	night := e.present.Night(e.property, e.night)
	return night.DoubleBooked()
}

func (e *eventNight) HasGuest(meant func(model.BookingDetails) bool) state.Truth {
	if e.kind != model.Booking {
		return state.Unknown
	}
	return state.Known(meant(model.BookingDetailsOf(e.entry)))
}

// valueTest asks a query's conditions of events.
type valueTest struct {
	conditions conditions
	nights     model.Ranges // that the night: terms allow
	snapshot   *index.Snapshot
	present    *state.Grid
}

// valueTest prepares the conditions. It is nil if the query has none.
func (f *Filter) valueTest(ctx context.Context, r index.Reader) (*valueTest, error) {
	if len(f.query.conditions) == 0 {
		return nil, nil
	}
	v := &valueTest{conditions: f.query.conditions, nights: f.query.nights(state.AllNights), snapshot: f.snapshot}
	if err := f.checkFields(ctx, r); err != nil || !f.query.usesDoubleBooking() {
		return v, err
	}
	present, err := state.NewGrid(ctx, f.snapshot, state.Scope{Properties: f.properties, Nights: spanOf(v.nights)})
	if err != nil {
		return nil, err
	}
	v.present = present
	return v, v.present.Read(ctx, r, state.Reading{}.With(model.Availability))
}

// sameAs reports whether an event that passed one test is sure to pass the other.
func (v *valueTest) sameAs(o *valueTest) bool {
	if v == nil || o == nil {
		return v == o
	}
	same := func(a, b condition) bool { return a.typed == b.typed }
	return v.present == nil && slices.Equal(v.nights, o.nights) && slices.EqualFunc(v.conditions, o.conditions, same)
}

// passes reports whether one of the event's nights meets every condition.
func (v *valueTest) passes(h *index.Header, envelope []byte) bool {
	if v == nil {
		return true
	}
	e := eventNight{kind: h.Type, property: v.snapshot.PropertyOf(h), present: v.present}
	var dates []model.Value
	if h.Type.Windowed() {
		dates = model.NightlyOf(envelope, h.Nights()).Dates
	} else {
		e.entry = model.Value(envelope).Field("data")
	}
	if h.Count == 0 {
		return v.present == nil && v.conditions.hold(&e) == state.Yes // a booking with no stay still has a guest
	}
	for e.night = h.First; e.night < h.Nights().End(); e.night++ {
		if dates != nil {
			e.entry = dates[e.night-h.First]
		}
		if v.nights.Contains(int64(e.night)) && v.conditions.hold(&e) == state.Yes {
			return true
		}
	}
	return false
}
