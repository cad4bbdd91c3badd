package text

import (
	"encoding/csv"
	"strings"
	"unicode"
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
	var cells []string
	for _, row := range rows {
		cells = cells[:0]
		for _, s := range row {
			cells = append(cells, cell(s))
		}
		_ = sheet.Write(cells) // a strings.Builder takes everything
	}
	sheet.Flush()
	return b.String()
}

const formulaSigns = "=+@＝＋－＠-"

// cell keeps a spreadsheet from running feed text as a formula. It also looks after each
// semicolon: where that is the list separator, Excel starts a cell there, whatever our quotes say.
func cell(s string) string {
	s = Safe(s)
	if strings.IndexByte(s, ';') < 0 {
		return defuse(s)
	}
	parts := strings.Split(s, ";")
	for i := range parts {
		parts[i] = defuse(parts[i])
	}
	return strings.Join(parts, ";")
}

func defuse(s string) string {
	for _, r := range s {
		switch {
		case strings.ContainsRune(formulaSigns, r):
			return "'" + s
		case r != '"' && !unicode.Is(unicode.Z, r):
			return s
		}
	}
	return s
}
