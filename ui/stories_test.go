package ui

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/feed/monitor"
	"loomwatch/feed/sim"
	"loomwatch/model"
	"loomwatch/model/health"
)

func envelope(seq int, alias string, price int) string {
	return fmt.Sprintf(`{"id":"e%d","type":"rates.changed","version":"2026-09","sequence":%[1]d,"occurred_at":"1999-12-31T10:00:%02[1]d+05:30",`+
		`"integration":{"id":1,"slug":"acme"},"property":{"doorloom_id":902,"external_id":"%s"},"window":{"from":"2000-01-13","to":"2000-01-13"},`+
		`"data":{"currency":"INR","dates":[{"date":"2000-01-13","base_price":%d}]}}`, seq, alias, price)
}

func rates(seq int, status, alias string, price int) string {
	return fmt.Sprintf(`{"sequence":%d,"status":"%s","event":%s}`+"\n", seq, status, envelope(seq, alias, price))
}

var priceChanges = setting{saved: rates(1, "delivered", "OLD-9", 3100) + rates(2, "superseded", "VILLA-9", 4000) + rates(3, "dead", "VILLA-9", 4500)}

func TestSupportFindsWhatSetAPrice(t *testing.T) {
	story(t, priceChanges, func(u *user) {
		u.types("3")
		u.sees(`VILLA-9 +902 +▲ was OLD-9`)
		u.types("/v9", "enter", "/13 jan", "enter")
		u.sees(`13 +\? +✖ ₹4,500 saw ₹3,100`, `event 3.*the guest probably saw ₹3,100, from event 1`, `availability unknown`)
		u.types("y")
		if ticket := u.clipboard(); !strings.Contains(ticket, "VILLA-9 (902), night of Thursday 13 January 2000") || !strings.Contains(ticket, "₹3,100") {
			u.Errorf("copied %q", ticket)
		}
		u.types("enter")
		u.sees(`3 .*dead.*● ₹4,000 → ₹4,500`, `2 .*superseded.* ₹3,100 → ₹4,000`)
		u.types("enter")
		u.sees(`Properties › VILLA-9 › 13 Jan › Event 3`, `nights +now +was`, `Thu 13 Jan 2000 +₹4,500 +₹4,000`)
		u.types("v")
		u.sees(`"base_price":4500`)
		u.types("vvv")
		u.sees(`against event 2`, `base_price +4000 → 4500`)
		u.types("left")
		u.sees(`base_price +3100 → 4000`)
		u.types("esc", "enter")
		u.sees(`base_price +3100 → 4000`)
		u.types("esc")
		u.sees(`▌ +2 `)
	})
}

func stay(seq, property, booking int, guest, status string) string {
	return fmt.Sprintf(`{"sequence":%d,"status":"delivered","event":{"id":"b%[1]d","type":"booking.changed","version":"2026-09","sequence":%[1]d,`+
		`"occurred_at":"1999-12-31T10:00:00+05:30","property":{"doorloom_id":%d,"master_property_id":902},`+
		`"data":{"id":%d,"status":"%s","check_in":"2000-01-13","check_out":"2000-01-14","guest":{"name":"%s"}}}}`+"\n", seq, property, booking, status, guest)
}

func TestADoubleBookingLeadsTheClustersHistory(t *testing.T) {
	saved := stay(1, 906, 7, "Asha", "confirmed") + stay(2, 902, 8, "Ravi", "confirmed") + stay(3, 902, 9, "Tara", "confirmed") +
		stay(4, 902, 9, "Tara", "cancelled") + rates(5, "delivered", "VILLA-9", 3100)
	story(t, setting{saved: saved}, func(u *user) {
		u.send(tea.WindowSizeMsg{Width: 160, Height: 30})
		u.types("3", "/v9", "enter", "/13th jan", "enter", "enter")
		u.sees(`1 known stay · 4 events`, `Tara confirmed → cancelled`)
		u.types("c")
		u.sees(`2 known stays`, `old → new *\n.*●.*Ravi.*\n.*●.*Asha`)
	})
}

