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

// Revision is what an event altered on a run of nights, or in a whole thing.
type Revision struct {
	Nights  model.Span // empty for a booking or a property
	Against int64      // the previous event; 0 when none is held
	Changes []model.Change
}

// Revisions compares an event with the previous one for each of its keys.
// Neighbouring nights that changed alike are given together.
func Revisions(ctx context.Context, s *index.Snapshot, r index.Reader, seq int64) ([]Revision, error) {
	e, held := s.Find(seq)
	if !held || e.Type == model.Ping {
		return nil, nil
	}
	keys := s.Keys(e)
	previous, open := make([]int64, keys.Nights.Count), keys.Nights.Count
	wanted := []int64{seq}
	for older := range s.Backward(model.Range{From: 1, To: seq - 1}) {
		if older.Type != e.Type {
			continue
		}
		k := s.Keys(older)
		part := k.Nights.Intersect(keys.Nights)
		for n := part.First; n < part.End() && k.Stream == keys.Stream; n++ {
			if at := &previous[n-keys.Nights.First]; *at == 0 {
				*at, open, wanted = older.Sequence, open-1, append(wanted, older.Sequence)
			}
		}
		if open == 0 {
			break
		}
	}
	records, err := index.Fetch(ctx, r, wanted...)
	if err != nil || records[seq] == nil {
		return nil, err
	}
	if !keys.Type.Windowed() {
		var old model.Value
		if before := records[previous[0]]; before != nil {
			old = before.Event.Data
		}
		return []Revision{{Against: previous[0], Changes: model.Diff(old, records[seq].Event.Data)}}, nil
	}
	var revisions []Revision
	settings := nightValues{}
	for i, against := range previous {
		night := keys.Nights.First + model.Night(i)
		now, before := settings.of(records[seq], night), settings.of(records[against], night)
		changes := slices.DeleteFunc(append(model.Diff(before.Entry, now.Entry), model.Diff(before.Context, now.Context)...),
			func(c model.Change) bool { return c.Field == "date" })
		if n := len(revisions); n > 0 && revisions[n-1].Against == against && slices.Equal(revisions[n-1].Changes, changes) {
			revisions[n-1].Nights.Count++
		} else {
			revisions = append(revisions, Revision{model.Span{First: night, Count: 1}, against, changes})
		}
	}
	return revisions, nil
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
