package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"loomwatch/feed/monitor"
	"loomwatch/model/health"
	"loomwatch/ui/text"
)

const (
	checkUnknown = 3
	// Monitoring systems commonly kill a plugin after ten seconds.
	checkTimeout = 9 * time.Second
)

var checkCodes = map[health.Level]int{health.OK: 0, health.Warning: 1, health.Critical: 2, health.Unknown: checkUnknown}

// checking looks at the raw arguments, since they may be too wrong to parse, or
// to find the command in.
func checking(cmd *cobra.Command, args []string) bool {
	return switchedOn(args, "check") && (cmd.Name() == "status" || !cmd.HasParent() && slices.Contains(args, "status"))
}

func switchedOn(args []string, flag string) (on bool) {
	for _, arg := range args {
		if name, value, given := strings.Cut(arg, "="); name == "--"+flag {
			parsed, err := strconv.ParseBool(value)
			on = !given || parsed || err != nil
		}
	}
	return on
}

// printUnknown is the answer of a check that could not be made. If it can't be
// written, the exit code still says the same.
func printUnknown(err error, asJSON bool) {
	reason := strings.Join(describe(err), " ")
	if asJSON {
		_ = printJSON(statusJSON{Verdict: health.Unknown.String(), Reasons: []string{reason}})
		return
	}
	_ = output(pluginText("UNKNOWN: " + text.Safe(reason) + "\n"))
}

type status struct{ json, check, all bool }

func newStatus() *cobra.Command {
	var src source
	var st status
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Print the verdict, the lags and the status mix",
		Long:  "Print the verdict, the lags and the status mix within seconds. History that is still unread by then is named.",
		Example: `  loomwatch status --json
  loomwatch status --all
  loomwatch status --check --consumer pms=file:/var/lib/pms/cursor`,
		Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if st.all {
				return st.runAll(cmd)
			}
			return src.with(cmd, st.run)
		},
	}
	cmd.Flags().BoolVar(&st.json, "json", false, "print JSON")
	cmd.Flags().BoolVar(&st.check, "check", false, "exit 0 for ok, 1 for warning, 2 for critical and 3 for unknown")
	cmd.Flags().BoolVar(&st.all, "all", false, "a row for each profile; --check exits with the worst")
	src.statusFlags(cmd)
	return cmd
}

func (s *source) statusFlags(cmd *cobra.Command) {
	s.watchFlags(cmd)
	s.flags(cmd)
}

func (st status) run(ctx context.Context, m *monitor.Monitor) error {
	if st.check {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, checkTimeout)
		defer cancel()
	}
	v, failure := m.QuickStatus(ctx)
	var err error
	switch {
	case st.json:
		err = printJSON(newStatusJSON(v.Assessment))
	case st.check:
		err = output(pluginText(statusText(v.Assessment, m.Profile())) + performanceData(checkFigures(v.Assessment, "")))
	default:
		err = output(statusText(v.Assessment, m.Profile()))
	}
	switch {
	case err != nil || !st.check:
		return errors.Join(err, failure)
	case v.Verdict.Level == health.OK:
		return nil
	}
	if errors.Is(failure, context.DeadlineExceeded) {
		failure = fmt.Errorf("no good reply from Doorloom within %s", checkTimeout)
	}
	return exit{checkCodes[v.Verdict.Level], failure}
}

func statusText(a *health.Assessment, profile string) string {
	facts, width := text.Overview(a, time.Local), len("statuses")
	if profile != "" {
		facts = slices.Insert(facts, 0, text.Fact{Label: "profile", Text: profile})
	}
	for _, f := range facts {
		width = max(width, text.Width(f.Label))
	}
	var b strings.Builder
	b.WriteString(text.Headline(a.Verdict) + "\n")
	for _, f := range facts {
		b.WriteString(text.Pad(f.Label, width) + "  " + f.Text + "\n")
	}
	return b.String()
}
