package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"loomwatch/feed/monitor"
	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/model/query"
)

type ack struct {
	note       string
	undo, gaps bool
}

func newAck() *cobra.Command {
	var src source
	var a ack
	cmd := &cobra.Command{
		Use:   "ack QUERY",
		Short: "Take at-risk events, or a gap, out of the verdict",
		Long: "Acknowledge the matching events that raise an alarm, so that they no longer count towards the verdict:\n" +
			"those at risk, drifted, set aside by the receiver's store, or refused in an outage that lasts.\n" +
			"Who did it, when and why is kept in the archive and shown beside each event.",
		Example: `  loomwatch ack is:at-risk property:villa-9 --note "prices fixed by hand"
  loomwatch ack is:resent --note "checked in the PMS"
  loomwatch ack seq:48102 --undo
  loomwatch ack --gaps --note "full sync done"`,
		ValidArgsFunction: completeQuery,
		RunE: func(cmd *cobra.Command, args []string) error {
			q, err := parseQuery(args)
			switch {
			case err != nil:
				return err
			case q.Empty() && !a.gaps:
				return usage("ack needs a query, such as is:at-risk, or --gaps")
			}
			return src.with(cmd, func(ctx context.Context, m *monitor.Monitor) error { return a.run(ctx, m, q, queryText(args)) })
		},
	}
	cmd.Flags().StringVar(&a.note, "note", "", "record `TEXT` as the reason")
	cmd.Flags().BoolVar(&a.undo, "undo", false, "take acknowledgements back, or a store's confirmations")
	cmd.Flags().BoolVar(&a.gaps, "gaps", false, "include every gap, reset and consumer's skip; a lone seq:A..B takes the gaps in that range")
	src.thresholdFlags(cmd)
	src.flags(cmd)
	return cmd
}

// read gets only what the choice needs, so that an alarm can be acknowledged while
// history is still loading.
func (a ack) read(ctx context.Context, m *monitor.Monitor, q *query.Query) (err error) {
	if q.Empty() {
		_, err = m.QuickStatus(ctx)
	} else {
		_, err = gather(ctx, m, q, 0)
	}
	return err
}

func (a ack) run(ctx context.Context, m *monitor.Monitor, q *query.Query, typed string) error {
	if err := a.read(ctx, m, q); err != nil {
		return err
	}
	v := m.View()
	s, atRisk := v.Snapshot, v.Risk.Sequences
	if a.undo {
		atRisk = v.Evidence.Clear() // they are what is:at-risk matched before
		s = s.With()
		s.Actions = slices.DeleteFunc(slices.Clone(s.Actions), func(a model.Action) bool { return a.Kind == model.Acked }) // and is:drifted
	}
	filter, err := q.Bind(s, atRisk)
	if err != nil {
		return monitor.Usage(err)
	}
	var chosen model.Ranges
	if !q.Empty() {
		found, err := filter.Search(ctx, v.Reader(), nil, nil)
		if err != nil {
			return err
		}
		chosen = found.Ranges()
	}
	if a.gaps {
		chosen = chosen.Plus(v.Gaps...)
	} else if len(query.Values(typed, "seq")) == 1 && strings.TrimSpace(query.Set(typed, "seq")) == "" {
		chosen = chosen.Plus(v.Gaps.Within(filter.Scope().Range)...)
	}
	changed, err := m.Ack(v, chosen, a.note, a.undo)
	var breaks string
	if err == nil && a.gaps {
		breaks, err = a.ackBreaks(m, v)
	}
	verb, state := "Acknowledged", "at risk"
	if a.undo {
		verb, state = "Took back the acknowledgement or confirmation of", "acknowledged or confirmed"
	}
	switch {
	case err != nil:
		return err
	case len(changed) > 0:
		if v.Verdict.Has(health.EndpointRefusing) && !m.View().Verdict.Has(health.EndpointRefusing) {
			note("This also ends the alarm that your endpoint is refusing Doorloom, though nothing has been delivered yet. " +
				"The next event that fails raises it again.")
		}
		return output(breaks + fmt.Sprintf("%s %s: %s.\n", verb, model.Count(changed.Len(), "event"), changed))
	case breaks != "":
		return output(breaks)
	case q.Empty() && !a.undo:
		note("No gap raises an alarm.")
	case q.Empty():
		note("No gap is acknowledged.")
	default:
		notes(append([]string{"Nothing that matches is " + state + "."}, filter.WhyEmpty()...)...)
		if others := v.Alarming(); len(others) > 0 && !a.undo && q.UsesRisk() {
			note("Other events do raise an alarm: %s.", others)
		}
	}
	return nil
}

// ackBreaks gives a line for each reset and each consumer's skip that it has dealt with.
func (a ack) ackBreaks(m *monitor.Monitor, v *monitor.View) (string, error) {
	changed, err := m.AckBreaks(v, a.note, a.undo)
	verb := "Acknowledged"
	if a.undo {
		verb = "Took back the acknowledgement of"
	}
	var lines strings.Builder
	for _, r := range changed.Resets {
		fmt.Fprintf(&lines, "%s the reset that left %s behind.\n", verb, r.Archive)
	}
	for _, o := range changed.Overruns {
		fmt.Fprintf(&lines, "%s the events that a consumer skipped, up to %s.\n", verb, model.Sequence(o.Cursor))
	}
	return lines.String(), err
}
