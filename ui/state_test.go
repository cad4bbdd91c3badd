package ui

import (
	"fmt"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/feed/sim"
)

// saved writes rows of a file. Times are of 31 December 1999 in UTC, the day before a
// story starts, and nights of January 2000.
type saved struct {
	rows strings.Builder
	seq  int
}

// add takes a status, or the time at which the event was delivered.
func (s *saved) add(kind string, property int, at, status, rest string) *saved {
	s.seq++
	delivered := "null"
	if strings.Contains(status, ":") {
		status, delivered = "delivered", `"1999-12-31T`+status+`:00Z"`
	}
	master := map[int]int{906: 902}[property]
	fmt.Fprintf(&s.rows, `{"sequence":%d,"status":%q,"delivered_at":%s,"event":{"id":"e%[1]d","type":"%[4]s.changed","version":"2026-09",`+
		`"sequence":%[1]d,"occurred_at":"1999-12-31T%[5]s:00Z","property":{"doorloom_id":%[6]d,"external_id":"VILLA-%[7]d",`+
		`"master_property_id":%[8]d},%[9]s}}`+"\n", s.seq, status, delivered, kind, at, property, property-893, master, rest)
	return s
}

func (s *saved) night(kind string, property, day int, at, status, fields string) *saved {
	return s.add(kind, property, at, status, fmt.Sprintf(
		`"window":{"from":"2000-01-%02d","to":"2000-01-%02[1]d"},"data":{"currency":"INR","dates":[{"date":"2000-01-%02[1]d",%s}]}`, day, fields))
}

func (s *saved) price(property, day int, at, status string, price int) *saved {
	return s.night("rates", property, day, at, status, fmt.Sprintf(`"base_price":%d`, price))
}

func (s *saved) booking(property int, at, status string, id, revision, in, out int, guest, standing string) *saved {
	return s.add("booking", property, at, status, fmt.Sprintf(
		`"data":{"id":%d,"revision":%d,"status":%q,"check_in":"2000-01-%02d","check_out":"2000-01-%02d","guest":{"name":%q}}`,
		id, revision, standing, in, out, guest))
}

func (s *saved) setting() setting { return setting{saved: s.rows.String()} }

func (u *user) resizes(width, height int) { u.send(tea.WindowSizeMsg{Width: width, Height: height}) }

func (u *user) copies(key string, parts ...string) string {
	u.Helper()
	u.types(key)
	for _, part := range parts {
		if !strings.Contains(u.clipboard(), part) {
			u.Fatalf("no %q in %q", part, u.clipboard())
		}
	}
	return u.clipboard()
}

// A price is built at 14:00 and accepted at 16:30. The next is built at 17:00 and dies.
func latePrice() setting {
	return new(saved).price(902, 13, "09:00", "09:01", 3100).price(902, 13, "14:00", "16:30", 4000).price(902, 13, "17:00", "dead", 4500).setting()
}

func TestTheCalendarShowsAPastMoment(t *testing.T) {
	story(t, latePrice(), func(u *user) {
		u.types("3", "enter", "/13 jan", "enter", "@", "tomorrow", "enter")
		u.sees(`in the future`)
		u.types("ctrl+u", "yesterday 15:00", "enter")
		u.sees(`THE PAST: 31 Dec 1999 15:00:00 UTC`, `○ ₹4,000 saw ₹3,100`, `not accepted · event 2`)
		u.doesNotSee(`4,500|✓ delivered`)
		if ticket := u.copies("y", "NOT THE PRESENT", "15:00:00 UTC", "had not accepted", "saw: ₹3,100"); strings.Contains(ticket, "16:30") {
			u.Errorf("the ticket knows the future: %q", ticket)
		}
		u.types(">")
		u.sees(`16:30:00 UTC`, `₹4,000 +✓ delivered`)
		u.types(">")
		u.sees(`17:00:00 UTC`, `○ ₹4,500 saw ₹4,000`)
		u.doesNotSee(`dead|✖ ₹`)
		u.types("a")
		u.sees(`Return to the present first`)
		u.types("<<", "enter")
		u.sees(`THE PAST: 31 Dec 1999 14:00:00`, `2 .*not accepted.*● ₹3,100 → ₹4,000`, `2 events`)
		u.doesNotSee(`16:30|4,500`)
		u.types("esc", "<<<<")
		u.sees(`09:00:00 UTC`, `No earlier change`)
		u.types(">>>>>")
		u.sees(`This is the present`, `✖ ₹4,500 saw ₹4,000`)
		u.doesNotSee(`THE PAST`)
		u.types("<")
		u.sees(`THE PAST`)
		u.types("esc")
		u.sees(`✖ ₹4,500`)
	})
}

