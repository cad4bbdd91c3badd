package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"loomwatch/feed/monitor"
	"loomwatch/model"
)

func newSync() *cobra.Command {
	var src source
	cmd := &cobra.Command{
		Use:     "sync",
		Short:   "Bring the archive fully up to date",
		Long:    "Bring the archive fully up to date, statuses too. What is settled is never downloaded again.",
		Example: "  loomwatch sync\n  loomwatch sync --follow --archive /srv/loomwatch",
		Args:    noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if src.Offline || len(src.Files) > 0 {
				return usage("sync reads from Doorloom, so it takes neither --offline nor --file")
			}
			return src.with(cmd, func(ctx context.Context, m *monitor.Monitor) error {
				if src.Follow {
					return logChanges(ctx, m, newLogger())
				}
				return syncOnce(ctx, m)
			})
		},
	}
	cmd.Flags().BoolVar(&src.Follow, "follow", false, "keep it up to date until stopped, logging each change of the verdict")
	src.thresholdFlags(cmd)
	src.flags(cmd)
	return cmd
}

func syncOnce(ctx context.Context, m *monitor.Monitor) error {
	began := time.Now()
	if err := reading(m, func() error { return m.Sync(ctx) }); err != nil {
		return err
	}
	s := m.Snapshot()
	note("Synced in %s: the archive holds %s and the head is %s.",
		time.Since(began).Round(10*time.Millisecond), model.Count(s.Len(), "event"), model.Sequence(s.Head))
	if gaps := s.Gaps(); len(gaps) > 0 {
		note("Gap: events %s.", model.Gap(gaps))
	}
	noteUnread(s.Unread())
	return nil
}

func noteUnread(unread model.Ranges) {
	if len(unread) > 0 {
		note("Still unread: events %s. The next sync asks for them again.", unread)
	}
}
