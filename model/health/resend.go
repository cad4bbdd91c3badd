package health

import (
	"slices"

	"loomwatch/model"
	"loomwatch/model/index"
)

// Many handlers keep one newest sequence for each property, answer 200 to anything
// older, and drop it. The functions here keep a re-send from causing that, and say
// where it may be too late.

// PropertiesOf lists the properties that the events are about, by id.
func PropertiesOf(s *index.Snapshot, events index.Selection) []int64 {
	seen := map[int64]bool{0: true}
	var properties []int64
	for e := range events.Entries() {
		if id := s.PropertyOf(e.Header); !seen[id] {
			seen[id], properties = true, append(properties, id)
		}
	}
	slices.Sort(properties)
	return properties
}

// MustGoBefore lists the needed events that are not among those to be sent, and are
// older than one of them of the same property.
func MustGoBefore(s *index.Snapshot, sending index.Selection, needed model.Ranges) (first model.Ranges) {
	newest := map[int64]int64{}
	for e := range sending.Entries() {
		if id := s.PropertyOf(e.Header); id != 0 && e.Status != model.Superseded {
			newest[id] = e.Sequence
		}
	}
	for e := range s.Only(needed).Entries() {
		if e.Sequence < newest[s.PropertyOf(e.Header)] && !sending.Contains(e.Sequence) {
			first = first.Extended(e.Sequence)
		}
	}
	return first
}

// MayBeDropped lists those of the events after which the handler has accepted
// another of the same property, from Doorloom or among the given re-sends.
func MayBeDropped(s *index.Snapshot, events index.Selection, resent model.Ranges) model.Ranges {
	if events.Len() == 0 {
		return nil
	}
	var overtaken []model.Range
	accepted := map[int64]bool{}
	for e := range s.Backward(model.Above(events.At(0).Sequence - 1)) {
		id := s.PropertyOf(e.Header)
		if accepted[id] && e.Status != model.Superseded && events.Contains(e.Sequence) {
			overtaken = append(overtaken, model.Range{From: e.Sequence, To: e.Sequence})
		}
		if id != 0 && (e.Status == model.Delivered || resent.Contains(e.Sequence)) {
			accepted[id] = true
		}
	}
	return model.RangesOf(overtaken...)
}

// WithLaterOverlaps adds to chosen every later event that shares a key with
// one of them, and in turn those that overlap the added ones. Replaying the
// result in order leaves every key it touches at its newest value. Superseded
// events are not added.
func WithLaterOverlaps(s *index.Snapshot, chosen index.Selection) index.Selection {
	return withLaterOverlaps(s, chosen, false)
}

func withLaterOverlaps(s *index.Snapshot, chosen index.Selection, supersededToo bool) index.Selection {
	if chosen.Len() == 0 {
		return chosen
	}
	touched := map[model.Stream]model.Ranges{}
	return s.Select(model.Range{From: chosen.At(0).Sequence, To: model.Everything.To}, func(e index.Entry) bool {
		k := s.Keys(e)
		nights := k.Nights.AsRange()
		if !chosen.Contains(e.Sequence) && (e.Status == model.Superseded && !supersededToo || !touched[k.Stream].Overlaps(nights)) {
			return false
		}
		if have := touched[k.Stream]; !have.Covers(nights) {
			touched[k.Stream] = have.Plus(nights)
		}
		return true
	})
}
