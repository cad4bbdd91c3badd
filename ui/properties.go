package ui

import (
	"context"
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/model"
	"loomwatch/ui/text"
	"loomwatch/ui/widget"
)

// propertiesScreen lists the properties, clusters under their heads.
type propertiesScreen struct {
	scene
	pattern string
	order   propertyOrder
	rows    loader[propertySubject, []propertyRow]
	list    widget.List
	grid    *gridScreen // kept, so that it keeps its query and its place
}

func newPropertiesScreen() *propertiesScreen { return &propertiesScreen{grid: new(gridScreen)} }

func (*propertiesScreen) name() string { return "Properties" }

// sortBy turns the order round if the column has it already.
func (p *propertiesScreen) sortBy(column propertyColumn) {
	p.order = propertyOrder{column, column == p.order.column && !p.order.turned}
	p.list.Select(0)
}

func (p *propertiesScreen) sortByNext() {
	next := (p.order.column + 1) % numColumns
	if next == driftedColumn && !p.shows(next) {
		next = atRiskColumn
	}
	p.sortBy(next)
}

type propertySubject struct {
	pattern string
	order   propertyOrder
}

func (p *propertiesScreen) height() int { return max(p.room.Height-2-len(p.detail()), 1) }

func (p *propertiesScreen) sync(latest scene) tea.Cmd {
	p.scene = latest
	v, subject := p.view, propertySubject{p.pattern, p.order}
	cmd := p.rows.load(p.ctx, subject, p.revision.at(p.view.Now.Unix()/60), func(context.Context) ([]propertyRow, error) {
		return propertyRows(v, subject.pattern, subject.order), nil
	})
	p.syncList()
	return cmd
}

func (p *propertiesScreen) syncList() {
	rows := p.rows.value
	id := func(row int) int64 { return rows[row].Property.Property }
	p.list.Sync(widget.Rows{Len: len(rows), ID: id}, p.height())
}

// current is the selected property, or an id typed in full that no event has shown yet.
func (p *propertiesScreen) current() int64 {
	if id, err := strconv.ParseInt(strings.TrimSpace(p.pattern), 10, 64); err == nil && id > 0 && len(p.rows.value) == 0 {
		return id
	}
	return p.list.Selected()
}

func (p *propertiesScreen) find(pattern string) {
	p.pattern = pattern
	p.list.Select(0)
}

// open answers the search at once if it has to, so that keys typed ahead reach the calendar.
func (p *propertiesScreen) open() tea.Msg {
	if !p.rows.ready {
		p.rows.value = propertyRows(p.view, p.pattern, p.order)
		p.syncList()
	}
	id := p.current()
	if id == 0 {
		return nil
	}
	p.list.Move(0)
	return inOrder{closeModalMsg{}, p.openCalendar(id)}
}

func (p *propertiesScreen) actions() []action {
	open := action{key: relabel(keys.open, "calendar"), do: p.open}
	actions := []action{
		{key: relabel(keys.search, "find"), do: func() tea.Msg {
			p.find("")
			return searchIn(0, p.find, open, handle(keys.older, func() { p.list.Move(-1) }), handle(keys.newer, func() { p.list.Move(1) }))
		}},
		open,
		{key: relabel(keys.layout, "grid"), do: func() tea.Msg { return p.grid.open(0, p.current()) }},
		handle(keys.sort, p.sortByNext),
		handle(keys.turn, func() { p.sortBy(p.order.column) }),
	}
	if id := p.current(); id != 0 {
		actions = append(actions, p.eventsAction(id))
	}
	if p.pattern != "" {
		actions = append(actions, handle(keys.clear, func() { p.pattern = "" }))
	}
	return append(actions, moves(p.height(), p.list.Move)...)
}

