package ui

import (
	"testing"

	"github.com/muesli/termenv"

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

func TestADifferenceKeepsTheMarkOfAnUndeliveredEvent(t *testing.T) {
	for status, want := range map[model.Status]string{
		model.Delivered: "≠ ₹9,900 yours ₹4,500", model.Dead: "✖ ₹9,900 yours ₹4,500",
	} {
		c := nightCell{value: "₹9,900", yours: "₹4,500", status: status, known: true}
		if got := newTheme(termenv.Ascii, true).cell(c, health.Evidence{}, 30); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestADeliveryEndsTheMarkOfAValueThatWasOnlyUndelivered(t *testing.T) {
	found := &model.Verification{Differences: []model.Difference{{
		Key: model.ValueKey{Property: 902, Night: 9, Field: model.BasePrice}, Kind: model.NotDelivered, Sequence: 7, Found: []byte("4500"),
	}}}
	if before, after := yoursOn(found, 7, model.Failed, 9, nil), yoursOn(found, 7, model.Delivered, 9, nil); before != "4,500" || after != "" {
		t.Errorf("yours is %q before and %q after", before, after)
	}
}
