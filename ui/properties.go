package ui

import (
	"context"
	"slices"
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/model"
	"loomwatch/model/query"
	"loomwatch/ui/text"
)

// propertiesScreen lists the properties, clusters under their heads.
type propertiesScreen struct {
	*app
	room     size
	pattern  string
	order    propertyOrder
	rows     loader[propertySubject, []propertyRow]
	cursor   cursor
	selected int64 // 0 keeps to the first row
}

type propertySubject struct {
	pattern string
	order   propertyOrder
}

func (p *propertiesScreen) height() int { return max(p.room.height-2-len(p.detail()), 1) }

func (p *propertiesScreen) sync(room size) tea.Cmd {
	p.room = room
	v, subject := p.view, propertySubject{p.pattern, p.order}
	cmd := p.rows.load(p.ctx, subject, p.version+len(v.Risk.AtRisk), func(context.Context) ([]propertyRow, error) {
		return propertyRows(v, subject.pattern, subject.order), nil
	})
	rows := p.rows.value
	p.cursor.at = max(slices.IndexFunc(rows, func(r propertyRow) bool { return r.Property.Property == p.selected }), 0)
	p.cursor.settle(len(rows), p.height())
	return cmd
}

// current is the selected property, or an id typed in full that no event has shown yet.
func (p *propertiesScreen) current() int64 {
	if id, err := strconv.ParseInt(strings.TrimSpace(p.pattern), 10, 64); err == nil && id > 0 && len(p.rows.value) == 0 {
		return id
	}
	if p.cursor.at < len(p.rows.value) {
		return p.rows.value[p.cursor.at].Property.Property
	}
	return 0
}

func (p *propertiesScreen) move(by int) {
	if rows := p.rows.value; len(rows) > 0 {
		p.selected = rows[max(min(p.cursor.at+by, len(rows)-1), 0)].Property.Property
	}
}

func (p *propertiesScreen) find(pattern string) { p.pattern, p.selected = pattern, 0 }

// open answers the search at once if it has to, so that keys typed ahead reach the calendar.
func (p *propertiesScreen) open() {
	if !p.rows.ready {
		p.rows.value, p.cursor = propertyRows(p.view, p.pattern, p.order), cursor{}
	}
	if id := p.current(); id != 0 {
		p.close()
		p.selected = id
		p.push(newCalendar(p.app, id))
	}
}

func (p *propertiesScreen) actions() []action {
	open := on(called(keys.open, "calendar"), p.open)
	actions := []action{
		on(called(keys.search, "find"), func() {
			p.find("")
			p.searchIn(0, "", p.find, open, on(keys.older, func() { p.move(-1) }), on(keys.newer, func() { p.move(1) }))
		}),
		open,
		on(keys.sort, func() { p.order, p.selected = (p.order+1)%numOrders, 0 }),
	}
	if id := p.current(); id != 0 {
		actions = append(actions, p.eventsAction(id))
	}
	if p.pattern != "" {
		actions = append(actions, on(keys.clear, func() { p.pattern = "" }))
	}
	return append(actions, moves(p.height(), p.move)...)
}

func (a *app) eventsAction(property int64) action {
	return on(keys.events, func() { a.list(query.Set("", "property", query.PropertyValue(a.view.Snapshot, property))) })
}

func (p *propertiesScreen) draw() []string {
	t, rows := p.theme, p.rows.value
	pattern, order := t.faint.of("find by alias, id or name"), p.order.String()
	if p.pattern != "" {
		pattern, order = t.accent.of(text.Safe(p.pattern)), "best match first"
	}
	count := model.Count(len(rows), "property")
	if len(p.view.Unread) > 0 {
		count += " so far"
	}
	lines := []string{spread(" "+t.faint.of("/ ")+pattern, t.faint.of(" "+count+" · "+order+" "), p.room.width)}
	if len(rows) == 0 {
		return append(lines, p.empty()...)
	}
	lines = append(lines, " "+t.faint.of(p.columns("property", "id", "name", "open", "dead", "at risk", "events", "latest")))
	for i := p.cursor.top; i < p.cursor.end(len(rows), p.height()); i++ {
		lines = append(lines, t.row(p.row(rows[i]), i == p.cursor.at, p.room.width))
	}
	return append(fill(lines, size{p.room.width, p.height() + 2}), p.detail()...)
}

