package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"loomwatch/feed/monitor"
	"loomwatch/model"
)

func newSync() *cobra.Command {
	var s service
	var forget bool
	cmd := &cobra.Command{
		Use:   "sync",
		Short: "Bring the archive fully up to date, or run as a service that pages",
		Long: "Bring the archive fully up to date, statuses too. What is settled is never downloaded again.\n" +
			"With --follow it is the service: it watches the consumers, pages, and gives every viewer its verdict.",
		Example: `  loomwatch sync
  loomwatch sync --follow --archive /srv/loomwatch --notify slack:@/etc/loomwatch/slack.url
  loomwatch sync --all --notify-test`,
		Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case forget && (s.Follow || s.test || s.all):
				return usage("--forget-service goes with none of --follow, --notify-test and --all")
			case (s.Offline || len(s.Files) > 0) && !forget && !s.test:
				return usage("sync reads from Doorloom, so it takes neither --offline nor --file")
			case s.Follow || s.test:
				return s.run(cmd)
			}
			for _, name := range serviceOnly {
				if settingsOf(cmd).typed[name] {
					return usage("--%s is for the service: add --follow", name)
				}
			}
			if err := s.settle(cmd); err != nil {
				return err
			}
			s.Consumers, s.Targets, s.Receiver, s.Verify = nil, nil, false, monitor.VerifyConfig{}
			if forget {
				return open(cmd.Context(), s.Config, forgetServices)
			}
			return open(cmd.Context(), s.Config, syncOnce)
		},
	}
	cmd.Flags().BoolVar(&s.Follow, "follow", false, "keep it up to date until stopped, logging each change of the verdict")
	cmd.Flags().BoolVar(&forget, "forget-service", false, "a service that has stopped is gone for good, so stop missing it")
	s.flags(cmd, "")
	return cmd
}

func forgetServices(_ context.Context, m *monitor.Monitor) error {
	n, err := m.ForgetServices()
	if err == nil {
		note("Forgot %s.", model.Count(n, "stopped service"))
	}
	return err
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
