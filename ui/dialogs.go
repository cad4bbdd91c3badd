package ui

import (
	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/ui/text"
	"loomwatch/ui/widget"
)

// prompt asks for one line of text.
type prompt struct {
	*app
	widget.Input
	title, hint string
	problem     error
	// accept acts on the text. An error keeps the prompt open.
	accept func(string) (tea.Cmd, error)
}

func (a *app) ask(title, hint, value string, accept func(string) (tea.Cmd, error)) {
	a.modal = &prompt{app: a, Input: widget.NewInput(value), title: title, hint: hint, accept: accept}
}

func (p *prompt) typed(k tea.KeyMsg) {
	p.problem = nil
	p.Input.Typed(k)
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
		handle(keys.cancel, p.close),
	}
}

func (p *prompt) over(body []string, room widget.Size) []string {
	t, width := p.theme, widget.DialogWidth(room)
	under := widget.Paragraphs(t.Faint, width, p.hint)
	if p.problem != nil {
		under = widget.Paragraphs(t.Bad, width, text.Safe(p.problem.Error()))
	}
	return t.Dialog(body, room, p.title, append([]string{t.Accent.Of("› ") + p.Draw(t.Theme, width-2), ""}, under...))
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
		handle(keys.no, c.close),
	}
}

func (c *confirm) over(body []string, room widget.Size) []string {
	return c.theme.Dialog(body, room, c.title, widget.Paragraphs("", widget.DialogWidth(room), c.question))
}

// searchLine edits a search in the screen's first line, which follows as it is typed.
type searchLine struct {
	*app
	widget.Input
	row    int
	change func(string)
	extra  []action
}

func (a *app) searchIn(row int, value string, change func(string), extra ...action) {
	a.modal = &searchLine{app: a, Input: widget.NewInput(value), row: row, change: change, extra: extra}
}

func (s *searchLine) typed(k tea.KeyMsg) {
	s.Input.Typed(k)
	s.change(s.Value())
}

func (s *searchLine) actions() []action {
	return append(s.extra, handle(keys.cancel, func() {
		s.change("")
		s.close()
	}))
}

func (s *searchLine) over(body []string, room widget.Size) []string {
	return widget.Overlay(body, []string{" " + s.theme.Accent.Of("/ ") + s.Draw(s.theme.Theme, room.Width/2)}, 0, s.row)
}
