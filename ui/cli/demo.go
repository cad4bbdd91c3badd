package cli

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"loomwatch/feed/monitor"
	"loomwatch/feed/sim"
	"loomwatch/model/health"
	"loomwatch/ui"
)

// The demo's outage lasts half a minute, so its thresholds are seconds.
var demoThresholds = health.Thresholds{Warn: 6 * time.Second, Critical: 15 * time.Second}

func newDemo() *cobra.Command {
	var options ui.Options
	var seed uint64
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Run the monitor on a simulated feed, with no key",
		Long: "Run the monitor on a simulated feed with a month of history. Within a minute it plays healthy traffic,\n" +
			"an endpoint outage and the recovery. Then its application silently loses some prices: press 4, a and y\n" +
			"to repair them. Its archive is thrown away afterwards.",
		Example: "  loomwatch demo --theme light",
		Args:    noArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return demo(cmd.Context(), seed, options) },
	}
	screenFlags(cmd, &options)
	cmd.Flags().Uint64Var(&seed, "seed", 1, "the `NUMBER` that the simulated feed comes from")
	return cmd
}

func demo(ctx context.Context, seed uint64, options ui.Options) (err error) {
	dir, err := os.MkdirTemp("", "loomwatch-demo-")
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, os.RemoveAll(dir)) }()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	feed := sim.Demo(seed)
	feed.WarmUp = 6 * time.Minute // the charts open on the last five
	application := &demoApplication{
		feed: sim.New(feed), cursorFile: filepath.Join(dir, "cursor"), pricesFile: filepath.Join(dir, "prices.csv"),
		losesFrom: time.Now().Add(demoLosesAfter), taken: map[int64]bool{}, prices: map[demoNight]demoPrice{},
		lost: map[int64]bool{},
	}
	if err := application.catchUp(); err != nil {
		return cmp.Or(err, listener.Close())
	}
	server, base := http.NewServeMux(), "http://"+listener.Addr().String()
	server.Handle("/", application.feed)
	server.Handle("/webhooks/doorloom", application)

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() error { return serve(ctx, listener, server) })
	g.Go(func() error {
		for {
			select {
			case <-ctx.Done():
				return nil
			case <-time.After(time.Second):
				if err := application.catchUp(); err != nil {
					return err
				}
			}
		}
	})
	g.Go(func() error {
		defer stop()
		options.Demo = true
		return show(ctx, monitor.Config{
			URL: base + "/v1", Key: "demo-key", Archive: dir,
			Consumers: []string{"pms=file:" + application.cursorFile}, Limits: demoThresholds, Who: who(),
			Targets: []string{base + "/webhooks/doorloom"}, Receiver: true,
			Verify: monitor.VerifyConfig{Nights: "file:" + application.pricesFile, Every: 5 * time.Second},
		}, options)
	})
	return g.Wait()
}
