package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"loomwatch/feed/monitor"
	"loomwatch/model"
	"loomwatch/model/index"
	"loomwatch/model/query"
	"loomwatch/ui/text"
)

type events struct {
	format  string
	count   bool
	limit   int
	redact  bool
	follow  bool
	reverse bool
	bom     bool
	by      []string
}

func newEvents() *cobra.Command {
	var src source
	var e events
	cmd := &cobra.Command{
		Use:   "events [QUERY]",
		Short: "List the events that match a query",
		Long:  "List every matching event in sequence order, after reading what the query needs." + queryHelp(),
		Example: `  loomwatch events property:villa-9 type:rates night:2026-10-13
  loomwatch events status:any since:2h --format jsonl > outage.jsonl
  loomwatch events since:1d --count --by property,type
  loomwatch events --file outage.jsonl status:dead --count`,
		ValidArgsFunction: completeQuery,
		RunE: func(cmd *cobra.Command, args []string) error {
			q, err := parseQuery(args)
			switch limited := cmd.Flags().Changed("limit"); {
			case err != nil:
				return err
			case !slices.Contains(text.Formats, text.Format(e.format)):
				return usage("--format is table, jsonl or csv")
			case e.limit < 0:
				return usage("--limit must be 0 or more")
			case slices.ContainsFunc(e.by, func(d string) bool { return !slices.Contains(index.Dimensions, index.Dimension(d)) }):
				return usage("--by takes type, property, status, day or hour, with commas between them")
			case e.follow && (e.count || len(e.by) > 0):
				return usage("--follow does not go with --count")
			case e.reverse && (e.follow || e.count):
				return usage("--reverse goes with neither --follow nor --count")
			case e.bom && text.Format(e.format) != text.CSV:
				return usage("--bom goes with --format csv")
			case !limited:
				e.limit = -1
			}
			src.Follow = e.follow
			return src.with(cmd, func(ctx context.Context, m *monitor.Monitor) error {
				if e.follow && len(src.Files) > 0 && !m.Saved().Piped {
					return usage("--follow needs --file to be a pipe, as in: tail -F hooks.log | loomwatch events --follow --file -")
				}
				if e.follow && len(src.Files) == 0 {
					return logWhile(ctx, m, newLogger(), func() error { return e.run(ctx, m, q) })
				}
				return e.run(ctx, m, q)
			})
		},
	}
	cmd.Flags().StringVar(&e.format, "format", "table", "write `FORMAT`: table, jsonl (the API's rows) or csv")
	bomFlag(cmd, &e.bom)
	cmd.Flags().BoolVar(&e.count, "count", false, "print only the number of matches")
	cmd.Flags().StringSliceVar(&e.by, "by", nil, "count by `COLUMNS`: any of type,property,status,day,hour")
	cmd.Flags().IntVar(&e.limit, "limit", 0, "keep only the newest `N`")
	cmd.Flags().BoolVar(&e.reverse, "reverse", false, "list the newest first")
	cmd.Flags().BoolVar(&e.follow, "follow", false, "go on printing events as they come to match")
	cmd.Flags().BoolVar(&e.redact, "redact", false, redactHelp)
	src.thresholdFlags(cmd)
	src.flags(cmd)
	return cmd
}

func bomFlag(cmd *cobra.Command, bom *bool) {
	cmd.Flags().BoolVar(bom, "bom", false, "start CSV with the byte-order mark that Excel needs")
}

func gather(ctx context.Context, m *monitor.Monitor, q *query.Query, limit int) (*monitor.Found, error) {
	defer progress{monitor: m, measure: download(m), advice: queryAdvice}.show()()
	return m.FetchAndSearch(ctx, q, limit)
}

