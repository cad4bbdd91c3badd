package ui

import (
	"slices"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"
)

// A kiosk is for someone who must not have a shell. Its keys are taken away so that
// they can say why, and its messages are dropped so that no screen can forget to.

const offInKiosk = "This key is off in a kiosk. Copying works."

// kioskForbids reports whether a message would reach beyond the screen and the clipboard.
func kioskForbids(msg tea.Msg) bool {
	switch msg.(type) {
	case applyMsg, startApplyMsg, ackMsg, verifyMsg, writeFileMsg, pickProfileMsg, switchProfileMsg:
		return true
	}
	return false
}

func kioskActions(actions []action) []action {
	off := []key.Binding{keys.apply, keys.ack, keys.ackAll, keys.undo, keys.export, keys.save, keys.profile}
	for i, act := range actions {
		if slices.ContainsFunc(off, func(k key.Binding) bool { return k.Help().Key == act.key.Help().Key }) {
			actions[i] = unavailable(act.key, offInKiosk)
		}
	}
	return actions
}
