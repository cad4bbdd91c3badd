package text

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/model/index"
)

// Time spells an instant with its zone.
func Time(at model.Stamp, zone *time.Location) string {
	if at == 0 {
		return "unknown"
	}
	return at.Time().In(zone).Format("2006-01-02 15:04:05 MST")
}

// Ago is how long before now something happened, in its largest unit.
func Ago(at model.Stamp, now time.Time) string {
	if at == 0 {
		return "never"
	}
	return model.RoughAge(at.Until(model.StampOf(now))) + " ago"
}

// Night spells a date, with its year unless that is the year of near.
func Night(n model.Night, near time.Time) string {
	if t := n.Time(); t.Year() != near.In(model.Kolkata).Year() {
		return t.Format("2 Jan 2006")
	}
	return n.Time().Format("2 Jan")
}

// Nights spells a span, such as "12–14 Oct".
func Nights(s model.Span, near time.Time) string {
	switch {
	case s.Count == 0:
		return ""
	case s.Count == 1:
		return Night(s.First, near)
	case s.First.Month().Contains(s.Last()):
		return s.First.Time().Format("2") + "–" + Night(s.Last(), near)
	}
	return Night(s.First, s.Last().Time()) + "–" + Night(s.Last(), near)
}

// Property names a property by alias and id.
func Property(id model.Identity) string {
	if id.Alias == "" {
		return id.Label()
	}
	return fmt.Sprintf("%s (%d)", Safe(id.Alias), id.Property)
}

// Status is a row's status as Doorloom spelled it.
func Status(r *model.Row) string {
	if r.StatusText == "" {
		return model.NoStatus.String()
	}
	return Safe(r.StatusText)
}

// Meaning explains a status to someone who does not know the API.
func Meaning(s model.Status) string {
	return [model.NumStatuses]string{
		model.NoStatus:    "the file does not say whether it was delivered",
		model.Pending:     "Doorloom has not sent it yet",
		model.Delivering:  "Doorloom is sending it",
		model.Delivered:   "your endpoint accepted it",
		model.Failed:      "your endpoint has not accepted it; Doorloom will retry",
		model.Dead:        "your endpoint never accepted it; Doorloom gave up",
		model.Superseded:  "never delivered; a newer event replaced it",
		model.OtherStatus: "a status that this release does not know",
	}[s]
}

// Delivery tells what became of an event, with the delay if it was accepted.
func Delivery(r *model.Record, s *index.Snapshot, zone *time.Location) string {
	accepted := model.ParseStamp(r.DeliveredAt)
	switch {
	case r.Status.Open() && r.Sequence <= s.Expired:
		return "expired, last seen " + Status(&r.Row)
	case r.Status != model.Delivered || accepted == 0:
		return Status(&r.Row) + ": " + Meaning(r.Status)
	case r.Event.At == 0:
		return "delivered: " + Meaning(r.Status) + " at " + Time(accepted, zone)
	}
	return fmt.Sprintf("delivered: %s after %s, at %s", Meaning(r.Status), model.Age(r.Event.At.Until(accepted)), Time(accepted, zone))
}

// Standing is one word for the evidence about an undelivered event.
func Standing(s health.Standing) string {
	return map[health.Standing]string{health.ResentOnly: "re-sent", health.Acknowledged: "acknowledged", health.Confirmed: "applied"}[s]
}

// Action tells who did what about an event.
func Action(a model.Action, zone *time.Location) string {
	what := map[model.ActionKind]string{
		model.Acked:        "acknowledged",
		model.Unacked:      "acknowledgement undone",
		model.Resent:       "re-sent, not verified, to " + a.Target,
		model.Sent:         "sent to " + a.Target + ", which is not the receiver,",
		model.Received:     "applied to the receiver " + a.Target,
		model.Verified:     "found in the application",
		model.Withdrawn:    "no longer taken to be held by the receiver,",
		model.SetAside:     "set aside by the receiver " + a.Target + ", as seen",
		model.AsideCleared: "no longer set aside by the receiver " + a.Target + ", as seen",
	}[a.Kind]
	line := fmt.Sprintf("%s by %s at %s", what, a.Who, Time(model.StampOf(a.At), zone))
	if a.Note != "" {
		line += ": " + a.Note
	}
	return Safe(line)
}

func amount(n float64) string {
	whole, cents, _ := strings.Cut(humanize.Commaf(n), ".")
	if cents == "" {
		return whole
	}
	return whole + "." + (cents + "0")[:max(len(cents), 2)]
}

// currency is the sign to put before a price.
func currency(context model.Value) string {
	switch code := model.Currency(context); code {
	case "INR":
		return "₹"
	case "":
		return ""
	default:
		return Safe(code) + " "
	}
}

// Coverage says what a search covered and what it could not, so that "no match"
// never reads as "never sent".
func Coverage(s *index.Snapshot, zone *time.Location) []string {
	oldest, newest := s.Period()
	lines := []string{fmt.Sprintf("Searched %s, from %s to %s.", model.Count(s.Len(), "event"), Time(oldest, zone), Time(newest, zone))}
	if s.Len() == 0 {
		lines[0] = "No events are held."
	}
	if s.FromFiles {
		lines = append(lines, "Only the saved files were searched; Doorloom may have sent more.")
		if lacking := s.NotInFiles(); len(lacking) > 0 {
			lines = append(lines, fmt.Sprintf("They lack %s (%s).", model.Count(lacking.Len(), "event"), lacking))
		}
		return lines
	}
	if unread := s.Unread(); len(unread) > 0 {
		lines = append(lines, fmt.Sprintf("Not read yet: %s (%s).", model.Count(unread.Len(), "event"), unread))
	}
	if gaps := s.Gaps(); len(gaps) > 0 {
		lines = append(lines, fmt.Sprintf("Events %s (%s).", model.Gap(gaps), model.Count(gaps.Len(), "event")))
	}
	if len(s.Pruned) > 0 {
		lines = append(lines, fmt.Sprintf("Pruned from the archive: %s (%s).", model.Count(s.Pruned.Len(), "event"), s.Pruned))
	}
	if s.Unanswered() {
		return append(lines, "Doorloom has not answered yet.")
	}
	return append(lines, "Anything sent after "+Time(model.StampOf(s.PolledAt), zone)+" is not included.")
}