func TestTheGridFiltersOpensAndExports(t *testing.T) {
	feed := new(saved).price(993, 13, "09:00", "09:01", 900).price(903, 13, "09:00", "09:01", 5000).price(903, 13, "10:00", "dead", 950).
		price(902, 14, "10:00", "10:01", 3100).night("availability", 902, 14, "11:00", "11:01", `"available_units":0,"total_units":1`)
	story(t, feed.setting(), func(u *user) {
		u.types("3", "v")
		u.sees(`13 Jan +14 Jan`, `VILLA-9 +\? +₹3,100░ *\n.VILLA-10 +✖₹950 +\? *\n.VILLA-100 +₹900`, `3 nights at 3 properties`)
		u.types("v")
		u.sees(`VILLA-9 +\? +0 free░`)
		u.types("vvv", "/price<1000", "enter", "g")
		u.sees(`2 nights at 2 properties`, `₹950 +✖ dead · event 3 · saw ₹5,000`)
		u.doesNotSee(`VILLA-9\b`)
		u.types("e", "enter")
		if sheet := u.file("nights.csv"); strings.Count(sheet, "\n") != 3 || !strings.Contains(sheet, "903,VILLA-10,2000-01-13") {
			u.Errorf("exported %q", sheet)
		}
		u.types("n", "enter")
		u.sees(`Grid › VILLA-100 \(993\)`, `Thursday 13 January 2000`)
		u.types("esc", "@", "yesterday 9:30", "enter")
		u.sees(`THE PAST`, `1 night at 1 property`)
		u.types("/", "ctrl+u", "is:closed", "enter")
		u.sees(`No known night matches`, `2 unknown`)
		u.types("esc")
		u.sees(`VILLA-9 +₹3,100░`)
		u.types("/", "ctrl+u", "price<3200 night:12..15 jan", "enter")
		u.sees(`VILLA-9 +\? +₹3,100`, `VILLA-10 +✖₹950 +\?`)
		u.types("/", "ctrl+u", "prise<5", "enter")
		u.sees(`try price<5`)
	})
}

func TestTheGridKeepsItsNightWhileSteppingBack(t *testing.T) {
	feed := new(saved).price(902, 20, "08:00", "08:00", 500).price(903, 13, "09:00", "09:00", 5000).price(903, 13, "10:00", "10:00", 950)
	story(t, feed.setting(), func(u *user) {
		u.types("3", "v", "/price<1000", "enter", "G", "left", "[", "<", "<")
		u.sees(`THE PAST: 31 Dec 1999 09:00:00`, `1 night at 1 property`, `VILLA-10 +· +\?`, `VILLA-10 \(903\) +Thu 13 Jan`, `rates +₹5,000`)
		u.types("n")
		u.sees(`No more nights`)
		u.types(">")
		u.sees(`10:00:00`, `rates +₹950`)
	})
}

func TestTheGridReadsOnAsItScrolls(t *testing.T) {
	story(t, setting{feed: sim.Config{Events: 3000, Properties: 200}}, func(u *user) {
		u.sees(`history 100%`)
		u.types("3", "v", "G", "]]]]]]]]")
		grid := u.feed.top().(*gridScreen)
		if _, read := grid.cellAt(grid.selected()); !read || len(grid.tile.value.cells) >= len(grid.answer.value.rows) {
			u.Fatalf("read %v, with %d of %d rows in memory", read, len(grid.tile.value.cells), len(grid.answer.value.rows))
		}
	})
}

func movedBooking() setting {
	return new(saved).price(904, 12, "08:00", "08:01", 3100).
		booking(904, "09:00", "09:01", 55, 1, 12, 14, "Siddharth", "confirmed").
		booking(904, "10:00", "dead", 55, 2, 12, 15, "Siddharth", "confirmed").
		booking(905, "11:00", "11:01", 55, 3, 12, 15, "Siddharth", "confirmed").
		booking(905, "12:00", "dead", 55, 4, 12, 15, "Siddharth", "cancelled").
		price(904, 12, "13:00", "13:01", 9900).setting()
}

