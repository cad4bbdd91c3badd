package text

import (
	"regexp"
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

// Break is Prefix, less a number that the break would touch: part of one reads as another.
func Break(s string, width int) int {
	end := Prefix(s, width)
	if end == len(s) {
		return end
	}
	keep, previous := 0, ' '
	for at := 0; at < end; {
		size, _ := next(s[at:])
		r, _ := utf8.DecodeRuneInString(s[at:])
		at += size
		if r == ansi.ESC {
			continue
		}
		if !inNumber(previous, r) {
			keep = at
		}
		previous = r
	}
	return keep
}

// inNumber reports whether a rune may be part of an amount, a time or a range of them.
func inNumber(previous, r rune) bool {
	return unicode.IsDigit(r) || unicode.Is(unicode.Sc, r) || unicode.IsDigit(previous) && strings.ContainsRune(",.:–", r)
}

// SkipWhole is Skip, with spaces in place of the rest of a number that it would split.
func SkipWhole(s string, width int) string {
	plain := ansi.Strip(s)
	start := Prefix(plain, width)
	previous, _ := utf8.DecodeLastRuneInString(plain[:start])
	if Break(plain, width) == start {
		return Skip(s, width)
	}
	blank := 0
	for _, r := range plain[start:] {
		if !inNumber(previous, r) {
			break
		}
		blank, previous = blank+RuneWidth(r), r
	}
	return Spaces(blank) + Skip(s, width+blank)
}

// Cut shortens a line to width columns, marking the cut. A number is kept or left out whole.
func Cut(s string, width int) string {
	switch {
	case width <= 0:
		return ""
	case len(s) <= width || Prefix(s, width) == len(s): // no text has more columns than bytes
		return s
	}
	s = s[:Break(s, width-1)] + "…"
	if strings.IndexByte(s, ansi.ESC) >= 0 {
		s += ansi.ResetStyle
	}
	return s
}

// CutName shortens a name in its middle, since those of one host often differ only at the end.
func CutName(s string, width int) string {
	whole := Width(s)
	if whole <= width || width < 3 {
		return Cut(s, width)
	}
	// The end takes half of the room, or more to start before a number.
	skipped := whole - width/2
	if start := Width(s[:Break(s, skipped)]); whole-start < width {
		skipped = start
	}
	end := strings.TrimLeft(SkipWhole(s, skipped), " ")
	return Cut(s, width-Width(end)) + end
}

// FitName is Fit for a name.
func FitName(s string, width int) string { return Pad(CutName(s, width), width) }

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
					n = beforeTime(paragraph, space)
				}
			}
			lines, paragraph = append(lines, paragraph[:n]), strings.TrimLeft(paragraph[n:], " ")
		}
	}
	return lines
}

var spelledTime = regexp.MustCompile(` (\d{4}-\d\d-\d\d )?\d\d:\d\d:\d\d [A-Z+-]`)

// beforeTime moves a break that would part a time from its date or its zone.
func beforeTime(s string, space int) int {
	const longest = len(" 2026-10-13 15:04:05")
	from := max(space-longest, 1)
	if at := spelledTime.FindStringIndex(s[from:min(space+longest, len(s))]); at != nil && space < from+at[1] {
		return min(space, from+at[0])
	}
	return space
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
