package ui

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/feed/monitor"
	"loomwatch/model"
	"loomwatch/model/query"
	"loomwatch/model/state"
	"loomwatch/ui/text"
	"loomwatch/ui/widget"
)

// gridScreen shows properties by nights. The query's answer gives the rows and the
// nights that match. Values are read apart from it, only for a tile around the view.
type gridScreen struct {
	scene
	query  string
	kind   int // index into gridKinds
	moment moment
	answer loader[gridSubject, gridAnswer]
	tile   loader[tileSubject, gridTile]

	list    widget.List
	night   model.Night   // the selected one
	columns widget.Cursor // into the answer's nights
	pinned  place         // whose changes are being stepped through
	// widest only grows, so that the columns stand still as the view moves.
	widest [3]int
	seek   bool // the next answer moves the selection to a match
}

var gridKinds = []model.Type{model.Rates, model.Availability, model.Restrictions}

type gridSubject struct {
	query  string
	at     model.Stamp
	zone   *time.Location
	from   model.Night // where the nights start unless the query says
	pinned place       // stays in the grid, though at another moment it may not match
}

type gridAnswer struct {
	*monitor.FoundNights
	gridSubject
	rows        []int64 // the properties with a match, by alias
	properties  int     // that match
	nights      model.Span
	longestName int      // of the rows
	notes       []string // on an empty one
}

// open shows one of gridKinds, with a property selected.
func (g *gridScreen) open(kind int, property int64) tea.Msg {
	g.kind, g.widest = kind, [3]int{}
	g.list.Select(property)
	return openMsg{g}
}

func (*gridScreen) name() string { return "Grid" }

func (g *gridScreen) setQuery(typed string) {
	if typed != g.query {
		g.query, g.seek, g.pinned = typed, true, place{}
	}
}

func (g *gridScreen) problem() error { return g.answer.err }

func (g *gridScreen) selected() place { return place{g.list.Selected(), g.night} }

func (g *gridScreen) subject() gridSubject {
	from := min(g.todayThen(g.moment.at), model.Tonight(g.view.Now))
	if g.moment.at != 0 {
		from = model.Tonight(g.moment.at.Time())
	}
	zone := g.zone
	if g.query == "" {
		zone = time.UTC // no time is typed, so another zone gives the same answer
	}
	return gridSubject{g.query, g.moment.at, zone, from, g.pinned}
}

// findNights answers a subject, with all the nights' values or with none.
func (subject gridSubject) findNights(ctx context.Context, v *monitor.View, values bool) (*monitor.FoundNights, error) {
	q, err := query.Parse(subject.query, time.Now().In(subject.zone))
	if err != nil {
		return nil, err
	}
	question := monitor.NightQuestion{Query: q, At: subject.at, Usual: state.From(subject.from), MatchesOnly: !values}
	if values {
		question.Reading = state.Everything
	}
	return v.Nights(ctx, question)
}

func answerGrid(ctx context.Context, v *monitor.View, subject gridSubject) (a gridAnswer, err error) {
	a.gridSubject = subject
	if a.FoundNights, err = subject.findNights(ctx, v, false); err != nil {
		return a, err
	}
	first, last := state.AllNights.Last(), state.AllNights.First
	for _, id := range a.PropertyIDs() {
		if matches := a.Of(id); len(matches) > 0 {
			a.rows, first, last = append(a.rows, id), min(first, matches[0]), max(last, matches[len(matches)-1])
		}
	}
	a.properties = len(a.rows)
	if pinned := subject.pinned; pinned.property != 0 {
		first, last = min(first, pinned.night), max(last, pinned.night)
		if !slices.Contains(a.rows, pinned.property) {
			a.rows = append(a.rows, pinned.property)
		}
	}
	a.nights = model.Between(first, last)
	label := func(id int64) string { return v.Catalog().Get(id).Label() }
	slices.SortStableFunc(a.rows, func(x, y int64) int { return widget.Natural(label(x), label(y)) })
	for _, id := range a.rows {
		a.longestName = max(a.longestName, text.Width(label(id)))
	}
	if len(a.rows) == 0 {
		a.notes, err = a.Filter.NearGuests(ctx, a.Reader)
		a.notes = append(a.notes, a.Filter.WhyEmpty()...)
	}
	return a, err
}

