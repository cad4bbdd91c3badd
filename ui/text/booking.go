package text

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"loomwatch/model"
	"loomwatch/model/index"
	"loomwatch/model/state"
)

// Stay spells a booking's check-in and check-out, or is "" without them.
func Stay(e *model.Event) string { return stayNear(e.Nights, e.At.Time()) }

func stayNear(nights model.Span, near time.Time) string {
	if nights.Count == 0 {
		return ""
	}
	return "in " + Night(nights.First, near) + ", out " + Night(nights.End(), near)
}

// inAndOut spells a stay as guests do, from the check-in to the check-out.
func inAndOut(e *model.Event) string {
	if e.Nights.Count == 0 {
		return "none"
	}
	return Nights(model.Between(e.Nights.First, e.Nights.End()), e.At.Time())
}

// Booking says where a version of a booking puts its guest, and whether it stands.
func Booking(e *model.Event) string {
	return join(", ", Safe(e.Label()), Stay(e), Safe(model.BookingDetailsOf(e.Data).Status))
}

// BookingChange says what an event did to its booking, the weightiest first.
func BookingChange(before, after *model.Record) string {
	old, now := &before.Event, &after.Event
	var parts []string
	if was, is := model.BookingDetailsOf(old.Data).Status, model.BookingDetailsOf(now.Data).Status; was != is {
		parts = append(parts, Safe(cmp.Or(was, "no status")+" → "+cmp.Or(is, "no status")))
	}
	if old.Property != now.Property {
		parts = append(parts, "moved "+Safe(old.Label())+" → "+Safe(now.Label()))
	}
	told := []string{model.BookingStatus}
	if old.Nights != now.Nights {
		parts = append(parts, "dates moved "+inAndOut(old)+" → "+inAndOut(now))
		told = append(told, "check_in", "check_out", "nights")
	}
	parts = append(parts, news(model.Diff(old.Data, now.Data), told...)...)
	return Cut(cmp.Or(strings.Join(parts, "; "), "(unchanged)"), longestSummary)
}

// BookingStep says what happened at one step of a booking's story.
func BookingStep(step state.BookingStep) string {
	switch {
	case step.Before != nil:
		return BookingChange(step.Before, step.Record)
	case step.Made:
		return "made: " + Booking(&step.Event)
	}
	return "made earlier; first seen: " + Booking(&step.Event)
}

// Missed says that a step did not reach the endpoint, or is "".
func Missed(step state.BookingStep) string {
	switch {
	case !step.Missed:
		return ""
	case step.Overtaken:
		return "never arrived, but a later step did"
	case step.Status.Open():
		return "has not arrived"
	}
	return "never arrived"
}

// BookingTicket is a booking's story as plain text for a ticket.
func BookingTicket(steps []state.BookingStep, s *index.Snapshot, zone *time.Location) string {
	var b strings.Builder
	now := &steps[len(steps)-1].Event
	fmt.Fprintf(&b, "Booking %s: %s\n", Safe(now.BookingID), join(", ", GuestOr(state.LastGuest(steps).Name, now), Booking(now)))
	for _, step := range steps {
		fmt.Fprintf(&b, "%s  %s; event %d, %s\n", Time(step.Event.At, zone), BookingStep(step), step.Sequence,
			join("; ", Missed(step), Delivery(step.Record, s, zone), LastAction(s, step.Sequence, zone)))
	}
	b.WriteString(around("The ", StepsLacking(steps, s), ".\n"))
	return b.String() + strings.Join(Coverage(s, zone), " ") + "\n"
}

// BookingRow is a booking's summary with its guest first, for a row whose end may be cut.
func BookingRow(r *model.Record) string {
	var status string
	if !r.Event.Cancelled {
		status = model.BookingDetailsOf(r.Event.Data).Status
	}
	return Cut(join("  ", ShortSummary(r), Safe(status), around("booking ", Safe(r.Event.BookingID), "")), longestSummary)
}

// GuestOr is the name that a booking last had, or else its id.
func GuestOr(name string, e *model.Event) string { return Safe(cmp.Or(name, "#"+e.BookingID)) }

// StepsLacking says which sequences saved files lack after a booking's last step, or else
// before it. It is "" if they lack none, and for an archive.
func StepsLacking(steps []state.BookingStep, s *index.Snapshot) string {
	lacking := s.NotInFiles()
	if later := lacking.Within(model.Above(steps[len(steps)-1].Sequence)); len(later) > 0 {
		return "files lack " + later.Listed(2) + ": it may have changed since"
	}
	if steps[0].Made {
		lacking = lacking.Within(model.Above(steps[0].Sequence))
	}
	return around("files lack ", lacking.Listed(2), ": steps may be missing")
}

// BookingSince says what has since happened to a booking, or "".
func BookingSince(since state.Since, near time.Time) string {
	var parts []string
	if since.Reinstated {
		parts = append(parts, "reinstated")
	}
	if since.MovedTo.Property != 0 {
		parts = append(parts, "moved to "+Safe(since.MovedTo.Label()))
	}
	if since.Stay.Count > 0 {
		parts = append(parts, "changed to "+Night(since.Stay.First, near)+"–"+Night(since.Stay.End(), near))
	}
	if since.Guest != "" {
		parts = append(parts, "renamed to "+Cut(Safe(since.Guest), 40))
	}
	if since.Mobile {
		parts = append(parts, "given another phone number")
	}
	if since.Cancelled {
		parts = append(parts, "cancelled")
	}
	known := around("since ", english.WordSeries(parts, "and"), "")
	if since.Unread {
		return join("; ", known, "later changes unread")
	}
	return known
}
