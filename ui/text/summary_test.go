package text

import (
	"encoding/csv"
	"fmt"
	"strings"
	"testing"
	"time"

	"loomwatch/model"
	"loomwatch/model/index"
	"loomwatch/model/state"
)

func row(kind, data string) model.Row {
	return model.Row{Sequence: 1, Status: model.Delivered, StatusText: "delivered", Envelope: fmt.Appendf(nil,
		`{"id":"e1","type":%q,"version":"2026-09","sequence":1,"occurred_at":"2026-10-01T15:04:11+05:30",`+
			`"property":{"doorloom_id":902},"window":{"from":"2026-10-12","to":"2026-10-13"},"data":%s}`, kind, data)}
}

const twoNights = "12–13 Oct (2 nights)"

var summaries = []struct{ kind, data, want string }{
	{"rates.changed", `{"currency":"INR","dates":[{"date":"2026-10-12","base_price":4500},{"date":"2026-10-13","base_price":"3100.5"}]}`, twoNights + "  ₹3,100.50–4,500"},
	{"rates.changed", `{"currency":"USD","dates":[{"date":"2026-10-12","base_price":80},{"date":"2026-10-13","base_price":"NaN"}]}`, twoNights + "  USD 80"},
	{"rates.changed", `[]`, twoNights},
	{"rates.changed", `["cut"]`, twoNights + "  [odd: data is not an object]"},
	{"availability.changed", `{"dates":[{"date":"2026-10-12","available_units":0,"total_units":3,"is_blocked":true},{"date":"2026-10-13","available_units":2}]}`, twoNights + "  0–2 of 3 free, 1 blocked"},
	{"restrictions.changed", `{"dates":[{"date":"2026-10-12","stop_sell":true,"min_nights":2},{"date":"2026-10-13","stop_sell":true,"max_nights":null}]}`, twoNights + "  stop-sell, min 2"},
	{"booking.changed", `{"id":55,"status":"confirmed","check_in":"2026-12-31","check_out":"2027-01-02","guest":{"name":"\u0930\u001b"}}`, `in 31 Dec, out 2 Jan 2027 (2 nights)  confirmed  booking 55  र\x1b`},
	{"booking.changed", `{"guest":[]}`, "[odd: the booking has no id]"},
	{"inventory.changed", `{"units":[{"is_active":true},{"is_active":false},{"deleted":true},{}]}`, "4 units, 1 inactive, 1 deleted"},
	{"property.changed", `{"name":"Sea View"}`, "Sea View"},
	{"property.changed", `{"city":"Goa","rooms":2}`, "city, rooms"},
	{"ping", `null`, "test event"},
	{"review.posted", `{"stars":5}`, twoNights + "  stars  [odd: unknown type]"},
}

func TestSummary(t *testing.T) {
	for _, c := range summaries {
		equal(t, c.data, Summary(new(row(c.kind, c.data).Decode())), c.want)
	}
}

func TestALongSummaryKeepsItsOddMark(t *testing.T) {
	got := Summary(new(row("booking.changed", `{"status":"`+strings.Repeat("x", 5000)+`"}`).Decode()))
	if Width(got) > longestSummary || !strings.HasSuffix(got, "[odd: the booking has no id]") {
		t.Errorf("got %q", got)
	}
}

func TestNights(t *testing.T) {
	now := time.Date(2026, 10, 1, 0, 0, 0, 0, time.UTC)
	for _, c := range [][3]string{
		{"2026-10-12", "2026-10-12", "12 Oct"},
		{"2026-10-30", "2026-11-02", "30 Oct–2 Nov"},
		{"2026-12-30", "2027-01-02", "30 Dec 2026–2 Jan 2027"},
		{"2028-02-28", "2028-02-29", "28–29 Feb 2028"},
	} {
		first, _ := model.ParseNight(c[0])
		last, _ := model.ParseNight(c[1])
		equal(t, c[0], Nights(model.Between(first, last), now), c[2])
	}
}

func TestCellsAreNeverFormulas(t *testing.T) {
	for raw, want := range map[string]string{
		"=1+1": "'=1+1", "+91": "'+91", "-2": "'-2", "@A1": "'@A1", " =1": "' =1", "＝1": "'＝1",
		"\t=1": `\t=1`, "VILLA-9": "VILLA-9", "": "", " ": " ",
	} {
		equal(t, raw, cell(raw), want)
	}
}

func TestFeedTextIsNeverMarkdown(t *testing.T) {
	for raw, want := range map[string]string{
		"VILLA-9 (902)":          "VILLA-9 (902)",
		"a|b":                    `a\|b`,
		`a\|b`:                   `a\\\|b`,
		"*a* _b_ `c` ~d~ $e$":    "\\*a\\* \\_b\\_ \\`c\\` \\~d\\~ \\$e\\$",
		"<img src=x>&lt;":        `\<img src=x\>\&lt;`,
		"![x](https://a.test/x)": `!\[x\](https\://a.test/x)`,
		"www.a.test @all #1":     `www\.a.test \@all \#1`,
	} {
		equal(t, raw, inline(raw), want)
	}
}

func FuzzEventText(f *testing.F) {
	for _, c := range summaries {
		f.Add(row(c.kind, c.data).Envelope, "delivered")
	}
	f.Fuzz(func(t *testing.T, envelope []byte, status string) {
		r := model.Row{Sequence: 1, Status: model.ParseStatus(status), StatusText: status, DeliveredAt: status, Envelope: envelope}
		record := r.Decode()
		if summary := Summary(&record); Width(summary) > longestSummary {
			t.Errorf("%q is too long", summary)
		}
		for _, fact := range Facts(&record, index.NewSnapshot(), time.UTC) {
			harmless(t, fact.Text)
		}
		line := func(format Format) string {
			s := strings.TrimSuffix(string(Exporter{Format: format, Zone: time.UTC}.format([]model.Row{r})), "\n")
			harmless(t, s)
			return s
		}
		line(Table)
		// The reader refuses a row whose number of fields is not the header's.
		if _, err := csv.NewReader(strings.NewReader(Exporter{Format: CSV}.Header() + line(CSV))).ReadAll(); err != nil {
			t.Error(err)
		}
	})
}

func TestAChangeOutsideTheShownValueIsNamed(t *testing.T) {
	cell := state.Cell{
		Seen:    state.NightValue{Entry: model.Value(`{"base_price":3100,"extra_adult_price":500}`), Context: model.Value(`{}`)},
		Current: state.NightValue{Entry: model.Value(`{"base_price":3100,"extra_adult_price":900}`), Context: model.Value(`{}`)},
	}
	if got := NightChanges(cell); got != "extra_adult_price 500 → 900" {
		t.Errorf("the change is told as %q", got)
	}
}
