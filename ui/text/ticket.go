package text

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/model/index"
	"loomwatch/model/state"
)

// Fact is one labelled line.
type Fact struct{ Label, Text string }

// FactKind tells the facts of an event that a screen shows in their own colour.
type FactKind uint8

// The kinds of fact.
const (
	PlainFact FactKind = iota
	TitleFact
	StatusFact
	DriftFact
	ActionFact
	BytesFact
)

// EventFact is one line about an event.
type EventFact struct {
	Kind FactKind
	Fact
}

// Facts describes an event for a person.
func Facts(r *model.Record, s *index.Snapshot, zone *time.Location) []EventFact {
	e := &r.Event
	title := join("  ", fmt.Sprint(r.Sequence), Safe(e.TypeName), Property(e.Identity), around("id ", Safe(e.ID), ""))
	facts := []EventFact{
		{TitleFact, Fact{"Event", title}},
		{PlainFact, Fact{"Says", Summary(r)}},
		{PlainFact, Fact{"Sent", Time(e.At, zone)}},
		{StatusFact, Fact{"Status", Delivery(r, s, zone)}},
	}
	if lacks := eventDrift(s.Verification, r.Sequence); lacks != "" {
		facts = append(facts, EventFact{DriftFact, Fact{"Yours", lacks}})
	}
	for _, action := range s.ActionsOn(r.Sequence) {
		facts = append(facts, EventFact{ActionFact, Fact{"Action", Action(action, zone)}})
	}
	if e.OriginalSHA256 != "" {
		return append(facts, EventFact{PlainFact, Fact{"SHA-256", Safe(e.OriginalSHA256) + " before it was redacted"}})
	}
	return append(facts,
		EventFact{BytesFact, Fact{"Length", model.Count(len(r.Envelope), "byte")}},
		EventFact{BytesFact, Fact{"SHA-256", fmt.Sprintf("%x", sha256.Sum256(r.Envelope))}})
}

// EventTicket is an event as plain text for a ticket.
func EventTicket(r *model.Record, s *index.Snapshot, zone *time.Location) string {
	var b strings.Builder
	for _, f := range Facts(r, s, zone) {
		fmt.Fprintf(&b, "%-9s%s\n", f.Label+":", f.Text)
	}
	return b.String()
}

// LastAction is the latest thing that was done about an event, or "".
func LastAction(s *index.Snapshot, seq int64, zone *time.Location) string {
	actions := s.ActionsOn(seq)
	if len(actions) == 0 {
		return ""
	}
	return Action(actions[len(actions)-1], zone)
}

// Recovery is the latest thing that brought an event to the receiver, or "".
func Recovery(s *index.Snapshot, seq int64, zone *time.Location) string {
	withdrawn := false
	for _, action := range slices.Backward(s.ActionsOn(seq)) {
		withdrawn = withdrawn || action.Kind == model.Withdrawn
		if action.Kind == model.Resent || (action.Kind == model.Received || action.Kind == model.Verified) && !withdrawn {
			return Action(action, zone)
		}
	}
	return ""
}

// Uncovered is the value of a night that no event gives.
const Uncovered = "unknown: no retained event covers this night"

// DeliveryThen tells whether an event had been accepted by a past moment. What became of
// it afterwards is left out.
func DeliveryThen(r *model.Record, waiting bool, s *index.Snapshot, zone *time.Location) string {
	if waiting {
		return "your endpoint had not accepted it"
	}
	return Delivery(r, s, zone)
}

// NightChanges names the fields in which a night differs from what was last delivered, or is "".
func NightChanges(c state.Cell) string {
	var changes []string
	for _, change := range slices.Concat(model.Diff(c.Seen.Entry, c.Current.Entry), model.Diff(c.Seen.Context, c.Current.Context)) {
		changes = append(changes, Change(change))
	}
	return strings.Join(changes, ", ")
}

