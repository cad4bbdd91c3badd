package ui

import (
	"slices"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/ui/widget"
)

// action is what a key does now.
type action struct {
	key    key.Binding
	do     func() tea.Msg // gives one of messages.go, a command or nil
	hidden bool           // left out of the footer
}

// ask is an action that only sends a message.
func ask(k key.Binding, msg tea.Msg) action {
	return action{key: k, do: func() tea.Msg { return msg }}
}

// handle is an action that only changes its own screen.
func handle(k key.Binding, do func()) action {
	return action{key: k, do: func() tea.Msg {
		do()
		return nil
	}}
}

// unavailable is a key that does nothing now, and says why.
func unavailable(k key.Binding, why string) action { return ask(k, sayMsg{text: why}).hide() }

func handleHidden(k key.Binding, do func()) action { return handle(k, do).hide() }

func (act action) hide() action {
	act.hidden = true
	return act
}

// relabel gives a key another word in the footer.
func relabel(k key.Binding, word string) key.Binding {
	k.SetHelp(k.Help().Key, word)
	return k
}

// writes wraps an action that --read-only takes away; its key then says why.
func (s scene) writes(act action) action {
	if s.readOnly {
		return unavailable(act.key, "This key is off: loomwatch was started with --read-only.")
	}
	return act
}

// moves gives the keys that move through a list whose pages are page rows long.
func moves(page int, by func(rows int)) []action {
	step := func(k key.Binding, rows int) action { return handleHidden(k, func() { by(rows) }) }
	page = max(page, 2)
	return []action{
		step(keys.up, -1), step(keys.down, 1), step(keys.pageUp, -page), step(keys.pageDown, page),
		step(keys.halfUp, -page/2), step(keys.halfDown, page/2),
		step(keys.top, -widget.Farthest), step(keys.bottom, widget.Farthest),
	}
}

// split undoes the merging of fast typing into one message.
func split(msg tea.KeyMsg) []tea.KeyMsg {
	if msg.Type != tea.KeyRunes || msg.Paste || msg.Alt {
		return []tea.KeyMsg{msg}
	}
	keys := make([]tea.KeyMsg, len(msg.Runes))
	for i, r := range msg.Runes {
		keys[i] = tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{r}}
	}
	return keys
}

func wheel(msg tea.MouseMsg) []tea.KeyMsg {
	const lines = 3
	switch msg.Button {
	case tea.MouseButtonWheelUp:
		return slices.Repeat([]tea.KeyMsg{{Type: tea.KeyUp}}, lines)
	case tea.MouseButtonWheelDown:
		return slices.Repeat([]tea.KeyMsg{{Type: tea.KeyDown}}, lines)
	default:
		return nil
	}
}