func (e events) run(ctx context.Context, m *monitor.Monitor, q *query.Query) error {
	enough := e.limit
	if enough == 0 {
		enough = 1 // to Gather, 0 means all
	}
	found, err := gather(ctx, m, q, enough)
	if err != nil {
		return err
	}
	matches := found.Selection
	if e.limit >= 0 {
		matches = matches.Newest(e.limit)
	}
	x := text.Exporter{Format: text.Format(e.format), Zone: time.Local, Terminal: terminal(os.Stdout), Reverse: e.reverse, BOM: e.bom}
	x.Redact = e.redact
	x.OnCompact = sync.OnceFunc(func() {
		note("Envelopes that span lines are compacted, so their bytes differ; `loomwatch show` gives the exact ones.")
	})
	var caveats []string
	if !e.count && len(e.by) == 0 {
		if x.Outdated, caveats, err = e.lookPast(ctx, m, found, matches); err != nil {
			return err
		}
	}
	switch {
	case len(e.by) > 0:
		err = output(e.groups(x, found.Snapshot, matches))
	case e.count:
		err = output(fmt.Sprintln(matches.Len()))
	case matches.Len() > 0 || e.follow || x.Format == text.CSV:
		err = cmp.Or(output(x.Header()), x.Write(ctx, os.Stdout, found.Reader, matches))
	}
	if err == nil {
		notes(caveats...)
	}
	if err == nil && e.follow {
		return e.keepPrinting(ctx, m, q, x, found, matches)
	}
	explain(found, m.Connection())
	if found.Len() > 0 && slices.Contains(e.by, "status") {
		if hidden := found.Filter.HiddenSuperseded(); hidden != "" {
			notes(hidden)
		}
	}
	if found.Len() > 0 || err != nil || e.redact {
		return err
	}
	near, err := found.Filter.NearGuests(ctx, found.Reader)
	notes(near...)
	return err
}

// groups counts the events by the chosen columns.
func (e events) groups(x text.Exporter, s *index.Snapshot, matches index.Selection) string {
	var by []index.Dimension
	for _, name := range e.by {
		if d := index.Dimension(name); !slices.Contains(by, d) {
			by = append(by, d)
		}
	}
	catalog := sync.OnceValue(func() *index.Catalog { return index.NewCatalog(s) })
	var rows [][]text.Column
	for _, group := range index.CountBy(s, matches, by, x.Zone) {
		rows = append(rows, text.EventGroup(group, by, catalog, x.Zone))
	}
	return x.Rows(text.EventGroup(index.Group{}, by, catalog, x.Zone), rows)
}

// explain says on stderr why a result is empty or may be short.
func explain(found *monitor.Found, link model.Connection) {
	s := found.Snapshot
	if found.Len() == 0 {
		lines := append(found.Filter.WhyEmpty(), text.Coverage(s, time.Local)...)
		lines[0] = "No match. " + lines[0]
		notes(lines...)
		return
	}
	unread := s.Unread()
	if link.Online {
		unread = link.Holes // the rest was searched through the API's filters, or can't match
	}
	noteUnread(unread.Within(found.Filter.Scope().Range))
	if found.Filter.Unresolved() {
		notes(found.Filter.Notes()...)
	}
}

// keepPrinting prints each event once, when it first matches.
func (e events) keepPrinting(ctx context.Context, m *monitor.Monitor, q *query.Query, x text.Exporter, found *monitor.Found,
	shown index.Selection) error {
	printed, head := found.Ranges(), found.Snapshot.Head
	window := model.Everything
	if shown.Len() == e.limit {
		// What --limit cut off stays cut off, also when it is read later.
		window = model.Above(head)
		if e.limit > 0 {
			window.From = shown.At(0).Sequence
		}
	}
	var told model.Notice
	for v := m.View(); ; {
		var err error
		if v, err = m.Next(ctx, v); err != nil {
			return err
		}
		if v.Reader() != found.Reader {
			printed, head, window = nil, 0, model.Everything // another feed, with its own sequences
		}
		if found, err = v.Search(ctx, q, found, nil); err != nil {
			return err
		}
		// A burst is read newest first; wait for it to be whole, so that it prints in order.
		ready := window
		if ahead := v.Unread.Minus(v.Connection.Holes).Within(model.Above(head)); len(ahead) > 0 {
			ready.To = ahead[0].From
		}
		fresh := found.Ranges().Within(ready).Minus(printed)
		if err := x.Write(ctx, os.Stdout, found.Reader, v.Snapshot.Only(fresh)); err != nil {
			return err
		}
		printed = printed.Plus(fresh...)
		if !v.Snapshot.FromFiles {
			continue
		}
		if err := m.Saved().Err; err != nil && !v.Connection.PipeOpen {
			return err
		}
		if notice := v.Connection.Notice; notice != told {
			note("warning: %s", notice.Text)
			told = notice
		}
		if !v.Connection.PipeOpen {
			explain(found, v.Connection)
			return nil
		}
	}
}
