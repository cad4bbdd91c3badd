package text

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"loomwatch/model"
	"loomwatch/model/index"
	"loomwatch/model/state"
)

// Format is a way to write a list of events.
type Format string

// The formats.
const (
	Table Format = "table"
	JSONL Format = "jsonl"
	CSV   Format = "csv"
)

// Formats lists them all.
var Formats = []Format{Table, JSONL, CSV}

// Exporter writes events in one format.
type Exporter struct {
	Format Format
	Zone   *time.Location
	// Outdated marks, in a table, the events of bookings that have since changed.
	Outdated map[int64]state.Since
	Terminal bool // JSON Lines go to a terminal, so raw control characters are escaped
	Reverse  bool // the newest first
	BOM      bool // CSV starts with a byte-order mark
	Redact   bool // guests' details are masked
	// OnCompact is called, from any goroutine, for each envelope that loses its white space
	// to fit on one line of JSON Lines. It may be nil.
	OnCompact func()
}

// Header is the line that comes before the events, if the format has one.
func (x Exporter) Header() string {
	switch x.Format {
	case Table:
		return tableLine("SEQUENCE", "OCCURRED", "STATUS", "TYPE", "PROPERTY", "SUMMARY")
	case CSV:
		names := []string{"sequence", "status", "delivered_at", "id", "type", "occurred_at", "property_id", "property_alias",
			"first_night", "last_night", "booking_id", "summary"}
		if x.Redact {
			names = append(names, "redacted_original_sha256")
		}
		return CSVHeader(x.BOM, names...)
	default:
		return ""
	}
}

// Write writes the events in order, formatting blocks on every core.
func (x Exporter) Write(ctx context.Context, w io.Writer, r index.Reader, events index.Selection) error {
	type formatted struct {
		text []byte
		err  error
	}
	g, ctx := errgroup.WithContext(ctx)
	queue := make(chan chan formatted, 2*model.Workers())
	g.Go(func() error {
		defer close(queue)
		for _, part := range inOrder(events.Parts(), x.Reverse) {
			done := make(chan formatted, 1)
			select {
			case queue <- done:
			case <-ctx.Done():
				return ctx.Err()
			}
			g.Go(func() error {
				rows, err := part.Rows(r)
				done <- formatted{x.format(inOrder(rows, x.Reverse)), err}
				return nil
			})
		}
		return nil
	})
	g.Go(func() error {
		for done := range queue {
			block := <-done
			if block.err != nil {
				return block.err
			}
			if _, err := w.Write(block.text); err != nil {
				return err
			}
		}
		return nil
	})
	return g.Wait()
}

func inOrder[T any](list []T, reverse bool) []T {
	if reverse {
		list = slices.Clone(list)
		slices.Reverse(list)
	}
	return list
}

func (x Exporter) format(rows []model.Row) []byte {
	var b bytes.Buffer
	var sheet [][]string
	if x.Format == JSONL && len(rows) > 0 {
		b.Grow(len(rows) * (len(rows[0].Envelope) + 400))
	}
	for _, row := range rows {
		if x.Redact {
			row = row.Decode().Redacted().Row
		}
		switch x.Format {
		case JSONL:
			if x.OnCompact != nil && spansLines(row.Envelope) {
				x.OnCompact()
			}
			b.Write(appendRow(b.AvailableBuffer(), row))
		case CSV:
			r, summary := summarize(row)
			fields := csvFields(&r, summary)
			if x.Redact {
				fields = append(fields, r.Event.OriginalSHA256)
			}
			sheet = append(sheet, fields)
		default:
			r, summary := summarize(row)
			summary += around("  [", x.since(&r), "]")
			b.WriteString(tableLine(strconv.FormatInt(r.Sequence, 10), Time(r.Event.At, x.Zone), Status(&row), Type(&r.Event),
				Safe(r.Event.Label()), join("  ", summary, redactionMark(&r.Event))))
		}
	}
	b.WriteString(CSVLines(sheet...))
	if x.Format == JSONL && x.Terminal {
		return []byte(SafeJSON(b.String()))
	}
	return b.Bytes()
}

func (x Exporter) since(r *model.Record) string {
	since := x.Outdated[r.Sequence]
	if x.Redact && since.Guest != "" {
		since.Guest = model.Masked
	}
	return BookingSince(since, r.Event.At.Time())
}

// LeftOut says what an export lacks that would mislead its reader: superseded events, and
// the later ones that state.LeftBehind lists.
func LeftOut(superseded bool, later model.Ranges) (lines []string) {
	if superseded {
		lines = append(lines, "Superseded events are left out, so a past moment read from this export may be wrong. "+
			"Add status:any to include them.")
	}
	if len(later) > 0 {
		lines = append(lines, fmt.Sprintf("This export has %s out of date: it leaves out a later move, cancellation or "+
			"reinstatement (%s). Export type:booking as well.", model.Count(later.Len(), "booking"), later))
	}
	return lines
}

func tableLine(sequence, occurred, status, kind, property, summary string) string {
	line := fmt.Sprintf("%8s  %-23s  %s  %s  %s  %s", sequence, occurred, Pad(status, 10), Pad(kind, 12), Pad(property, 14), summary)
	return strings.TrimRight(line, " ") + "\n"
}

// appendRow writes a row as the API does.
func appendRow(b []byte, r model.Row) []byte {
	b = strconv.AppendInt(append(b, `{"sequence":`...), r.Sequence, 10)
	b = appendNullable(append(b, `,"status":`...), r.StatusText)
	b = appendNullable(append(b, `,"delivered_at":`...), r.DeliveredAt)
	return append(appendValue(append(b, `,"event":`...), r.Envelope), "}\n"...)
}

// appendValue writes a value as it is, unless that would break its line.
func appendValue(b []byte, v model.Value) []byte {
	switch {
	case len(v) == 0:
		return append(b, "null"...)
	case spansLines(v):
		// It was valid when stored, so this can't fail.
		b, _ = jsontext.AppendFormat(b, v, model.Lenient, jsontext.PreserveRawStrings(true))
		return b
	}
	return append(b, v...)
}

func spansLines(envelope []byte) bool {
	return bytes.IndexByte(envelope, '\n') >= 0 || bytes.IndexByte(envelope, '\r') >= 0
}

func appendNullable(b []byte, s string) []byte {
	if s == "" {
		return append(b, "null"...)
	}
	b, _ = jsontext.AppendQuote(b, s) // broken UTF-8 is replaced, and only reported
	return b
}

func csvFields(r *model.Record, summary string) []string {
	e := &r.Event
	var occurred, property, first, last string
	if e.At != 0 {
		occurred = e.At.Time().In(model.Kolkata).Format(time.RFC3339)
	}
	if e.Property != 0 {
		property = strconv.FormatInt(e.Property, 10)
	}
	if e.Nights.Count > 0 {
		first, last = e.Nights.First.String(), e.Nights.Last().String()
	}
	return []string{
		strconv.FormatInt(r.Sequence, 10), Status(&r.Row), r.DeliveredAt, e.ID, e.TypeName, occurred,
		property, e.Alias, first, last, e.BookingID, summary,
	}
}
