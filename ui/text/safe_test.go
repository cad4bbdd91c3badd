package text

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

// harmless fails on what a terminal would act on, judged without the code under test.
func harmless(t *testing.T, s string) {
	t.Helper()
	steers := func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) }
	if !utf8.ValidString(s) || strings.ContainsFunc(s, steers) {
		t.Errorf("%q is not safe for a terminal", s)
	}
}

var escapes = map[string]string{
	"VILLA-9 ₹3,100":       "VILLA-9 ₹3,100",
	"a\nb\r\tc":            `a\nb\r\tc`,
	"\x1b]0;title\a":       `\x1b]0;title\x07`,
	"\x00\x7f":             `\x00\x7f`,
	"\u009b2J":             `\u009b2J`,
	"\x9b2J":               `\x9b2J`,
	"cut \xf0\x9f":         `cut \xf0\x9f`,
	"\u202eabc\u2066":      `\u202eabc\u2066`,
	"a\u2028b\u200b":       `a\u2028b\u200b`,
	"tag\U000e0041":        `tag\udb40\udc41`,
	"क्\u200dष 海 \ufffd":   "क्\u200dष 海 \ufffd",
	"👩\u200d👧 ☀\ufe0f end": "👩\u200d👧 ☀\ufe0f end",
}

func TestSafeEscapesAndDropsNothing(t *testing.T) {
	for raw, want := range escapes {
		equal(t, "Safe", Safe(raw), want)
	}
	equal(t, "SafeLines", SafeLines("a\x1b\r\nb\n"), "a\\x1b\\r\nb\n")
	equal(t, "SafeJSON", SafeJSON("{\r\n\"\u009b\x7f\x1b\":1}"), "{ \n\"\\u009b\\u007f\\u001b\":1}")
}

func FuzzSafe(f *testing.F) {
	for raw := range escapes {
		f.Add(raw)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		safe := Safe(raw)
		harmless(t, safe)
		equal(t, "Safe twice", Safe(safe), safe)
		if len(safe) < len(raw) {
			t.Errorf("Safe(%q) dropped something: %q", raw, safe)
		}
		equal(t, "lines", strings.Count(SafeLines(raw), "\n"), strings.Count(raw, "\n"))

		if quoted, err := jsontext.AppendQuote(nil, raw); err == nil {
			escaped := SafeJSON(string(quoted))
			harmless(t, escaped)
			back, _ := jsontext.AppendUnquote(nil, escaped)
			equal(t, "the value after SafeJSON", string(back), raw)
		}
	})
}
