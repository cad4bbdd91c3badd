package ui

import (
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/model"
	"loomwatch/model/index"
	"loomwatch/model/query"
	"loomwatch/ui/text"
	"loomwatch/ui/widget"
)

// eventsScreen lists the events that match the query, oldest at the top unless
// reversed. The list is in sequence order either way: only keys and drawing are mirrored.
type eventsScreen struct {
	scene
	query    string
	search   search
	list     widget.List
	visible  []index.Entry
	reversed bool
}

func newEventsScreen(query string) *eventsScreen {
	return &eventsScreen{query: query, list: widget.List{Following: true}}
}

// Above the rows are the query and the column names.
func (e *eventsScreen) height() int { return max(e.room.Height-2, 1) }

func (e *eventsScreen) sync(latest scene) tea.Cmd {
	e.scene = latest
	searching := e.search.sync(latest, e.query)
	matches := e.search.matches()
	sequence := func(row int) int64 { return matches.At(row).Sequence }
	e.list.Sync(widget.Rows{Len: matches.Len(), ID: sequence, Find: matches.Search}, e.height())
	e.visible = e.visible[:0]
	for row, end := e.list.Visible(); row < end; row++ {
		e.visible = append(e.visible, matches.At(row))
	}
	return searching
}

func (*eventsScreen) name() string                   { return "Events" }
func (e *eventsScreen) selectedEvent() int64         { return e.list.Selected() }
func (e *eventsScreen) problem() error               { return e.search.problem() }
func (e *eventsScreen) visibleEvents() []index.Entry { return e.visible }

// linked reports whether another screen opened it. Then esc goes back there.
func (e *eventsScreen) linked() bool { return len(e.trail) > 0 }

func (e *eventsScreen) wayOut() string {
	if e.linked() {
		return "or esc to go back."
	}
	return "or esc to clear it."
}

func (e *eventsScreen) preview() previewSubject {
	if e.search.problem() != nil && !e.typing {
		return previewSubject{}
	}
	return previewSubject{seq: e.list.Selected(), words: strings.Join(e.search.found.value.words, "\n")}
}

func (e *eventsScreen) click(_, row int) tea.Msg {
	switch {
	case row == 0:
		return editQueryMsg{}
	case row == 1:
		e.reversed = !e.reversed
		return nil
	case e.reversed:
		return clickRow(&e.list, len(e.visible)+1-row)
	}
	return clickRow(&e.list, row-2)
}

func (e *eventsScreen) move(by int) {
	e.list.Move(by)
	e.list.Following = e.list.Following || by == widget.Farthest
}

// moveDown moves by rows of the screen.
func (e *eventsScreen) moveDown(rows int) {
	if e.reversed {
		rows = -rows
	}
	e.move(rows)
}

func (e *eventsScreen) neighbour(seq int64, step int) (int64, bool) {
	matches := e.search.matches()
	at := matches.Search(seq)
	if step < 0 || matches.Contains(seq) {
		at += step
	}
	if at < 0 || at >= matches.Len() {
		return 0, false
	}
	e.list.Select(matches.At(at).Sequence)
	return matches.At(at).Sequence, true
}

// setQuery shows the newest matches of another query.
func (e *eventsScreen) setQuery(query string) {
	if query != e.query {
		e.query, e.list.Following = query, true
	}
}

// narrowed keeps the query's other terms. The times carry their offset, which keeps
// their meaning when the zone is switched.
func narrowed(typed string, from, to time.Time) string {
	typed = query.Set(query.Set(typed, "since", from.Format(time.RFC3339)), "until", to.Format(time.RFC3339))
	if len(query.Values(typed, "status")) == 0 {
		typed = query.Set(typed, "status", "any")
	}
	return typed
}

// editor is the picker for a field of the query, or for no field the query bar.
func (e *eventsScreen) editor(s scene, field string) modal {
	switch field {
	case "property":
		return newPicker(e.query, index.ByProperty, propertyChoices(s.view))
	case "type":
		return newPicker(e.query, index.ByType, typeChoices(s.view))
	case "status":
		return newPicker(e.query, index.ByStatus, statusChoices(s.view))
	}
	return newQueryBar(e, e.query, s)
}

