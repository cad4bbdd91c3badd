package monitor

import (
	"context"
	"fmt"
	"testing"
	"time"

	"loomwatch/feed/sim"
)

func TestCommandsInALoopLeaveProductionItsRequests(t *testing.T) {
	status := func(d *desk) error {
		ctx, cancel := context.WithTimeout(d.Context(), 9*time.Second)
		defer cancel()
		_, err := d.QuickStatus(ctx)
		return err
	}
	show := func(d *desk) error {
		_, err := d.Lookup(d.Context(), "5")
		return err
	}
	for name, c := range map[string]struct {
		command  func(*desk) error
		pause    time.Duration
		followed bool
	}{
		"show with no pause":       {show, 10 * time.Millisecond, false},
		"status twice a second":    {status, 500 * time.Millisecond, false},
		"watch status":             {status, 2 * time.Second, false},
		"watch status and a watch": {status, 2 * time.Second, true},
	} {
		for _, phase := range []time.Duration{0, 10 * time.Second, 40 * time.Second} {
			t.Run(fmt.Sprint(name, " ", phase), func(t *testing.T) {
				story(t, sim.Config{Events: 300, Rate: 1, RateLimit: 60, Latency: 50 * time.Millisecond}, func(d *desk) {
					d.once(Config{}, func(d *desk) { d.ok(d.Sync(d.Context())) })
					time.Sleep(3 * time.Minute)
					// A little over the promised 25, since a real client is never quite even.
					d.doorloom.SetProduction(sim.Production{PerMinute: 27})
					time.Sleep(phase)
					if c.followed {
						d.open(Config{Follow: true})
					}
					runs, failed := 0, 0
					for end := time.Now().Add(4 * time.Minute); time.Now().Before(end); runs++ {
						d.once(Config{}, func(d *desk) {
							if c.command(d) != nil {
								failed++
							}
						})
						time.Sleep(c.pause)
					}
					_, refused := d.doorloom.ProductionRequests()
					d.Logf("%d runs, %d failed, %d requests", runs, failed, len(d.doorloom.Requests()))
					d.same("production's 429s, and runs that failed", []int{refused, failed}, []int{0, 0})
				})
			})
		}
	}
}
