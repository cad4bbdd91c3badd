package ui

import (
	caret "github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/ui/text"
)

const longestInput = 1000

// input is a line being typed. It draws itself, because completions put feed text in it.
type input struct{ textinput.Model }

func newInput(value string) input {
	in := input{textinput.New()}
	in.CharLimit = longestInput
	in.Cursor.SetMode(caret.CursorStatic)
	in.KeyMap.Paste.SetEnabled(false) // it would run xclip; the terminal's own paste works
	in.Focus()
	in.SetValue(value)
	return in
}

func (in *input) typed(k tea.KeyMsg) { in.Model, _ = in.Update(k) }

func (in *input) set(value string) {
	in.SetValue(value)
	in.CursorEnd()
}

// before is the text left of the cursor.
func (in *input) before() string { return string([]rune(in.Value())[:in.Position()]) }

func (in *input) draw(t *theme, width int) string {
	rest := append([]rune(in.Value())[in.Position():], ' ')
	before := text.Safe(in.before())
	before = text.Skip(before, max(text.Width(before)-width+2, 0))
	return text.Fit(before+t.inverse.of(text.Safe(string(rest[:1])))+text.Safe(string(rest[1:])), width)
}

// prompt asks for one line of text.
type prompt struct {
	*app
	input
	title, hint string
	problem     error
	// accept acts on the text. An error keeps the prompt open.
	accept func(string) (tea.Cmd, error)
}

func (a *app) ask(title, hint, value string, accept func(string) (tea.Cmd, error)) {
	a.modal = &prompt{app: a, input: newInput(value), title: title, hint: hint, accept: accept}
}

func (p *prompt) typed(k tea.KeyMsg) {
	p.problem = nil
	p.input.typed(k)
}

func (p *prompt) actions() []action {
	return []action{
		{key: keys.accept, do: func() (cmd tea.Cmd) {
			p.close()
			if cmd, p.problem = p.accept(p.Value()); p.problem != nil {
				p.modal = p
			}
			return cmd
		}},
		on(keys.cancel, p.close),
	}
}

func (p *prompt) over(body []string, room size) []string {
	t, width := p.theme, dialogWidth(room)
	under := paragraphs(t.faint, width, p.hint)
	if p.problem != nil {
		under = paragraphs(t.bad, width, text.Safe(p.problem.Error()))
	}
	return t.dialog(body, room, p.title, append([]string{t.accent.of("› ") + p.draw(t, width-2), ""}, under...))
}

// confirm asks a question that y answers.
type confirm struct {
	*app
	title, question string
	yes             func() tea.Cmd
}

func (*confirm) typed(tea.KeyMsg) {}

func (c *confirm) actions() []action {
	return []action{
		{key: keys.yes, do: func() tea.Cmd {
			c.close()
			return c.yes()
		}},
		on(keys.no, c.close),
	}
}

func (c *confirm) over(body []string, room size) []string {
	return c.theme.dialog(body, room, c.title, paragraphs("", dialogWidth(room), c.question))
}

// searchLine edits a search in the screen's first line, which follows as it is typed.
type searchLine struct {
	*app
	input
	row    int
	change func(string)
	extra  []action
}

func (a *app) searchIn(row int, value string, change func(string), extra ...action) {
	a.modal = &searchLine{app: a, input: newInput(value), row: row, change: change, extra: extra}
}

func (s *searchLine) typed(k tea.KeyMsg) {
	s.input.typed(k)
	s.change(s.Value())
}

func (s *searchLine) actions() []action {
	return append(s.extra, on(keys.cancel, func() {
		s.change("")
		s.close()
	}))
}

func (s *searchLine) over(body []string, room size) []string {
	return overlay(body, []string{" " + s.theme.accent.of("/ ") + s.draw(s.theme, room.width/2)}, 0, s.row)
}
