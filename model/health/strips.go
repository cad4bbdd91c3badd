package health

import (
	"cmp"
	"maps"
	"slices"

	"loomwatch/model"
	"loomwatch/model/index"
)

// Strip is one property's recent windows, night by night.
type Strip struct {
	*index.Property
	Recent  int // its events in the period
	AtRisk  int
	Drifted int // values
	// Nights holds, per WindowTypes entry and night, the newest event if that is
	// from the period or is undelivered.
	Nights [3][]*index.Header
	// Stays holds, per night, such an event of a booking, if that is the booking's newest.
	Stays  []*index.Header
	Beyond [3]bool // such an event also covers later nights
	// Drift marks the nights on which the receiver differs: per WindowTypes entry, and then for stays.
	Drift [4][]bool
}

// Strips lists up to limit properties that have drifted, have events at risk or waiting, or have had events since
// the given time, the worst and then the busiest first.
func Strips(a *Assessment, c *index.Catalog, since model.Stamp, nights model.Span, limit int) []Strip {
	s := a.Snapshot
	byIdentity := make([]int, len(s.Identities))
	reach := model.Everything.To // no older event can show in a strip
	for _, b := range s.Blocks {
		if b.Newest >= since {
			reach = min(reach, index.BlockRange(b.Number).From)
			for i := range b.Headers {
				if b.Headers[i].At >= since {
					byIdentity[b.Headers[i].Identity]++
				}
			}
		}
	}
	recent, atRisk, drifted := map[int64]int{}, a.AtRiskByProperty(), a.DriftByProperty()
	for ref, n := range byIdentity {
		recent[s.Identities[ref].Property] += n
	}
	var strips []Strip
	for _, p := range c.Properties {
		strip := Strip{Property: p, Recent: recent[p.Property], AtRisk: atRisk[p.Property], Drifted: drifted[p.Property]}
		if strip.Recent+strip.AtRisk+strip.Drifted+p.Open > 0 {
			strips = append(strips, strip)
		}
	}
	slices.SortFunc(strips, func(x, y Strip) int {
		return cmp.Or(cmp.Compare(y.AtRisk, x.AtRisk), cmp.Compare(y.Drifted, x.Drifted), cmp.Compare(y.Recent, x.Recent),
			cmp.Compare(x.Property.Property, y.Property.Property))
	})
	strips = strips[:min(len(strips), limit)]

	for i := range a.Undelivered {
		if a.Undelivered[i].Newest {
			reach = min(reach, a.Undelivered[i].Sequence)
			break
		}
	}
	fillStrips(s, strips, model.Range{From: reach, To: model.Everything.To}, since, nights)
	markDrift(strips, a.Drift.Differences, nights)
	return strips
}

func markDrift(strips []Strip, differences []*model.Difference, nights model.Span) {
	byID := map[int64]*Strip{}
	for i := range strips {
		byID[strips[i].Property.Property] = &strips[i]
		for row := range strips[i].Drift {
			strips[i].Drift[row] = make([]bool, nights.Count)
		}
	}
	for _, d := range differences {
		strip, row := byID[d.PropertyID], len(model.WindowTypes)
		switch {
		case strip == nil:
			continue
		case d.Type.Windowed():
			row = int(d.Type - model.Availability)
			strip.Beyond[row] = strip.Beyond[row] || d.Nights.End() > nights.End()
		}
		part := d.Nights.Intersect(nights)
		for n := part.First; n < part.End(); n++ {
			strip.Drift[row][n-nights.First] = true
		}
	}
}

func fillStrips(s *index.Snapshot, strips []Strip, within model.Range, since model.Stamp, nights model.Span) {
	byID := map[int64]*Strip{}
	for i := range strips {
		byID[strips[i].Property.Property] = &strips[i]
		strips[i].Stays = make([]*index.Header, nights.Count)
		for t := range model.WindowTypes {
			strips[i].Nights[t] = make([]*index.Header, nights.Count)
		}
	}
	byIdentity := make([]*Strip, len(s.Identities))
	for ref, id := range s.Identities {
		byIdentity[ref] = byID[id.Property]
	}
	bookings := map[uint64]index.Entry{} // those whose newest event is to be shown
	for e := range s.Entries(within) {
		strip := byIdentity[e.Identity]
		switch {
		case e.Booking == 0 || e.Status == model.Superseded:
		case strip != nil && (e.Status.Undelivered() || e.At >= since && !e.Cancelled):
			bookings[e.Booking] = e // a cancellation that has not arrived leaves the stay at the receiver
		default:
			delete(bookings, e.Booking)
		}
		if strip == nil || !e.Type.Windowed() || e.Status == model.Superseded {
			continue
		}
		shown := e.Header
		if e.At < since && !e.Status.Undelivered() {
			shown = nil
		}
		beyond := &strip.Beyond[e.Type-model.Availability]
		*beyond = *beyond || shown != nil && e.Nights().End() > nights.End()
		part := e.Nights().Intersect(nights)
		for n := part.First; n < part.End(); n++ {
			strip.Nights[e.Type-model.Availability][n-nights.First] = shown
		}
	}
	for _, e := range slices.SortedFunc(maps.Values(bookings), func(x, y index.Entry) int { return cmp.Compare(x.Sequence, y.Sequence) }) {
		byIdentity[e.Identity].addStay(e, nights)
	}
}

// addStay never hides an undelivered event behind a delivered one.
func (s *Strip) addStay(e index.Entry, nights model.Span) {
	part := e.Nights().Intersect(nights)
	for n := part.First; n < part.End(); n++ {
		if at := &s.Stays[n-nights.First]; *at == nil || e.Status.Undelivered() {
			*at = e.Header
		}
	}
}