func (p *propertiesScreen) draw() []string {
	t, rows := p.theme, p.rows.value
	pattern, order := t.Faint.Of("find by alias, id or name"), "by "+p.order.column.String()+p.order.arrow()
	if p.pattern != "" {
		pattern, order = t.Accent.Of(text.Safe(p.pattern)), "best match first"
	}
	if p.typing { // or the line that is typed in would cover part of the count
		pattern = text.Pad(pattern, p.room.Width/2)
	}
	count := model.Count(len(rows), "property")
	if p.view.Partial() {
		count += " so far"
	}
	lines := []string{p.viewsLine(" "+t.Faint.Of("/ ")+pattern, t.Faint.Of(" "+count+" · "+order+" "), 0)}
	if len(rows) == 0 {
		return append(lines, p.empty()...)
	}
	visible := p.visibleCells()
	columns := p.columns(visible)
	lines = append(lines, " "+p.titles().line(columns))
	for i, cells := range visible {
		lines = append(lines, t.Row(cells.line(columns), p.list.Top+i == p.list.At, p.room.Width))
	}
	return append(widget.Fill(lines, widget.Size{Width: p.room.Width, Height: p.height() + 2}), p.detail()...)
}

func (p *propertiesScreen) empty() []string {
	switch {
	case !p.rows.ready:
		return p.theme.pending(p.room, nil)
	case p.pattern == "":
		return p.theme.Notice(p.room, p.whyEmpty())
	}
	advice := "An alias is known only once an event has named it."
	switch {
	case p.current() != 0 && p.view.Connection.Online:
		advice = "Press enter to ask Doorloom for the property with that id."
	case len(p.view.Unread) > 0 && p.view.Connection.Online:
		advice += " The Doorloom id would fetch the property at once."
	}
	return p.theme.Notice(p.room, "No property like that has been seen yet.",
		append([]string{advice}, text.Coverage(p.view.Snapshot, p.zone)...)...)
}

// detail gives the selected property's last event and last delivery for each type.
func (p *propertiesScreen) detail() []string {
	if p.list.At >= len(p.rows.value) || p.room.Height < 12 {
		return nil
	}
	t, r := p.theme, p.rows.value[p.list.At]
	var cluster string
	if members := p.view.Catalog().ClusterOf(r.Property.Property); len(members) > 1 {
		cluster = t.Faint.Of("cluster of " + model.Number(len(members)) + " under " + p.propertyName(r.Cluster()))
	}
	lines := []string{t.Rule(t.Heading.Of(p.propertyTitle(r.Identity)), cluster, p.room.Width), text.Spaces(11),
		t.Faint.Of(" last event"), t.Faint.Of(" delivered ")}
	for _, kind := range model.Types[:len(model.Types)-1] {
		width := max(len(kind.Short()), 7) + 2 + max(p.room.Width-80, 0)/12
		ago := func(at model.Stamp) string {
			if at == 0 {
				return text.Right(t.Faint.Of("–"), width)
			}
			return text.Right(text.Ago(at, p.view.AsOf.Time()), width)
		}
		lines[1] += text.Right(t.Faint.Of(kind.Short()), width)
		lines[2] += ago(r.LastEvent[kind])
		lines[3] += ago(r.LastDelivery[kind])
	}
	return lines
}

// propertyViews is the list, and then the grid's kinds.
var propertyViews = []string{"list", "price", "free", "restrictions"}

// viewsLine ends a line with the choice of views, where there is room for that.
func (s scene) viewsLine(left, note string, active int) string {
	views := s.theme.Tabs(active, propertyViews...) + " "
	if text.Width(left+note+views) > s.room.Width {
		note = ""
	}
	return widget.Spread(left, note+views, s.room.Width)
}

// viewAt is the view that viewsLine draws at a column, or -1.
func (s scene) viewAt(column int) int {
	return widget.TabAt(column-(s.room.Width-1-text.Width(s.theme.Tabs(0, propertyViews...))), propertyViews...)
}

func (p *propertiesScreen) click(column, row int) tea.Msg {
	switch view := p.viewAt(column); {
	case row == 0 && view > 0:
		return p.grid.open(view-1, p.current())
	case row == 1:
		for _, c := range p.columns(p.visibleCells()) {
			column -= c.width
			if column <= 0 {
				p.sortBy(c.propertyColumn)
				break
			}
		}
	}
	return clickRow(&p.list, row-2)
}
