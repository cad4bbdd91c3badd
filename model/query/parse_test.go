package query

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"loomwatch/model"
)

func onlyRange(t *testing.T, text string) model.Range {
	t.Helper()
	q, err := Parse(text, now)
	if err != nil || len(q.terms) != 1 || q.HasText() {
		t.Fatalf("%s: %+v, %v", text, q, err)
	}
	return hull(q.terms[0].ranges)
}

func TestNights(t *testing.T) {
	for want, spellings := range map[string][]string{
		"2026-10-13 2026-10-13": {"2026-10-13", "2026/10/13", "13 Oct", "Oct 13", "13oct", "13-OCT-2026", "13th October 2026", "Oct 13, 2026", `"13 Oct"`, "“Oct 13, 2026”", " 13 oct"},
		"2026-10-11 2026-10-11": {"today", "Tonight"},
		"2026-10-10 2026-10-12": {"yesterday..tomorrow", "10..12 Oct", "Oct 10..12", "10 Oct .. 12 Oct", "10 Oct, 12 Oct", "10 Oct 2026..12 Oct 2026"},
		"2027-01-03 2027-01-03": {"3 Jan"},
		"2026-06-03 2026-06-03": {"3 June"},
		"2028-02-29 2028-02-29": {"29 Feb"},
		"2026-12-28 2027-01-03": {"28 Dec..3 Jan", "28 Dec..3 Jan 2027"},
		"2026-11-01 2026-11-30": {"nov", "2026-11", "November 2026"},
	} {
		for _, text := range spellings {
			r := onlyRange(t, "night:"+text)
			if got := model.Night(r.From).String() + " " + model.Night(r.To).String(); got != want {
				t.Errorf("night:%s is %s, want %s", text, got, want)
			}
		}
	}
	if q, _ := Parse("night:13 Oct 3100", now); !q.HasText() {
		t.Error("a price after a date was taken for its year")
	}
}

func TestTimes(t *testing.T) {
	for text, want := range map[string]string{
		"since:2h":                        "2026-10-10 19:00:00",
		"since:1.5H":                      "2026-10-10 19:30:00",
		"since:2 hours ago":               "2026-10-10 19:00:00",
		"until:1d12h":                     "2026-10-09 09:00:00",
		"since:30d":                       "2026-09-10 21:00:00",
		"since:6mo":                       "2026-04-10 21:00:00",
		"since:1y":                        "2025-10-10 21:00:00",
		"since:6m":                        "2026-10-10 20:54:00",
		"since:6 Months":                  "2026-04-10 21:00:00",
		"since:today":                     "2026-10-10 00:00:00",
		"until:yesterday":                 "2026-10-09 23:59:59",
		"since:13 Oct":                    "2025-10-13 00:00:00",
		"since:1 Oct 9:30":                "2026-10-01 09:30:00",
		"until:2026-10-01":                "2026-10-01 23:59:59",
		"until:2026-10-01T15:00":          "2026-10-01 15:00:00",
		"until:2026-10-01 15:00":          "2026-10-01 15:00:00",
		"since:2026-10-01T15:04:11+05:30": "2026-10-01 05:34:11",
		"since:2026-10-01t15:04:11.5z":    "2026-10-01 11:04:11",
		"since:15:04":                     "2026-10-10 15:04:00",
		"since:22:00":                     "2026-10-09 22:00:00",
	} {
		r := onlyRange(t, text)
		if strings.HasPrefix(text, "until") {
			r.From = r.To
		}
		if got := time.Unix(r.From, 0).In(now.Location()).Format(time.DateTime); got != want {
			t.Errorf("%s is %s, want %s", text, got, want)
		}
	}
}

func TestMistakesNameTheTermAndAValidOne(t *testing.T) {
	for _, c := range [][3]string{
		{"proprety:9", "no field", "property:9"},
		{"-tpye:rates,ping", "no field", "-type:rates,ping"},
		{"prop:9", "no field", "property:9"},
		{"date:today", "no field", "night:today"},
		{"note:asha", "fields are", `"asha"`},
		{"price:1000", "comparison", "price=1000"},
		{"-price:<1000", "comparison", "-price<1000"},
		{"price<1,2", "one value", "price<1"},
		{"guest:", "must follow", "guest:asha"},
		{"status:", "must follow", "status:failed"},
		{"status:dead,faild", `"faild" is not one of`, "status:dead,failed"},
		{"status:open", "not one of", "is:open"},
		{"type:avail", "not one of", "type:availability"},
		{"is:atrisk", "not one of", "is:at-risk"},
		{"night:03/04", "3 Apr or 4 Mar", `night:"3 Apr"`},
		{"since:13/10/26", "ambiguous", `since:"13 Oct 2026"`},
		{"night:2027-02-29", "has no", "night:2027-02-28"},
		{"night:31 Nov", "has no 31 Nov", "night:2026-11-30"},
		{"night:20 Oct..12 Oct", "backwards", "night:2026-10-12..2026-10-20"},
		{"night:tommorow", "not a date", "night:tomorrow"},
		{"night:..", "not a date", "night:2026-10-13"},
		{"since:6M", "M is ambiguous", "since:6mo"},
		{"until:1y6M", "M is ambiguous", "until:1y6mo"},
		{"since:2", "unit", "since:2h"},
		{"since:25:00", "time of day", "since:2h"},
		{"seq:9..3", "backwards", "seq:3..9"},
		{"seq:48,101..48,213", "comma", "seq:48101..48213"},
		{"seq:99999999999999999999", "not a sequence", "seq:100..200"},
		{"property:id=x", "is a number", "property:902"},
	} {
		_, err := Parse("asha "+c[0]+" is:odd", now)
		if e, ok := errors.AsType[*Error](err); !ok || e.Term != c[0] || !strings.Contains(e.Message, c[1]) || e.Suggestion != c[2] {
			t.Errorf("%s: %v", c[0], err)
		}
		if _, err := Parse(c[2], now); err != nil {
			t.Errorf("the suggestion fails: %v", err)
		}
	}
}

