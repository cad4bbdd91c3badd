// Package text turns events into text that is safe wherever it goes.
//
// Feed text is untrusted. Safe escapes it for a terminal, and every function
// here that returns feed text has already done so. Width and Fit then measure
// and cut the result, colours included.
package text

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// unsafe reports whether a rune could steer a terminal or hide or reorder text.
// The two joiners stay, because Indic scripts and emoji are spelled with them.
func unsafe(r rune) bool {
	if r < 0xa0 {
		return r < ' ' || r >= 0x7f
	}
	return r != '\u200c' && r != '\u200d' && unicode.In(r, unicode.Cf, unicode.Zl, unicode.Zp)
}

// Safe shows control characters and broken UTF-8 as escapes, on one line.
func Safe(s string) string {
	printable := 0
	for printable < len(s) && s[printable]-' ' < 0x7f-' ' {
		printable++
	}
	if rest := s[printable:]; rest == "" || utf8.ValidString(rest) && !strings.ContainsFunc(rest, unsafe) {
		return s
	}
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch named := strings.IndexRune("\n\r\t", r); {
		case named >= 0:
			b.WriteString(`\` + "nrt"[named:named+1])
		case size == 1 && (r == utf8.RuneError || unsafe(r)):
			fmt.Fprintf(&b, `\x%02x`, s[0])
		case unsafe(r):
			b.WriteString(jsonEscape(r))
		default:
			b.WriteString(s[:size])
		}
		s = s[size:]
	}
	return b.String()
}

// SafeLines is Safe for text whose line breaks are wanted.
func SafeLines(s string) string {
	lines := strings.Split(s, "\n")
	for i := range lines {
		lines[i] = Safe(lines[i])
	}
	return strings.Join(lines, "\n")
}

// SafeJSON escapes what JSON lets through raw but a terminal acts on. The result
// is the same JSON value, except that broken UTF-8 becomes U+FFFD.
func SafeJSON(s string) string {
	var b strings.Builder
	for _, r := range s {
		switch {
		case r == '\r':
			b.WriteByte(' ') // in valid JSON it can only be white space
		case r != '\n' && r != '\t' && unsafe(r):
			b.WriteString(jsonEscape(r))
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

func jsonEscape(r rune) (escape string) {
	for _, unit := range utf16.AppendRune(nil, r) {
		escape += fmt.Sprintf(`\u%04x`, unit)
	}
	return escape
}
