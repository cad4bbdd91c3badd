package widget

import (
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"

	"loomwatch/ui/text"
)

// Style is the sequence that starts a look. Lip Gloss works it out once, since
// Render converts its colours again at every call.
type Style string

func (s Style) Of(t string) string {
	if s == "" || t == "" {
		return t
	}
	return string(s) + t + ansi.ResetStyle
}

// Under lays the style beneath a line that has colours of its own.
func (s Style) Under(line string) string {
	return s.Of(strings.ReplaceAll(line, ansi.ResetStyle, ansi.ResetStyle+string(s)))
}

// Theme names looks by their meaning.
type Theme struct {
	Profile termenv.Profile
	Dark    bool

	Strong, Faint, Border, Accent, Heading     Style
	Good, Warn, Bad, Info                      Style
	Selected, ActiveTab, match, Inverse        Style
	Busy, Shade, Bar                           Style
	GoodBadge, FaintBadge, WarnBadge, BadBadge Style
	class                                      [text.NumClasses]Style
}

// NewTheme works out every look for a terminal's colours and background.
func NewTheme(profile termenv.Profile, dark bool) *Theme {
	renderer := lipgloss.NewRenderer(nil)
	renderer.SetColorProfile(profile)
	renderer.SetHasDarkBackground(dark)
	plain := renderer.NewStyle()
	bake := func(s lipgloss.Style) Style {
		start, _, _ := strings.Cut(s.Render("§"), "§")
		return Style(start)
	}
	// Each colour has its nearest of the 16 named, where rounding would give grey.
	colour := func(light, dark, named string) lipgloss.TerminalColor {
		if profile == termenv.ANSI {
			return lipgloss.Color(named)
		}
		return lipgloss.AdaptiveColor{Light: light, Dark: dark}
	}
	var (
		green  = colour("#1a7f37", "#5fbf77", "2")
		amber  = colour("#a15c00", "#f0b44c", "3")
		red    = colour("#cf222e", "#ff6b6b", "1")
		blue   = colour("#0b63ce", "#6cb6ff", "4")
		teal   = colour("#0a7c86", "#56d4dd", "6")
		violet = colour("#6f42c1", "#b69cff", "5")
		grey   = colour("#667080", "#8b94a3", "8")
		paper  = colour("#ffffff", "#12141a", "0")
	)
	ink := func(c lipgloss.TerminalColor) Style { return bake(plain.Foreground(c)) }
	badge := func(c lipgloss.TerminalColor) Style { return bake(plain.Bold(true).Foreground(paper).Background(c)) }

	t := &Theme{
		Profile: profile, Dark: dark,
		Strong: bake(plain.Bold(true)), Faint: ink(grey), Border: ink(colour("#b9c0cb", "#454c5a", "8")),
		Accent: ink(violet), Heading: bake(plain.Bold(true).Foreground(violet)),
		Good: ink(green), Warn: ink(amber), Bad: ink(red), Info: ink(blue),
		Selected:  bake(plain.Background(lipgloss.AdaptiveColor{Light: "#e6e4f2", Dark: "#2e3040"})),
		ActiveTab: badge(violet), match: bake(plain.Bold(true).Foreground(amber)),
		Shade:   bake(plain.Background(lipgloss.AdaptiveColor{Light: "#eceef1", Dark: "#20232b"})),
		Bar:     bake(plain.Foreground(colour("#0a3d7c", "#cfe6ff", "0")).Background(colour("#cfe3fb", "#234568", "6"))),
		Inverse: "\x1b[7m", // not a colour, so it works under NO_COLOR too
		Busy:    ink(teal), GoodBadge: badge(green), FaintBadge: badge(grey), WarnBadge: badge(amber), BadBadge: badge(red),
	}
	t.class = [...]Style{
		text.Faint: t.Faint, text.Name: t.Info, text.String: t.Good, text.Number: t.Warn,
		text.Literal: t.Accent, text.Heading: t.Heading, text.Old: t.Bad, text.New: t.Good, text.Drifted: t.Warn,
	}
	if profile == termenv.Ascii {
		t.ActiveTab, t.match, t.WarnBadge, t.BadBadge = t.Inverse, t.Inverse, t.Inverse, t.Inverse
	}
	if profile == termenv.ANSI {
		t.Selected, t.Shade = t.Strong, "" // none of the 16 is quiet enough for a background
	}
	return t
}

// LineBuilder builds a line a column at a time, with one colour sequence for each run.
type LineBuilder struct {
	line, run strings.Builder
	style     Style
}

func (c *LineBuilder) Add(s Style, glyph string) {
	if s != c.style {
		c.flush()
		c.style = s
	}
	c.run.WriteString(glyph)
}

func (c *LineBuilder) flush() {
	c.line.WriteString(c.style.Of(c.run.String()))
	c.run.Reset()
}

func (c *LineBuilder) String() string {
	c.flush()
	return c.line.String()
}
