package ui

import (
	"cmp"
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/ui/text"
)

// keysOf is the title of a screen's own table in the key reference.
func keysOf(s screen) string {
	switch s.(type) {
	case *overview, *timelineScreen:
		return periodKeys
	case *eventsScreen:
		return eventsKeys
	case *envelopeScreen:
		return envelopeKeys
	case *propertiesScreen:
		return propertiesKeys
	case *gridScreen:
		return gridKeys
	case *calendarScreen:
		return calendarKeys
	case *nightScreen:
		return nightKeys
	case *bookingScreen:
		return bookingKeys
	case *riskScreen:
		return riskKeys
	}
	return ""
}

// whyUnbound says of a key that the screen did not take where it does work.
func whyUnbound(k tea.KeyMsg, s screen) tea.Msg {
	var elsewhere []string
	for _, group := range Keys() {
		at := slices.IndexFunc(group.Keys, func(row KeyHelp) bool { return key.Matches(k, row.bindings...) })
		switch {
		case at < 0:
		case group.Title == everywhereKeys:
			return nil // a move with nowhere to go
		case group.Title == eventKeys:
			return say("%s needs a selected event.", k)
		case group.Title == keysOf(s):
			return say("%s has nothing to act on now (%s).", cmp.Or(strings.TrimSpace(k.String()), "space"), group.Keys[at].Does)
		default:
			elsewhere = append(elsewhere, group.Title)
		}
	}
	if len(elsewhere) == 0 || k.Type != tea.KeyRunes {
		return nil
	}
	return say("%s does nothing here. It works on: %s.", k, strings.Join(elsewhere[:min(len(elsewhere), 3)], ", "))
}

// whichKeys answers a key that a dialog has no use for.
func whichKeys(actions []action) sayMsg {
	var choices []string
	for _, act := range actions {
		if !act.hidden {
			choices = append(choices, act.key.Help().Key+" ("+act.key.Help().Desc+")")
		}
	}
	return say("Press %s.", strings.Join(choices, " or "))
}

// legendOf explains the marks and the words that a screen uses.
func (t *theme) legendOf(s screen) []text.Fact {
	entry := func(mark, meaning string) text.Fact { return text.Fact{Label: mark, Text: meaning} }
	atRisk := entry(t.Warn.Of("at risk"), "overdue, failed or dead, and not replaced")
	drifted := entry(t.Warn.Of(driftMark+" drifted"), "verify found other values than were sent")
	waiting := entry("waiting", "Doorloom may still deliver it")
	since := entry(t.Warn.Of("since …"), "the booking has moved or been cancelled")
	accepted := entry(t.mark(model.Delivered)+" 15:04:05", "when your endpoint accepted it")
	values := []text.Fact{
		entry("₹4,500", "no mark: your endpoint accepted it"),
		entry(t.Warn.Of("▲")+" "+t.Bad.Of("✖")+" "+t.Info.Of("○"), "failed, dead or on its way"),
		entry("saw ₹3,100", "the last value that it did accept"),
		entry(t.Warn.Of(driftMark), "verify found another value: yours"),
		entry("?", "unknown, which is not free"),
		entry(closedMark, "closed: none free, blocked or stop-sell"),
		entry(t.Bad.Of(doubleMark), "double-booked"),
	}
	switch s.(type) {
	case *overview:
		return []text.Fact{
			entry(t.Good.Of("■"), "a night that a delivered event set"), entry(t.Info.Of("━"), "a night of a booking"),
			entry(t.Warn.Of("▓")+" "+t.Bad.Of("✖")+" "+t.Info.Of("░"), "its event failed, is dead or is on its way"),
			entry("·", "a night with no event in the period"), entry("›", "goes on beyond the nights shown"), waiting, atRisk,
			drifted, entry("a consumer", "how far its cursor is behind the head"),
			entry(t.Faint.Of("▁▂▃"), "the least it was, before any reading"), entry("monitor", "how far loomwatch is behind the head"),
		}
	case *timelineScreen:
		return []text.Fact{
			entry("Arrivals", "events built then, by their status now"), entry("Backlog", "the most that were undelivered at once"),
			entry("p95", "19 in 20 were accepted within this"), entry(t.Accent.Of("▲"), "the selected stretch"),
		}
	case *propertiesScreen:
		return []text.Fact{
			waiting, atRisk, drifted, entry("usual", "events in a mean hour of the week before"),
			entry(t.Warn.Of("×30"), "a flood: so many times the usual"), entry("└", "a member of the cluster above"),
		}
	case *gridScreen:
		return append(values, entry("·", "does not match the query"))
	case *calendarScreen:
		stay := stayCell{nightCell: nightCell{value: "Asha Rao", status: model.Delivered, known: true}}
		return append(values,
			entry(t.stayBar(stay, true, health.Evidence{}, 14), "a stay, without its check-out day"),
			entry("former:", "gone at Doorloom, but not at the receiver"))
	case *nightScreen:
		return []text.Fact{entry(t.Accent.Of("●"), "gives the night a value or a stay"), accepted, since}
	case *bookingScreen:
		return []text.Fact{accepted, entry("never arrived", "dead, or superseded before it got through")}
	case *envelopeScreen:
		return []text.Fact{
			entry(t.Good.Of("now"), "a value that this event changed"),
			entry(t.Bad.Of("was"), "the previous event's, delivered or not"),
			entry(t.Warn.Of("yours"), "what verify found in your application"),
		}
	case *riskScreen:
		return []text.Fact{
			atRisk, drifted, entry("age", "how long the receiver has lacked it"),
			entry("re-sent", "got a 2xx, which proves nothing"), since,
		}
	}
	return []text.Fact{
		since, drifted, entry(t.Accent.Of("odd"), "the envelope breaks Doorloom's format"),
		entry("held", "the list stands still; f follows again"),
	}
}
