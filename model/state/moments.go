package state

import (
	"slices"

	"loomwatch/model"
	"loomwatch/model/index"
)

// Moments lists, in order, the times at which something changed about some nights of a
// property: an event for them was built, or accepted. That includes every event of a
// booking that has ever had a stay there.
func Moments(s *index.Snapshot, property int64, nights model.Span) (moments []model.Stamp) {
	owned := owners(s, property)
	here := func(e index.Entry) bool { return owned[e.Identity] && e.Nights().Overlaps(nights) }
	stayed := map[uint64]bool{}
	for e := range s.Entries(model.Everything) {
		if e.Booking != 0 && here(e) {
			stayed[e.Booking] = true
		}
		if e.At == 0 || !here(e) && (e.Booking == 0 || !stayed[e.Booking]) {
			continue
		}
		moments = append(moments, e.At)
		if e.Status == model.Delivered {
			moments = append(moments, max(e.StatusAt, e.At))
		}
	}
	slices.Sort(moments)
	return slices.Compact(moments)
}
