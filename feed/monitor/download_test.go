package monitor

import (
	"testing"
	"time"

	"loomwatch/feed/sim"
)

func TestTheTimeLeftOfADownloadComesTrue(t *testing.T) {
	for name, production := range map[string]sim.Production{
		"alone":             {},
		"beside production": {PerMinute: 35, Burst: true},
	} {
		t.Run(name, func(t *testing.T) {
			story(t, sim.Config{Events: 20000, RateLimit: 60}, func(d *desk) {
				d.doorloom.SetProduction(production)
				d = d.open(Config{Follow: true})
				v := d.until(time.Minute, "a tenth of history", func(v *View) bool { return v.History() >= 10 })
				if _, known := v.DownloadLeft(v.UnreadSizes); !known {
					d.Error("there is no estimate at the start")
				}
				v = d.until(5*time.Minute, "half of history", func(v *View) bool { return v.History() >= 50 })
				left, _ := v.DownloadLeft(v.UnreadSizes)
				end := d.until(10*time.Minute, "all of it", func(v *View) bool { return v.History() == 100 })
				took := end.Now.Sub(v.Now)
				d.Logf("it said %s, and took %s", left, took)
				if (left - took).Abs() > took/4 {
					d.Fail()
				}
				if _, known := end.DownloadLeft(end.UnreadSizes); known {
					d.Error("there is still an estimate at the end")
				}
			})
		})
	}
}
