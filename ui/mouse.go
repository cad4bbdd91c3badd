package ui

import (
	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/ui/widget"
)

// clickable is a screen or a modal that takes clicks, counted from the body's corner.
type clickable interface {
	click(column, row int) tea.Msg
}

// clickRow selects the list's row on that line or, if it was selected already, opens it.
func clickRow(list *widget.List, line int) tea.Msg {
	before := list.At
	if hit := list.MoveToLine(line); hit && list.At == before {
		return openSelectedMsg{}
	}
	return nil
}

func (a *app) mouse(msg tea.MouseMsg) tea.Cmd {
	var cmds []tea.Cmd
	for _, k := range wheel(msg) {
		cmds = append(cmds, a.press(k), a.sync())
	}
	if a.usable() && msg.Button == tea.MouseButtonLeft && msg.Action == tea.MouseActionPress {
		chosen := a.click(msg.X, msg.Y)
		a.terminal.flash = flash{}
		return a.handle(chosen)
	}
	return tea.Batch(cmds...)
}

func (a *app) click(column, row int) tea.Msg {
	c := a.chrome()
	room, pane, inBody := c.body().room, a.feed.preview.size, row-len(c.above())
	var target any = a.feed.top()
	switch {
	case row == a.size.Height-1 && !c.flash.showing():
		return c.clickFooter(a.actions(), column)
	case a.feed.modal != nil:
		target = a.feed.modal
	case row == 0:
		return c.clickHeader(column)
	case pane.Height > 0 && column >= room.Width-pane.Width && inBody >= room.Height-pane.Height:
		return nil
	}
	if target, takesClicks := target.(clickable); takesClicks && inBody >= 0 && inBody < room.Height {
		return target.click(column, inBody)
	}
	return nil
}

func (t *terminal) toggleMouse() tea.Msg {
	t.noMouse = !t.noMouse
	if t.noMouse {
		return inOrder{tea.Cmd(tea.DisableMouse), say("The mouse now selects text. M takes it back.")}
	}
	return inOrder{t.takeMouse(), say("The mouse now clicks and scrolls. M lets it select text.")}
}

// takeMouse asks for the mouse's events, unless the user has released it.
func (t *terminal) takeMouse() tea.Cmd {
	if t.noMouse {
		return nil
	}
	return tea.EnableMouseCellMotion
}
