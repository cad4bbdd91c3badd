package ui

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-osc52/v2"
	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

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
	return t.emitLater(clipboardSequence(msg.content))
}

func clipboardSequence(content string) string {
	sequence := osc52.New(content)
	inTmux := os.Getenv("TMUX") != ""
	switch {
	// GNU screen prints the rest of a long sequence as text. Over SSH only TERM names it.
	case os.Getenv("STY") != "" || !inTmux && strings.HasPrefix(os.Getenv("TERM"), "screen"):
		return sequence.Screen().String()
	case inTmux:
		return sequence.String() + sequence.Tmux().String() // one of the two gets through, depending on its settings
	}
	return sequence.String()
}

// ticketAction copies a plain-text summary of an event.
func (s scene) ticketAction(k key.Binding, seq int64) action {
	return ask(k, tea.Cmd(func() tea.Msg {
		r, err := readEvent(s.ctx, s.view, seq)
		if err != nil {
			return complaint(err)
		}
		return s.offerTicket(fmt.Sprintf("a summary of event %d", seq), r.Event.Type.MayNameGuests(),
			text.EventTicket(r, s.view.Snapshot, s.zone), text.RedactedEventTicket(r, s.view.Snapshot, s.zone),
			[]string{"show", model.Sequence(seq)}, "--redact")
	}))
}

// offerTicket copies a ticket, which ends with the command that shows the same thing.
// That is the subcommand and its arguments, and for a redacted ticket any that mask.
func (s scene) offerTicket(what string, namesGuests bool, whole, redacted string, command []string, masking ...string) tea.Msg {
	source := s.source
	if s.profile != "" {
		source = slices.Concat([]string{"--profile", s.profile}, source)
	}
	ending := func(args ...string) string {
		return "$ " + text.Command(slices.Concat([]string{"loomwatch"}, args, source)...) + "\n"
	}
	return offerCopy(what, namesGuests, whole+ending(command...), redacted+ending(slices.Concat(command, masking)...))
}
