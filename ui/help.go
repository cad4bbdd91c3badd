package ui

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/model"
	"loomwatch/model/query"
	"loomwatch/ui/text"
)

// helpScreen lists the keys, the query terms and what each status means.
type helpScreen struct {
	*app
	room  size
	lines []string
	top   int
}

func newHelp(a *app) *helpScreen { return &helpScreen{app: a} }

func (h *helpScreen) sync(room size) tea.Cmd {
	const columnWidth = 78
	t := h.theme
	var left, right []string
	for _, group := range Keys() {
		left = append(left, " "+t.heading.of(group.Title))
		for _, k := range group.Keys {
			if !k.writes || !h.options.ReadOnly {
				left = append(left, "   "+text.Pad(t.accent.of(k.Keys), 16)+k.Does)
			}
		}
		left = append(left, "")
	}
	right = append(right, " "+t.heading.of("Queries")+t.faint.of("  every term must match"))
	for _, term := range query.Terms {
		right = append(right, "   "+text.Pad(t.accent.of(term.Example), 35)+term.Help)
	}
	right = append(right, "", " "+t.heading.of("Statuses"))
	for _, s := range text.ShownStatuses(model.Mix{}) {
		right = append(right, "   "+text.Pad(t.status[s].of(statusShades[s])+" "+t.statusLabel(s), 17)+text.Meaning(s))
	}
	right = append(right, "", " "+t.heading.of("Lags"),
		"   "+text.Pad("delivery", 17)+"events that your endpoint has not accepted yet",
		"   "+text.Pad("a consumer", 17)+"how far its cursor is behind the head",
		"   "+text.Pad("monitor", 17)+"how far loomwatch itself is behind the head")

	if h.lines = slices.Concat(left, right); room.width >= 60+columnWidth {
		// The first column ends with the group that passes the middle.
		middle := len(h.lines)/2 + slices.Index(h.lines[len(h.lines)/2-4:], "") - 4
		left, right = h.lines[:middle], h.lines[middle+1:]
		height := max(len(left), len(right))
		h.lines = beside(fill(left, size{60, height}), fill(right, size{columnWidth, height}))
	}
	h.room, h.top = room, max(min(h.top, len(h.lines)-room.height), 0)
	return nil
}

func (h *helpScreen) draw() []string { return h.lines[h.top:] }

func (h *helpScreen) actions() []action {
	actions := moves(h.room.height, func(by int) { h.top += by })
	if len(h.lines) > h.room.height {
		actions = append(actions, on(called(keys.down, "more"), func() {}))
	}
	return append(actions, quietly(keys.help, func() { h.stack = h.stack[:len(h.stack)-1] }))
}