func TestABookingTellsItsStory(t *testing.T) {
	story(t, movedBooking(), func(u *user) {
		u.resizes(160, 26)
		u.types("2", "/property:villa-11 type:booking", "enter")
		u.sees(`3 .*Siddharth +since moved to VILLA-12 and cancelled`)
		u.types("B")
		u.sees(`Events › Booking 55 +Siddharth`, `at Doorloom +VILLA-12, in 12 Jan 2000, out 15 Jan 2000, cancelled`,
			`endpoint accepted +VILLA-12, .*confirmed · event 4`, `2 .*made: VILLA-11`,
			`3 .*dates moved 12–14 Jan 2000 → 12–15 Jan 2000.*never arrived, but a later step did`,
			`4 .*moved VILLA-11 → VILLA-12`, `5 .*confirmed → cancelled +never arrived`)
		u.copies("yy", "Booking 55", "Siddharth", "moved VILLA-11 → VILLA-12", "event 5, never arrived")
		if ticket := u.copies("yr", "redacted", "moved VILLA-11 → VILLA-12"); strings.Contains(ticket, "Siddharth") {
			u.Errorf("copied %q", ticket)
		}
		u.types("@")
		u.sees(`THE PAST: 31 Dec 1999 09:00:00 UTC │ VILLA-11`, `rates +₹3,100`, `stay +Siddharth`)
		u.types("esc", "C", "enter")
		u.sees(`4 .*Siddharth.* moved VILLA-11 → VILLA-12`, `2 .*Siddharth since moved to VILLA-12`)
	})
}

func TestADoubleBookingIsMarkedWhereverItShows(t *testing.T) {
	feed := new(saved).booking(902, "09:00", "09:01", 7, 1, 13, 15, "Asha", "confirmed").booking(906, "10:00", "10:01", 8, 1, 14, 15, "Ravi", "confirmed")
	story(t, feed.setting(), func(u *user) {
		u.types("3", "/902", "enter", "/14 jan", "enter")
		for _, height := range []int{24, 35} {
			u.resizes(120, height)
			u.sees(`!! Asha`, `DOUBLE-BOOKED with VILLA-13`)
		}
		u.copies("yy", "DOUBLE-BOOKED with VILLA-13")
		u.types("left")
		u.doesNotSee(`DOUBLE-BOOKED`)
		u.types("3", "v", "/is:double-booked", "enter")
		u.sees(`VILLA-9 +!!`, `VILLA-13 +!!`)
	})
}

func TestPickersCountWithinTheQuery(t *testing.T) {
	story(t, movedBooking(), func(u *user) {
		u.types("2", "s")
		u.sees(`of all that are held`, `dead .* 2 │`, `superseded too +6 │`)
		u.types("esc", "/property:villa-11 status:dead", "enter", "s")
		u.sees(`events that match property:villa-11 │`, `dead .* 1 │`, `delivered .* 3 │`)
		u.types("esc", "p")
		u.sees(`events that match status:dead │`, `VILLA-11 .* 1 │`, `VILLA-12 .* 1 │`)
		u.types("esc", "t")
		u.sees(`rates +0 │`, `booking +1 │`)
	})
}

func TestPropertiesNameAFloodAndSortEitherWay(t *testing.T) {
	feed := new(saved)
	for hour := range 20 {
		at := time.Date(0, 1, 1, hour, 0, 0, 0, time.UTC).Format("15:04")
		for range 30 {
			feed.price(993, 13, at, at, 900)
		}
	}
	for i := range 30 {
		feed.price([]int{903, 903, 993}[i%3], 13, "20:30", "20:30", 900).price([]int{993, 903, 993}[i%3], 13, "20:30", "20:30", 900)
	}
	story(t, feed.price(902, 13, "20:31", "20:31", 900).setting(), func(u *user) {
		u.types("3", "s")
		u.sees(`usual↓.*\n▌VILLA-10 .*×30 30 / <1`, `VILLA-100 .* 30 / 31`)
		u.types("sss")
		u.sees(`property↑.*\n▌VILLA-9 .*\n VILLA-10 .*\n VILLA-100 `)
		u.types("o")
		u.sees(`property↓.*\n▌VILLA-100 .*\n VILLA-10 .*\n VILLA-9 `)
	})
}
