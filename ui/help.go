package ui

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/model"
	"loomwatch/model/query"
	"loomwatch/ui/text"
	"loomwatch/ui/widget"
)

// helpScreen starts with the keys and the legend of the screen that it was opened
// from. The other keys, the statuses and the query terms follow.
type helpScreen struct {
	scene
	about screen
	lines []string
	top   int
}

const helpColumn = 60

func (*helpScreen) name() string { return "Help" }

func (h *helpScreen) section(title string, width int, rows []text.Fact) []string {
	lines := []string{" " + h.theme.Heading.Of(title)}
	for _, row := range rows {
		lines = append(lines, "   "+text.Pad(row.Label+" ", width)+row.Text)
	}
	return append(lines, "")
}

// keySections is the table of the screen in question, and then the others.
func (h *helpScreen) keySections() (own []string, others [][]string) {
	for _, group := range Keys() {
		var rows []text.Fact
		for _, k := range group.Keys {
			if (!k.writes || !h.readOnly) && (!k.outside || !h.kiosk) {
				rows = append(rows, text.Fact{Label: h.theme.Accent.Of(k.Keys), Text: k.Does})
			}
		}
		if section := h.section(group.Title, 15, rows); group.Title == keysOf(h.about) {
			own = section
		} else {
			others = append(others, section)
		}
	}
	return own, others
}

func (h *helpScreen) sync(latest scene) tea.Cmd {
	h.scene = latest
	t := h.theme
	var statuses, terms []text.Fact
	for _, s := range text.ShownStatuses(model.Mix{}) {
		statuses = append(statuses, text.Fact{Label: t.status[s].Of(statusShades[s]) + " " + t.statusLabel(s), Text: text.Meaning(s)})
	}
	for _, term := range query.Terms {
		terms = append(terms, text.Fact{Label: t.Accent.Of(term.Example), Text: term.Help})
	}
	own, others := h.keySections()
	legend := h.section("Legend", 15, t.legendOf(h.about))
	columns := max(h.room.Width/helpColumn, 1)
	wide := [][]string{h.section("Statuses", 17, statuses), h.section("Queries"+t.Faint.Of("  every term must match"), 35, terms)}
	h.lines = slices.Concat(
		inColumns(columns, h.room.Width, slices.Concat([][]string{own, legend}, others)),
		inColumns(max(h.room.Width/95, 1), h.room.Width, wide))
	h.top = max(min(h.top, len(h.lines)-h.height()), 0)
	return nil
}

// inColumns puts each section, in order, at the end of the shortest column.
func inColumns(count, width int, sections [][]string) []string {
	columns := make([][]string, count)
	for _, section := range sections {
		shortest := 0
		for i := range columns {
			if len(columns[i]) < len(columns[shortest]) {
				shortest = i
			}
		}
		columns[shortest] = append(columns[shortest], section...)
	}
	size := widget.Size{Width: width / count}
	for _, column := range columns {
		size.Height = max(size.Height, len(column))
	}
	lines := make([]string, size.Height)
	for _, column := range columns {
		lines = widget.Beside(lines, widget.Fill(column, size))
	}
	return lines
}

func (h *helpScreen) height() int { return max(h.room.Height-1, 1) }

func (h *helpScreen) draw() []string {
	end, note := min(h.top+h.height(), len(h.lines)), ""
	if end < len(h.lines) {
		note = h.theme.Faint.Of("↓ " + model.Count(len(h.lines)-end, "more line"))
	}
	return append([]string{h.heading(h.theme.Heading.Of("Help"), note)}, h.lines[h.top:end]...)
}

func (h *helpScreen) actions() []action {
	actions := moves(h.height(), func(by int) { h.top += by })
	if len(h.lines) > h.height() {
		actions = append(actions, handle(relabel(keys.down, "more"), func() {}))
	}
	return append(actions, ask(keys.help, backMsg{}).hide())
}
