package text

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"loomwatch/model"
	"loomwatch/model/state"
)

// nightColumns is the fields of dates[] that a CSV gives, each once, with their type.
var nightColumns = func() (columns []nightColumn) {
	for i, fields := range model.NightFields {
		for _, field := range fields {
			if !slices.ContainsFunc(columns, func(c nightColumn) bool { return c.field == field }) {
				columns = append(columns, nightColumn{model.WindowTypes[i], field})
			}
		}
	}
	return columns
}()

type nightColumn struct {
	kind  model.Type
	field string
}

// NightWriter writes nights in one format. Their grid must have read state.Everything.
type NightWriter struct {
	Exporter
	Scope state.Scope
}

// Write writes the nights, after a header if the format has one.
func (x NightWriter) Write(w io.Writer, nights iter.Seq[state.Night]) error {
	out := bufio.NewWriterSize(w, 1<<16) // it keeps the first error for Flush
	if x.Format == CSV {
		_, _ = out.WriteString(CSVHeader(x.BOM, nightHeader()...))
	}
	first := true
	for n := range nights {
		switch {
		case x.Format == CSV:
			_, _ = out.WriteString(CSVLines(x.csvFields(&n)))
		case x.Format == JSONL && x.Terminal:
			_, _ = out.WriteString(SafeJSON(string(x.appendJSON(nil, &n))))
		case x.Format == JSONL:
			_, _ = out.Write(x.appendJSON(out.AvailableBuffer(), &n))
		case first:
			_, _ = out.WriteString(nightLine("PROPERTY", "NIGHT", [3]string{"AVAILABILITY", "RATES", "RESTRICTIONS"}, "STAYS AND NOTES"))
			fallthrough
		default:
			_, _ = out.WriteString(x.tableLine(&n))
		}
		first = false
	}
	return out.Flush()
}

func nightLine(property, night string, cells [3]string, rest string) string {
	line := strings.Join([]string{Pad(property, 14), Pad(night, 14), Pad(cells[0], 13), Pad(cells[1], 10), Pad(cells[2], 14), rest}, "  ")
	return strings.TrimRight(line, " ") + "\n"
}

func (x NightWriter) tableLine(n *state.Night) string {
	var cells [3]string
	var notes []string
	for _, stay := range n.Stays {
		details := stay.Details()
		if x.Redact {
			details.GuestName = model.Masked
		}
		notes = append(notes, Safe(join(" ", details.GuestName, "#"+details.ID.Text())))
	}
	if n.DoubleBooked() == state.Yes {
		notes = append(notes, DoubleBooking(n.Clashes()))
	}
	for i, cell := range n.Cells {
		cells[i] = SourceValue(cell.Newest, n.Date)
		if cell.Newest != nil && cell.Newest != cell.Accepted && cell.Newest.Status != model.NoStatus {
			notes = append(notes, fmt.Sprintf("%s: event %d is %s, and the endpoint had accepted %s", model.WindowTypes[i].Short(),
				cell.Newest.Sequence, cmp.Or(x.status(cell.Newest), "waiting"), acceptedValue(cell.Accepted, n.Date)))
		}
	}
	return nightLine(Safe(n.Label()), n.Date.Time().Format("Mon 2006-01-02"), cells, strings.Join(notes, "; "))
}

func acceptedValue(source *state.Source, night model.Night) string {
	if source == nil {
		return "none of those held"
	}
	return SourceValue(source, night)
}

// SourceValue is what an event says about a night that it holds, or "?".
func SourceValue(source *state.Source, night model.Night) string {
	entry := source.DataOn(night)
	switch {
	case entry == nil:
		return "?"
	case source.Type == model.Restrictions:
		return cmp.Or(values(source.Type, source.Context, entry), "none")
	}
	return cmp.Or(values(source.Type, source.Context, entry), "?")
}

// DoubleBooking names one, with the cluster's other properties that make it so.
func DoubleBooking(clashes []model.Identity) string {
	var names []string
	for _, other := range clashes {
		names = append(names, Safe(other.Label()))
	}
	return "DOUBLE-BOOKED" + around(" with ", strings.Join(names, ", "), "")
}

// status is "" where it is not known: for a bare envelope, and for an event that had not
// been accepted by a past moment, since the feed does not keep its earlier statuses.
func (x NightWriter) status(source *state.Source) string {
	if source.Status == model.NoStatus || x.Scope.At != 0 && !x.Scope.Accepted(source.Header) {
		return ""
	}
	return source.Status.String()
}

func (x NightWriter) appendJSON(b []byte, n *state.Night) []byte {
	b = strconv.AppendInt(append(b, `{"property_id":`...), n.Property, 10)
	b = appendNullable(append(b, `,"alias":`...), n.Alias)
	b = append(n.Date.Time().AppendFormat(append(b, `,"night":"`...), time.DateOnly), '"')
	for i, cell := range n.Cells {
		b = append(append(append(b, `,"`...), model.WindowTypes[i].Short()...), `":`...)
		if cell.Newest == nil {
			b = append(b, "null"...)
			continue
		}
		b = appendNullable(append(appendVersion(b, cell.Newest, n.Date), `,"status":`...), x.status(cell.Newest))
		b = append(b, `,"accepted":`...)
		if cell.Accepted == nil {
			b = append(b, "null}"...)
		} else {
			b = append(appendVersion(b, cell.Accepted, n.Date), "}}"...)
		}
	}
	b = append(b, `,"stays":[`...)
	for i, stay := range n.Stays {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendValue(b, stay.Details().ID)
	}
	b = appendTruth(append(b, `],"closed":`...), n.Closed())
	return append(appendTruth(append(b, `,"double_booked":`...), n.DoubleBooked()), "}\n"...)
}

