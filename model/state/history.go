package state

import (
	"context"
	"slices"

	"loomwatch/model"
	"loomwatch/model/index"
)

// NightChange is one event in the history of a night.
type NightChange struct {
	NightValue            // Entry is nil for a booking
	Before     NightValue // the previous event for the same key, if one is held
}

// Changes is what the event altered on that night, or in its booking.
func (t NightChange) Changes() []model.Change {
	switch {
	case t.Before.Record == nil:
		return nil
	case t.Event.Type == model.Booking:
		return model.Diff(t.Before.Event.Data, t.Event.Data)
	}
	return append(model.Diff(t.Before.Entry, t.Entry), model.Diff(t.Before.Context, t.Context)...)
}

// Step is an event of a night's history, before its envelope is read.
type Step struct {
	index.Entry
	Before  int64 // the previous event for the same key; 0 if none is held
	Current bool  // it set the night's present value, or is a stay that holds it now
}

// NightHistory lists, newest first, every event that touched a night of the
// properties. That includes the event with which a booking left it. With a past moment,
// the history ends there.
func NightHistory(s *index.Snapshot, properties []int64, night model.Night, at model.Stamp) []Step {
	owned, scope := owners(s, properties...), Scope{At: at}
	here := func(e index.Entry) bool { return owned[e.Identity] && e.Nights().Contains(night) }
	bookings := map[uint64]bool{}
	for e := range s.Entries(model.Everything) {
		if e.Booking != 0 && here(e) {
			bookings[e.Booking] = true
		}
	}
	var steps []Step
	last, current := map[model.Stream]index.Entry{}, map[model.Stream]int{}
	for e := range s.Entries(model.Everything) {
		if !here(e) && (e.Booking == 0 || !bookings[e.Booking]) {
			continue
		}
		if at != 0 && !scope.built(e.Header) {
			continue
		}
		stream := s.Keys(e).Stream
		before, known := last[stream]
		last[stream] = e
		if scope.built(e.Header) {
			delete(current, stream)
			if here(e) && !e.Cancelled {
				current[stream] = len(steps)
			}
		}
		if here(e) || known && here(before) {
			steps = append(steps, Step{Entry: e, Before: before.Sequence})
		}
	}
	for _, i := range current {
		steps[i].Current = true
	}
	slices.Reverse(steps)
	return steps
}

// NightChanges reads what some steps of a night's history did. A step whose event has
// been pruned meanwhile gets a touch with no record.
func NightChanges(ctx context.Context, r index.Reader, steps []Step, night model.Night) ([]NightChange, error) {
	var wanted []int64
	for _, step := range steps {
		wanted = append(wanted, step.Sequence)
		if step.Before != 0 {
			wanted = append(wanted, step.Before)
		}
	}
	records, err := index.Fetch(ctx, r, wanted...)
	settings, touches := nightValues{}, make([]NightChange, len(steps))
	for i, step := range steps {
		touches[i] = NightChange{settings.of(records[step.Sequence], night), settings.of(records[step.Before], night)}
	}
	return touches, err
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
