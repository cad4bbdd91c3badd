package health

import (
	"time"

	"loomwatch/model"
	"loomwatch/model/index"
)

// Erasure is what erasing a booking would do.
type Erasure struct {
	Events model.Ranges
	Needed model.Ranges // those of them that the verdict or a recovery may still need
	// SharedNotes counts the notes that stay, since their actions are on other events too.
	SharedNotes int
}

// PlanErasure looks at the booking with a key. It goes whole or not at all: without its
// newest event, an older one would pass for the present.
func PlanErasure(s *index.Snapshot, booking uint64, now time.Time) Erasure {
	e := Erasure{Events: s.OfBooking(booking).Ranges()}
	if len(e.Events) > 0 {
		lifetime := model.Range{From: e.Events[0].From, To: e.Events.Max()}
		e.Needed = stillNeeded(s, lifetime, now).Ranges().Intersect(e.Events)
	}
	gone := s.Erased.Plus(e.Events...)
	for _, action := range s.Actions {
		if action.Note != "" && len(action.Sequences.Intersect(e.Events)) > 0 && len(action.Sequences.Minus(gone)) > 0 {
			e.SharedNotes++
		}
	}
	return e
}