func TestEveryExampleAndOptionParses(t *testing.T) {
	var texts []string
	for _, term := range Terms {
		texts = append(texts, term.Example)
	}
	for _, f := range fields {
		aboutEvents := slices.DeleteFunc(f.words(), isNightFlag)
		texts = append(texts, spell(f.name, append(aboutEvents, f.example)...), spell(fieldIs, isClosed, isDoubleBooked))
	}
	for _, text := range texts {
		if _, err := Parse(text, now); err != nil {
			t.Error(err)
		}
	}
}

func TestJoin(t *testing.T) {
	for want, args := range map[string][]string{
		"":                           nil,
		"type:rates night:today":     {"type:rates night:today"},
		`type:rates "Asha Rao"`:      {"type:rates", "Asha Rao"},
		`-"Rao, Asha" x`:             {"-Rao, Asha", "x"},
		"night:13 Oct x":             {"night:13 Oct", "x"},
		"asha type:rates is:open":    {"asha type:rates", "is:open"},
		`property:"Sea View" is:odd`: {"property:Sea View", "is:odd"},
		`property:902 asha is:odd`:   {"property:902 asha", "is:odd"},
		`"a b" c d`:                  {`"a b" c`, "d"},
	} {
		if got := Join(args); got != want {
			t.Errorf("Join(%q) = %s, want %s", args, got, want)
		}
	}
}

func TestSet(t *testing.T) {
	for _, c := range []struct {
		text, field string
		values      []string
		want        string
	}{
		{"", "type", []string{"rates", "ping"}, "type:rates,ping"},
		{`a  “b c” TYPE:ping -type:rates type:x z`, "type", []string{"booking"}, `a  “b c” type:booking -type:rates z`},
		{"night:13 Oct asha", "night", nil, "asha"},
		{`x "late che`, "is", []string{"open"}, `x is:open "late che`},
		{"x", "property", []string{`Sea "View", 2`}, `x property:"Sea \"View\", 2"`},
	} {
		got := Set(c.text, c.field, c.values...)
		if got != c.want || !slices.Equal(Values(got, c.field), c.values) {
			t.Errorf("Set(%q) = %s, with values %q", c.text, got, Values(got, c.field))
		}
	}
}

func TestComplete(t *testing.T) {
	a := newArchive(event{property: 903, master: 902, alias: "VILLA-10"}, event{property: 902, alias: "VILLA-9"},
		event{property: 7, alias: "Sea View"}, event{property: 8, alias: "902"})
	for text, want := range map[string]string{
		"x s|":                "x status:; x since:; x seq:",
		"-ty|":                "-type:",
		"pr|op:9":             "property:9",
		"type:r| x":           "type:rates x; type:restrictions x",
		"status:dead,d|e":     "status:dead,delivering; status:dead,delivered",
		"property:vil|":       "property:VILLA-9; property:VILLA-10",
		`property:"sea v|`:    `property:"Sea View"`,
		"property:view|":      `property:"Sea View"`,
		"property:90|":        "property:alias=902; property:id=902; property:903",
		"cluster:|":           "cluster:VILLA-9",
		`"s|`:                 "",
		"booking:| unknown:x": "",
	} {
		cursor := strings.Index(text, "|")
		text = text[:cursor] + text[cursor+1:]
		c := Complete(text, cursor, a.Snapshot)
		var got []string
		for _, o := range c.Options {
			got = append(got, text[:c.Start]+o.Text+text[c.End:])
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%s: got %q, want %s", text, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, term := range Terms {
		f.Add(term.Example, 3)
	}
	f.Add(`night:Oct 12..15, 2026 since:1 oct 9:30+05 “a\” 'b' +91 98765 43210 property:alias=9`, 20)
	f.Add(`night:Fri, 12-14 Feb to sun AND until:mon, 5:30 pm -0500 (EST) ₹3,100.50–4,500 blocked or seq:3 to 9`, 7)
	a := newArchive(event{property: 9, alias: "9", note: `\u0906 98765`, at: now}, event{typ: "booking.changed", booking: "55"})
	f.Fuzz(func(t *testing.T, text string, cursor int) {
		if c := Complete(text, cursor, a.Snapshot); c.Start < 0 || c.Start > c.End || c.End > len(text) {
			t.Fatalf("completion outside the text: %+v", c)
		}
		Join([]string{text, text})
		if at, err := Moment(text, now); err == nil && at == 0 {
			t.Fatal("a moment was read as the present")
		}
		if got := Values(Set(text, fieldBooking, text), fieldBooking); text != "" && !slices.Equal(got, []string{text}) {
			t.Fatalf("Set then Values gave %q", got)
		}
		q, err := Parse(text, now)
		if err != nil {
			if e, ok := errors.AsType[*Error](err); !ok || !strings.Contains(text, e.Term) {
				t.Fatalf("the error names no term: %v", err)
			}
			return
		}
		if filter, err := q.Bind(a.Snapshot, nil); err == nil {
			filter.WhyEmpty()
			filter.Scope()
			// A comparison's field is checked only now, against the events.
			_, err := filter.Search(context.Background(), a, nil, nil)
			if e, ok := errors.AsType[*Error](err); err != nil && (!ok || !strings.Contains(text, e.Term)) {
				t.Fatal(err)
			}
		}
	})
}
