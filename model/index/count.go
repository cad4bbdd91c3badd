package index

import (
	"cmp"
	"slices"
	"time"

	"loomwatch/model"
)

// Dimension is something that events can be counted by.
type Dimension string

// The dimensions, as they are typed.
const (
	ByType     Dimension = "type"
	ByProperty Dimension = "property"
	ByStatus   Dimension = "status"
	ByDay      Dimension = "day"
	ByHour     Dimension = "hour"
)

// Dimensions lists them all.
var Dimensions = []Dimension{ByType, ByProperty, ByStatus, ByDay, ByHour}

// GroupKey is what the events of a group share. A part that is not counted by is zero.
type GroupKey struct {
	Property int64
	Start    model.Stamp // of the hour or, without one, noon of the day; 0 for an event with no time
	Type     model.Type
	Status   model.Status
}

// Group is the events with one key.
type Group struct {
	GroupKey
	Count       int64
	First, Last model.Stamp
}

// CountBy groups the selected events, ordered by the dimensions as given. Days and
// hours are those of the zone.
func CountBy(s *Snapshot, events Selection, by []Dimension, zone *time.Location) []Group {
	byType, byProperty, byStatus := slices.Contains(by, ByType), slices.Contains(by, ByProperty), slices.Contains(by, ByStatus)
	clock := periods{zone: zone, hours: slices.Contains(by, ByHour)}
	byTime := clock.hours || slices.Contains(by, ByDay)
	places := map[GroupKey]int{}
	var groups []Group
	for e := range events.Entries() {
		var key GroupKey
		if byType {
			key.Type = e.Type
		}
		if byProperty {
			key.Property = s.PropertyOf(e.Header)
		}
		if byStatus {
			key.Status = e.Status
		}
		if byTime {
			key.Start = clock.startOf(e.At)
		}
		place, known := places[key]
		if !known {
			place, places[key], groups = len(groups), len(groups), append(groups, Group{GroupKey: key})
		}
		g := &groups[place]
		g.Count, g.First, g.Last = g.Count+1, model.Earlier(g.First, e.At), max(g.Last, e.At)
	}
	slices.SortFunc(groups, func(a, b Group) (order int) {
		for _, d := range by {
			order = cmp.Or(order, cmp.Compare(a.rank(d, zone), b.rank(d, zone)))
		}
		return order
	})
	return groups
}

func (k GroupKey) rank(d Dimension, zone *time.Location) int64 {
	switch d {
	case ByType:
		return int64(k.Type)
	case ByProperty:
		return k.Property
	case ByStatus:
		return int64(k.Status)
	case ByDay:
		return int64(model.NightOf(k.Start.Time().In(zone)))
	}
	return int64(k.Start)
}

// periods finds the day or the hour of a time. Events come nearly in order, so it
// remembers the last answer for that quarter of an hour, on which every zone's clock turns.
type periods struct {
	zone           *time.Location
	hours          bool
	quarter, start model.Stamp
}

func (p *periods) startOf(at model.Stamp) model.Stamp {
	const quarterHour = 15 * 60
	if at == 0 {
		return 0
	}
	if p.start != 0 && at/quarterHour == p.quarter {
		return p.start
	}
	t := at.Time().In(p.zone)
	p.quarter, p.start = at/quarterHour, at-model.Stamp(t.Minute()*60+t.Second())
	if !p.hours {
		// Noon stands for the day, which may have no midnight.
		p.start = model.StampOf(time.Date(t.Year(), t.Month(), t.Day(), 12, 0, 0, 0, p.zone))
	}
	return p.start
}
