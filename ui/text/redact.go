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
func RedactedNightTicket(p model.Identity, c *state.Calendar, night model.Night, s *index.Snapshot, zone *time.Location) string {
	var marks strings.Builder
	day := c.Days[night-c.Nights.First]
	day.Stays = slices.Clone(day.Stays)
	for i := range day.Stays {
		stay := &day.Stays[i]
		stay.Record, stay.Guest = new(stay.Redacted()), model.Masked
		fmt.Fprintf(&marks, "Event %d %s\n", stay.Sequence, redactionMark(&stay.Event))
	}
	masked := &state.Calendar{Property: c.Property, Nights: model.Span{First: night, Count: 1}, At: c.At, Days: []state.Day{day}}
	return NightTicket(p, masked, night, withoutNotes(s), zone) + marks.String()
}

// RedactedBookingTicket is BookingTicket without guests' details or people's notes.
func RedactedBookingTicket(steps []state.BookingStep, s *index.Snapshot, zone *time.Location) string {
	var marks strings.Builder
	steps = slices.Clone(steps)
	for i := range steps {
		steps[i].Record = new(steps[i].Redacted())
		if i > 0 {
			steps[i].Before = steps[i-1].Record
		}
		fmt.Fprintf(&marks, "Event %d %s\n", steps[i].Sequence, redactionMark(&steps[i].Event))
	}
	return BookingTicket(steps, withoutNotes(s), zone) + marks.String()
}