func (p *propertiesScreen) empty() []string {
	switch {
	case !p.rows.ready:
		return p.theme.pending(p.room, nil)
	case p.pattern == "":
		return p.theme.notice(p.room, p.whyEmpty())
	}
	advice := "An alias is known only once an event has named it."
	switch {
	case p.current() != 0 && p.view.Connection.Online:
		advice = "Press enter to ask Doorloom for the property with that id."
	case len(p.view.Unread) > 0 && p.view.Connection.Online:
		advice += " The Doorloom id would fetch the property at once."
	}
	return p.theme.notice(p.room, "No property like that has been seen yet.", append([]string{advice}, text.Coverage(p.view.Snapshot, p.zone)...)...)
}

func (p *propertiesScreen) columns(alias, id, name, open, dead, atRisk, events, last string) string {
	figures := text.Right(open, 5) + text.Right(dead, 6) + text.Right(atRisk, 9)
	aliasWidth := 16
	if !p.room.narrow() {
		figures, aliasWidth = figures+text.Right(events, 10)+"  ", 24
	}
	return spread(text.Fit(alias, aliasWidth)+text.Right(id, 6)+"  "+name, figures+text.Right(last, 9)+" ", p.room.width-1)
}

func (p *propertiesScreen) row(r propertyRow) string {
	t := p.theme
	alias, id, name := labelParts(r.Property)
	shownAlias := t.highlight(alias, 0, r.matched, "")
	if r.member {
		shownAlias = t.border.of("└ ") + shownAlias
	}
	about := t.highlight(name, len(alias)+len(id)+2, r.matched, t.faint)
	if r.Alias == "" {
		shownAlias += t.warn.of("no alias")
	}
	if len(r.FormerAliases) > 0 {
		about = t.warn.of("▲ ") + about
	}
	return p.columns(shownAlias, t.highlight(id, len(alias)+1, r.matched, t.faint), about,
		t.count(r.Open, t.strong), t.deadCount(r.Dead, r.atRisk), t.count(r.atRisk, t.warn), t.faint.of(model.Number(r.Events)),
		t.faint.of(text.Ago(r.Latest(), p.view.AsOf.Time())))
}

// detail gives the selected property's last event and last delivery for each type.
func (p *propertiesScreen) detail() []string {
	if p.cursor.at >= len(p.rows.value) || p.room.height < 12 {
		return nil
	}
	t, r := p.theme, p.rows.value[p.cursor.at]
	var cluster string
	if members := p.view.Catalog().ClusterOf(r.Property.Property); len(members) > 1 {
		cluster = t.faint.of("cluster of " + model.Number(len(members)) + " under " + text.Safe(p.view.Catalog().Get(r.Cluster()).Label()))
	}
	lines := []string{t.rule(t.heading.of(text.Property(r.Identity)), cluster, p.room.width), text.Spaces(11), t.faint.of(" last event"), t.faint.of(" delivered ")}
	for _, kind := range model.Types[:len(model.Types)-1] {
		width := max(len(kind.Short()), 7) + 2 + max(p.room.width-80, 0)/12
		ago := func(at model.Stamp) string {
			if at == 0 {
				return text.Right(t.faint.of("–"), width)
			}
			return text.Right(text.Ago(at, p.view.AsOf.Time()), width)
		}
		lines[1] += text.Right(t.faint.of(kind.Short()), width)
		lines[2] += ago(r.LastEvent[kind])
		lines[3] += ago(r.LastDelivery[kind])
	}
	return lines
}
