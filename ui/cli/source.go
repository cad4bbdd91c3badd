package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/user"
	"strings"

	"github.com/spf13/cobra"

	"loomwatch/feed/monitor"
	"loomwatch/model/health"
	"loomwatch/ui/text"
)

// The environment variables. Each gives way to its flag, if it has one.
const (
	envKey     = "DOORLOOM_API_KEY"
	envURL     = "DOORLOOM_API_URL"
	envSecret  = "DOORLOOM_WEBHOOK_SECRET"
	envArchive = "LOOMWATCH_ARCHIVE"
	envConfig  = "LOOMWATCH_CONFIG"
	envTarget  = "LOOMWATCH_TARGET"
)

// source is the flags that say where events come from and how they are judged.
type source struct {
	monitor.Config
	configPath string // of the profile's file
}

func (s *source) flags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.SortFlags = false
	profileFlags(cmd)
	f.StringVar(&s.URL, "url", "", "the API's base `URL`, up to /v1 (DOORLOOM_API_URL; default: Doorloom's)")
	f.StringVar(&s.KeyFile, "key-file", "", "read the API key from `PATH` instead of DOORLOOM_API_KEY")
	f.Float64Var(&s.MaxRPM, "max-rpm", 0, "send at most `N` requests a minute (default: half of the rate limit)")
	f.StringVar(&s.Archive, "archive", "", "keep archives in `DIR` (LOOMWATCH_ARCHIVE; default: your data directory)")
	f.BoolVar(&s.Offline, "offline", false, "use the archive alone, with no key")
	f.StringVar(&s.Integration, "integration", "", "take no events but those of `SLUG`, or of an id; offline, also an archive's file name")
	f.StringArrayVar(&s.Files, "file", nil, "read saved events instead: one `PATH` or several, a directory, or - for stdin")
}

func (s *source) thresholdFlags(cmd *cobra.Command) {
	s.Limits = health.DefaultThresholds
	f := cmd.Flags()
	f.Var((*duration)(&s.Limits.Warn), "warn-after", "waiting for `TIME`, such as 90s or 1h, is a warning")
	f.Var((*duration)(&s.Limits.Critical), "critical-after", "waiting for `TIME` is critical")
	f.Var(quietAfter{(*duration)(&s.Limits.Quiet)}, "quiet-after",
		"no event for `TIME` is a warning, or off (default: from the feed's history)")
}

func (s *source) watchFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringArrayVar(&s.Consumers, "consumer", nil, "watch a cursor, `NAME=SOURCE`: a number, sql:…, file:… or cmd:…; repeatable")
	s.databaseFlag(cmd)
	f.StringArrayVar(&s.Targets, "target", nil, "watch the store or handler at `URL` (LOOMWATCH_TARGET); repeatable")
	f.BoolVar(&s.Receiver, "receiver", false, "the target is your production application's; of several, the one store is")
	s.thresholdFlags(cmd)
}

// handlerFlags go on every command that can send to a webhook handler.
func (s *source) handlerFlags(cmd *cobra.Command) {
	f, h := cmd.Flags(), &s.Handlers
	h.Timeout = monitor.DefaultTimeout
	f.StringVar(&h.SecretFile, "webhook-secret-file", "", "sign requests with the secret in `PATH` instead of DOORLOOM_WEBHOOK_SECRET")
	f.StringArrayVar(&h.Headers, "header", nil, "send a handler this `HEADER`: 'Name: value', or @FILE with one a line; repeatable")
	f.Float64Var(&h.Rate, "rate", monitor.DefaultRate, "send a handler at most `N` requests a second")
	f.Var((*duration)(&h.Timeout), "timeout", "wait `TIME` for each of a handler's replies")
}

// settle checks the flags and fills in the rest from the environment.
func (s *source) settle(cmd *cobra.Command) error {
	given := cmd.Flags().Changed
	// A script's unset variable must not fall back on production's URL, key or archive.
	for _, name := range []string{"url", "key-file", "archive", "integration", "webhook-secret-file", "db", "nights", "bookings", "received"} {
		if given(name) && strings.TrimSpace(cmd.Flag(name).Value.String()) == "" {
			return usage("--%s is empty; give it a value or leave it out", name)
		}
	}
	switch {
	case given("max-rpm") && !(s.MaxRPM >= 0.01):
		return usage("--max-rpm must be at least 0.01")
	case given("rate") && !(s.Handlers.Rate >= 0.01):
		return usage("--rate must be at least 0.01")
	case given("warn-after") && given("critical-after") && s.Limits.Critical < s.Limits.Warn:
		return usage("--critical-after must not be shorter than --warn-after")
	}
	// What was not asked for is left to the service, if there is one.
	if !given("warn-after") {
		s.Limits.Warn = 0
	}
	if !given("critical-after") {
		s.Limits.Critical = 0
	}
	if err := checkNoFileIsSearched(cmd); err != nil {
		return err
	}
	in := settingsOf(cmd)
	if p := in.profile; p != nil {
		s.Profile, s.configPath, s.SharedArchive = p.name, in.file.path, in.file.sharesArchive(p)
		s.Watcher, s.BorrowedKey = "profile "+p.name, in.typed["key-file"] || in.typed["url"]
		if s.KeyFile == "" && !s.Offline && len(s.Files) == 0 {
			return usage("the profile %s has no key-file, and %s is not read beside a profile", p.name, envKey)
		}
	}
	s.URL, s.Key, s.Handlers.Secret = cmp.Or(s.URL, in.getenv(envURL)), in.getenv(envKey), in.getenv(envSecret)
	s.Archive = cmp.Or(s.Archive, os.Getenv(envArchive), defaultArchive())
	if cmd.Flags().Lookup("db") != nil {
		s.Database = cmp.Or(s.Database, in.getenv(envDatabase))
	}
	if url := in.getenv(envTarget); url != "" && len(s.Targets) == 0 && cmd.Flags().Lookup("target") != nil {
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

func openMonitor(ctx context.Context, config monitor.Config) (*monitor.Monitor, error) {
	if config.Follow {
		collectAsMonitor()
	} else {
		collectAsOneShot()
	}
	m, err := monitor.Open(ctx, config)
	switch {
	case err != nil && !config.Offline && len(config.Files) == 0:
		return nil, advice{err} // no event has been read yet
	case err != nil:
		return nil, err
	}
	noteFilesRead(config.Files, m.Saved().Names)
	for _, warning := range m.Warnings() {
		note("warning: %s", warning)
	}
	return m, nil
}

func open(ctx context.Context, config monitor.Config, use func(context.Context, *monitor.Monitor) error) error {
	m, err := openMonitor(ctx, config)
	if err != nil {
		return err
	}
	err = use(ctx, m)
	if notice := text.Notice(m.Connection().Notice); notice != "" && !config.Follow {
		note("%s", notice)
	}
	if config.Follow && ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = nil // a signal is how following ends
	}
	return cmp.Or(err, m.Close())
}
