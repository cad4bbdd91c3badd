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
		u.sees(`≠₹[\d,]+`, `≠ yours ₹1,234`)

		u.types("4", "X", "known", "enter")
		u.sees(`✓ OK`, `(?s)Handled.*≠ drifted`)
		u.doesNotSee(`Drift: your`)
	})
}
