package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"loomwatch/feed/monitor"
	"loomwatch/model/health"
	"loomwatch/ui/text"
)

// profileStatus is one profile's row. One that can't be opened is unknown.
type profileStatus struct {
	name    string
	level   health.Level
	reasons string // safe
	json    statusJSON
	failed  bool
	figures string // for a check
	feed    feedID
}

func (st status) runAll(cmd *cobra.Command) error {
	in := settingsOf(cmd)
	rows := make([]profileStatus, len(in.file.profiles))
	var reading sync.WaitGroup
	for i, p := range in.file.profiles {
		var src source
		err := in.resolve(cmd, p, &src, src.statusFlags)
		reading.Go(func() {
			if err != nil {
				rows[i] = unopened(p.name, err)
			} else {
				rows[i] = readStatus(cmd.Context(), src.Config)
			}
		})
	}
	reading.Wait()
	noteTwins(rows)
	if st.check { // whose first line is all that a pager shows
		slices.SortStableFunc(rows, func(a, b profileStatus) int { return cmp.Compare(b.level, a.level) })
	}
	if err := st.printAll(rows); err != nil {
		return err
	}
	worst, failed := health.OK, false
	for _, row := range rows {
		worst, failed = max(worst, row.level), failed || row.failed
	}
	switch {
	case st.check && worst != health.OK:
		return exit{code: checkCodes[worst]}
	case !st.check && failed:
		return exit{code: exitFailed}
	}
	return nil
}

// readStatus answers in a check's time, so that one silent feed does not hide the others.
func readStatus(ctx context.Context, config monitor.Config) profileStatus {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	m, err := monitor.Open(ctx, config)
	if err != nil {
		return unopened(config.Profile, err)
	}
	defer func() { _ = m.Close() }() // the verdict stands
	v, err := m.QuickStatus(ctx)
	return profileStatus{
		config.Profile, v.Verdict.Level, text.Reasons(v.Verdict), newStatusJSON(v.Assessment), err != nil,
		checkFigures(v.Assessment, config.Profile+"_"), feedOf(v.Snapshot.Feed),
	}
}

func unopened(name string, err error) profileStatus {
	reason := strings.Join(describe(advice{err}), " ")
	unknown := statusJSON{Verdict: health.Unknown.String(), Reasons: []string{reason}}
	return profileStatus{name, health.Unknown, text.Safe(reason), unknown, true, "", feedID{}}
}

func (st status) printAll(rows []profileStatus) error {
	byName, width := map[string]statusJSON{}, 0
	for _, row := range rows {
		byName[row.name], width = row.json, max(width, len(row.name))
	}
	if st.json {
		return printJSON(byName)
	}
	var b, figures strings.Builder
	for _, row := range rows {
		figures.WriteString(row.figures)
		fmt.Fprintf(&b, "%-*s  %-8s  %s\n", width, row.name, strings.ToUpper(row.level.String()), row.reasons)
	}
	if st.check {
		return output(pluginText(b.String()) + performanceData(figures.String()))
	}
	return output(b.String())
}
