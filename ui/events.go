package ui

import (
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/model"
	"loomwatch/model/index"
	"loomwatch/ui/text"
	"loomwatch/ui/widget"
)

// eventsScreen lists the events that match the query, oldest at the top.
type eventsScreen struct {
	*app
	room    widget.Size
	query   string
	history []string
	search  search

	following bool
	selected  int64 // the selection is held by sequence, so new rows never move it
	offset    int   // and stays on this line of the screen
	cursor    widget.Cursor
	visible   []index.Entry
}

// Above the rows are the query and the column names.
func (e *eventsScreen) height() int { return max(e.room.Height-2, 1) }

func (e *eventsScreen) sync(room widget.Size) tea.Cmd {
	e.room = room
	searching := e.search.sync(e.app, e.query)
	list := e.search.matches()
	if e.following {
		e.cursor = widget.Cursor{At: list.Len() - 1}
	} else {
		e.cursor.At = list.Search(e.selected)
		e.cursor.Top = e.cursor.At - e.offset
	}
	e.cursor.Settle(list.Len(), e.height())
	e.visible = e.visible[:0]
	for i := e.cursor.Top; i < e.cursor.End(list.Len(), e.height()); i++ {
		e.visible = append(e.visible, list.At(i))
	}
	return tea.Batch(searching, e.summarise(e.visible))
}

func (e *eventsScreen) move(by int) {
	list := e.search.matches()
	if list.Len() == 0 {
		return
	}
	e.cursor.At += by
	e.cursor.Settle(list.Len(), e.height())
	e.following = by == farthest || by > 0 && e.following
	e.selected, e.offset = list.At(e.cursor.At).Sequence, e.cursor.At-e.cursor.Top
}

// current is the selected event's sequence, or 0.
func (e *eventsScreen) current() int64 {
	if at := e.cursor.At - e.cursor.Top; at < len(e.visible) {
		return e.visible[at].Sequence
	}
	return 0
}

func (e *eventsScreen) neighbour(seq int64, step int) (int64, bool) {
	list := e.search.matches()
	at := list.Search(seq)
	if step < 0 || list.Contains(seq) {
		at += step
	}
	if at < 0 || at >= list.Len() {
		return 0, false
	}
	e.selected = list.At(at).Sequence
	return e.selected, true
}

// setQuery shows the newest matches of another query.
func (e *eventsScreen) setQuery(query string) {
	if query != e.query {
		e.query, e.following = query, true
	}
}

// list goes to the Events screen with a query.
func (a *app) list(query string) {
	a.events.setQuery(query)
	a.goTo(eventsTab)
}

func (e *eventsScreen) filterActions() []action {
	return []action{
		handle(keys.filter, func() { e.modal = newQueryBar(e) }),
		handle(keys.property, e.pickProperty), handle(keys.kind, e.pickType), handle(keys.status, e.pickStatus),
	}
}

func (e *eventsScreen) actions() []action {
	actions, scopes := e.filterActions(), []scope{everything}
	if seq := e.current(); seq != 0 {
		scopes = []scope{oneEvent(seq), everything}
		list := e.search.matches()
		if e.query != "" && e.search.settled() {
			scopes = slices.Insert(scopes, 0, scope{"the filtered view: " + model.Count(list.Len(), "event"), list.Ranges})
		}
		actions = append(actions, handle(keys.open, func() {
			e.move(0)
			e.push(newEnvelope(e.app, seq, e.neighbour))
		}))
		word := "follow"
		if e.following {
			word = "hold"
		}
		actions = append(actions, handle(relabel(keys.follow, word), func() {
			if e.following {
				e.move(0)
			} else {
				e.move(farthest)
			}
		}), e.ticketAction(keys.copy, seq), handle(keys.export, func() {
			if e.search.settled() {
				e.export(list)
			} else {
				e.say("The list is not final yet: wait for the search, or mend the query.")
			}
		}))
	} else {
		actions = append(actions, handleHidden(keys.export, func() { e.say("There are no events to export.") }))
	}
	if e.query != "" {
		actions = append(actions, handle(keys.clear, func() { e.setQuery("") }))
	}
	return slices.Concat(actions, []action{e.applyAction(scopes...)}, moves(e.height(), e.move))
}

func (e *eventsScreen) draw() []string {
	t, table := e.theme, e.newTable(e.room, e.visible)
	lines := []string{e.queryLine(), table.header()}
	if err := e.search.problem(); err != nil {
		if _, typing := e.modal.(*queryBar); !typing {
			return append(lines[:1], t.Notice(e.room, text.Safe(err.Error()), "Press / to mend the query, or esc to clear it.")...)
		}
	}
	for i, entry := range e.visible {
		lines = append(lines, t.Row(table.row(entry), e.cursor.Top+i == e.cursor.At, e.room.Width))
	}
	if len(e.visible) == 0 && e.search.settled() {
		return append(lines[:1], e.noMatch()...)
	}
	return lines
}

func (e *eventsScreen) noMatch() []string {
	if e.query == "" && e.view.Snapshot.Len() == 0 {
		return e.theme.Notice(e.room, e.whyEmpty())
	}
	var details []string
	for _, note := range e.search.found.value.Filter.Notes() {
		details = append(details, text.Safe(note))
	}
	if !strings.Contains(e.query, ":") {
		details = append(details, "Plain words are looked for in the envelope's text. For a night, try property:villa-9 night:13 Oct.")
	}
	if e.search.fetching() {
		details = append(details, "Asking Doorloom for it now, ahead of other history…")
	}
	details = append(append(details, text.Coverage(e.view.Snapshot, e.zone)...), "", "Press / to change the query, or esc to clear it.")
	return e.theme.Notice(e.room, "No match among the events held.", details...)
}

func (e *eventsScreen) queryLine() string {
	t := e.theme
	query := t.Accent.Of(text.Safe(e.query))
	if e.query == "" {
		query = t.Faint.Of("all events but the superseded")
	}
	return widget.Spread(" "+t.Faint.Of("/")+" "+query, e.tally(), e.room.Width)
}

// tally is the number of matches, how far it can be trusted, and the position.
func (e *eventsScreen) tally() string {
	t, n := e.theme, e.search.matches().Len()
	count, state := model.Count(n, "event"), t.Good.Of("following")
	if !e.following {
		count, state = model.Number(min(e.cursor.At+1, n))+" of "+model.Number(n), t.Warn.Of("held")
	}
	switch {
	case e.search.problem() != nil:
		return ""
	case !e.search.settled():
		count += " so far, searching"
	case e.search.fetching():
		count += " so far, fetching"
	case len(e.view.Unread) > 0:
		count += " in " + model.Number(e.view.History()) + "% of history"
	}
	return " " + t.Faint.Of(count+" · ") + state + " "
}
