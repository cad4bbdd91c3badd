package query

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"loomwatch/model"
)

func loadZone(t *testing.T, name string) *time.Location {
	t.Helper()
	zone, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

// bounds is where since: starts and until: ends for one value.
func bounds(t *testing.T, text string, now time.Time) (from, to time.Time) {
	t.Helper()
	q, err := Parse("since:"+text+" until:"+text, now)
	if err != nil || q.HasText() {
		t.Fatalf("%s in %s: %+v, %v", text, now.Location(), q, err)
	}
	return time.Unix(q.terms[0].ranges[0].From, 0).UTC(), time.Unix(q.terms[1].ranges.Max(), 0).UTC()
}

var awkwardZones = []string{
	"UTC", "Asia/Kolkata", "America/New_York", "America/Santiago", "America/Havana", "Europe/Dublin", "Europe/Moscow", "Europe/London",
	"Asia/Jerusalem", "Asia/Kathmandu", "Asia/Jakarta", "Asia/Makassar", "Asia/Beirut", "Africa/Cairo", "Australia/Lord_Howe",
	"Pacific/Guam", "Pacific/Chatham", "Pacific/Marquesas", "Pacific/Kiritimati",
}

func TestAPrintedTimeReadsBackInAnyZone(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, name := range awkwardZones {
		zone := loadZone(t, name)
		start := time.Date(2026, 1, 1, 0, 0, 0, 0, zone)
		instants := []time.Time{start.Add(time.Duration(random.IntN(300*86400)) * time.Second)}
		for _, change := start.ZoneBounds(); change.Year() == 2026; _, change = change.ZoneBounds() {
			instants = append(instants, change.Add(-time.Second), change, change.Add(-20*time.Minute), change.Add(20*time.Minute))
		}
		for _, at := range instants {
			for _, layout := range []string{"2006-01-02 15:04:05 MST", "02 Jan 15:04:05 MST", time.RFC3339, time.RFC1123, time.RFC1123Z,
				time.UnixDate, "2006-01-02 15:04:05.000 -0700 MST", "Monday, January 2, 2006 at 3:04:05\u202fPM MST"} {
				if from, to := bounds(t, at.Format(layout), at.Add(48*time.Hour)); !from.Equal(at) || !to.Equal(at) {
					t.Errorf("%s in %s is %s to %s", at.Format(layout), name, from, to)
				}
			}
		}
	}
}

// The reference walks the clock, and asks only which date each instant has.
func TestADayIsEveryInstantWithItsDate(t *testing.T) {
	for _, name := range awkwardZones {
		zone := loadZone(t, name)
		for _, change := time.Date(2026, 1, 1, 12, 0, 0, 0, zone).ZoneBounds(); change.Year() == 2026; _, change = change.ZoneBounds() {
			for _, day := range []time.Time{change.Add(-12 * time.Hour), change, change.Add(12 * time.Hour)} {
				date, first, end := day.Format(time.DateOnly), day, day
				for first.Add(-15*time.Minute).Format(time.DateOnly) == date {
					first = first.Add(-15 * time.Minute)
				}
				for end.Format(time.DateOnly) == date {
					end = end.Add(15 * time.Minute)
				}
				if from, to := bounds(t, date, day); !from.Equal(first) || !to.Equal(end.Add(-time.Second)) {
					t.Errorf("%s in %s is %s to %s, want %s to %s", date, name, from, to, first.UTC(), end.UTC())
				}
			}
		}
	}
}

func TestTimesAsPeopleWriteThem(t *testing.T) {
	now := now.In(loadZone(t, "America/New_York")) // a Saturday
	for want, spellings := range map[string][]string{
		"10-10 21:30:00 10-10 21:30:00": {"5:30 pm", "5:30PM", "5.30 p.m.", "today at 5:30 pm", "5:30 pm today", "sat 17:30", "21:30 utc", "17:30 EDT"},
		"10-09 21:00:00 10-09 21:00:00": {"yesterday 5 pm", "Friday 5pm", "9 Oct, 5 pm", "9 Oct,5 pm", "2026-10-09T16:00-05:00", "Oct 9, 2026, 5:00 PM", "10 Oct 02:30 IST", "10 Oct 2:30 UTC+5:30", "9 Oct 21:00 +0000", "9 Oct 18:00 -03", "9 Oct 21:00 (UTC)"},
		"10-10 04:00:00 10-10 04:00:00": {"12 am", "00:00"},
		"10-10 16:00:00 10-10 16:00:00": {"12 pm"},
		"10-05 04:00:00 10-06 03:59:59": {"monday", "Mon", "Mon 5 Oct", "5 OCT"},
		"10-04 18:30:00 10-05 18:29:59": {"5 Oct IST"},
		"11-01 05:30:00 11-01 06:30:00": {"2026-11-01 01:30"},
		"03-08 07:00:00 03-08 06:59:59": {"2026-03-08 02:30"},
	} {
		for _, text := range spellings {
			if from, to := bounds(t, text, now); from.Format("01-02 15:04:05 ")+to.Format("01-02 15:04:05") != want {
				t.Errorf("%s is %s to %s, want %s", text, from, to, want)
			}
		}
	}
}

func TestRangesAsPeopleWriteThem(t *testing.T) {
	for want, spellings := range map[string][]string{ // it is Sunday 11 October in India
		"2027-02-12 2027-02-14": {"12-14 Feb", "12–14 Feb", "12 Feb to 14 Feb", "12 - 14 Feb", "12 to 14 February", "Feb 12-14", "Feb 12-14, 2027",
			"12th-14th Feb", "12 Feb-14 Feb", "2027-02-12 – 2027-02-14", "2027-02-12-2027-02-14", "Fri, 12 Feb to Sun, 14 Feb", "12–14 Feb 2027 (3 nights)"},
		"2026-12-28 2027-01-03": {"28 Dec 2026–3 Jan 2027", "28 Dec–3 Jan"},
		"2026-10-16 2026-10-18": {"fri..sun", "Friday to Sunday", "fri-sun"},
		"2026-10-11 2026-10-11": {"sunday", "Sunday night"},
		"2026-10-16 2026-10-17": {"fri, sat"},
		"2026-10-13 2026-10-13": {"tues", "Tuesday 13 October 2026", "Tue 13 Oct 2026"},
	} {
		for _, text := range spellings {
			r := onlyRange(t, "night:"+text)
			if got := model.Night(r.From).String() + " " + model.Night(r.To).String(); got != want {
				t.Errorf("night:%s is %s, want %s", text, got, want)
			}
		}
	}
	for _, text := range []string{"3-9", "3 to 9", "3 .. 9", model.Range{From: 3, To: 9}.String(), model.Ranges{{From: 3, To: 4}, {From: 9, To: 9}}.String()} {
		if r := onlyRange(t, "seq:"+text); r != (model.Range{From: 3, To: 9}) {
			t.Errorf("seq:%s is %s", text, r)
		}
	}
}

func TestWhatIsNotUnderstoodIsRefusedByName(t *testing.T) {
	for _, c := range [][3]string{
		{"status:dead OR status:failed", "OR between terms", "status:dead,failed"},
		{"asha or ravi", "OR between terms", "asha,ravi"},
		{"status:dead || type:ping", "OR between terms", ""},
		{"NOT type:ping", "leading -", "-type:ping"},
		{"(type:rates asha)", "brackets", ""},
		{"!status:dead", "FIELD:VALUE", "-status:dead"},
		{"–type:ping", "FIELD:VALUE", "-type:ping"},
		{"status=dead", "FIELD:VALUE", "status:dead"},
		{"type!=ping", "FIELD:VALUE", "-type:ping"},
		{"type = ping", "FIELD:VALUE", "type:ping"},
		{"!price<1000", "before a comparison", ""},
		{"(free=0 asha)", "brackets", ""},
		{"price<1 OR price>5", "OR between terms", ""},
		{"since:10:00-11:00", "is not an age", "since:2h"},
		{"since:9 Oct 10am-11", "10am-11 was not understood", ""},
		{"seq>100", "two dots", ""},
		{"ash*", "wildcards", ""},
		{"since:15:04 PST", "zone PST", "since:2h"},
		{"since:15:04 America/Denver", "zone America/Denver", "since:2h"},
		{"since:15:04 +2500", "+2500 was not understood", ""},
		{"since:10:00 to 11:00", "to was not understood", ""},
		{"since:yesterday noon", "noon was not understood", ""},
		{"since:13:00 am", "not a time of day", "since:2h"},
		{"night:13 Oct 5pm", "no time of day", ""},
		{"night:12 Feb and 14 Feb", "Feb was not understood", ""},
		{"night:12 Feb -14 Feb", "Feb was not understood", ""},
		{"night:13-Oct-26", "not a date", "night:2026-10-13"},
		{"night:Mon 13 Oct", "13 Oct 2026 is a Tuesday", "night:2026-10-13"},
		{"night:next friday", "not a date", "night:2026-10-13"},
	} {
		_, err := Parse(c[0], now)
		if e, ok := errors.AsType[*Error](err); !ok || !strings.Contains(e.Message, c[1]) || e.Suggestion != c[2] {
			t.Errorf("%s: %v", c[0], err)
		}
	}
}

func TestWordsFromASummary(t *testing.T) {
	var events []event
	for _, members := range []string{
		`"stop_sell":true`, `"stop_sell":false,"is_blocked":false`, `"stop_sell": 1,"is_blocked":true`, `"base_price":4500`, `"base_price":"4500.00"`,
		`"base_price":14500,"x":45001,"y":4500.5`, `"currency":"INR","a":3100.5,"b":4500`, `"status":"blocked","why":"rock or roll, not june ash*"`,
	} {
		events = append(events, event{note: `",` + members + `,"z":"`})
	}
	a := newArchive(events...)
	var previous *Result
	for text, want := range map[string][]int64{
		"stop-sell": {1, 3}, "Stop-Sell, blocked": {3}, "stop-sell,blocked": {1, 3, 8}, "blocked": {3, 8}, `"blocked"`: {2, 3, 8}, "seq:..3 -stop-sell": {2}, "seq:1 -7": {1},
		"₹4,500": {4, 5, 7}, "4,500": {4, 5, 7}, "Rs.4500": {4, 5, 7}, "4500": {4, 5, 6, 7}, "₹ 4,500": {7}, "₹3,100.50–4,500": {7}, "₹4,500.50": {6},
		"₹3,100": nil, "(4500)": {4, 5, 7}, "stop-sell AND seq:3": {3}, "seq:3 and stop-sell && blocked": {3},
		`rock "or" roll`: {8}, "not june": {8}, `-since:2h "june"`: {8}, `"ash*"`: {8},
	} {
		if previous = a.search(t, text, previous); !slices.Equal(sequences(previous.Selection), want) {
			t.Errorf("%s finds %v, want %v", text, sequences(previous.Selection), want)
		}
	}
}

func TestAnEmptyResultSaysHowTheQueryWasRead(t *testing.T) {
	a := newArchive(event{})
	for text, want := range map[string]string{
		"night:26 Jun..1 Jul":      "night:26 Jun..1 Jul was read as Fri 26 Jun 2026 to Wed 1 Jul 2026.",
		"-night:today..":           "-night:today.. was read as all but Sun 11 Oct 2026 or later.",
		"since:13 Oct until:2h":    "since:13 Oct was read as 13 Oct 2025 00:00:00 EDT or later. until:2h was read as 10 Oct 2026 19:00:00 EDT or earlier.",
		`asha,ravi -"a b" ₹4,500`:  `₹4,500 was read as the number 4500. Searched as text in the envelope: "asha" or "ravi" and not "a b".`,
		"price<₹4,500 -price=0,1":  "price<₹4,500 was read as base_price < 4500. -price=0,1 was read as all but base_price = 0 or 1.",
		"2 free":                   `Searched as text in the envelope: "2" and "free". For a night's value, compare it: free=1.`,
		"since:2h, 3h":             "since:2h, 3h was read as 10 Oct 2026 18:00:00 EDT or later.",
		"dead":                     `Searched as text in the envelope: "dead". For the events that are dead, write status:dead.`,
		"13 Oct":                   `Searched as text in the envelope: "13" and "Oct". A date or a time needs its field: night:, since: or until:.`,
		"type:ping status:pending": "",
	} {
		if got := strings.Join(a.bind(t, text).WhyEmpty(), " "); got != want {
			t.Errorf("%s:\n got %s\nwant %s", text, got, want)
		}
	}
}
