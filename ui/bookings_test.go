package ui

import (
	"os"
	"strings"
	"testing"
	"time"

	"loomwatch/feed/sim"
)

// savedBookings is the rows of a feed of changing bookings, less those that have a text.
func savedBookings(t *testing.T, without string) (saved string) {
	rows, err := os.ReadFile("../testdata/bookings.jsonl")
	must(t, err)
	for row := range strings.Lines(string(rows)) {
		if !strings.Contains(row, without) {
			saved += row
		}
	}
	return saved
}

func TestABookingKeepsItsGuestThroughAnEventThatHasNone(t *testing.T) {
	story(t, setting{saved: savedBookings(t, "superseded")}, func(u *user) {
		u.types("2", "/booking:63", "enter", "B")
		u.sees(`guest +Meera Shah +9000011111`)
		u.types("3", "/v9", "enter", "/20 mar 2099", "enter")
		u.sees(`former stay +Meera Shah`)
	})
}

func TestSavedFilesSayWhatTheyLackOfABooking(t *testing.T) {
	story(t, setting{saved: savedBookings(t, "LOFT-2")}, func(u *user) {
		u.types("2", "/booking:91", "enter", "B")
		u.sees(`files lack 12, 15: it may have changed since`)
	})
}

func TestTheExportDialogSaysWhatIsLeftOut(t *testing.T) {
	story(t, setting{saved: savedBookings(t, "property.changed")}, func(u *user) {
		u.types("2", "/property:902", "enter", "e")
		u.sees(`(?s)Superseded.*status:any.*\(12,\W+15\)`)
	})
}

func TestAListReadsTheLaterEventsOfItsBookings(t *testing.T) {
	story(t, setting{feed: sim.Config{Seed: 1, Events: 30000, RateLimit: 60, Properties: 40}}, func(u *user) {
		u.types("2", "/type:booking seq:1..150", "enter")
		u.wait(8 * time.Second)
		u.sees(`later changes unread`)
		u.wait(100 * time.Second)
		u.sees(`in \d+% of history`)
		if frame := strings.Join(u.frame(), "\n"); strings.Contains(frame, "later changes") || !strings.Contains(frame, "since cancelled") {
			u.Fatalf("the marks are not settled:\n%s", frame)
		}
	})
}

func TestNothingIsCalledCompleteBeforeDoorloomAnswers(t *testing.T) {
	story(t, setting{feed: sim.Config{Events: 100, Latency: time.Hour}}, func(u *user) {
		u.types("3")
		u.sees(`0 properties so far`)
		u.types("v")
		u.sees(`Doorloom has not answered yet`)
		if frame := strings.Join(u.frame(), "\n"); strings.Contains(frame, "complete") {
			u.Fatal(frame)
		}
		u.types("2")
		u.sees(`0 events in 0% of history`)
	})
}
