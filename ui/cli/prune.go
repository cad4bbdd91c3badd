package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"loomwatch/feed/monitor"
	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/model/query"
	"loomwatch/model/state"
	"loomwatch/ui/text"
)

type prune struct {
	before             string
	force, dryRun, yes bool
}

func newPrune() *cobra.Command {
	var src source
	var p prune
	cmd := &cobra.Command{
		Use:   "prune --before AGE | booking:ID",
		Short: "Drop old events, or one booking, from the archive for good",
		Long: "Drop old events from the archive for good: they are not read again. Events that the verdict or a recovery\n" +
			"may still need stay, and history must be fully read. It works on the archive alone and sends no request.\n" +
			"booking:ID erases a whole booking on the same terms, and leaves no trace of it. On a terminal it asks first.",
		Example: "  loomwatch prune --before 6mo --dry-run\n  loomwatch prune --before 180d --yes\n  loomwatch prune booking:55 --dry-run",
		RunE: func(cmd *cobra.Command, args []string) error {
			if (p.before == "") == (len(args) == 0) || len(src.Files) > 0 {
				return usage("prune needs --before, such as 180d, 6mo or 2026-10-01, or else booking:ID, and takes no --file")
			}
			src.Offline = true
			if len(args) > 0 {
				name, err := parseBooking(args)
				if err != nil {
					return err
				}
				return src.with(cmd, func(ctx context.Context, m *monitor.Monitor) error { return p.erase(ctx, m, name) })
			}
			if _, err := p.cutoff(time.Now()); err != nil {
				return err
			}
			return src.with(cmd, p.run)
		},
	}
	cmd.Flags().StringVar(&p.before, "before", "", "drop events older than `AGE`, or from before a date")
	cmd.Flags().BoolVar(&p.dryRun, "dry-run", false, "drop nothing, and report what would go")
	cmd.Flags().BoolVar(&p.yes, "yes", false, "do not ask first")
	cmd.Flags().BoolVar(&p.force, "force", false, "drop open, at-risk and unread events too")
	src.flags(cmd)
	return cmd
}

func (p prune) asks() bool { return !p.yes && terminal(os.Stdin) && terminal(os.Stderr) }

func (p prune) cutoff(now time.Time) (model.Stamp, error) {
	cutoff, err := query.Since(p.before, now)
	switch {
	case err != nil:
		return 0, usage("--before %w", err)
	case cutoff.Time().After(now):
		return 0, usage("--before %q is in the future", p.before)
	}
	return cutoff, nil
}

func (p prune) run(ctx context.Context, m *monitor.Monitor) error {
	s := m.Snapshot()
	cutoff, err := p.cutoff(monitor.PruningTime(s))
	if err != nil {
		return err
	}
	summary := func(words pruneWords, plan health.Pruning, left int64) (string, error) {
		said := fmt.Sprintf("%s %s from before %s; the archive of %s %s %s.", words.drop, model.Count(plan.Dropped, "event"),
			text.Time(cutoff, time.Local), text.Safe(s.Integration.Slug), words.hold, model.Number(left))
		loss, err := state.LossFrom(context.WithoutCancel(ctx), s, plan.Drop, model.Tonight(monitor.PruningTime(s)))
		return strings.TrimSpace(said + "\n" + text.Loss(loss, words.lose)), err
	}
	if p.dryRun || p.asks() {
		plan, err := m.PlanPrune(cutoff.Time(), p.force)
		if err != nil {
			return err
		}
		preview, err := summary(pruneWords{"Would drop", "would hold", "would lose"}, plan, s.Len()-plan.Dropped)
		if err != nil {
			return err
		}
		if p.dryRun {
			explainPruning(plan, "Would keep")
			return output(preview + "\n")
		}
		if len(plan.Drop) > 0 {
			explainPruning(plan, "Would keep")
			if !confirmed(ctx, preview+" That can't be undone. Go on?") {
				return errors.New("nothing was dropped")
			}
		}
	}
	done, err := m.Prune(cutoff.Time(), p.force)
	if err != nil {
		return err
	}
	explainPruning(done, "Kept")
	result, err := summary(pruneWords{"Dropped", "holds", "lost"}, done, m.Snapshot().Len())
	return cmp.Or(output(result+"\n"), err)
}

// pruneWords is the verbs of a prune's summary, in one tense.
type pruneWords struct{ drop, hold, lose string }

// explainPruning says where a prune does more or less than its cutoff suggests.
func explainPruning(plan health.Pruning, kept string) {
	if plan.Kept > 0 {
		note("%s %s that the verdict or a recovery may still need: open, at risk, or bearing on such an event. --force drops those too.",
			kept, model.Count(plan.Kept, "older event"))
	}
	if plan.Misdated > 0 {
		note("%s %s dated before the cutoff but sent after event %d, which is not: one of those dates is wrong.",
			kept, model.Count(plan.Misdated, "event"), plan.Boundary)
	}
	if plan.Unread > 0 {
		note("With --force, %s will never be read, and the verdict can't count them.", model.Count(plan.Unread, "unread event"))
	}
}

// confirmed asks a question on the terminal. Anything but yes is no.
func confirmed(ctx context.Context, question string) bool {
	fmt.Fprint(os.Stderr, question+" [y/N] ")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // the end of input is no
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case word := <-answer:
		return word == "y" || word == "yes"
	case <-ctx.Done():
		return false
	}
}
