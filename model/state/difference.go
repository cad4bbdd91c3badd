package state

import (
	"context"
	"slices"

	"loomwatch/model"
	"loomwatch/model/index"
)

// Revision is what an event altered on a run of nights, or in a whole thing.
type Revision struct {
	Nights  model.Span // empty for a booking or a property
	Against int64      // the previous event; 0 when none is held
	Changes []model.Change
}

// Difference sets an event beside the previous one for each of its keys.
type Difference struct {
	Nights model.Span    // empty for a booking or a property
	ByKey  []NightChange // by night, or one for the whole thing; none if the event sets nothing
}

// NewDifference finds the previous events.
func NewDifference(ctx context.Context, s *index.Snapshot, r index.Reader, seq int64) (c Difference, _ error) {
	e, held := s.Find(seq)
	if !held || e.Type == model.Ping {
		return c, nil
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
		return c, err
	}
	if !keys.Type.Windowed() {
		c.ByKey = []NightChange{{NightValue{Record: records[seq]}, NightValue{Record: records[previous[0]]}}}
		return c, nil
	}
	c.Nights = keys.Nights
	settings := nightValues{}
	for i, against := range previous {
		night := keys.Nights.First + model.Night(i)
		c.ByKey = append(c.ByKey, NightChange{settings.of(records[seq], night), settings.of(records[against], night)})
	}
	return c, nil
}

// Revisions lists the fields that differ. Neighbouring nights that changed alike are given together.
func (c Difference) Revisions() (revisions []Revision) {
	for i, key := range c.ByKey {
		var against int64
		var old model.Value
		if key.Before.Record != nil {
			against, old = key.Before.Sequence, key.Before.Event.Data
		}
		if c.Nights.Count == 0 {
			return []Revision{{Against: against, Changes: model.Diff(old, key.Event.Data)}}
		}
		changes := slices.DeleteFunc(append(model.Diff(key.Before.Entry, key.Entry), model.Diff(key.Before.Context, key.Context)...),
			func(c model.Change) bool { return c.Field == "date" })
		if n := len(revisions); n > 0 && revisions[n-1].Against == against && slices.Equal(revisions[n-1].Changes, changes) {
			revisions[n-1].Nights.Count++
		} else {
			revisions = append(revisions, Revision{model.Span{First: c.Nights.First + model.Night(i), Count: 1}, against, changes})
		}
	}
	return revisions
}
