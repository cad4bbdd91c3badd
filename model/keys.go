package model

// Stream is a line of events that can replace one another: one type of one
// property, or one booking. A key is a stream and, for a windowed type, a night.
type Stream struct {
	Type    Type
	Subject uint64 // the property's id or the booking's key
}

// StreamOf is the stream of an event whose keys are known. A booking's is its id,
// wherever it is and whatever its stay.
func StreamOf(kind Type, property int64, booking uint64) Stream {
	subject := uint64(property)
	if kind == Booking {
		subject = booking
	}
	return Stream{kind, subject}
}

// Keys is what an event speaks about.
type Keys struct {
	Stream
	Nights Span // a single nominal night for a type without a window
}

// WholeKey is the single key of a stream that has no nights.
func WholeKey(s Stream) Keys { return Keys{s, Span{0, 1}} }

// KeysOf is the one definition of what an event speaks about, for the verdict and
// for stores alike. A ping speaks about nothing. The caller numbers the booking.
// known is false where the event is too odd to tell.
func KeysOf(kind Type, odd Oddities, property int64, booking uint64, nights Span) (keys Keys, known bool) {
	stream := StreamOf(kind, property, booking)
	switch {
	case kind == Ping:
		return Keys{}, true
	case kind == Booking:
		return WholeKey(stream), odd&OddBooking == 0
	case kind == OtherType || odd&(OddProperty|OddWindow) != 0:
		return Keys{}, false
	case kind.Windowed():
		return Keys{stream, nights}, true
	}
	return WholeKey(stream), true
}

// Overlaps reports whether the two share a key.
func (k Keys) Overlaps(o Keys) bool { return k.Stream == o.Stream && k.Nights.Overlaps(o.Nights) }
