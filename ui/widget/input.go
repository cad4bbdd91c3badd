package widget

import (
	caret "github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/ui/text"
)

const longestInput = 1000

// Input is a line being typed. It draws itself, because completions put feed text in it.
type Input struct{ textinput.Model }

func NewInput(value string) Input {
	in := Input{textinput.New()}
	in.CharLimit = longestInput
	in.Cursor.SetMode(caret.CursorStatic)
	in.KeyMap.Paste.SetEnabled(false) // it would run xclip; the terminal's own paste works
	in.Focus()
	in.SetValue(value)
	return in
}

func (in *Input) Typed(k tea.KeyMsg) { in.Model, _ = in.Update(k) }

func (in *Input) Set(value string) {
	in.SetValue(value)
	in.CursorEnd()
}

// Before is the text left of the cursor.
func (in *Input) Before() string { return string([]rune(in.Value())[:in.Position()]) }

func (in *Input) Draw(t *Theme, width int) string {
	rest := append([]rune(in.Value())[in.Position():], ' ')
	before := text.Safe(in.Before())
	before = text.Skip(before, max(text.Width(before)-width+2, 0))
	return text.Fit(before+t.Inverse.Of(text.Safe(string(rest[:1])))+text.Safe(string(rest[1:])), width)
}
