package cli

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"loomwatch/feed/monitor"
	"loomwatch/model"
	"loomwatch/model/query"
	"loomwatch/ui/text"
)

func newReport() *cobra.Command {
	var src source
	var since, until string
	var redact bool
	cmd := &cobra.Command{
		Use:     "report",
		Short:   "Write an incident summary in Markdown",
		Long:    "Write each incident's start, end, peak backlog, properties and bookings, the actions taken and what is still at risk.",
		Example: "  loomwatch report --since 2026-10-01 --until 2026-10-02 > incident.md",
		Args:    noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if _, _, err := reportPeriod(since, until, time.Now()); err != nil {
				return err
			}
			return src.with(cmd, func(ctx context.Context, m *monitor.Monitor) error {
				if err := reading(m, func() error { return m.Sync(ctx) }); err != nil {
					return err
				}
				v := m.View()
				from, to, err := reportPeriod(since, until, v.Now)
				if err != nil {
					return err
				}
				if oldest, _ := v.Snapshot.Period(); from == 0 {
					from = min(cmp.Or(oldest, to), to)
				}
				report, err := text.Report(ctx, v.Assessment, v.Catalog(), v.Reader(), from, to, time.Local, redact)
				if err != nil {
					return err
				}
				return output(report)
			})
		},
	}
	cmd.Flags().StringVar(&since, "since", "", "start at `T`: an age such as 6h, a date or a time (default: the oldest event)")
	cmd.Flags().StringVar(&until, "until", "now", "end at `T`")
	cmd.Flags().BoolVar(&redact, "redact", false, "mask people's notes, which may name guests")
	src.thresholdFlags(cmd)
	src.flags(cmd)
	return cmd
}

// reportPeriod reads --since and --until. Without the first, from is 0.
func reportPeriod(since, until string, now time.Time) (from, to model.Stamp, err error) {
	if to, err = query.Until(until, now); err != nil {
		return 0, 0, usage("--until %w", err)
	}
	if since != "" {
		if from, err = query.Since(since, now); err != nil {
			return 0, 0, usage("--since %w", err)
		}
	}
	if from > to {
		return 0, 0, usage("--since is after --until")
	}
	return from, to, nil
}
