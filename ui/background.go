package ui

import (
	"io"
	"regexp"
	"runtime"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"

	"loomwatch/ui/unasked"
)

// Bubble Tea has been initialised by now, without asking anything.
func init() { unasked.Restore() }

// The monitor asks the terminal for its background and does not wait. It starts
// with a guess, and changes the theme if an answer comes.

// guessDark goes by COLORFGBG, and otherwise says dark. With no file to write to,
// termenv asks nothing.
func guessDark() bool {
	return termenv.NewOutput(io.Discard, termenv.WithTTY(true)).HasDarkBackground()
}

func (t *terminal) askBackground() tea.Cmd {
	if runtime.GOOS == "windows" {
		return nil // its console would hand over the answer as key presses of another shape
	}
	return t.emitLater(ansi.RequestBackgroundColor)
}

// backgroundAnswer picks the terminal's answer out of the input. Bubble Tea takes it
// for keys: alt+], the text 11;rgb:ffff/ffff/ffff, and then alt+\ or ctrl+g.
type backgroundAnswer struct {
	open bool
	text string
}

var (
	answerSoFar = regexp.MustCompile(`^(11?|11;[a-z]*(:[[:xdigit:]/]*)?)$`)
	answerForm  = regexp.MustCompile(`^11;rgba?:([[:xdigit:]]{2})[[:xdigit:]]*/([[:xdigit:]]{2})[[:xdigit:]]*/([[:xdigit:]]{2})`)
)

// hearBackground reports whether a key was part of the answer.
func (t *terminal) hearBackground(k tea.KeyMsg) bool {
	heard := t.answer
	t.answer = backgroundAnswer{}
	switch name := k.String(); {
	case name == "alt+]":
		t.answer.open = true
	case !heard.open:
		return false
	case name == `alt+\` || name == "ctrl+g":
		if m := answerForm.FindStringSubmatch(heard.text); m != nil {
			_, _, lightness := termenv.ConvertToRGB(termenv.RGBColor("#" + strings.Join(m[1:], ""))).Hsl()
			t.theme = newTheme(t.theme.Profile, lightness < 0.5)
		}
	case answerSoFar.MatchString(heard.text + name):
		t.answer = backgroundAnswer{true, heard.text + name}
	default:
		return false
	}
	return true
}
