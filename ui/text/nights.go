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
	Grid *state.Grid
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
	for _, stay := range n.Bookings() {
		notes = append(notes, x.stay(n, stay))
	}
	if n.DoubleBooked() == state.Yes {
		notes = append(notes, DoubleBooking(n.Clashes()))
	}
	for i, cell := range n.Cells {
		cells[i] = SourceValue(cell.Newest, n.Date)
		if x.Grid.Waiting(cell.Newest) {
			notes = append(notes, fmt.Sprintf("%s: event %d is %s, and the endpoint had accepted %s", model.WindowTypes[i].Short(),
				cell.Newest.Sequence, cmp.Or(x.status(cell.Newest), "waiting"), acceptedValue(cell.Accepted, n.Date)))
		}
	}
	return nightLine(Safe(n.Label()), n.Date.Time().Format("Mon 2006-01-02"), cells, strings.Join(notes, "; "))
}

const noneAccepted = "none of those held"

func acceptedValue(source *state.Source, night model.Night) string {
	if source == nil {
		return noneAccepted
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
	if source.Status == model.NoStatus || x.Grid.At != 0 && !x.Grid.Accepted(source.Header) {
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
	b = appendBookingIDs(append(b, `,"stays":`...), n.Stays)
	b = appendTruth(append(b, `,"closed":`...), n.Closed())
	b = appendTruth(append(b, `,"double_booked":`...), n.DoubleBooked())
	b = appendBookingIDs(append(b, `,"former_stays":`...), n.Former)
	return append(x.appendUndelivered(append(b, `,"undelivered_bookings":`...), n), "}\n"...)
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
	return append(header, "former_stays", "undelivered_bookings", "undelivered_sequences", "undelivered_statuses")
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
	fields = append(fields, currency, bookingIDs(n.Stays), truthNames[n.Closed()], truthNames[n.DoubleBooked()])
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
	return append(append(fields, bookingIDs(n.Former)), x.undeliveredFields(n)...)
}
