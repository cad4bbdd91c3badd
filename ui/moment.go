package ui

import (
	"context"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"loomwatch/model"
	"loomwatch/model/query"
	"loomwatch/model/state"
	"loomwatch/ui/text"
	"loomwatch/ui/widget"
)

// moment is the time that a calendar or the grid shows, and the keys that move it.
type moment struct {
	at     model.Stamp // 0 for the present
	opened model.Stamp // where the screen was opened, which is where esc returns to
	// steps is the presses of the keys for a change, which wait until the changes are known.
	steps   int
	changes loader[place, []model.Stamp]
}

// place is one night of one property.
type place struct {
	property int64
	night    model.Night
}

// sync takes the steps that are waiting, through the changes of the selected night.
func (m *moment) sync(s scene, selected place) tea.Cmd {
	if m.steps == 0 {
		m.changes.stop()
		return nil
	}
	loading := m.changes.load(s.ctx, selected, revision{}, func(context.Context) ([]model.Stamp, error) {
		return state.Moments(s.view.Snapshot, selected.property, selected.night), nil
	})
	if !m.changes.good() {
		return loading
	}
	remark := m.step(m.changes.value)
	m.changes.stop()
	if remark == "" {
		return nil
	}
	return func() tea.Msg { return sayMsg{text: remark} }
}

// step moves through the changes, and past the last of them to the present. It has
// something to say if it could not go all the way.
func (m *moment) step(changes []model.Stamp) (remark string) {
	steps, next, onOne := m.steps, len(changes), false
	m.steps = 0
	if m.at != 0 {
		next, onOne = slices.BinarySearch(changes, m.at)
	}
	if steps > 0 && !onOne {
		steps--
	}
	switch to := next + steps; {
	case to >= len(changes):
		m.at = 0
		return "No later change to this night is held. This is the present."
	case to >= 0:
		m.at = changes[to]
		return ""
	case next > 0:
		m.at = changes[0]
	}
	return "No earlier change to this night is held."
}

func (m *moment) set(typed string, now time.Time) error {
	typed = strings.TrimSpace(typed)
	if typed == "" || typed == "now" {
		m.at = 0
		return nil
	}
	at, err := query.Moment(typed, now)
	if err == nil {
		m.at = at
	}
	return withoutInput(err)
}

func (m *moment) actions(s scene) []action {
	const hint = "Such as yesterday 15:00, 13 Oct 5 pm, or 2h for two hours ago. With nothing typed, the present."
	open := action{key: keys.moment, do: func() tea.Msg {
		return askForText("Show a past moment, in "+s.zoneName(), hint, "", func(typed string) (tea.Msg, error) {
			return nil, m.set(typed, s.now())
		})
	}}
	before, after := handle(keys.before, func() { m.steps-- }), handle(keys.after, func() { m.steps++ })
	if m.at == 0 {
		return []action{open, before.hide(), after.hide()}
	}
	actions := []action{before, after, open.hide()}
	if m.opened == 0 {
		actions = append(actions, handle(relabel(keys.back, "the present"), func() { m.at = 0 }))
	}
	return actions
}

// headingAt is a heading that, for a past moment, can't be taken for the present.
func (s scene) headingAt(at model.Stamp, title, note string) string {
	if at == 0 {
		return s.heading(title, note)
	}
	when := "THE PAST: " + at.Time().In(s.zone).Format("2 Jan 2006 15:04:05 MST")
	if oldest, _ := s.view.Snapshot.Period(); at < oldest {
		note = "before any event held"
	}
	left, right := " "+when+" │ "+ansi.Strip(title), " "+ansi.Strip(note)+" "
	if text.Width(left+right) > s.room.Width {
		right = ""
	}
	return s.theme.WarnBadge.Of(widget.Spread(left, right, s.room.Width))
}

// statusThen is what may be shown of an event's status. The feed keeps no earlier
// statuses, so of a past moment it is known only whether the event was still waiting.
func statusThen(status model.Status, waiting bool, at model.Stamp) model.Status {
	if at != 0 && waiting {
		return model.Pending
	}
	return status
}

// statusLabelAt labels what statusThen gave.
func (t *theme) statusLabelAt(status model.Status, at model.Stamp) string {
	if at != 0 && status == model.Pending {
		return t.Warn.Of(statusMarks[status] + " not accepted")
	}
	return t.statusLabel(status)
}
