package text

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/model/index"
)

// A table in a report lists at most this many rows, and says how many it left out.
const reportRows = 50

var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~#@$]|:/")

// Renderers link a bare www. name.
var bareLink = regexp.MustCompile(`(?i)(www)\.`)

// inline keeps feed text from being read as Markdown, HTML or a link.
func inline(s string) string {
	return bareLink.ReplaceAllString(markup.ReplaceAllString(s, `\$0`), `$1\.`)
}

type report struct {
	strings.Builder
	*health.Assessment
	catalog *index.Catalog
	zone    *time.Location
	redact  bool
}

func (r *report) line(format string, args ...any) { fmt.Fprintf(&r.Builder, format+"\n", args...) }

func (r *report) table(rows int, row func(i int) []string, columns ...string) {
	r.line("\n| %s |\n|%s", strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
	for i := range min(rows, reportRows) {
		r.line("| %s |", strings.Join(row(i), " | "))
	}
	if rows > reportRows {
		r.line("\n%s more are not listed.", model.Number(rows-reportRows))
	}
}

// Report writes the facts of a period's incidents in Markdown.
func Report(ctx context.Context, a *health.Assessment, c *index.Catalog, reader index.Reader, from, to model.Stamp,
	zone *time.Location, redact bool) (string, error) {
	r := &report{Assessment: a, catalog: c, zone: zone, redact: redact}
	s := a.Snapshot
	r.line("# Doorloom delivery report: %s\n", inline(Safe(s.Integration.Slug)))
	r.line("From %s to %s. An event is overdue when it died, or its nights or booking stayed stale for %s.\n",
		Time(from, zone), Time(to, zone), model.Age(a.Limits.Warn))
	r.line("%s", strings.Join(Coverage(s, zone), " "))
	for _, reset := range s.Breaks.Resets {
		r.line("\nThe feed was found reset at %s. Its earlier events are not in this report: they are in %s, with %s that the receiver lacked.",
			Time(model.StampOf(reset.At), zone), reset.Archive, model.Count(reset.AtRisk+reset.Waiting, "event"))
	}
	if redact {
		r.line("\nThis report is redacted: people's notes are masked, and each booking has the SHA-256 of its original envelope.")
	}

	incidents := a.Incidents(from, to)
	if len(incidents) == 0 {
		r.line("\n## Incidents\n\nNone of the events held was overdue in this period.")
	}
	for i, incident := range incidents {
		r.line("\n## Incident %d\n", i+1)
		if err := r.incident(ctx, incident, reader); err != nil {
			return "", err
		}
	}
	r.actions(from, to, incidents)
	r.atRisk()
	return r.String(), nil
}

func (r *report) incident(ctx context.Context, in health.Incident, reader index.Reader) error {
	r.line("- Cause: %s", r.cause(in))
	r.line("- Start: %s", Time(in.Start, r.zone))
	if in.Resumed != 0 {
		r.line("- Your endpoint is accepting again since %s", Time(in.Resumed, r.zone))
	}
	if in.End == 0 {
		r.line("- End: not yet")
	} else {
		r.line("- End: %s, after %s", Time(in.End, r.zone), model.Age(in.Start.Until(in.End)))
	}
	if in.Peak > 0 {
		r.line("- Peak backlog: %s at %s", model.Count(in.Peak, "event"), Time(in.PeakAt, r.zone))
	}
	r.line("- Overdue: %s within %s; now %s", model.Count(in.Mix.Total(), "event"), in.Sequences, Mix(in.Mix))
	r.line("- Affected: %s and %s", model.Count(len(in.Properties), "property"), model.Count(len(in.Bookings), "booking"))
	if in.End == 0 {
		r.line("- Still at risk: %s", model.Count(len(in.AtRisk), "property"))
	}

	ids := slices.SortedFunc(maps.Keys(in.Properties), func(a, b int64) int {
		return cmp.Or(cmp.Compare(in.Properties[b], in.Properties[a]), cmp.Compare(a, b))
	})
	if len(ids) > 0 {
		r.table(len(ids), func(i int) []string {
			return []string{r.property(ids[i]), model.Number(in.Properties[ids[i]]), model.Number(in.AtRisk[ids[i]])}
		}, "Property", "Overdue events", "Still at risk")
	}
	bookings := slices.Sorted(maps.Values(in.Bookings))
	records, err := index.Fetch(ctx, reader, bookings[:min(len(bookings), reportRows)]...)
	if err == nil && len(bookings) > 0 {
		// Guests' names stay out: a post-mortem is read widely.
		columns := []string{"Booking", "Property", "Nights", "Event", "Status"}
		if r.redact {
			columns = append(columns, "Original's SHA-256")
		}
		r.table(len(bookings), func(i int) []string {
			record := cmp.Or(records[bookings[i]], &model.Record{})
			e := &record.Event
			cells := []string{inline(Safe(e.BookingID)), r.property(e.Property), window(e), fmt.Sprint(bookings[i]), inline(Status(&record.Row))}
			if r.redact {
				cells = append(cells, record.Redacted().Event.OriginalSHA256)
			}
			return cells
		}, columns...)
	}
	return err
}

func (r *report) cause(in health.Incident) string {
	if slices.Contains(in.Causes[1:], health.PropertyFailing) {
		return fmt.Sprintf("`%s` or `%s`. Only events of %s were refused, but no other was sent meanwhile.",
			in.Causes[0], in.Causes[1], r.property(in.Property.Property))
	}
	if len(in.Causes) > 1 {
		return fmt.Sprintf("`%s` or `%s`. Nothing was delivered, and events that got through later no longer show "+
			"whether your endpoint refused them or Doorloom's queue had stopped.", in.Causes[0], in.Causes[1])
	}
	return fmt.Sprintf("`%s`. %s", in.Causes[0], map[health.Cause]string{
		health.EndpointRefusing: "Your endpoint refused deliveries.",
		health.QueueNotSending:  "Doorloom's queue was not sending.",
		health.PropertyFailing:  "Only events of " + r.property(in.Property.Property) + " did not get through.",
		health.TypeFailing:      "Only " + in.Type.Short() + " events did not get through.",
		health.DeadEvents:       "Doorloom gave up on some events while others got through.",
		health.StatusUnknown:    "Doorloom gave events a status that loomwatch does not know.",
		health.DeliveriesLate:   "Some events were overdue while others got through.",
	}[in.Causes[0]])
}

func (r *report) property(id int64) string { return inline(Property(r.catalog.Get(id).Identity)) }

func (r *report) actions(from, to model.Stamp, incidents []health.Incident) {
	r.line("\n## Actions taken\n")
	none := true
	for _, action := range r.Snapshot.Actions {
		if r.redact {
			action = action.Redacted()
		}
		at := model.StampOf(action.At)
		about := slices.ContainsFunc(incidents, func(in health.Incident) bool { return len(action.Sequences.Within(in.Sequences)) > 0 })
		if about || at >= from && at <= to {
			r.line("- %s (%s): %s", model.Count(action.Sequences.Len(), "event"), action.Sequences, inline(Action(action, r.zone)))
			none = false
		}
	}
	if none {
		r.line("None were recorded.")
	}
}

func (r *report) atRisk() {
	r.line("\n## Still at risk\n\nAt %s: %s", Time(model.StampOf(r.Now), r.zone), inline(Headline(r.Verdict)))
	events := r.Risk.AtRisk
	if len(events) == 0 {
		r.line("\nNone of the events held is at risk.")
		return
	}
	r.table(len(events), func(i int) []string {
		x := events[i]
		status := x.Status.String()
		if x.Standing == health.ResentOnly {
			status += ", re-sent"
		}
		return []string{fmt.Sprint(x.Sequence), r.property(r.Snapshot.PropertyOf(x.Header)), x.Type.Short(), Stale(x, r.Now),
			status, Time(x.Since, r.zone)}
	}, "Event", "Property", "Type", "Nights", "Status", "Stale since")
}
