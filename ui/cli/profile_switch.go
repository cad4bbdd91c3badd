package cli

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"loomwatch/feed/monitor"
	"loomwatch/model/health"
	"loomwatch/ui"
)

// The typed flags that outlast a switch. Others, such as a target, were meant for the first feed.
var keptOnSwitch = []string{"offline", "archive", "read-only"}

// switcher opens other profiles for the screen.
type switcher struct {
	cmd *cobra.Command
	in  settings

	mu     sync.Mutex
	opened []*monitor.Monitor
}

func newSwitcher(cmd *cobra.Command) *switcher {
	s := &switcher{cmd: cmd, in: *settingsOf(cmd)}
	s.in.args, s.in.typed = nil, map[string]bool{}
	for _, name := range keptOnSwitch {
		if settingsOf(cmd).typed[name] {
			s.in.args, s.in.typed[name] = append(s.in.args, "--"+name+"="+cmd.Flag(name).Value.String()), true
		}
	}
	return s
}

func (s *switcher) profiles() ui.Profiles {
	profiles := ui.Profiles{Open: s.open, Verdict: s.verdict}
	for _, p := range s.in.file.profiles {
		profiles.Names = append(profiles.Names, p.name)
	}
	return profiles
}

func (s *switcher) resolve(name string) (src source, options ui.Options, err error) {
	p, err := s.in.file.find(name)
	if err == nil {
		err = s.in.resolve(s.cmd, p, &src, func(cmd *cobra.Command) { monitorFlags(cmd, &src, &options) })
	}
	return src, options, err
}

func (s *switcher) verdict(ctx context.Context, name string) (health.Level, string) {
	src, _, err := s.resolve(name)
	if err != nil {
		return health.Unknown, unopened(name, err).reasons
	}
	row := readStatus(ctx, src.Config)
	return row.level, row.reasons
}

func (s *switcher) open(name string) (*monitor.Monitor, ui.Options, error) {
	src, options, err := s.resolve(name)
	if err != nil {
		return nil, options, err
	}
	src.Follow = true
	m, err := monitor.Open(s.cmd.Context(), onScreen(src.Config, options))
	if err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.opened = append(slices.DeleteFunc(s.opened, (*monitor.Monitor).Closed), m)
	}
	return m, options, err
}

// close closes those that the screen has not.
func (s *switcher) close() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.opened {
		err = errors.Join(err, m.Close())
	}
	return err
}