func TestSupportSeesThatAnEventWasSupplied(t *testing.T) {
	story(t, setting{feed: sim.Config{Events: 300}, config: monitor.Config{Targets: []string{"store.db"}, Receiver: true}}, func(u *user) {
		u.server.SetEndpoint(sim.Refusing)
		u.server.Emit(40)
		u.wait(3 * time.Minute)
		u.types("4", "a")
		u.sees(`until you press y`)
		u.types("y")
		u.sees(`events applied`)
		var x health.Undelivered
		for _, x = range u.feed.view.Undelivered {
			if x.Newest && x.Type == model.Rates {
				break
			}
		}
		u.types("enter", "3", fmt.Sprint("/", u.feed.view.Snapshot.PropertyOf(x.Header)), "enter", "/"+x.Stale[0].First.String(), "enter")
		u.sees(`▲ ₹[\d,]+ applied`, `failed.*applied to the receiver`)
		if u.types("y"); !strings.Contains(u.clipboard(), "Since then: applied to the receiver sqlite:store.db by ops") {
			u.Errorf("copied %q", u.clipboard())
		}
	})
}

func TestTheExactBytesAreCopiedAndSaved(t *testing.T) {
	story(t, priceChanges, func(u *user) {
		exact := envelope(3, "VILLA-9", 4500)
		u.types("2", "enter", "y")
		if u.clipboard() != exact {
			u.Errorf("copied %q", u.clipboard())
		}
		u.types("vv", "/PRICE", "enter")
		u.sees(`"base_price": 4500`, `match 1 of 1`)
		u.types("v", "g")
		u.sees(`00000000  7b 22 69 64`)

		must(u, os.WriteFile("event-3.json", []byte("mine"), 0o600))
		u.types("w", "enter")
		u.sees(`Replace the file`)
		if u.types("n"); u.file("event-3.json") != "mine" {
			u.Fatal("a file was replaced unasked")
		}
		if u.types("w", "enter", "y"); u.file("event-3.json") != exact {
			u.Errorf("saved %q", u.file("event-3.json"))
		}
		u.types("esc", "e", "ctrl+u", "list.txt", "enter")
		u.sees(`end the name in`)
		if u.types("ctrl+u", "list.jsonl", "enter"); strings.Count(u.file("list.jsonl"), "\n") != 2 || !strings.Contains(u.file("list.jsonl"), exact) {
			u.Errorf("exported %q", u.file("list.jsonl"))
		}
	})
}

func TestTheListFollowsOrHoldsStill(t *testing.T) {
	story(t, setting{feed: sim.Config{Events: 1000}, options: Options{Query: "status:any"}}, func(u *user) {
		u.sees(`▌ 1000 `, `following`)
		u.server.Emit(2)
		u.sees(`▌ 1002 `)
		u.types("kkk")
		u.server.Emit(50)
		u.sees(`999 of 1,052 · held`, `▌  999 `)
		u.send(tea.MouseMsg{Button: tea.MouseButtonWheelUp})
		u.sees(`▌  996 `)
		u.types("g")
		u.sees(`▌    1 `)
		u.types("G")
		u.sees(`▌ 1052 `, `following`)
	})
}

func TestPickersAndTheBarEditOneQuery(t *testing.T) {
	story(t, setting{feed: sim.Config{Events: 1000}}, func(u *user) {
		u.types("p", "villa-9", "enter", "t", "rat", "enter", "s", "down", "tab", "tab", "enter")
		u.sees(`/ property:902 type:rates status:delivered,pending `, `rates +VILLA-9`)
		u.doesNotSee(`availability|LOFT`)
		u.types("esc", "/ty", "tab", "boo", "tab", "enter")
		u.sees(`/ type:booking `, `booking +VILLA-9 +\S+ \S+ +in `)
		u.types("esc", "/proprety:9", "enter")
		u.sees(`proprety:9.*property:9`)
		u.types("esc", "/", "up", "up", "enter")
		u.sees(`/ type:booking `)
		u.types("esc", "/property:nowhere-1", "enter")
		u.sees(`No match among the events held`, `has not been seen yet`, `Searched 1,000 events`)
	})
}

func TestOnePropertyIsFetchedAheadOfHistory(t *testing.T) {
	story(t, setting{feed: sim.Config{Events: 30000, RateLimit: 60}, options: Options{Query: "property:941"}}, func(u *user) {
		want := 0
		for _, row := range u.server.Rows() {
			if row.Property == 941 && row.Status != "superseded" {
				want++
			}
		}
		u.sees(fmt.Sprintf(` %d events in \d+%% of history`, want))
	})
}

func TestAFailedOrOldPollNeverLooksHealthy(t *testing.T) {
	story(t, setting{feed: sim.Config{Events: 300, Key: "test-key"}}, func(u *user) {
		u.sees(`✓ OK`, `● live`)
		u.server.Fail(sim.Status503, 1000)
		u.sees(`✖ failing`, `HTTP 503`, `UNKNOWN`)
		u.doesNotSee(`● live|in step|flowing|clear`)
		u.server.ClearFaults()
		u.server.Fail(sim.NoFault, 1)
		u.server.Fail(sim.Hang, 1)
		u.sees(`● live`, `▲ no reply`)
		u.server.RotateKey("another")
		u.wait(20 * time.Second)
		u.sees(`Key rejected`)
		u.types("2", "enter", "v")
		u.sees(`SHA-256`)
	})
}

