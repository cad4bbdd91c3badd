package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"loomwatch/feed/monitor"
	"loomwatch/model"
	"loomwatch/model/index"
	"loomwatch/model/query"
	"loomwatch/model/state"
	"loomwatch/ui/text"
)

type nights struct {
	at, format, by     string
	count, bom, redact bool
}

func newNights() *cobra.Command {
	var src source
	var n nights
	cmd := &cobra.Command{
		Use:   "nights [QUERY]",
		Short: "List what is true of each property's nights, now or at a past moment",
		Long: "List the values and stays of each property and night that some event covers, from tonight on unless night:\n" +
			"says otherwise. A term about events, such as status:dead, matches a night that has a value or a stay from\n" +
			"such an event, or whose stay it moved or cancelled without reaching the endpoint." + queryHelp(),
		Example: `  loomwatch nights property:villa-9 night:13 Oct
  loomwatch nights property:villa-9 night:13 Oct --at "yesterday 15:00"
  loomwatch nights is:closed night:2026-11-07..2026-11-10 --count --by property
  loomwatch nights 'price<1000' --format csv > cheap.csv`,
		ValidArgsFunction: completeQuery,
		RunE: func(cmd *cobra.Command, args []string) error {
			q, err := parseQuery(args)
			switch {
			case err != nil:
				return err
			case !slices.Contains(text.Formats, text.Format(n.format)):
				return usage("--format is table, jsonl or csv")
			case n.bom && text.Format(n.format) != text.CSV:
				return usage("--bom goes with --format csv")
			case n.by != "" && n.by != string(index.ByProperty):
				return usage("nights are counted --by property only")
			case cmd.Flags().Changed("at") && strings.TrimSpace(n.at) == "":
				return usage("--at is empty; give it a time or leave it out")
			}
			return src.with(cmd, func(ctx context.Context, m *monitor.Monitor) error { return n.run(ctx, m, q) })
		},
	}
	cmd.Flags().StringVar(&n.at, "at", "", "show what had been built and accepted by `TIME`, such as 2h or \"13 Oct 15:00\"")
	cmd.Flags().StringVar(&n.format, "format", "table", "write `FORMAT`: table, jsonl or csv")
	bomFlag(cmd, &n.bom)
	cmd.Flags().BoolVar(&n.count, "count", false, "print only the number of matches")
	cmd.Flags().StringVar(&n.by, "by", "", "count for each `property`")
	cmd.Flags().BoolVar(&n.redact, "redact", false, "mask guests' names")
	src.thresholdFlags(cmd)
	src.flags(cmd)
	return cmd
}

func (n nights) question(m *monitor.Monitor, q *query.Query) (question monitor.NightQuestion, err error) {
	question.Query, question.MatchesOnly = q, n.count || n.by != ""
	if !question.MatchesOnly {
		question.Reading = state.Everything
	}
	if n.at == "" {
		return question, nil
	}
	if question.At, err = query.Moment(n.at, m.Snapshot().Clock(time.Now())); err != nil {
		return question, usage("--at %w", err)
	}
	return question, nil
}

func (n nights) run(ctx context.Context, m *monitor.Monitor, q *query.Query) error {
	question, err := n.question(m, q)
	if err != nil {
		return err
	}
	stop := progress{monitor: m, measure: download(m), advice: nightsAdvice}.show()
	found, err := m.FetchNights(ctx, question)
	stop()
	if err != nil {
		return err
	}
	x := text.Exporter{Format: text.Format(n.format), Zone: time.Local, Terminal: terminal(os.Stdout), BOM: n.bom, Redact: n.redact}
	switch {
	case n.by != "":
		var rows [][]text.Column
		for _, id := range found.PropertyIDs() {
			if count := len(found.Of(id)); count > 0 {
				rows = append(rows, text.NightGroup(found.Night(id, 0).Identity, count))
			}
		}
		err = output(x.Rows(text.NightGroup(model.Identity{}, 0), rows))
	case n.count:
		err = output(fmt.Sprintln(found.Count))
	default:
		err = text.NightWriter{Exporter: x, Grid: found.Grid}.Write(os.Stdout, found.All())
	}
	return cmp.Or(err, n.explain(ctx, found, m.Connection()))
}

const nightsAdvice = "To go on sooner, name a property by its Doorloom id, or pass --offline to use only what is held."

// explain says on stderr how far the answer can be trusted.
func (n nights) explain(ctx context.Context, found *monitor.FoundNights, link model.Connection) (err error) {
	unread := found.Snapshot.Unread()
	if link.Online {
		unread = link.Holes // the rest was searched through the API's filters
	}
	notes(text.NightsCoverage(found.Grid, found.Filter.Nights, found.Count, found.Unknown, unread, time.Local)...)
	if found.Count == 0 || found.Filter.Unresolved() {
		var near []string
		if !n.redact {
			near, err = found.Filter.NearGuests(ctx, found.Reader)
		}
		notes(append(found.Filter.WhyEmpty(), near...)...)
	}
	return err
}
