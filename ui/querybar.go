package ui

import (
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/model/index"
	"loomwatch/model/query"
	"loomwatch/ui/text"
	"loomwatch/ui/widget"
)

const shownCompletions = 8

// queried is a screen that shows the answer to a query, under a line that has the query.
type queried interface {
	setQuery(string)
	tally() string
	problem() error
	size() widget.Size
}

// queryBar edits a screen's query, which applies as it is typed.
type queryBar struct {
	widget.Input
	screen   queried
	snapshot *index.Snapshot // for completions
	history  []string
	original string
	recalled int // how far back in the history

	completion query.Completion
	stem       string // the text that the completion was made for
	chosen     int    // the option that tab last put in, or -1
}

func newQueryBar(screen queried, typed string, s scene) *queryBar {
	b := &queryBar{screen: screen, snapshot: s.view.Snapshot, history: s.history, Input: widget.NewInput(typed), original: typed}
	if typed != "" {
		b.Set(strings.TrimSpace(typed) + " ")
	}
	b.suggest()
	return b
}

func (b *queryBar) query() string { return strings.TrimSpace(b.Value()) }

func (b *queryBar) typed(k tea.KeyMsg) {
	b.Typed(k)
	b.edited()
}

func (b *queryBar) edited() {
	b.screen.setQuery(b.query())
	b.suggest()
}

func (b *queryBar) suggest() {
	b.stem, b.chosen = b.Value(), -1
	b.completion = query.Complete(b.stem, len(b.Before()), b.snapshot)
}

// complete puts in the next option. A lone one is final, so its own options follow.
func (b *queryBar) complete() {
	c := b.completion
	if len(c.Options) == 0 {
		return
	}
	b.chosen = (b.chosen + 1) % len(c.Options)
	start := b.stem[:c.Start] + c.Options[b.chosen].Text
	b.SetValue(start + b.stem[c.End:])
	b.SetCursor(len([]rune(start)))
	b.screen.setQuery(b.query())
	if len(c.Options) == 1 {
		b.suggest()
	}
}

func (b *queryBar) recall(step int) {
	entries := append([]string{b.original}, b.history...)
	b.recalled = max(min(b.recalled+step, len(entries)-1), 0)
	b.Set(entries[b.recalled])
	b.edited()
}

func (b *queryBar) accept() tea.Msg {
	if b.query() == "" {
		return closeModalMsg{}
	}
	return inOrder{closeModalMsg{}, rememberQueryMsg{b.query()}}
}

func (b *queryBar) actions() []action {
	return []action{
		{key: keys.accept, do: b.accept},
		handle(keys.complete, b.complete),
		handle(relabel(keys.older, "earlier queries"), func() { b.recall(1) }),
		handleHidden(keys.newer, func() { b.recall(-1) }),
		{key: keys.cancel, do: func() tea.Msg {
			b.screen.setQuery(b.original)
			return closeModalMsg{}
		}},
	}
}

func (b *queryBar) over(s scene, body []string) []string {
	t, room, tally := s.theme, b.screen.size(), " "+b.screen.tally()+" "
	body = widget.Overlay(body, []string{" " + t.Accent.Of("/ ") + b.Draw(t.Theme, room.Width-3-text.Width(tally)) + tally}, 0, 0)

	options := b.completion.Options
	width := room.Width - 4 // scraps of the rows beside it would only confuse
	var lines []string
	// While there is a completion on offer, the term is only half typed, not wrong.
	if err := b.screen.problem(); err != nil && len(options) == 0 {
		lines = widget.Paragraphs(t.Bad, width, text.Safe(err.Error()))
	}
	top := max(b.chosen-shownCompletions+1, 0)
	shown, termWidth := options[top:min(len(options), top+shownCompletions)], 22
	for _, o := range shown {
		termWidth = max(termWidth, min(text.Width(text.Safe(o.Text)), width*2/3))
	}
	for i, o := range shown {
		line := text.FitName(text.Safe(o.Text), termWidth) + " " + t.Faint.Of(text.Safe(o.Help))
		lines = append(lines, t.Row(line, top+i == b.chosen, width))
	}
	if len(lines) == 0 {
		return body
	}
	return widget.Overlay(body, t.Box("", "", "", lines, widget.Size{Width: width + 4, Height: len(lines) + 2}), 0, 1)
}
