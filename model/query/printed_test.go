package query

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"loomwatch/model"
	"loomwatch/model/state"
)

func TestPrintedIDsCanBePastedBack(t *testing.T) {
	a := newArchive(
		event{typ: "booking.changed", property: 902, booking: "55", note: "Asha Rao"},
		event{typ: "booking.changed", property: 905, booking: "56", external: "#A7", note: "Asha Rao, room #55"},
		event{property: 905},
	)
	for text, want := range map[string][]int64{
		"booking:#55": {1}, "booking:#A7": {2}, "property:#905": {2, 3}, "cluster:#905": {2, 3},
		"#55": {1}, "#905": {2, 3}, "-#905": {1}, "#55,#56": {1, 2}, "Asha Rao #55": {1}, `"#55"`: {2}, "#5": nil,
		Join([]string{"type:booking", "Asha Rao #55"}): {1},
	} {
		if got := sequences(a.search(t, text, nil).Selection); !slices.Equal(got, want) {
			t.Errorf("%s finds %v, want %v", text, got, want)
		}
	}
}

func (a *archive) bindNights(t *testing.T, text string) *NightFilter {
	t.Helper()
	f, err := a.bind(t, text).query.BindNights(a.Snapshot, nil, state.AllNights, 0)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestPrintedValuesMatchNightByNight(t *testing.T) {
	window := func(typ, field string, values ...string) event {
		for i, v := range values {
			values[i] = fmt.Sprintf(`{"date":"2026-10-1%d",%q:%s}`, i+1, field, v)
		}
		return event{typ: typ, property: 902, alias: "VILLA", from: "2026-10-11", to: fmt.Sprint("2026-10-1", len(values)),
			note: `","dates":[` + strings.Join(values, ",") + `],"z":"`}
	}
	a := newArchive(
		window("restrictions.changed", model.StopSell, "true", "false", "true"),
		window("availability.changed", model.IsBlocked, "false", "true", "false"),
		window("rates.changed", model.BasePrice, "125000", "3100", "3100", "125000"),
	)
	for text, want := range map[string][]int{
		"stop-sell": {11, 13}, "-stop-sell": {12}, "blocked": {12}, "stop-sell,blocked": {11, 12, 13},
		"₹1,25,000": {11, 14}, "-₹1,25,000": {12, 13}, "stop-sell ₹3,100": {13}, "villa blocked": {12},
	} {
		found, err := a.bindNights(t, text).Search(t.Context(), a, state.Reading{})
		if err != nil {
			t.Fatal(err)
		}
		var days []int
		for _, night := range found.Of(902) {
			days = append(days, night.Time().Day())
		}
		if !slices.Equal(days, want) {
			t.Errorf("%s finds %v, want %v", text, days, want)
		}
	}
}

func TestNotesSayWhyNothingCanMatch(t *testing.T) {
	a := newArchive(event{})
	bare := event{seq: 1}.record()
	bare.Status = model.NoStatus
	a.put(bare)
	const unknown = "The status of 1 event is unknown: bare envelopes do not say whether they were delivered."
	for text, want := range map[string]string{
		"status:dead": unknown, "is:at-risk": unknown, "status:any": "", "is:odd": "",
		"night:2027-02-10 night:2027-02-11": "No night can match all of these terms at once. " +
			"For either one, write night:2027-02-10,2027-02-11.",
	} {
		if got := strings.Join(a.bindNights(t, text).Notes(), " "); got != want {
			t.Errorf("%s notes %q, want %q", text, got, want)
		}
	}
}
