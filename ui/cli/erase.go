package cli

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"loomwatch/feed/monitor"
	"loomwatch/model"
	"loomwatch/ui/text"
)

var bookingTerm = regexp.MustCompile(`(?i)^booking:(id=)?(?:"([^"]+)"|([^\s,"]+))$`)

func parseBooking(args []string) (monitor.BookingName, error) {
	parts := bookingTerm.FindStringSubmatch(args[0])
	if len(args) > 1 || parts == nil {
		return monitor.BookingName{}, usage("prune takes one booking:ID and no other query, " +
			"since erasing a newer event would revive an older one")
	}
	return monitor.BookingName{Name: parts[2] + parts[3], OnlyID: parts[1] != ""}, nil
}

// erase is prune for one booking.
func (p prune) erase(ctx context.Context, m *monitor.Monitor, name monitor.BookingName) error {
	summary := func(verb string, e monitor.Erasure) string {
		from := "from the archive of " + text.Safe(m.Snapshot().Integration.Slug)
		if e.Newest == nil {
			return fmt.Sprintf("%s the stay that an earlier prune kept of booking %s %s.", verb, text.Safe(name.Name), from)
		}
		return fmt.Sprintf("%s booking %s %s: %s (%s).", verb, text.Safe(e.Newest.Event.BookingID), from,
			model.Count(e.Events.Len(), "event"), e.Events)
	}
	if p.dryRun || p.asks() {
		plan, err := m.PlanErasure(ctx, name, p.force)
		if err != nil {
			return err
		}
		if plan.Newest != nil {
			note("%s  %s", text.Property(plan.Newest.Event.Identity), text.Summary(plan.Newest))
		}
		explainErasure(plan, m)
		if p.dryRun {
			return output(summary("Would erase", plan) + "\n")
		}
		if !confirmed(ctx, summary("Would erase", plan)+" That can't be undone. Go on?") {
			return errors.New("nothing was dropped")
		}
	}
	done, err := m.Erase(ctx, name, p.force)
	if err != nil {
		return err
	}
	if !p.asks() {
		explainErasure(done, m)
	}
	return output(summary("Erased", done) + "\n")
}

// explainErasure says what an erasure does not reach, and what it costs.
func explainErasure(e monitor.Erasure, m *monitor.Monitor) {
	note("Stores, exports and other archives keep what they have of it, and a target that is behind will never get these events.")
	if e.SharedNotes > 0 {
		note("Kept, since they are about other events too: %s. `loomwatch report` lists them.", model.Count(e.SharedNotes, "note"))
	}
	if len(e.Needed) > 0 {
		note("With --force, the verdict no longer counts %s, and no recovery can send them.", e.Needed)
	}
	if unread := m.Snapshot().Unread(); len(unread) > 0 {
		note("Any of its events among the %s will come back with the next sync.", model.Count(unread.Len(), "unread event"))
	}
}
