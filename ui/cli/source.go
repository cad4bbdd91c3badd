package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"runtime/debug"

	"github.com/adrg/xdg"
	"github.com/spf13/cobra"

	"loomwatch/feed/monitor"
	"loomwatch/model"
)

// source is the flags that say where events come from and how they are judged.
type source struct{ monitor.Config }

func (s *source) archiveFlags(cmd *cobra.Command) {
	cmd.Flags().SortFlags = false
	cmd.Flags().StringVar(&s.Archive, "archive", "", "keep archives in `DIR` (LOOMWATCH_ARCHIVE; default: your data directory)")
	cmd.Flags().StringVar(&s.Integration, "integration", "", "offline, the archive to use: a `SLUG`, id or file name")
}

func (s *source) flags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&s.URL, "url", "", "the API's base `URL`, up to /v1 (DOORLOOM_API_URL; default: Doorloom's)")
	f.StringVar(&s.KeyFile, "key-file", "", "read the API key from `PATH` instead of DOORLOOM_API_KEY")
	f.Float64Var(&s.MaxRPM, "max-rpm", 0, "send at most `N` requests a minute (default: half of the rate limit)")
	s.archiveFlags(cmd)
	f.BoolVar(&s.Offline, "offline", false, "use the archive alone, with no key")
	f.StringArrayVar(&s.Files, "file", nil, "read saved events from `PATH` instead; repeatable; - is stdin")
}

func (s *source) thresholdFlags(cmd *cobra.Command) {
	cmd.Flags().DurationVar(&s.Limits.Warn, "warn-after", model.DefaultThresholds.Warn, "the `AGE` at which waiting is a warning")
	cmd.Flags().DurationVar(&s.Limits.Critical, "critical-after", model.DefaultThresholds.Critical, "the `AGE` at which it is critical")
}

func (s *source) watchFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringArrayVar(&s.Consumers, "consumer", nil, "watch a cursor, `NAME=SOURCE`: a number, file:PATH or cmd:COMMAND; repeatable")
	f.StringArrayVar(&s.Targets, "target", nil, "watch the store or handler at `URL` (LOOMWATCH_TARGET); repeatable")
	f.BoolVar(&s.Receiver, "receiver", false, "your application reads the SQL target, so what it holds is not at risk")
	s.thresholdFlags(cmd)
}

// settle checks the flags and fills in the rest from the environment.
func (s *source) settle(cmd *cobra.Command) error {
	given := cmd.Flags().Changed
	switch limits := &s.Limits; {
	case given("max-rpm") && !(s.MaxRPM >= 0.01):
		return usage("--max-rpm must be above 0")
	case s.Integration != "" && !s.Offline:
		return usage("--integration needs --offline: otherwise the key decides")
	case cmd.Flags().Lookup("warn-after") == nil:
	case limits.Warn <= 0 || limits.Critical <= 0:
		return usage("--warn-after and --critical-after must be above 0")
	case limits.Critical < limits.Warn && given("warn-after") && given("critical-after"):
		return usage("--critical-after must not be shorter than --warn-after")
	case given("warn-after"):
		limits.Critical = max(limits.Critical, limits.Warn)
	default:
		limits.Warn = min(limits.Critical, limits.Warn)
	}
	env(&s.URL, "DOORLOOM_API_URL")
	env(&s.Key, "DOORLOOM_API_KEY")
	env(&s.Secret, "DOORLOOM_WEBHOOK_SECRET")
	env(&s.Archive, "LOOMWATCH_ARCHIVE")
	s.Archive = cmp.Or(s.Archive, filepath.Join(xdg.DataHome, "loomwatch"))
	if url := os.Getenv("LOOMWATCH_TARGET"); url != "" && len(s.Targets) == 0 && cmd.Flags().Lookup("target") != nil {
		s.Targets = []string{url}
	}
	s.Stdin, s.Who = os.Stdin, who()
	return nil
}

// who is the person to credit with an action, also behind sudo.
func who() string {
	name := cmp.Or(os.Getenv("SUDO_USER"), os.Getenv("USER"))
	if name == "" {
		if u, err := user.Current(); err == nil {
			name = u.Username
		}
	}
	return cmp.Or(name, "unknown")
}

// with opens the source for as long as use runs.
func (s *source) with(cmd *cobra.Command, use func(context.Context, *monitor.Monitor) error) error {
	if err := s.settle(cmd); err != nil {
		return err
	}
	return open(cmd.Context(), s.Config, use)
}

// The index has no pointers, so collecting is cheap however large it is. What
// matters is memory for a monitor that runs for days, and time for a one-shot,
// whose small heap would otherwise be collected every few pages.
const (
	monitorGCPercent = 25
	oneShotHeadroom  = 96 << 20
)

func open(ctx context.Context, config monitor.Config, use func(context.Context, *monitor.Monitor) error) error {
	if config.Follow {
		debug.SetGCPercent(monitorGCPercent)
	} else {
		// Never touched, so it costs address space only.
		defer runtime.KeepAlive(make([]byte, oneShotHeadroom))
	}
	m, err := monitor.Open(ctx, config)
	if err != nil {
		return err
	}
	for _, warning := range m.Warnings() {
		note("warning: %s", warning)
	}
	err = use(ctx, m)
	if notice := m.Link().Notice; notice != "" && !config.Follow {
		note("%s", notice)
	}
	if config.Follow && ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = nil // a signal is how following ends
	}
	return cmp.Or(err, m.Close())
}
