package sim

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

const demoRate = 3

// Demo is a month of history followed by a two-minute loop: healthy until
// second 10, refusing until second 38, and fully recovered by second 52.
func Demo(seed uint64) Config {
	return Config{
		Seed:       seed,
		Properties: 40,
		Events:     30_000,
		Span:       29 * oneDay,
		Rate:       demoRate,
		RateLimit:  6000,
		Latency:    20 * time.Millisecond,
		Script: []Phase{
			{For: 10 * time.Second},
			{For: 28 * time.Second, Endpoint: Refusing, Drill: true},
			{For: 82 * time.Second},
		},
	}
}

// Scenarios lists the names that Scenario accepts.
func Scenarios() []string {
	return []string{"healthy", "demo", "refusing", "queue-stuck", "one-property", "one-type", "burst", "quiet", "flaky"}
}

// Scenario returns base with the named situation in place of its script.
// Settings that the situation needs, such as a rate, are filled in only where
// base leaves them zero. The four kinds of delivery trouble start at once and
// do not end.
func Scenario(name string, base Config) (Config, error) {
	c := base
	c.Script = nil
	c.Rate = cmp.Or(c.Rate, demoRate)
	switch name {
	case "healthy":
	case "demo":
		demo := Demo(c.Seed)
		c.Script = demo.Script
		c.Events = cmp.Or(c.Events, demo.Events)
		c.RateLimit = cmp.Or(c.RateLimit, demo.RateLimit)
		c.Latency = cmp.Or(c.Latency, demo.Latency)
	case "refusing":
		c.Script = []Phase{{Endpoint: Refusing}}
	case "queue-stuck":
		c.Script = []Phase{{Endpoint: QueueStuck}}
	case "one-property":
		c.Script = []Phase{{Endpoint: OneProperty}}
	case "one-type":
		c.Script = []Phase{{Endpoint: OneType}}
	case "burst":
		c.Script = []Phase{{For: 10 * time.Second}, {For: 5 * time.Second, Surge: 100}, {For: 105 * time.Second}}
	case "quiet":
		c.Rate = 0
	case "flaky":
		c.FaultRate = cmp.Or(c.FaultRate, 0.2)
		c.Jitter = cmp.Or(c.Jitter, 300*time.Millisecond)
	default:
		return Config{}, fmt.Errorf("unknown scenario %q: choose one of %s", name, strings.Join(Scenarios(), ", "))
	}
	return c, nil
}
