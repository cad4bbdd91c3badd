package text

import (
	"fmt"
	"strings"
	"time"

	"loomwatch/model"
)

// How much of a long list a result spells out. Its JSON has all.
const (
	repliesShown   = 5
	replyLength    = 120
	sequencesShown = 20
)

// longRun is a length that a preview warns of.
const longRun = 10 * time.Second

// account collects the sentences about a run.
type account struct {
	model.ApplyResult
	lines []string
}

func (s *account) say(when bool, format string, args ...any) {
	if when {
		s.lines = append(s.lines, fmt.Sprintf(format, args...))
	}
}

func (s *account) tense(done, would string) string {
	if s.DryRun {
		return would
	}
	return done
}

// Outcome tells what a run of apply did, or would do, a sentence a line. The lines
// may quote the feed and the handler, and are not yet safe text.
func Outcome(r model.ApplyResult) []string {
	s := &account{ApplyResult: r}
	if r.ToHandler {
		s.handler()
	} else {
		s.store()
	}
	s.say(r.FromFiles && r.Receiver, "These are saved events, so this is recorded in no archive and changes no alarm. "+
		"Earlier events that the receiver lacks go along only if the files have them.")
	s.say(len(r.Gaps) > 0, "Events %s %s as a gap.", r.Gaps, s.tense("are recorded", "would be recorded"))
	if after := r.CursorAfter; after != nil {
		moved := r.CursorBefore == nil || *r.CursorBefore != *after
		s.say(moved && *after > 0, "The cursor %s %s.", s.tense("moved to", "would move to"), model.Sequence(*after))
		s.say(!moved, "The cursor stays at %s.", model.Sequence(*after))
	}
	for _, warning := range r.Warnings {
		s.say(true, "Warning: %s", warning)
	}
	return s.lines
}

func (s *account) integration() {
	if s.Integration == nil {
		s.say(true, "No event names its integration.")
	} else {
		s.say(true, "The events are those of %s.", s.Integration)
	}
}

func (s *account) store() {
	s.say(true, "%s %s, %s dropped as stale, %s skipped as superseded, %s set aside.", model.Count(s.Applied, "event"),
		s.tense("applied", "would be applied"), model.Number(s.Stale), model.Number(s.Superseded), model.Number(s.SetAside))
	s.integration()
	s.say(s.Created && s.Receiver && !s.FromFiles, "The store %s, so no application reads it yet. "+
		"If it is not the one you meant, `loomwatch ack is:at-risk --undo` takes back what it confirms.",
		s.tense("was created by this run", "does not exist yet"))
	s.say(s.Pings > 0, "%s had nothing to store.", model.Count(s.Pings, "ping"))
	s.say(s.Recovered > 0, "%s that an earlier release set aside %s.", model.Count(s.Recovered, "event"),
		s.tense("could now be applied", "can now be applied"))
	for _, aside := range s.Reasons {
		s.say(true, "Event %d %s loomwatch_unapplied: %s.",
			aside.Sequence, s.tense("is in", "would go to"), strings.TrimSuffix(aside.Reason, "."))
	}
}

func (s *account) handler() {
	s.say(true, "%s %s, %s skipped as superseded.", model.Count(s.Resent, "event"),
		s.tense("re-sent, not verified", "would be re-sent"), model.Number(s.Superseded))
	s.integration()
	s.say(s.Unsigned && s.Resent+s.Failed > 0,
		"The requests %s unsigned, since neither DOORLOOM_WEBHOOK_SECRET nor --webhook-secret-file is set.",
		s.tense("were", "will be"))
	if s.DryRun && s.Rate > 0 {
		length := time.Duration(float64(s.Resent) / s.Rate * float64(time.Second))
		s.say(length >= longRun, "At %g a second that takes at least %s; --rate sets the pace.", s.Rate, model.RoundAge(length))
	}
	s.say(s.Earlier > 0, "That includes %s of the same properties that the receiver still lacks: "+
		"sent afterwards, such an event might be dropped.",
		model.Count(s.Earlier, "earlier event"))
	s.say(s.Overlapping > 0, "That includes %s overlapping the chosen ones, so that the handler ends on the newest state.",
		model.Count(s.Overlapping, "later event"))
	s.say(len(s.MayDrop) > 0, "For %s, a later one of the same property was already delivered or re-sent, so a handler that keeps "+
		"one sequence per property may answer 200 and drop ours: %s.",
		model.Count(s.MayDrop.Len(), "event"), s.MayDrop.Listed(sequencesShown))
	s.say(len(s.LeftBehind) > 0, "This leaves out %s that the receiver still lacks, "+
		"which such a handler would drop afterwards: %s.",
		model.Count(s.LeftBehind.Len(), "earlier event"), s.LeftBehind.Listed(sequencesShown))
	s.say(len(s.Unread) > 0, "Events %s could not be read, so any of them that should go with these is left out.", s.Unread)
	s.replies()
	s.say(s.Failed > 0, "The handler did not accept %s.", model.Count(s.Failed, "event"))
	for _, failure := range s.Failures {
		if failure.Status == nil {
			s.say(true, "Event %d got no reply: %s", failure.Sequence, failure.Reply)
		} else {
			s.say(true, "Event %d got HTTP %d: %s", failure.Sequence, *failure.Status, failure.Reply)
		}
	}
	s.say(s.Resent > 0 && s.Receiver && !s.FromFiles, "A 2xx is no proof that an event was applied, "+
		"so what is at risk stays a warning until you acknowledge it.")
	s.say(s.Resent > 0 && !s.Receiver, "This handler is not marked --receiver, so no alarm changes.")
}

func (s *account) replies() {
	var rest int64
	webPage := false
	for i, reply := range s.Replies {
		webPage = webPage || reply.Status/100 == 2 && strings.HasPrefix(reply.Body, "<")
		body := fmt.Sprintf("%.*s", replyLength, strings.Join(strings.Fields(reply.Body), " "))
		switch reply.Body {
		case "":
			body = "with no body"
		case model.OtherBodies:
			body = "with other bodies"
		}
		if i >= repliesShown {
			rest += reply.Count
		}
		s.say(i < repliesShown, "The handler answered %s: %d %s", model.Count(reply.Count, "time"), reply.Status, body)
	}
	s.say(rest > 0, "It gave other answers %s.", model.Count(rest, "time"))
	s.say(webPage, "That looks like a web page, such as a sign-in form, rather than a handler's answer: check the URL.")
}

// Retrying tells why a run of apply is held up. It is not yet safe text.
func Retrying(why error, pause time.Duration) string {
	when := "Trying again"
	if pause >= time.Second {
		when += " in " + model.RoundAge(pause)
	}
	// Database drivers list their attempts on indented lines.
	return when + ": " + strings.ReplaceAll(why.Error(), "\n\t", " ") + "."
}
