package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"loomwatch/feed/monitor"
	"loomwatch/feed/sim"
)

// What the simulator can hold in about 12 GB.
const (
	maxSimEvents     = 10_000_000
	maxSimProperties = 100_000
	maxSimHorizon    = 730
	maxSimRate       = 100_000
)

func newSim() *cobra.Command {
	var c sim.Config
	var listen, scenario string
	cmd := &cobra.Command{
		Use:   "sim",
		Short: "Serve a simulated Doorloom feed",
		Long:  "Serve a simulated Doorloom feed over HTTP. It accepts any key.",
		Example: `  loomwatch sim --listen 127.0.0.1:8787 --scenario refusing
  DOORLOOM_API_KEY=any loomwatch --url http://127.0.0.1:8787/v1`,
		Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			inRange := c.Events >= 0 && c.Events <= maxSimEvents && c.Properties > 0 && c.Properties <= maxSimProperties &&
				c.Rate >= 0 && c.Rate <= maxSimRate && c.FaultRate >= 0 && c.FaultRate <= 1 && c.Expired >= 0 && c.Expired < 1<<62 &&
				c.RateLimit >= 0 && c.Latency >= 0 && c.Horizon >= sim.MinHorizon && c.Horizon <= maxSimHorizon
			if !inRange {
				return usage("the limits are --events 0–%d, --properties 1–%d, --horizon %d–%d, --rate 0–%d, "+
					"--fault-rate 0–1 and --expired 0–2^62, and nothing is negative",
					maxSimEvents, maxSimProperties, sim.MinHorizon, maxSimHorizon, maxSimRate)
			}
			if scenario != "" {
				if c, err = sim.Scenario(scenario, c); err != nil {
					return monitor.Usage(err)
				}
			}
			listener, err := listenOn(listen)
			if err != nil {
				return err
			}
			server := sim.New(c)
			note("Serving http://%s/v1 with any key; the head is %d.", listener.Addr(), server.Head())
			return serve(cmd.Context(), listener, server)
		},
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVar(&listen, "listen", "127.0.0.1:8787", "listen on `ADDR`")
	f.StringVar(&scenario, "scenario", "", "play the situation `NAME`: "+strings.Join(sim.Scenarios(), ", "))
	f.Uint64Var(&c.Seed, "seed", 1, "the `NUMBER` that the feed comes from")
	f.IntVar(&c.Events, "events", 10_000, "start with `N` events of history")
	f.Int64Var(&c.Expired, "expired", 0, "start with `N` earlier events already expired")
	f.IntVar(&c.Properties, "properties", 40, "have `N` properties")
	f.IntVar(&c.Horizon, "horizon", sim.DefaultHorizon, "let events reach `N` nights ahead")
	f.Float64Var(&c.Rate, "rate", 1, "add `N` events a second")
	f.IntVar(&c.RateLimit, "rate-limit", 0, "allow `N` requests a minute (default: no limit)")
	f.DurationVar(&c.Latency, "latency", 0, "hold each reply for `TIME`")
	f.Float64Var(&c.FaultRate, "fault-rate", 0, "give this `SHARE` of requests a random fault")
	return cmd
}
