package text

import (
	"regexp"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
)

const red, reset = "\x1b[31m", "\x1b[m"

func TestWidth(t *testing.T) {
	for s, want := range map[string]int{
		"": 0, "VILLA-9": 7, "₹3,100–4,500": 12, "海の家": 6, "कुटीर": 4, "e\u0301": 1, "🏠": 2, "☀\ufe0f": 2, "█░│": 3,
		red + "ab" + reset: 2,
	} {
		equal(t, s, Width(s), want)
	}
}

func TestCuttingKeepsLettersAndColoursWhole(t *testing.T) {
	equal(t, "fits", Cut("villa", 5), "villa")
	equal(t, "cut", Cut("villa-9", 5), "vill…")
	equal(t, "no room", Cut("villa", 0), "")
	equal(t, "wide", Fit("海の家", 4), "海… ")
	equal(t, "mark", Cut("कुटीर", 2), "कु…")
	equal(t, "colour", Cut(red+"villa"+reset, 3), red+"vi…"+reset)
	equal(t, "right", Right("海", 4), "  海")
	equal(t, "skip", Skip(red+"海の家", 3), red+" 家")
}

func TestANumberIsNeverCut(t *testing.T) {
	const line = "at 15:04:05 " + red + "₹1,249,000–1,300,000.50" + reset + " a night"
	cutNumber := regexp.MustCompile(`[₹\d][,.:–]?…`)
	for width := range Width(line) {
		if got := ansi.Strip(Cut(line, width)); cutNumber.MatchString(got) || Width(got) > width {
			t.Errorf("in %d columns: %q", width, got)
		}
	}
	equal(t, "amount", Cut("was ₹1,249,000", 12), "was …")
	equal(t, "after it", Cut("₹1,249,000 a night", 12), "₹1,249,000 …")
	equal(t, "the rest of a line", SkipWhole("was ₹1,249,000 then", 8), "       then")
}

func TestNamesThatDifferAtTheEndStayApart(t *testing.T) {
	for width := 8; width < 40; width++ {
		seen := map[string]bool{}
		for _, end := range []string{"1", "2", "11", "112", "2112", "A", "EAST", "WEST"} {
			got := CutName("SEAVIEW-RESIDENCY-DELUXE-"+end, width)
			if seen[got] || Width(got) > width || !strings.HasSuffix(got, end) || !strings.HasPrefix(got, "SE") {
				t.Errorf("%s in %d columns: %q", end, width, got)
			}
			seen[got] = true
		}
	}
}

func TestWrap(t *testing.T) {
	wrap := func(s string, width int) string { return strings.Join(Wrap(s, width), "|") }
	equal(t, "words", wrap("late check-in please", 13), "late check-in|please")
	equal(t, "a time", wrap("accepted at 2026-10-13 15:04:05 UTC", 32), "accepted at|2026-10-13 15:04:05 UTC")
	equal(t, "long word", wrap("abcdefg", 3), "abc|def|g")
	equal(t, "paragraphs", wrap("a\n\nb", 9), "a||b")
	equal(t, "narrower than a letter", wrap("海の", 1), "海|の")
	equal(t, "space at the edge", wrap("abc ", 3), "abc")
}

func TestAnchorPinsOnlyDisputedLines(t *testing.T) {
	equal(t, "plain", Anchor("VILLA-9  ● 12–14 │"), "VILLA-9  ● 12–14 │")
	if got := Anchor("कुटीर  next"); !strings.HasSuffix(got, "कुटीर  \x1b[7Gnext") {
		t.Errorf("the next column is not pinned: %q", got)
	}
}

func FuzzWidth(f *testing.F) {
	for raw := range escapes {
		f.Add(raw, uint8(5))
	}
	f.Fuzz(func(t *testing.T, raw string, columns uint8) {
		s, width := Safe(raw), int(columns)
		equal(t, "Fit", Width(Fit(s, width)), width)
		equal(t, "Right", Width(Right(s, width)), width)
		harmless(t, Cut(s, width))
		lines := Wrap(s, width)
		for _, line := range lines {
			if Width(line) > max(width, 2) {
				t.Errorf("%q is wider than %d", line, width)
			}
		}
		equal(t, "wrapped text", strings.ReplaceAll(strings.Join(lines, ""), " ", ""), strings.ReplaceAll(s, " ", ""))
	})
}
