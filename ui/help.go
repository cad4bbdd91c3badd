package ui

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/model"
	"loomwatch/model/query"
	"loomwatch/ui/text"
	"loomwatch/ui/widget"
)

// helpScreen lists the keys, the query terms and what each status means.
type helpScreen struct {
	scene
	lines []string
	top   int
}

func (h *helpScreen) sync(latest scene) tea.Cmd {
	h.scene = latest
	const columnWidth = 78
	t := h.theme
	var left, right []string
	for _, group := range Keys() {
		left = append(left, " "+t.Heading.Of(group.Title))
		for _, k := range group.Keys {
			if (!k.writes || !h.readOnly) && (!k.outside || !h.kiosk) {
				left = append(left, "   "+text.Pad(t.Accent.Of(k.Keys), 16)+k.Does)
			}
		}
		left = append(left, "")
	}
	right = append(right, " "+t.Heading.Of("Queries")+t.Faint.Of("  every term must match"))
	for _, term := range query.Terms {
		right = append(right, "   "+text.Pad(t.Accent.Of(term.Example), 35)+term.Help)
	}
	right = append(right, "", " "+t.Heading.Of("Statuses"))
	for _, s := range text.ShownStatuses(model.Mix{}) {
		right = append(right, "   "+text.Pad(t.status[s].Of(statusShades[s])+" "+t.statusLabel(s), 17)+text.Meaning(s))
	}
	right = append(right, "", " "+t.Heading.Of("Lags"),
		"   "+text.Pad("delivery", 17)+"events that your endpoint has not accepted yet",
		"   "+text.Pad("a consumer", 17)+"how far its cursor is behind the head",
		"   "+text.Pad("monitor", 17)+"how far loomwatch itself is behind the head")

	h.lines = slices.Concat(left, right)
	if h.room.Width >= 60+columnWidth {
		// The first column ends with the group that passes the middle.
		middle := len(h.lines)/2 + slices.Index(h.lines[len(h.lines)/2-4:], "") - 4
		left, right = h.lines[:middle], h.lines[middle+1:]
		height := max(len(left), len(right))
		h.lines = widget.Beside(widget.Fill(left, widget.Size{Width: 60, Height: height}),
			widget.Fill(right, widget.Size{Width: columnWidth, Height: height}))
	}
	h.top = max(min(h.top, len(h.lines)-h.room.Height), 0)
	return nil
}

func (h *helpScreen) draw() []string { return h.lines[h.top:min(h.top+h.room.Height, len(h.lines))] }

func (h *helpScreen) actions() []action {
	actions := moves(h.room.Height, func(by int) { h.top += by })
	if len(h.lines) > h.room.Height {
		actions = append(actions, handle(relabel(keys.down, "more"), func() {}))
	}
	return append(actions, ask(keys.help, backMsg{}).hide())
}

func (*helpScreen) name() string { return "Help" }
