package cli

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"loomwatch/feed/monitor"
	"loomwatch/model"
	"loomwatch/ui/text"
)

const (
	checkUnknown = 3
	// Monitoring systems commonly kill a plugin after ten seconds.
	checkTimeout = 9 * time.Second
)

var checkCodes = map[model.Level]int{model.OK: 0, model.Warning: 1, model.Critical: 2, model.Unknown: checkUnknown}

// checking looks at the raw arguments, since they may be too wrong to parse.
func checking(args []string) bool {
	return slices.Contains(args, "--check") || slices.Contains(args, "--check=true")
}

type status struct{ json, check bool }

func newStatus() *cobra.Command {
	var src source
	var st status
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Print the verdict, the lags and the status mix",
		Long:  "Print the verdict, the lags and the status mix within seconds. History that is still unread by then is named.",
		Example: `  loomwatch status --json
  loomwatch status --check --consumer pms=file:/var/lib/pms/cursor`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return src.with(cmd, st.run) },
	}
	cmd.Flags().BoolVar(&st.json, "json", false, "print JSON")
	cmd.Flags().BoolVar(&st.check, "check", false, "exit 0 for ok, 1 for warning, 2 for critical and 3 for unknown")
	src.watchFlags(cmd)
	src.flags(cmd)
	return cmd
}

func (st status) run(ctx context.Context, m *monitor.Monitor) error {
	if st.check {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, checkTimeout)
		defer cancel()
	}
	v, failure := m.Glance(ctx)
	var err error
	if st.json {
		err = printJSON(newStatusJSON(v.Assessment))
	} else {
		err = output(statusText(v.Assessment, st.check))
	}
	switch {
	case err != nil || !st.check:
		return errors.Join(err, failure)
	case v.Verdict.Level == model.OK:
		return nil
	}
	return exit{code: checkCodes[v.Verdict.Level]}
}

func statusText(a *model.Assessment, plugin bool) string {
	var b strings.Builder
	b.WriteString(text.Headline(a.Verdict) + "\n")
	for _, f := range text.Overview(a, time.Local) {
		b.WriteString(text.Pad(f.Label, 9) + " " + f.Text + "\n")
	}
	if plugin {
		// To Nagios, a bar starts performance data.
		return strings.ReplaceAll(b.String(), "|", "¦")
	}
	return b.String()
}

func printJSON(value any) error {
	encoded, err := json.Marshal(value, jsontext.WithIndent("  "), json.Deterministic(true), model.Lenient)
	if err != nil {
		return err
	}
	return output(text.SafeJSON(string(encoded)) + "\n")
}
