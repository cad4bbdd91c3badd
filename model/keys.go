package model

// Stream is a line of events that can replace one another: one type of one
// property, or one booking. A key is a stream and, for a windowed type, a night.
type Stream struct {
	Type    Type
	Subject uint64 // the property's id or the booking's key
}

// Keys is what an event speaks about.
type Keys struct {
	Stream
	Nights Span // a single nominal night for a type without a window
}

// wholeThing is the nominal night of a key that has none.
var wholeThing = Span{0, 1}

// Keys gives the event's keys; a ping has none. An event whose keys can't be
// told is its own key, so that nothing is ever assumed to have replaced it.
func (s *Snapshot) Keys(e Entry) Keys {
	switch {
	case e.Type == Ping:
		return Keys{}
	case e.Type == Booking && e.Booking != 0:
		return Keys{Stream{Booking, e.Booking}, wholeThing}
	case e.Type == OtherType || e.Odd&(OddProperty|OddWindow|OddBooking) != 0:
		return Keys{Stream{OtherType, uint64(e.Sequence)}, wholeThing}
	case e.Type.Windowed():
		return Keys{Stream{e.Type, uint64(s.PropertyOf(e.Header))}, e.Nights()}
	}
	return Keys{Stream{e.Type, uint64(s.PropertyOf(e.Header))}, wholeThing}
}

// Overlaps reports whether the two share a key.
func (k Keys) Overlaps(o Keys) bool { return k.Stream == o.Stream && k.Nights.Overlaps(o.Nights) }

// WithLaterOverlaps adds to chosen every later event that shares a key with
// one of them, and in turn those that overlap the added ones. Replaying the
// result in order leaves every key it touches at its newest value. Superseded
// events are not added.
func (s *Snapshot) WithLaterOverlaps(chosen Selection) Selection {
	return s.withLaterOverlaps(chosen, false)
}

func (s *Snapshot) withLaterOverlaps(chosen Selection, supersededToo bool) Selection {
	if chosen.Len() == 0 {
		return chosen
	}
	touched := map[Stream]Ranges{}
	return s.Select(Range{chosen.At(0).Sequence, Everything.To}, func(e Entry) bool {
		k := s.Keys(e)
		nights := k.Nights.AsRange()
		if !chosen.Contains(e.Sequence) && (e.Status == Superseded && !supersededToo || !touched[k.Stream].Overlaps(nights)) {
			return false
		}
		if have := touched[k.Stream]; !have.Covers(nights) {
			touched[k.Stream] = have.Plus(nights)
		}
		return true
	})
}
