package text

import (
	"encoding/csv"
	"regexp"
	"strings"
)

// CSVHeader is the first line of a CSV file. Without a byte-order mark, Excel
// garbles ₹ and guests' names; with one, other programs may misread the first name.
func CSVHeader(bom bool, names ...string) string {
	if bom {
		return "\ufeff" + CSVLines(names)
	}
	return CSVLines(names)
}

// CSVLines spells rows of any text so that a terminal and a spreadsheet are safe from it.
func CSVLines(rows ...[]string) string {
	var b strings.Builder
	sheet := csv.NewWriter(&b)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, s := range row {
			cells[i] = cell(s)
		}
		_ = sheet.Write(cells) // a strings.Builder takes everything
	}
	sheet.Flush()
	return b.String()
}

const formulaSigns = "=+@＝＋－＠-"

// formulaStart also looks after each semicolon. Where that is the list separator,
// Excel starts a cell there, whatever our quotes say.
var formulaStart = regexp.MustCompile(`(^|;)([\pZ"]*[` + formulaSigns + `])`)

// cell keeps a spreadsheet from running feed text as a formula.
func cell(s string) string {
	s = Safe(s)
	if !strings.ContainsAny(s, formulaSigns) {
		return s
	}
	return formulaStart.ReplaceAllString(s, "$1'$2")
}
