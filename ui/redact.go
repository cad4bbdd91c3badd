package ui

import (
	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/ui/widget"
)

// offerCopy copies content or, if that may name a guest, asks whether to redact it.
func offerCopy(what string, namesGuests bool, content, redacted string) tea.Msg {
	if !namesGuests {
		return copyMsg{what, content}
	}
	choice := &copyChoice{whole: copyMsg{what, content}, redacted: copyMsg{"a redacted copy", redacted}}
	return offerModalMsg{choice, sayMsg{text: "Nothing was copied.", bad: true}}
}

// copyChoice asks whether guests' details go to the clipboard.
type copyChoice struct{ whole, redacted copyMsg }

func (c *copyChoice) actions() []action {
	return []action{
		ask(relabel(keys.copy, "copy as it is"), inOrder{closeModalMsg{}, c.whole}),
		ask(keys.copyRedacted, inOrder{closeModalMsg{}, c.redacted}),
		ask(keys.cancel, closeModalMsg{}),
	}
}

func (c *copyChoice) over(s scene, body []string) []string {
	const question = "This may have a guest's details. Press y to copy it as it is, or r to copy it with those masked."
	return s.theme.Dialog(body, s.room, "Copy "+c.whole.what, widget.Paragraphs("", widget.DialogWidth(s.room), question))
}

// redactingPrompt asks for a file's name, and whether guests' details go into the file.
type redactingPrompt struct {
	*prompt
	redact bool
}

// askForFile asks for a name and, if the content may name guests, whether to redact it.
func askForFile(title, hint, name string, namesGuests bool, choose func(path string, redact bool) (contents, error)) tea.Msg {
	p := new(redactingPrompt)
	p.prompt = filePrompt(title, hint, name, func(path string) (contents, error) { return choose(path, p.redact) })
	if !namesGuests {
		return showModalMsg{p.prompt}
	}
	return showModalMsg{p}
}

func (p *redactingPrompt) actions() []action {
	return append(p.prompt.actions(), handle(keys.redact, func() { p.redact = !p.redact }))
}

func (p *redactingPrompt) over(s scene, body []string) []string {
	shown, choice := *p.prompt, "Guests' details are included; tab masks them. "
	if p.redact {
		shown.title, choice = "Save a redacted copy", "Guests' details are masked; tab includes them. "
	}
	shown.hint = choice + shown.hint
	return shown.over(s, body)
}
