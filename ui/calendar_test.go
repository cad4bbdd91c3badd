package ui

import (
	"testing"

	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/model/state"
)

func TestAStayThatWasSuppliedSaysSo(t *testing.T) {
	booking := &model.Record{Row: model.Row{Sequence: 7, Status: model.Dead}, Event: model.Event{BookingID: "55"}}
	m := spell(&state.Calendar{Days: []state.Day{{Stays: []state.Stay{{Record: booking}}}}})
	if got := stayLabel(m.days[0].stays, health.Evidence{Resent: model.Ranges{{From: 7, To: 7}}}); got != "✖ #55 re-sent" {
		t.Errorf("got %q", got)
	}
}