// appendVersion leaves its object open.
func appendVersion(b []byte, source *state.Source, night model.Night) []byte {
	b = strconv.AppendInt(append(b, `{"sequence":`...), source.Sequence, 10)
	return appendValue(append(b, `,"data":`...), source.DataOn(night))
}

var truthNames = [...]string{state.No: "false", state.Unknown: "", state.Yes: "true"}

func appendTruth(b []byte, t state.Truth) []byte { return append(b, cmp.Or(truthNames[t], "null")...) }

func nightHeader() []string {
	header := []string{"property_id", "alias", "night"}
	for _, c := range nightColumns {
		header = append(header, c.field)
	}
	header = append(header, "currency", "stays", "closed", "double_booked")
	for _, kind := range model.WindowTypes {
		header = append(header, kind.Short()+"_sequence", kind.Short()+"_status", kind.Short()+"_accepted")
	}
	return header
}

func (x NightWriter) csvFields(n *state.Night) []string {
	fields := []string{strconv.FormatInt(n.Property, 10), n.Alias, n.Date.String()}
	entries := [3]model.Object{n.Data(model.Availability).Object(), n.Data(model.Rates).Object(), n.Data(model.Restrictions).Object()}
	for _, c := range nightColumns {
		fields = append(fields, entries[c.kind-model.Availability].Get(c.field).Text())
	}
	var currency string
	if rates := n.Cells[model.Rates-model.Availability].Newest; rates != nil {
		currency = model.Currency(rates.Context)
	}
	var stays []string
	for _, stay := range n.Stays {
		stays = append(stays, stay.Details().ID.Text())
	}
	fields = append(fields, currency, strings.Join(stays, " "), truthNames[n.Closed()], truthNames[n.DoubleBooked()])
	for _, versions := range n.Cells {
		var sequence, status, accepted string
		if versions.Newest != nil {
			sequence, status = strconv.FormatInt(versions.Newest.Sequence, 10), x.status(versions.Newest)
		}
		if versions.Accepted != nil {
			accepted = SourceValue(versions.Accepted, n.Date)
		}
		fields = append(fields, sequence, status, accepted)
	}
	return fields
}

// BookingSince says what has since happened to a booking, or "".
func BookingSince(since state.Since, near time.Time) string {
	var parts []string
	if since.MovedTo.Property != 0 {
		parts = append(parts, "moved to "+Safe(since.MovedTo.Label()))
	}
	if since.Stay.Count > 0 {
		parts = append(parts, "changed to "+Night(since.Stay.First, near)+"–"+Night(since.Stay.End(), near))
	}
	if since.Cancelled {
		parts = append(parts, "cancelled")
	}
	return around("since ", english.WordSeries(parts, "and"), "")
}

// NightsCoverage says how many nights match and are unknown, and whether history was complete.
func NightsCoverage(g *state.Grid, asked model.Ranges, matches int, unknown int64, unread model.Ranges, zone *time.Location) []string {
	s := g.Snapshot
	summary := fmt.Sprintf("%s found %s; %s unknown", model.Count(matches, "night"), nightsAsked(asked), model.Number(unknown))
	if unknown > 0 {
		summary += ", for want of an event that gives the value"
	}
	lines := []string{summary + "."}
	if g.At != 0 {
		lines = append(lines, "This is not the present, but "+Time(g.At, zone)+".")
	}
	oldest, _ := s.Period()
	switch lost := s.Gaps().Plus(s.Pruned...); {
	case s.FromFiles:
		return append(lines, "History is incomplete: only the saved files were read.")
	case len(unread) > 0:
		lines = append(lines, fmt.Sprintf("History is incomplete: %s unread (%s), so any value may be out of date.",
			model.Count(unread.Len(), "event"), unread))
	case len(lost) > 0:
		lines = append(lines, fmt.Sprintf("History is incomplete: events %s expired or were pruned, so what they set is unknown. "+
			"The oldest held is from %s.", lost, Time(oldest, zone)))
	default:
		lines = append(lines, "History is complete.")
	}
	if polled := model.StampOf(s.PolledAt); g.At == 0 || g.At > polled {
		lines[len(lines)-1] += " It ends at " + Time(polled, zone) + "."
	}
	return lines
}

func nightsAsked(nights model.Ranges) string {
	if len(nights) == 0 {
		return "on no date"
	}
	first, last := model.Night(nights[0].From), model.Night(nights.Max())
	switch open := state.AllNights; {
	case first == last:
		return "on " + first.String()
	case first == open.First && last == open.Last():
		return "on any date"
	case last == open.Last():
		return "from " + first.String() + " on"
	case first == open.First:
		return "up to " + last.String()
	}
	return "from " + first.String() + " to " + last.String()
}
