package index

import "loomwatch/model"

// OfBooking selects the events of the booking with a key.
func (s *Snapshot) OfBooking(key uint64) Selection {
	return s.Select(model.Everything, func(e Entry) bool { return key != 0 && e.Booking == key })
}
