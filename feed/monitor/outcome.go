package monitor

import (
	"fmt"
	"strings"

	"loomwatch/model"
)

// Outcome tells what a run did, or would do, a sentence a line. The lines may
// quote the feed and the handler.
func Outcome(t *Target, r Result) []string {
	var lines []string
	say := func(when bool, format string, args ...any) {
		if when {
			lines = append(lines, fmt.Sprintf(format, args...))
		}
	}
	tense := func(done, would string) string {
		if r.DryRun {
			return would
		}
		return done
	}
	n := model.Number[int64]
	if t.Webhook() {
		say(true, "%s %s, %s skipped as superseded.", model.Count(r.Resent, "event"), tense("re-sent, not verified", "would be re-sent"), n(r.Superseded))
	} else {
		say(true, "%s %s, %s dropped as stale, %s skipped as superseded, %s set aside.",
			model.Count(r.Applied, "event"), tense("applied", "would be applied"), n(r.Stale), n(r.Superseded), n(r.SetAside))
	}
	say(r.Pings > 0, "%s had nothing to store.", model.Count(r.Pings, "ping"))
	say(r.Overlapping > 0, "That includes %s overlapping the chosen ones, so that the handler ends on the newest state.", model.Count(r.Overlapping, "later event"))
	say(r.LaterDelivered > 0, "For %s, a later one of the same property and type was already delivered: "+
		"a handler that keeps one sequence per property and type will drop ours.", model.Count(r.LaterDelivered, "event"))
	say(len(r.Unread) > 0, "Events %s are unread, so overlaps among them are not included.", r.Unread)
	say(r.Recovered > 0, "%s that an earlier release set aside %s.", model.Count(r.Recovered, "event"), tense("could now be applied", "can now be applied"))
	for _, aside := range r.Reasons {
		say(true, "Event %d %s loomwatch_unapplied: %s.", aside.Sequence, tense("is in", "would go to"), strings.TrimSuffix(aside.Reason, "."))
	}
	say(r.Failed > 0, "The handler did not accept %s.", model.Count(r.Failed, "event"))
	for _, failure := range r.Failures {
		if failure.Status == nil {
			say(true, "Event %d got no reply: %s", failure.Sequence, failure.Reply)
		} else {
			say(true, "Event %d got HTTP %d: %s", failure.Sequence, *failure.Status, failure.Reply)
		}
	}
	say(len(r.Gaps) > 0, "Events %s %s as a gap.", r.Gaps, tense("are recorded", "would be recorded"))
	if after := r.CursorAfter; after != nil {
		moved := r.CursorBefore == nil || *r.CursorBefore != *after
		say(moved && *after > 0, "The cursor %s %s.", tense("moved to", "would move to"), n(*after))
		say(!moved, "The cursor stays at %s.", n(*after))
	}
	return lines
}