func TestAnOutageRingsAndCanBeAcknowledged(t *testing.T) {
	story(t, setting{feed: sim.Config{Events: 300}}, func(u *user) {
		u.sees(`✓ OK`)
		u.server.SetEndpoint(sim.Refusing)
		u.server.Emit(3)
		u.wait(3 * time.Minute)
		u.sees(`WARNING +Your endpoint`)
		if emitted := u.emitted.String(); !strings.HasSuffix(emitted, "WARNING · loomwatch acme-pms\a\a") || strings.Count(emitted, "\a\a") != 1 {
			u.Errorf("the title and bell: %q", emitted)
		}
		u.types("4")
		u.sees(`Replay after 300`, `nearest stay first \(3\)`)
		u.types("X", "fixed by hand", "enter")
		u.sees(`✓ OK`, `acknowledged by ops at .*: fixed by hand`)
		u.types("u")
		u.sees(`WARNING`, `nearest stay first \(1\)`)
	})
}

func TestARefusingEndpointIsNotFlowing(t *testing.T) {
	story(t, setting{feed: sim.Config{Events: 300}}, func(u *user) {
		u.server.SetEndpoint(sim.Refusing)
		u.server.Emit(3)
		u.wait(3 * time.Hour)
		u.sees(`CRITICAL`, `nothing accepted for 3h00m`)
		u.doesNotSee(`flowing`)
		u.server.SetEndpoint(sim.Healthy)
		u.server.Emit(1)
		u.sees(`accepting again`)
	})
}

func TestARejectedKeyVouchesForNoProperty(t *testing.T) {
	story(t, setting{feed: sim.Config{Events: 300, Key: "another"}}, func(u *user) {
		u.sees(`Key rejected`)
		for _, screen := range []string{"1", "3", "4"} {
			u.types(screen)
			u.doesNotSee(`(?i)no property is|nothing is at risk`)
		}
	})
}

func TestSavedFilesHaveOneClock(t *testing.T) {
	saved := rates(1, "failed", "VILLA-9", 3100) + rates(41, "failed", "VILLA-9", 3200)
	story(t, setting{saved: saved}, func(u *user) {
		u.types("4")
		u.sees(`failed.* 40s`)
	})
}

func TestApplyPreviewsThenAsks(t *testing.T) {
	story(t, setting{feed: sim.Config{Events: 50, Expired: 10}}, func(u *user) {
		const store = "archive/store-12.sqlite"
		u.types("a")
		u.sees(`Events 1–10 are gone`)
		u.types("y", "g")
		u.sees(`would be applied`, `until you press y`)
		if _, err := os.Stat(store); err == nil {
			u.Fatal("the preview made the store")
		}
		u.types("f")
		u.sees(`following into store-12`)
		u.types("esc")
		u.server.Emit(5)
		u.sees(`head 65`, `store-12\S* +0 behind`, `accepted gaps 1–10`)
		u.types("a", "c")
		u.sees(`cursor moved to 65`)
		u.types("enter")
		u.server.Emit(1)
		u.wait(5 * time.Minute)
		u.sees(`1 behind.*not following`, `✓ OK`)
	})
}

func TestReadOnlyTakesAwayTheKeysThatWrite(t *testing.T) {
	story(t, setting{feed: sim.Config{Events: 50}, options: Options{ReadOnly: true}, config: monitor.Config{Targets: []string{"store.db"}}}, func(u *user) {
		u.doesNotSee(`a apply`)
		u.types("a")
		u.sees(`--read-only`)
		u.types("?")
		u.doesNotSee(`apply events`)
	})
}

func TestAStretchOfTheTimelineFiltersTheEvents(t *testing.T) {
	story(t, priceChanges, func(u *user) {
		u.types("5", " ", "g")
		u.sees(`3 events`)
		u.types("z", "enter")
		u.sees(`/ since:1999-12-31T\S+ until:1999-12-31T\S+ status:any`, `3 events`)
	})
}

func TestTimesNameTheirZone(t *testing.T) {
	story(t, priceChanges, func(u *user) {
		u.types("2")
		u.sees(`time UTC`, `31 Dec 04:30:03`)
		u.types("zz")
		u.sees(`time IST`, `31 Dec 10:00:03`)
	})
}