func filterActions() []action {
	return []action{
		ask(keys.filter, editQueryMsg{}), ask(keys.property, editQueryMsg{"property"}),
		ask(keys.kind, editQueryMsg{"type"}), ask(keys.status, editQueryMsg{"status"}),
	}
}

func (e *eventsScreen) actions() []action {
	actions, scopes := filterActions(), []scope{everything}
	if seq := e.list.Selected(); seq != 0 {
		scopes = []scope{oneEvent(seq), everything}
		if matches := e.search.matches(); e.query != "" && e.search.settled() {
			scopes = slices.Insert(scopes, 0, scope{"the filtered view: " + model.Count(matches.Len(), "event"), matches.Ranges})
		}
		actions = append(actions, e.rowActions(seq)...)
	} else {
		actions = append(actions, unavailable(keys.export, "There are no events to export."))
	}
	if e.query != "" && !e.linked() {
		actions = append(actions, handle(keys.clear, func() { e.setQuery("") }))
	}
	reverse := handle(keys.reverse, func() { e.reversed = !e.reversed })
	return slices.Concat(actions, []action{e.applyAction(scopes...), reverse}, moves(e.height(), e.moveDown))
}

func (e *eventsScreen) rowActions(seq int64) []action {
	follow := handle(keys.follow, func() { e.move(widget.Farthest) })
	if e.list.Following {
		follow = handle(relabel(keys.follow, "hold"), func() { e.move(0) })
	}
	open := func() tea.Msg {
		e.move(0)
		return openEnvelope(seq, e.neighbour)
	}
	export := func() tea.Msg {
		if !e.search.settled() {
			return say("The list is not final yet: wait for the search, or mend the query.")
		}
		return e.export(e.search.matches(), e.search.found.value.Filter.HidesSuperseded(model.Everything))
	}
	return []action{{key: keys.open, do: open}, follow, e.ticketAction(keys.copy, seq), {key: keys.export, do: export}}
}

func (e *eventsScreen) draw() []string {
	t, table := e.theme, e.newTable(e.visible)
	table.found = e.search.found.value.pattern
	lines := []string{e.queryLine(), table.header()}
	if err := e.search.problem(); err != nil && !e.typing {
		return append(lines[:1], t.Notice(e.room, text.Safe(err.Error()), "Press / to mend the query, "+e.wayOut())...)
	}
	for i, entry := range e.visible {
		lines = append(lines, t.Row(table.row(entry), e.list.Top+i == e.list.At, e.room.Width))
	}
	if e.reversed {
		slices.Reverse(lines[2:])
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
	for _, note := range e.search.found.value.notes {
		details = append(details, text.Safe(note))
	}
	if !strings.Contains(e.query, ":") {
		details = append(details, "For a night, try property:villa-9 night:13 Oct.")
	}
	if e.search.fetching() {
		details = append(details, "Asking Doorloom for it now, ahead of other history…")
	}
	details = append(append(details, text.Coverage(e.view.Snapshot, e.zone)...), "", "Press / to change the query, "+e.wayOut())
	return e.theme.Notice(e.room, "No match among the events held.", details...)
}

func (e *eventsScreen) queryLine() string {
	t := e.theme
	query := t.Accent.Of(text.Safe(e.query))
	if e.query == "" {
		query = t.Faint.Of("all events but the superseded")
	}
	return e.heading(t.Faint.Of("/")+" "+query, e.tally())
}

// tally is the number of matches, how far it can be trusted, and the position.
func (e *eventsScreen) tally() string {
	t, n := e.theme, e.search.matches().Len()
	count, state := model.Count(n, "event"), t.Good.Of("following")
	if e.view.Snapshot.FromFiles && !e.view.Connection.PipeOpen {
		state = t.Faint.Of("saved")
	}
	if !e.list.Following {
		count, state = model.Number(min(e.list.At+1, n))+" of "+model.Number(n), t.Warn.Of("held")
	}
	if e.reversed {
		state = t.Faint.Of("newest first · ") + state
	}
	switch {
	case e.search.problem() != nil:
		return ""
	case !e.search.settled():
		count += " so far, searching"
	case e.search.fetching():
		count += " so far, fetching"
	case e.view.Partial():
		count += " in " + model.Number(e.view.History()) + "% of history"
	}
	return t.Faint.Of(count+" · ") + state
}
