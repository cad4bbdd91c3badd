package receiver

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"loomwatch/model"
	"loomwatch/model/state"
)

// parseTable reads rows as spreadsheets and database clients save them: separated by
// commas, semicolons, tabs or bars, or as JSON.
func parseTable(raw []byte) (*state.Table, error) {
	text, err := asText(raw)
	if err != nil {
		return nil, err
	}
	switch start := bytes.TrimSpace(text); {
	case len(start) == 0:
		return nil, errors.New("it is empty")
	case start[0] == '{' || start[0] == '[':
		return parseJSON(start)
	case bytes.HasPrefix(start, []byte("PK\x03\x04")):
		return nil, errors.New("it is a workbook or a zip file; save the sheet as CSV")
	}
	if !bytes.Contains(text, []byte("\n")) {
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	return parseSeparated(text)
}

const (
	separators = ",\t;|"
	// headerWithin is how many lines of titles may stand above the header.
	headerWithin = 20
)

var (
	// rowCount is the last line of psql and of mysql.
	rowCount = regexp.MustCompile(`^\(?(\d+) rows?(\)| in set.*)$`)
)

func newSheet(text []byte, separator rune) *csv.Reader {
	sheet := csv.NewReader(bytes.NewReader(text))
	sheet.Comma, sheet.FieldsPerRecord, sheet.ReuseRecord = separator, -1, true
	sheet.LazyQuotes, sheet.TrimLeadingSpace = true, separator != '\t'
	return sheet
}

// findHeader finds the first line that names a key column, and what separates its cells.
func findHeader(text []byte) (offset, line int, separator rune, found bool) {
	isKey := func(heading string) bool { return slices.Contains(state.KeyColumns, state.ColumnName(heading)) }
	for content := range bytes.Lines(text) {
		most := 0
		for _, candidate := range separators {
			if cells, _ := newSheet(content, candidate).Read(); len(cells) > most && slices.ContainsFunc(cells, isKey) {
				most, separator = len(cells), candidate
			}
		}
		if most > 0 || line == headerWithin {
			return offset, line, separator, most > 0
		}
		offset, line = offset+len(content), line+1
	}
	return 0, 0, 0, false
}

func parseSeparated(text []byte) (*state.Table, error) {
	offset, linesAbove, separator, found := findHeader(text)
	if !found {
		first, _, _ := bytes.Cut(bytes.TrimSpace(text), []byte("\n"))
		return nil, fmt.Errorf("no header names a key column (%s); the first line is %.100q",
			strings.Join(state.KeyColumns, ", "), bytes.TrimSpace(first))
	}
	sheet := newSheet(text[offset:], separator)
	header, err := sheet.Read()
	if err != nil {
		return nil, err
	}
	header = slices.Clone(header)
	// A border, or a spreadsheet's spare columns, give cells with no heading.
	table := newTable(slices.DeleteFunc(slices.Clone(header), isBlank))
	table.DecimalComma, table.Lines = separator == ';', []int32{}
	for {
		cells, err := sheet.Read()
		if errors.Is(err, io.EOF) {
			return table, nil
		}
		if err != nil {
			return nil, err
		}
		line, _ := sheet.FieldPos(0)
		if err := addRow(table, header, cells, linesAbove+line); err != nil {
			return nil, fmt.Errorf("line %d %w", linesAbove+line, err)
		}
	}
}

func isBlank(cell string) bool { return strings.TrimSpace(cell) == "" }

// addRow adds a line unless it is decoration. Its errors finish the sentence "line N …".
func addRow(table *state.Table, header, cells []string, line int) error {
	if !slices.ContainsFunc(cells, func(cell string) bool { return !isRule(cell) }) || slices.Equal(cells, header) {
		return nil
	}
	if len(cells) == 1 {
		if count := rowCount.FindStringSubmatch(strings.TrimSpace(cells[0])); count != nil && count[1] != strconv.Itoa(table.Len()) {
			return fmt.Errorf("counts %s rows, and %d were read", count[1], table.Len())
		} else if count != nil {
			return nil
		}
	}
	for i := range max(len(header), len(cells)) {
		named := i < len(header) && !isBlank(header[i])
		switch {
		case named && i >= len(cells):
			return fmt.Errorf("has %s, and the header has %d", model.Count(len(cells), "cell"), len(header))
		case !named && i < len(cells) && !isBlank(cells[i]):
			return fmt.Errorf("has %.40q in column %d, which has no heading; a cell that holds the separator needs quotes", cells[i], i+1)
		case named:
			if err := table.Add([]byte(cells[i])); err != nil {
				return err
			}
		}
	}
	table.Lines = append(table.Lines, int32(line))
	return nil
}

// isRule reports whether a cell is empty, or part of a line that a database client draws.
func isRule(cell string) bool { return strings.Trim(cell, " \t+|=-") == "" }