func (g *gridScreen) sync(latest scene) tea.Cmd {
	g.scene = latest
	if g.moment.steps != 0 {
		g.list.Move(0)
		g.pinned = g.selected()
	}
	stepping := g.moment.sync(latest, g.selected())
	v, subject := g.view, g.subject()
	answering := g.answer.load(g.ctx, subject, g.revision.at(v.Now.Unix()/60), func(ctx context.Context) (gridAnswer, error) {
		return answerGrid(ctx, v, subject)
	})
	a := g.answer.value
	g.list.Sync(widget.Rows{Len: len(a.rows), ID: func(row int) int64 { return a.rows[row] }}, g.height())
	if len(a.rows) == 0 {
		return tea.Batch(stepping, answering)
	}
	if matches := a.Of(g.list.Selected()); g.seek && g.answer.good() && len(matches) > 0 {
		g.seek, g.night = false, matches[0]
	}
	for kind, width := range g.tile.value.widest {
		g.widest[kind] = max(g.widest[kind], width)
	}
	g.columns.At = int(g.night - a.nights.First)
	g.columns.Settle(a.nights.Count, g.width())
	g.night = a.nights.First + model.Night(g.columns.At)
	return tea.Batch(stepping, answering, g.loadTile())
}

// nextMatch moves to the next night that matches in either direction, through the rows.
func (g *gridScreen) nextMatch(direction int) tea.Msg {
	matches := g.answer.value.Of(g.list.Selected())
	i, onOne := slices.BinarySearch(matches, g.night)
	if direction < 0 || onOne {
		i += direction
	}
	for i < 0 || i >= len(matches) {
		id, moved := g.list.Step(direction)
		if !moved {
			return say("No more nights match that way.")
		}
		matches, i = g.answer.value.Of(id), 0
		if direction < 0 {
			i = len(matches) - 1
		}
	}
	g.night = matches[i]
	return nil
}

// show changes to one of propertyViews.
func (g *gridScreen) show(view int) tea.Msg {
	if view == 0 {
		return backMsg{}
	}
	g.kind = view - 1
	return nil
}

func (g *gridScreen) actions() []action {
	actions := []action{
		{key: keys.filter, do: func() tea.Msg { return showModalMsg{newQueryBar(g, g.query, g.scene)} }},
		{key: keys.layout, do: func() tea.Msg { return g.show((g.kind + 2) % len(propertyViews)) }},
	}
	if g.list.Selected() != 0 {
		actions = append(actions, g.cellActions()...)
	}
	actions = append(actions, g.moment.actions(g.scene)...)
	if g.query != "" {
		actions = append(actions, handle(keys.clear, func() { g.setQuery("") }))
	}
	return actions
}

func (g *gridScreen) cellActions() []action {
	shift := func(by model.Night) func() { return func() { g.night += by } }
	next := action{key: keys.nextMatch, do: func() tea.Msg { return g.nextMatch(1) }, hidden: g.query == ""}
	return append(moves(g.height(), g.list.Move),
		action{key: relabel(keys.open, "night"), do: func() tea.Msg {
			g.list.Move(0)
			return openNight(g.list.Selected(), g.night, g.moment.at)
		}},
		next, action{key: keys.previousMatch, do: func() tea.Msg { return g.nextMatch(-1) }, hidden: true},
		action{key: keys.export, do: g.exportNights}, g.eventsAction(g.list.Selected()).hide(),
		handleHidden(keys.left, shift(-1)), handleHidden(keys.right, shift(1)),
		handleHidden(keys.earlier, shift(-7)), handleHidden(keys.later, shift(7)))
}

// exportNights saves every night that matches, with all its values.
func (g *gridScreen) exportNights() tea.Msg {
	if !g.answer.good() {
		return say("The grid is not final yet: wait for the search, or mend the query.")
	}
	v, a, zone := g.view, g.answer.value, g.zone
	title, name := "Export "+model.Count(a.Count, "night"), "nights.csv"
	if a.at != 0 {
		title += " as of " + text.Time(a.at, g.zone)
		name = a.at.Time().In(g.zone).Format("nights-at-2006-01-02-150405-MST.csv")
	}
	const hint = "End the name in .csv for a spreadsheet, or in .jsonl for the rows of `loomwatch nights`."
	return askForFile(title, hint, name, false, func(path string, _ bool) (contents, error) {
		x := text.Exporter{Format: exportFormats[strings.ToLower(filepath.Ext(path))], Zone: zone}
		if x.Format == "" {
			return nil, errors.New("end the name in .csv or .jsonl")
		}
		return func(ctx context.Context, w io.Writer) error {
			found, err := a.findNights(ctx, v, true)
			if err != nil {
				return err
			}
			return text.NightWriter{Exporter: x, Grid: found.Grid}.Write(w, found.All())
		}, nil
	})
}
