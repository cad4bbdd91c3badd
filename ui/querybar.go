package ui

import (
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/model/query"
	"loomwatch/ui/text"
	"loomwatch/ui/widget"
)

const shownCompletions = 8

// queryBar edits the Events screen's query, which applies as it is typed.
type queryBar struct {
	*eventsScreen
	widget.Input
	original string
	recalled int // how far back in the history

	completion query.Completion
	stem       string // the text that the completion was made for
	chosen     int    // the option that tab last put in, or -1
}

func newQueryBar(e *eventsScreen) *queryBar {
	b := &queryBar{eventsScreen: e, Input: widget.NewInput(e.query), original: e.query}
	if e.query != "" {
		b.Set(strings.TrimSpace(e.query) + " ")
	}
	b.suggest()
	return b
}

func (b *queryBar) typed(k tea.KeyMsg) {
	b.Input.Typed(k)
	b.edited()
}

func (b *queryBar) edited() {
	b.setQuery(strings.TrimSpace(b.Value()))
	b.suggest()
}

func (b *queryBar) suggest() {
	b.stem, b.chosen = b.Value(), -1
	b.completion = query.Complete(b.stem, len(b.Before()), b.view.Snapshot)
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
	if b.setQuery(strings.TrimSpace(b.Value())); len(c.Options) == 1 {
		b.suggest()
	}
}

func (b *queryBar) recall(step int) {
	entries := append([]string{b.original}, b.history...)
	b.recalled = max(min(b.recalled+step, len(entries)-1), 0)
	b.Set(entries[b.recalled])
	b.edited()
}

func (b *queryBar) actions() []action {
	return []action{
		handle(keys.accept, func() {
			if b.close(); b.query != "" {
				b.history = slices.Insert(slices.DeleteFunc(b.history, func(q string) bool { return q == b.query }), 0, b.query)
			}
		}),
		handle(keys.complete, b.complete),
		handle(relabel(keys.older, "earlier queries"), func() { b.recall(1) }),
		handleHidden(keys.newer, func() { b.recall(-1) }),
		handle(keys.cancel, func() {
			b.setQuery(b.original)
			b.close()
		}),
	}
}

func (b *queryBar) over(body []string, room widget.Size) []string {
	t, tally := b.theme, b.tally()
	body = widget.Overlay(body, []string{" " + t.Accent.Of("/ ") + b.Input.Draw(t.Theme, room.Width-3-text.Width(tally)) + tally}, 0, 0)

	options := b.completion.Options
	width := min(room.Width-8, 64)
	var lines []string
	// While there is a completion on offer, the term is only half typed, not wrong.
	if err := b.search.problem(); err != nil && len(options) == 0 {
		lines = widget.Paragraphs(t.Bad, width, text.Safe(err.Error()))
	}
	top := max(b.chosen-shownCompletions+1, 0)
	for i, o := range options[top:min(len(options), top+shownCompletions)] {
		lines = append(lines, t.Row(text.Fit(text.Safe(o.Text), 22)+" "+t.Faint.Of(text.Safe(o.Help)), top+i == b.chosen, width))
	}
	if len(lines) == 0 {
		return body
	}
	return widget.Overlay(body, t.Box("", "", "", lines, widget.Size{Width: width + 4, Height: len(lines) + 2}), 2, 1)
}
