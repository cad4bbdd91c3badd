package text

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"loomwatch/model"
	"loomwatch/model/index"
	"loomwatch/model/state"
)

// redactionMark says that an event is redacted, or is "".
func redactionMark(e *model.Event) string {
	return around("[redacted; the original's SHA-256 is ", Safe(e.OriginalSHA256), "]")
}

// withoutNotes is the snapshot with the notes of its actions masked.
func withoutNotes(s *index.Snapshot) *index.Snapshot {
	masked := *s
	masked.Actions = make([]model.Action, len(s.Actions))
	for i, action := range s.Actions {
		masked.Actions[i] = action.Redacted()
	}
	return &masked
}

// RedactedEventTicket is EventTicket without guests' details or people's notes.
func RedactedEventTicket(r *model.Record, s *index.Snapshot, zone *time.Location) string {
	return EventTicket(new(r.Redacted()), withoutNotes(s), zone)
}

// RedactedNightTicket is NightTicket without guests' details or people's notes.
func RedactedNightTicket(p model.Identity, night model.Night, day state.Day, s *index.Snapshot, zone *time.Location) string {
	var marks strings.Builder
	day.Stays = slices.Clone(day.Stays)
	for i := range day.Stays {
		stay := &day.Stays[i]
		stay.Record = new(stay.Redacted())
		fmt.Fprintf(&marks, "Event %d %s\n", stay.Sequence, redactionMark(&stay.Event))
	}
	return NightTicket(p, night, day, withoutNotes(s), zone) + marks.String()
}
