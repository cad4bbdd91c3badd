package state

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/unicode/norm"

	"loomwatch/model"
)

// This file reads the receiver's cells: numbers, flags and dates, however a database
// or a spreadsheet spells them.

// column is one column of a table.
type column struct {
	table *Table
	place int
	name  string
	// dayFirst tells from the whole column how to read a date such as 03/04/2027.
	dayFirst func() Truth
}

func newColumn(t *Table, place int) *column {
	c := &column{table: t, place: place, name: t.Columns[place]}
	c.dayFirst = sync.OnceValue(c.findDateOrder)
	return c
}

func (c *column) cell(row int) []byte { return c.table.Cell(row, c.place) }

// fault words what is wrong with a cell.
func (c *column) fault(row int, why string) error {
	return fmt.Errorf("%s has %s %.40q, %s", c.table.place(row), c.name, c.cell(row), why)
}

// holds reports whether a cell has a value of the feed. Its error is for one that can be
// read in two ways.
func (c *column) holds(row int, value model.Value) (bool, error) {
	cell := c.cell(row)
	if cell == nil {
		return value.Text() == "" || isEmptyContainer(value), nil
	}
	switch kind := value.Kind(); {
	case kind == 'n':
		return false, nil
	case kind == 't' || kind == 'f':
		flag, isFlag := readFlag(cell)
		return isFlag && flag == (kind == 't'), nil
	case kind == '{' || kind == '[':
		return jsontext.Value(cell).IsValid() && len(model.Diff(value, cell)) == 0, nil
	case kind == '0' && !c.table.DecimalComma && bytes.Equal(cell, value):
		return true, nil
	}
	text := value.Text()
	want, isNumber := value.Number()
	if isNumber && !identifier.MatchString(text) && (value.Kind() == '0' || !strings.EqualFold(text, string(cell))) {
		got, ok, err := c.number(row)
		return ok && sameNumber(got, want), err
	}
	if sameText(text, string(cell)) {
		return true, nil
	}
	return c.holdsTime(row, text)
}

// identifier is digits that are no quantity: a phone number, a padded id, or more than a float can hold.
var identifier = regexp.MustCompile(`^(\+|0\d|\d{16,}$)`)

// sameNumber allows for a binary fraction's last digits, and for nothing in whole numbers.
func sameNumber(a, b float64) bool {
	return a == b || (a != math.Trunc(a) || b != math.Trunc(b)) && math.Abs(a-b) <= 1e-12*math.Abs(b)
}

func isEmptyContainer(v model.Value) bool { return string(v) == "[]" || string(v) == "{}" }

var spelled = strings.NewReplacer("cancelled", "canceled", "\r\n", "\n")

func sameText(a, b string) bool {
	return strings.EqualFold(strings.TrimSpace(a), b) ||
		spelled.Replace(strings.ToLower(strings.TrimSpace(a))) == spelled.Replace(strings.ToLower(b))
}

func readFlag(cell []byte) (flag, ok bool) {
	if len(cell) == 1 && (cell[0] == '0' || cell[0] == '1') {
		return cell[0] == '1', true
	}
	switch strings.ToLower(string(cell)) {
	case "true", "t", "yes", "y", "on", "1.0", "\x01", "0x01":
		return true, true
	case "false", "f", "no", "n", "off", "0.0", "\x00", "0x00", `\0`:
		return false, true
	}
	return false, false
}

var (
	// numberFrills is what a number may wear without changing its value.
	numberFrills   = regexp.MustCompile(`(?i)^(\p{Sc}|rs\.?|inr)|(\p{Sc}|inr)$|[\s\x{a0}\x{202f}']`)
	groupedByComma = regexp.MustCompile(`^-?\d{1,3}(,\d{2,3})*,\d{3}(\.\d+)?$`)
	decimalComma   = regexp.MustCompile(`^-?(\d+|\d{1,3}(\.\d{3})+),\d+$`)
	eitherWay      = regexp.MustCompile(`^-?[1-9]\d{0,2}[.,]\d{3}$`)
)

// number reads a cell by value. A flag is 0 or 1.
func (c *column) number(row int) (n float64, ok bool, err error) {
	text := string(c.cell(row))
	if n, err := strconv.ParseFloat(text, 64); err == nil && !c.table.DecimalComma {
		return n, true, nil
	}
	switch flag, isFlag := readFlag(c.cell(row)); {
	case flag:
		return 1, true, nil
	case isFlag:
		return 0, true, nil
	}
	text = numberFrills.ReplaceAllString(norm.NFKC.String(text), "")
	switch {
	case c.table.DecimalComma && eitherWay.MatchString(text):
		return 0, false, c.fault(row, "which may have a decimal point or a thousands separator; save numbers without separators")
	case groupedByComma.MatchString(text):
		text = strings.ReplaceAll(text, ",", "")
	case decimalComma.MatchString(text):
		text = strings.NewReplacer(".", "", ",", ".").Replace(text)
	}
	n, err = strconv.ParseFloat(text, 64)
	return n, err == nil, nil
}

// id reads a whole number above zero.
func (c *column) id(row int) (int64, error) {
	if id, err := strconv.ParseInt(string(c.cell(row)), 10, 64); err == nil && id > 0 {
		return id, nil
	}
	n, ok, err := c.number(row)
	if err == nil && (!ok || n < 1 || n != math.Trunc(n) || n > 1<<53) {
		err = c.fault(row, "which is not an id")
	}
	return int64(n), err
}

// asJSON gives a cell in the form of the value that it should have had, where it has one.
func (c *column) asJSON(row int, like model.Value) jsontext.Value {
	cell := c.cell(row)
	flag, isFlag := readFlag(cell)
	n, isNumber, _ := c.number(row)
	switch kind := like.Kind(); {
	case cell == nil:
		return nil
	case isFlag && (kind == 't' || kind == 'f'):
		return strconv.AppendBool(nil, flag)
	case isNumber && !math.IsNaN(n) && !math.IsInf(n, 0) && (kind == '0' || kind == 'n' && !isFlag):
		return strconv.AppendFloat(nil, n, 'f', -1, 64)
	}
	quoted, _ := jsontext.AppendQuote(nil, cell) // broken UTF-8 is replaced, and only reported
	return quoted
}
