package text

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"loomwatch/model"
	"loomwatch/model/index"
)

// Column is one value of a row of counts. Text is "" where it is unknown.
type Column struct {
	Name, Text string
	Numeric    bool
}

// EventGroup is a row of counted events.
func EventGroup(g index.Group, by []index.Dimension, c func() *index.Catalog, zone *time.Location) (row []Column) {
	at := func(stamp model.Stamp, layout string) string {
		if stamp == 0 {
			return ""
		}
		return stamp.Time().In(zone).Format(layout)
	}
	for _, d := range by {
		switch d {
		case index.ByType:
			row = append(row, Column{Name: string(d), Text: g.Type.String()})
		case index.ByStatus:
			row = append(row, Column{Name: string(d), Text: g.Status.String()})
		case index.ByProperty:
			row = append(row, propertyColumns(c().Get(g.Property).Identity)...)
		case index.ByDay:
			row = append(row, Column{Name: string(d), Text: at(g.Start, time.DateOnly)})
		case index.ByHour:
			row = append(row, Column{Name: string(d), Text: at(g.Start, time.RFC3339)})
		}
	}
	return append(row, countColumn(g.Count),
		Column{Name: "first_at", Text: at(g.First, time.RFC3339)}, Column{Name: "last_at", Text: at(g.Last, time.RFC3339)})
}

// NightGroup is a row of one property's counted nights.
func NightGroup(property model.Identity, count int) []Column {
	return append(propertyColumns(property), countColumn(int64(count)))
}

func propertyColumns(id model.Identity) []Column {
	columns := []Column{{Name: "property_id", Numeric: true}, {Name: "alias", Text: id.Alias}}
	if id.Property != 0 {
		columns[0].Text = strconv.FormatInt(id.Property, 10)
	}
	return columns
}

func countColumn(n int64) Column { return Column{"count", strconv.FormatInt(n, 10), true} }

// Rows writes rows that have the same columns. The names are those of the example, so
// that a CSV has its header even with no rows.
func (x Exporter) Rows(example []Column, rows [][]Column) string {
	header := slices.Clone(example)
	for i := range header {
		header[i].Text = header[i].Name
	}
	switch {
	case x.Format == JSONL:
		return jsonLines(rows)
	case x.Format == CSV:
		lines := make([][]string, len(rows))
		for i, row := range rows {
			lines[i] = texts(row)
		}
		return CSVHeader(x.BOM, texts(header)...) + CSVLines(lines...)
	case len(rows) == 0:
		return ""
	}
	for i := range header {
		header[i].Text = strings.ToUpper(strings.ReplaceAll(header[i].Name, "_", " "))
	}
	return alignedLines(append([][]Column{header}, rows...))
}

func jsonLines(rows [][]Column) string {
	var b []byte
	for _, row := range rows {
		for i, c := range row {
			b = append(appendNullable(append(b, "{,"[min(i, 1)]), c.Name), ':')
			if c.Numeric {
				b = append(b, cmp.Or(c.Text, "null")...)
			} else {
				b = appendNullable(b, c.Text)
			}
		}
		b = append(b, "}\n"...)
	}
	return SafeJSON(string(b))
}

func texts(row []Column) []string {
	all := make([]string, len(row))
	for i, c := range row {
		all[i] = c.Text
	}
	return all
}

func alignedLines(rows [][]Column) string {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, c := range row {
			widths[i] = max(widths[i], Width(Safe(c.Text)))
		}
	}
	var b strings.Builder
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, c := range row {
			align := Pad
			if c.Numeric {
				align = Right
			}
			cells[i] = align(cmp.Or(Safe(c.Text), "–"), widths[i])
		}
		b.WriteString(strings.TrimRight(strings.Join(cells, "  "), " ") + "\n")
	}
	return b.String()
}
