package state

import (
	"slices"

	"loomwatch/model"
	"loomwatch/model/index"
)

// Moments lists, in order, the times at which something changed about a night of a
// property: an event of its history was built, or accepted.
func Moments(s *index.Snapshot, property int64, night model.Night) (moments []model.Stamp) {
	for _, step := range NightHistory(s, []int64{property}, night, 0) {
		if step.At == 0 {
			continue
		}
		moments = append(moments, step.At)
		if step.Status == model.Delivered {
			moments = append(moments, max(step.StatusAt, step.At))
		}
	}
	slices.Sort(moments)
	return slices.Compact(moments)
}
