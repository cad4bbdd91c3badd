package ui

import (
	"fmt"
	"os"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"loomwatch/model"
	"loomwatch/ui/text"
)

// Terminals commonly drop an OSC 52 sequence over 100,000 bytes, and base64 adds a third.
const largestCopy = 74_000

// copy uses OSC 52, which works over SSH. The terminal never says whether it did.
func (t *terminal) copy(msg copyMsg) tea.Cmd {
	size := model.Count(len(msg.content), "byte")
	if len(msg.content) > largestCopy {
		t.say(complaint(fmt.Errorf("%s is more than a terminal's clipboard takes: save it to a file instead", size)))
		return nil
	}
	t.say(say("Sent %s to your terminal's clipboard (%s).", msg.what, size))
	sequence := ansi.SetSystemClipboard(msg.content)
	if os.Getenv("TMUX") != "" {
		sequence += ansi.TmuxPassthrough(sequence) // one of the two gets through, depending on its settings
	}
	return t.emitLater(sequence)
}

// ticketAction copies a plain-text summary of an event.
func (s scene) ticketAction(k key.Binding, seq int64) action {
	return ask(k, tea.Cmd(func() tea.Msg {
		r, err := readEvent(s.ctx, s.view, seq)
		if err != nil {
			return complaint(err)
		}
		return copyMsg{fmt.Sprintf("a summary of event %d", seq), text.EventTicket(r, s.view.Snapshot, s.zone)}
	}))
}
