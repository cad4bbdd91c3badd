package state

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"loomwatch/model"
)

// MaxTable is the most text that a table of the receiver's may hold.
const MaxTable = 1 << 30

// Table is the receiver's own rows, as text. An empty cell is a null. It takes a few
// bytes a cell, so that half a million rows can wait for the feed to be read.
type Table struct {
	Columns []string // as ColumnName spells them
	// DecimalComma says that the table was saved where a comma may be the decimal point.
	DecimalComma bool
	// Lines has each row's line in its file, if there is one.
	Lines []int32

	text []byte
	ends []uint32 // of each cell in text, row by row
}

// ColumnName is a heading as it is matched: whatever its letter case or its spaces.
func ColumnName(heading string) string {
	return strings.ToLower(strings.Join(strings.Fields(heading), "_"))
}

// Add appends a cell to the last row or, if that is full, begins the next.
func (t *Table) Add(cell []byte) error {
	if len(t.text)+len(cell)+4*len(t.ends) > MaxTable {
		return fmt.Errorf("the rows are %w of %d MiB; verify some of the properties at a time", model.ErrLimit, MaxTable>>20)
	}
	t.text = append(t.text, bytes.TrimSpace(cell)...)
	t.ends = append(t.ends, uint32(len(t.text)))
	return nil
}

// Len is the number of rows.
func (t *Table) Len() int { return len(t.ends) / max(len(t.Columns), 1) }

// Cell is one cell's text. It is nil for the ways in which programs write a null.
func (t *Table) Cell(row, column int) []byte {
	i, start := row*len(t.Columns)+column, uint32(0)
	if i > 0 {
		start = t.ends[i-1]
	}
	switch cell := t.text[start:t.ends[i]]; string(cell) {
	case "", "NULL", "null", `\N`:
		return nil
	default:
		return cell
	}
}

// Column is the place of the first of the names that the table has, or -1.
func (t *Table) Column(names ...string) int {
	for _, name := range names {
		if i := slices.Index(t.Columns, name); i >= 0 {
			return i
		}
	}
	return -1
}

// place names a row for an error.
func (t *Table) place(row int) string {
	if t.Lines != nil {
		return fmt.Sprint("line ", t.Lines[row])
	}
	return fmt.Sprint("row ", row+1)
}

// The columns that say which row is which.
const (
	PropertyColumn   = "property_id"
	AliasColumn      = "alias"
	NightColumn      = "night"
	BookingColumn    = "booking_id"
	ExternalIDColumn = "external_booking_id"
	SequenceColumn   = "sequence"
	EventIDColumn    = "event_id"
)

// KeyColumns lists them all. A line that has one is a table's header.
var KeyColumns = []string{PropertyColumn, AliasColumn, NightColumn, BookingColumn, ExternalIDColumn, SequenceColumn, EventIDColumn}
