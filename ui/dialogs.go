package ui

import (
	"cmp"
	"errors"

	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/ui/text"
	"loomwatch/ui/widget"
)

// prompt asks for one line of text.
type prompt struct {
	input       widget.Input
	title, hint string
	problem     error
	// accept says what the text leads to. An error keeps the prompt open.
	accept func(string) (tea.Msg, error)
}

func askForText(title, hint, value string, accept func(string) (tea.Msg, error)) tea.Msg {
	return showModalMsg{newPrompt(title, hint, value, accept)}
}

func newPrompt(title, hint, value string, accept func(string) (tea.Msg, error)) *prompt {
	return &prompt{input: widget.NewInput(value), title: title, hint: hint, accept: accept}
}

// withoutInput takes off the text that the query package quotes before an error about a
// date. A prompt shows that already.
func withoutInput(err error) error { return cmp.Or(errors.Unwrap(err), err) }

func (p *prompt) typed(k tea.KeyMsg) {
	p.problem = nil
	p.input.Typed(k)
}

func (p *prompt) submit() tea.Msg {
	msg, err := p.accept(p.input.Value())
	p.problem = err
	if err != nil {
		return nil
	}
	return inOrder{closeModalMsg{}, msg}
}

func (p *prompt) actions() []action {
	return []action{{key: keys.accept, do: p.submit}, ask(keys.cancel, closeModalMsg{})}
}

func (p *prompt) over(s scene, body []string) []string {
	t, width := s.theme, widget.DialogWidth(s.room)
	under := widget.Paragraphs(t.Faint, width, p.hint)
	if p.problem != nil {
		under = widget.Paragraphs(t.Bad, width, text.Safe(p.problem.Error()))
	}
	return t.Dialog(body, s.room, p.title, append([]string{t.Accent.Of("› ") + p.input.Draw(t.Theme, width-2), ""}, under...))
}

// confirm asks a question that y answers.
type confirm struct {
	title, question string
	yes             tea.Msg
}

func (c *confirm) actions() []action {
	return []action{ask(keys.yes, inOrder{closeModalMsg{}, c.yes}), ask(keys.no, closeModalMsg{})}
}

func (c *confirm) over(s scene, body []string) []string {
	return s.theme.Dialog(body, s.room, c.title, widget.Paragraphs("", widget.DialogWidth(s.room), c.question))
}

// searchLine edits a search in one of the screen's lines, which follows as it is typed.
type searchLine struct {
	input  widget.Input
	row    int
	change func(string)
	extra  []action
}

func searchIn(row int, change func(string), extra ...action) tea.Msg {
	return showModalMsg{&searchLine{input: widget.NewInput(""), row: row, change: change, extra: extra}}
}

func (l *searchLine) typed(k tea.KeyMsg) {
	l.input.Typed(k)
	l.change(l.input.Value())
}

func (l *searchLine) actions() []action {
	return append(l.extra, action{key: keys.cancel, do: func() tea.Msg {
		l.change("")
		return closeModalMsg{}
	}})
}

func (l *searchLine) over(s scene, body []string) []string {
	line := " " + s.theme.Accent.Of("/ ") + l.input.Draw(s.theme.Theme, s.room.Width/2)
	return widget.Overlay(body, []string{line}, 0, l.row)
}
