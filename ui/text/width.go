package text

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// RuneWidth is the most columns that a terminal gives a rune. Terminals disagree
// about Indic syllables and joined emoji: some measure a cluster, most add up its
// runes. Adding up is never too narrow, so text can't spill out of its column.
func RuneWidth(r rune) int {
	switch {
	case r < 0x300 || r >= 0x2500 && r < 0x25fd:
		return 1
	case r == 0xfe0f:
		return 1 // it widens the symbol before it
	case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		return 0
	}
	return max(ansi.StringWidth(string(r)), 1)
}

// next splits off a rune or one of our own colour sequences.
func next(s string) (size, width int) {
	if s[0] == ansi.ESC {
		return max(strings.IndexByte(s, 'm')+1, 1), 0
	}
	r, size := utf8.DecodeRuneInString(s)
	return size, RuneWidth(r)
}

// Width is the columns that a line takes.
func Width(s string) (width int) {
	for len(s) > 0 {
		size, w := next(s)
		s, width = s[size:], width+w
	}
	return width
}

// Prefix is the number of bytes of s that fit in width columns.
func Prefix(s string, width int) (n int) {
	for n < len(s) {
		size, w := next(s[n:])
		width -= w
		if width < 0 {
			break
		}
		n += size
	}
	return n
}

// Skip drops the first width columns of a line, keeping its colours.
func Skip(s string, width int) string {
	var colours strings.Builder
	for len(s) > 0 {
		size, w := next(s)
		if width <= 0 && w > 0 {
			break
		}
		if s[0] == ansi.ESC {
			colours.WriteString(s[:size])
		}
		s, width = s[size:], width-w
	}
	return colours.String() + Spaces(-width) + s
}

// Cut shortens a line to width columns, marking the cut.
func Cut(s string, width int) string {
	switch {
	case width <= 0:
		return ""
	case len(s) <= width || Prefix(s, width) == len(s): // no text has more columns than bytes
		return s
	}
	s = s[:Prefix(s, width-1)] + "…"
	if strings.IndexByte(s, ansi.ESC) >= 0 {
		s += ansi.ResetStyle
	}
	return s
}

// Fit cuts or pads a line to exactly width columns.
func Fit(s string, width int) string { return Pad(Cut(s, width), width) }

// Pad fills a line up to width columns.
func Pad(s string, width int) string { return s + Spaces(width-Width(s)) }

// Right is Fit, aligned to the right.
func Right(s string, width int) string {
	s = Cut(s, width)
	return Spaces(width-Width(s)) + s
}

// Spaces is n spaces, or none if n is negative.
func Spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }

// Wrap breaks plain text into lines of at most width columns, at spaces where it can.
func Wrap(s string, width int) []string {
	var lines []string
	for paragraph := range strings.SplitSeq(s, "\n") {
		for more := true; more; more = paragraph != "" {
			n := Prefix(paragraph, max(width, 2))
			if n < len(paragraph) {
				if space := strings.LastIndexByte(paragraph[:n+1], ' '); space > 0 {
					n = space
				}
			}
			lines, paragraph = append(lines, paragraph[:n]), strings.TrimLeft(paragraph[n:], " ")
		}
	}
	return lines
}

// disputed reports whether terminals differ on the rune's width. Everything that
// loomwatch itself draws lies outside this set.
func disputed(r rune) bool { return r >= 0x300 && (r < 0x2010 || r > 0x27bf) }

// Anchor pins the columns of a finished screen line. After feed text of disputed
// width it moves the cursor to where the next column belongs, so that the line
// is aligned however the terminal measured that text.
func Anchor(line string) string {
	if !strings.ContainsFunc(line, disputed) {
		return line
	}
	var b strings.Builder
	// Bubble Tea erases the end of a line that it measures as short, so make up
	// the difference first, and clear what the jumps will skip.
	b.WriteString(Spaces(Width(line)-ansi.StringWidth(line)) + ansi.CursorHorizontalAbsolute(1) + ansi.EraseLineRight)
	column, spaces, adrift := 0, 0, false
	for len(line) > 0 {
		size, width := next(line)
		r, _ := utf8.DecodeRuneInString(line)
		if adrift && (r == '│' || spaces >= 2 && r != ' ' && r != ansi.ESC) {
			b.WriteString(ansi.CursorHorizontalAbsolute(column + 1))
			adrift = false
		}
		if r == ' ' {
			spaces++
		} else if r != ansi.ESC {
			spaces = 0
		}
		b.WriteString(line[:size])
		line, column, adrift = line[size:], column+width, adrift || disputed(r)
	}
	return b.String()
}
