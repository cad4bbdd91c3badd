package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"loomwatch/feed/monitor"
	"loomwatch/model"
	"loomwatch/model/query"
	"loomwatch/ui/text"
)

func newPrune() *cobra.Command {
	var src source
	var before string
	var force bool
	cmd := &cobra.Command{
		Use:   "prune --before AGE",
		Short: "Drop old events from the archive for good",
		Long: "Drop old events from the archive for good: they are not read again. Open and at-risk events stay, with the\n" +
			"later events that overlap them. It works on the archive alone and sends no request.",
		Example: "  loomwatch prune --before 180d",
		Args:    noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if before == "" || len(src.Files) > 0 {
				return usage("prune needs --before, such as 180d or 2026-10-01, and takes no --file")
			}
			cutoff, err := query.Since(before, time.Now())
			if err != nil {
				return usage("--before %w", err)
			}
			if cutoff.Time().After(time.Now()) {
				return usage("--before %q is in the future", before)
			}
			src.Offline = true
			return src.with(cmd, func(_ context.Context, m *monitor.Monitor) error {
				dropped, kept, err := m.Prune(cutoff.Time(), force)
				if err != nil {
					return err
				}
				if kept > 0 {
					note("Kept %s that still matter: open, at risk, or overlapping such an event. --force drops them too.", model.Count(kept, "older event"))
				}
				s := m.Snapshot()
				return output(fmt.Sprintf("Dropped %s from before %s; the archive of %s holds %s.\n",
					model.Count(dropped, "event"), text.Time(cutoff, time.Local), text.Safe(s.Integration.Slug), model.Number(s.Len())))
			})
		},
	}
	cmd.Flags().StringVar(&before, "before", "", "drop events older than `AGE`, or from before a date")
	cmd.Flags().BoolVar(&force, "force", false, "drop open and at-risk events too")
	src.flags(cmd)
	return cmd
}
