package ui

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/feed/monitor"
	"loomwatch/model"
)

// ackAction asks for a note, and then acknowledges the sequences.
func (s scene) ackAction(k key.Binding, choose func() model.Ranges) action {
	return s.writes(action{key: k, do: func() tea.Msg {
		sequences := choose()
		title := fmt.Sprintf("Acknowledge %s: %s", model.Count(sequences.Len(), "event"), sequences)
		hint := "Say why, for whoever comes next. They stop counting towards the verdict."
		if len(sequences.Intersect(s.view.Outage.Alarming)) > 0 {
			hint += " So does the outage, though Doorloom has delivered nothing yet."
		}
		return askForText(title, hint, "", func(note string) (tea.Msg, error) {
			return ackMsg{view: s.view, sequences: sequences, note: strings.TrimSpace(note)}, nil
		})
	}})
}

func recordAck(m *monitor.Monitor, msg ackMsg) sayMsg {
	changed, err := m.Ack(msg.view, msg.sequences, msg.note, msg.undo)
	switch {
	case err != nil:
		return complaint(err)
	case msg.undo:
		return say("Took back the acknowledgement of %s.", model.Count(changed.Len(), "event"))
	}
	return say("Acknowledged %s; u on a row takes that back.", model.Count(changed.Len(), "event"))
}
