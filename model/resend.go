package model

import "slices"

// Many handlers keep one newest sequence for each property, answer 200 to anything
// older, and drop it. The functions here keep a re-send from causing that, and say
// where it may be too late.

// PropertiesOf lists the properties that the events are about, by id.
func (s *Snapshot) PropertiesOf(events Selection) []int64 {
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
func (s *Snapshot) MustGoBefore(sending Selection, needed Ranges) (first Ranges) {
	newest := map[int64]int64{}
	for e := range sending.Entries() {
		if id := s.PropertyOf(e.Header); id != 0 && e.Status != Superseded {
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
func (s *Snapshot) MayBeDropped(events Selection, resent Ranges) Ranges {
	if events.Len() == 0 {
		return nil
	}
	var overtaken []Range
	accepted := map[int64]bool{}
	for e := range s.Backward(Above(events.At(0).Sequence - 1)) {
		id := s.PropertyOf(e.Header)
		if accepted[id] && e.Status != Superseded && events.Contains(e.Sequence) {
			overtaken = append(overtaken, Range{e.Sequence, e.Sequence})
		}
		if id != 0 && (e.Status == Delivered || resent.Contains(e.Sequence)) {
			accepted[id] = true
		}
	}
	return RangesOf(overtaken...)
}