// FormerStay says where a booking that has left a night is now.
func FormerStay(stay state.Stay, now time.Time) string {
	if stay.Event.Cancelled {
		return "cancelled"
	}
	return "now " + Safe(stay.Event.Label()) + " " + Nights(stay.Event.Nights, now)
}

// ticketCell tells a night's value and how it stood at the receiver, at a moment or now.
func ticketCell(c state.Cell, at model.Stamp, s *index.Snapshot, zone *time.Location) string {
	if c.Current.Record == nil {
		return Uncovered
	}
	line := fmt.Sprintf("%s, set by event %d at %s; %s", NightValue(c.Current), c.Current.Sequence,
		Time(c.Current.Event.At, zone), DeliveryThen(c.Current.Record, at != 0 && c.Waiting, s, zone))
	switch {
	case c.Seen.Record != nil && NightValue(c.Seen) == NightValue(c.Current):
		line += fmt.Sprintf(". Against event %d, the last delivered: %s", c.Seen.Sequence, cmp.Or(NightChanges(c), "no change"))
	case c.Seen.Record != nil:
		line += fmt.Sprintf(". Last delivered, and probably what the guest saw: %s (event %d)", NightValue(c.Seen), c.Seen.Sequence)
	case c.Waiting:
		line += ". No retained event for this night was delivered"
	}
	if at != 0 {
		return line
	}
	since := slices.Compact([]string{Recovery(s, c.Current.Sequence, zone), LastAction(s, c.Current.Sequence, zone)})
	return line + around(". Since then: ", join("; ", since...), "")
}

// Overbooking says that a night is double-booked or may be, or is "".
func Overbooking(day state.Day) string {
	switch {
	case day.DoubleBooked == state.Unknown:
		return "May be double-booked: the number of units is unknown"
	case day.DoubleBooked == state.No:
		return ""
	case len(day.Clashes) == 0:
		return DoubleBooking(nil) + ": more stays than units"
	}
	return DoubleBooking(day.Clashes) + ", of the same cluster"
}

// NightTicket is a night of a calendar as plain text for a ticket.
func NightTicket(p model.Identity, c *state.Calendar, night model.Night, s *index.Snapshot, zone *time.Location) string {
	var b strings.Builder
	day := c.Days[night-c.Nights.First]
	if c.At != 0 {
		fmt.Fprintf(&b, "NOT THE PRESENT: as it stood at %s\n", Time(c.At, zone))
	}
	fmt.Fprintf(&b, "%s, night of %s\n", Property(p), night.Time().Format("Monday 2 January 2006"))
	b.WriteString(around("", Overbooking(day), ".\n"))
	found := s.Verification
	if c.At != 0 {
		found = nil
	}
	for i, cell := range day.Cells {
		line := ticketCell(cell, c.At, s, zone)
		if cell.Current.Record != nil {
			line += ticketDrift(found, cell.Current.Sequence, night, cell.Current.Context)
		}
		fmt.Fprintf(&b, "%-14s%s\n", model.WindowTypes[i].Short()+":", line)
	}
	for _, stay := range day.Stays {
		label, says := "stay:", Summary(stay.Record)
		if stay.Left {
			label, says = "former stay:", "no longer on this night ("+FormerStay(stay, night.Time())+"): "+says
		}
		fmt.Fprintf(&b, "%-14s%s; event %d, %s\n", label, says, stay.Sequence,
			DeliveryThen(stay.Record, c.At != 0 && stay.Waiting, s, zone)+ticketDrift(found, stay.Sequence, night, nil))
	}
	return b.String() + strings.Join(Coverage(s, zone), " ") + "\n"
}

// Stale names what an exposure leaves stale, without reading its envelope.
func Stale(x *health.Undelivered, now time.Time) string {
	var spans []string
	for _, span := range x.Stale {
		spans = append(spans, Nights(span, now))
	}
	return strings.Join(spans, ", ")
}

var shellWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// Command spells a command for a POSIX shell.
func Command(args ...string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		if words[i] = Safe(arg); !shellWord.MatchString(arg) {
			words[i] = "'" + strings.ReplaceAll(words[i], "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
