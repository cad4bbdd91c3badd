package ui

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"loomwatch/feed/monitor"
	"loomwatch/feed/sim"
	"loomwatch/model"
)

func TestDriftIsListedMarkedAndAcknowledged(t *testing.T) {
	config := monitor.Config{Receiver: true, Verify: monitor.VerifyConfig{Nights: "file:prices.csv"}}
	story(t, setting{feed: sim.Config{Events: 300}, config: config}, func(u *user) {
		u.wait(10 * time.Minute)
		u.sees(`✓ OK`)
		u.types("4", "v")
		u.sees(`prices.csv`)

		s, tonight := u.feed.view.Snapshot, model.Tonight(time.Now())
		var property int64
		var night model.Night
		for e := range s.Entries(model.Everything) {
			if e.Type == model.Rates && e.Status == model.Delivered && e.Nights().Last() > tonight {
				property, night = s.PropertyOf(e.Header), e.Nights().Last()
			}
		}
		must(t, os.WriteFile("prices.csv", fmt.Appendf(nil, "property_id,night,base_price\n%d,%s,1234\n", property, night), 0o600))
		u.types("v")
		u.sees(`WARNING`, `Drift: your application`, `≠ drifted .*base_price [\d,]+, yours 1,234`)

		u.types("enter")
		u.sees(`Yours +NOT IN YOUR APPLICATION`)
		u.types("esc", "2", "/is:drifted", "enter")
		u.sees(`≠ drifted +rates`)

		u.types("3", fmt.Sprint("/", property), "enter", "/"+night.String(), "enter")
		u.sees(`≠ ₹[\d,]+ yours ₹1,234`)
		u.types("y", "y")
		if ticket := u.clipboard(); !strings.Contains(ticket, "NOT IN YOUR APPLICATION when last verified: yours ₹1,234") {
			t.Errorf("the ticket is silent on the drift:\n%s", ticket)
		}

		u.types("esc", "3", "esc", "v", "/is:drifted night:"+night.String(), "enter")
		u.sees(`≠₹[\d,]+`, `rates +≠ ₹[\d,]+ yours ₹1,234`)

		u.types("4", "X", "known", "enter")
		u.sees(`✓ OK`, `(?s)Handled.*≠ drifted`)
		u.doesNotSee(`Drift: your`)
	})
}

func verifying() monitor.Config {
	return monitor.Config{
		Profile: "prod", Receiver: true, Verify: monitor.VerifyConfig{Nights: "file:prices.csv"},
		Targets: []string{"http://127.0.0.1/hook"}, HandlerTransport: agreeable{},
	}
}

// losesPrices verifies an application that has ₹4,500 on a few nights of the last two
// properties whose prices for the coming weeks were changed.
func (u *user) losesPrices() {
	u.wait(10 * time.Minute)
	s, tonight := u.feed.view.Snapshot, model.Tonight(time.Now())
	table, lost := []byte("property_id,night,base_price\n"), map[int64]bool{}
	for e := range s.Backward(model.Everything) {
		id, nights := s.PropertyOf(e.Header), e.Nights()
		soon := nights.First == tonight+1 && nights.Count >= 3
		if e.Type == model.Rates && e.Status == model.Delivered && soon && !lost[id] && len(lost) < 2 {
			lost[id] = true
			for night := range model.Night(4) {
				table = fmt.Appendf(table, "%d,%s,4500\n", id, tonight+night)
			}
		}
	}
	must(u, os.WriteFile("prices.csv", table, 0o600))
	u.types("4", "v")
	u.sees(`Drift: your application`)
}

func TestDriftShowsOnEveryScreenAtEverySize(t *testing.T) {
	story(t, setting{feed: sim.Config{Seed: 1, Events: 600, Properties: 8}, config: verifying()}, func(u *user) {
		u.losesPrices()
		u.resizes(200, 55)
		u.sees(`nights +now +yours +was`, `₹[\d,]+ +≠ ₹4,500`)
		for _, size := range [][2]int{{200, 55}, {120, 35}, {80, 24}} {
			u.resizes(size[0], size[1])
			u.types("1")
			u.sees(`affected +2 properties have drifted: \S+, \S+\.`, `verify +≠ \d+ drifted`, `≠≠≠`)
			u.types("3")
			u.sees(`at risk↓ +drifted`, `≠ \d+ `)
			u.types("4", "C")
			u.sees(`rates +≠ ₹[\d,]+ yours ₹4,500`, `(?s)yours ₹4,500.*\d{4} ─`)
			u.types("enter")
			u.sees(`≠ drifted +rates`)
			u.types("esc", "esc")
		}
		u.types("X", "known", "enter", "2")
		u.sees(`✓ OK +Acknowledged: your application still differs in \d+ values\.`)
	})
}
