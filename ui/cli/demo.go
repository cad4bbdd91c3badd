package cli

import (
	"cmp"
	"context"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"loomwatch/feed/monitor"
	"loomwatch/feed/sim"
	"loomwatch/model"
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
			"an endpoint outage and the recovery. Its archive and store are thrown away afterwards.",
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
	server, cursor := sim.New(feed), filepath.Join(dir, "cursor")
	if err := writeHighWaterMark(server, cursor); err != nil {
		return cmp.Or(err, listener.Close())
	}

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
				if err := writeHighWaterMark(server, cursor); err != nil {
					return err
				}
			}
		}
	})
	g.Go(func() error {
		defer stop()
		options.Demo = true
		return show(ctx, monitor.Config{
			URL: "http://" + listener.Addr().String() + "/v1", Key: "demo-key", Archive: dir,
			Consumers: []string{"pms=file:" + cursor}, Limits: demoThresholds, Who: who(),
		}, options)
	})
	return g.Wait()
}

// writeHighWaterMark plays the application, which notes the newest event it got.
func writeHighWaterMark(server *sim.Server, path string) error {
	for _, row := range slices.Backward(server.Rows()) {
		if model.ParseStatus(row.Status) == model.Delivered {
			err := os.WriteFile(path+".new", strconv.AppendInt(nil, row.Sequence, 10), 0o600)
			return cmp.Or(err, os.Rename(path+".new", path))
		}
	}
	return nil
}
