package ui

import (
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"

	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/ui/text"
)

// style is the sequence that starts a look. Lip Gloss works it out once, since
// Render converts its colours again at every call.
type style string

func (s style) of(t string) string {
	if s == "" || t == "" {
		return t
	}
	return string(s) + t + ansi.ResetStyle
}

// under lays the style beneath a line that has colours of its own.
func (s style) under(line string) string {
	return s.of(strings.ReplaceAll(line, ansi.ResetStyle, ansi.ResetStyle+string(s)))
}

// theme names looks by their meaning.
type theme struct {
	profile termenv.Profile
	dark    bool

	strong, faint, border, accent, heading style
	good, warn, bad, info                  style
	selected, activeTab, match, inverse    style
	status                                 [model.NumStatuses]style
	badge                                  [health.Critical + 1]style
	class                                  [text.NumClasses]style
}

func newTheme(profile termenv.Profile, dark bool) *theme {
	renderer := lipgloss.NewRenderer(nil)
	renderer.SetColorProfile(profile)
	renderer.SetHasDarkBackground(dark)
	plain := renderer.NewStyle()
	bake := func(s lipgloss.Style) style {
		start, _, _ := strings.Cut(s.Render("§"), "§")
		return style(start)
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
	ink := func(c lipgloss.TerminalColor) style { return bake(plain.Foreground(c)) }
	badge := func(c lipgloss.TerminalColor) style { return bake(plain.Bold(true).Foreground(paper).Background(c)) }

	t := &theme{
		profile: profile, dark: dark,
		strong: bake(plain.Bold(true)), faint: ink(grey), border: ink(colour("#b9c0cb", "#454c5a", "8")),
		accent: ink(violet), heading: bake(plain.Bold(true).Foreground(violet)),
		good: ink(green), warn: ink(amber), bad: ink(red), info: ink(blue),
		selected:  bake(plain.Background(lipgloss.AdaptiveColor{Light: "#e6e4f2", Dark: "#2e3040"})),
		activeTab: badge(violet), match: bake(plain.Bold(true).Foreground(amber)),
		inverse: "\x1b[7m", // not a colour, so it works under NO_COLOR too
		badge:   [...]style{health.OK: badge(green), health.Unknown: badge(grey), health.Warning: badge(amber), health.Critical: badge(red)},
	}
	t.status = [...]style{
		model.NoStatus: t.faint, model.Pending: t.info, model.Delivering: ink(teal), model.Delivered: t.good,
		model.Failed: t.warn, model.Dead: t.bad, model.Superseded: t.faint, model.OtherStatus: t.accent,
	}
	t.class = [...]style{
		text.Faint: t.faint, text.Name: t.info, text.String: t.good, text.Number: t.warn,
		text.Literal: t.accent, text.Heading: t.heading, text.Old: t.bad, text.New: t.good,
	}
	if profile == termenv.Ascii {
		t.activeTab, t.match = t.inverse, t.inverse
	}
	if profile == termenv.ANSI {
		t.selected = t.strong // none of the 16 is quiet enough for a background
	}
	return t
}

// A status is never told by colour alone: it has a mark, and a shade for bars.
var (
	statusMarks = [...]string{
		model.NoStatus: "?", model.Pending: "○", model.Delivering: "◐", model.Delivered: "✓",
		model.Failed: "▲", model.Dead: "✖", model.Superseded: "≈", model.OtherStatus: "?",
	}
	statusShades = [...]string{
		model.NoStatus: "?", model.Pending: "░", model.Delivering: "▒", model.Delivered: "█",
		model.Failed: "▓", model.Dead: "✖", model.Superseded: "≈", model.OtherStatus: "?",
	}
	levelMarks = [...]string{health.OK: "✓", health.Unknown: "?", health.Warning: "▲", health.Critical: "✖"}
)

func (t *theme) mark(s model.Status) string { return t.status[s].of(statusMarks[s]) }

func (t *theme) statusLabel(s model.Status) string {
	return t.status[s].of(statusMarks[s] + " " + s.String())
}

func (t *theme) level(l health.Level) style {
	return [...]style{health.OK: t.good, health.Unknown: t.faint, health.Warning: t.warn, health.Critical: t.bad}[l]
}

// deadCount is red only while something is at risk: dead events stay dead when healed.
func (t *theme) deadCount(dead, atRisk int) string {
	if atRisk == 0 {
		return t.count(dead, "")
	}
	return t.count(dead, t.bad)
}

// count shows a number in a style, or faintly when it is zero.
func (t *theme) count(n int, s style) string {
	if n == 0 {
		return t.faint.of("0")
	}
	return s.of(model.Number(n))
}
