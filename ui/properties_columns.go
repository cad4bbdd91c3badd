package ui

import (
	"cmp"
	"fmt"
	"strconv"

	"loomwatch/model"
	"loomwatch/ui/text"
	"loomwatch/ui/widget"
)

// propertyColumn is a column of the Properties list, any of which can order it.
type propertyColumn int

// The columns, in the order that the sort key takes them.
const (
	atRiskColumn propertyColumn = iota
	lastHourColumn
	eventsColumn
	latestColumn
	aliasColumn
	idColumn
	nameColumn
	waitingColumn
	deadColumn
	driftedColumn
	numColumns
)

func (c propertyColumn) String() string {
	return [...]string{"at risk", "last hour", "events", "latest", "property", "id", "name", "waiting", "dead", "drifted"}[c]
}

func (c propertyColumn) isText() bool { return c == aliasColumn || c == nameColumn }

// propertyOrder starts each column with what is looked for: the greatest figure, or the first label.
type propertyOrder struct {
	column propertyColumn
	turned bool
}

func (o propertyOrder) descending() bool {
	return (o.column.isText() || o.column == idColumn) == o.turned
}

func (o propertyOrder) arrow() string {
	if o.descending() {
		return "↓"
	}
	return "↑"
}

func (o propertyOrder) compare(a, b propertyRow) (order int) {
	byID := cmp.Compare(a.Property.Property, b.Property.Property)
	switch o.column {
	case atRiskColumn:
		order = cmp.Or(cmp.Compare(a.atRisk, b.atRisk), cmp.Compare(a.drifted, b.drifted), cmp.Compare(a.Dead, b.Dead))
	case lastHourColumn:
		order = cmp.Or(cmp.Compare(a.surge, b.surge), cmp.Compare(a.lastHour, b.lastHour))
	case eventsColumn:
		order = cmp.Compare(a.Events, b.Events)
	case latestColumn:
		order = cmp.Compare(a.Latest(), b.Latest())
	case aliasColumn:
		order = widget.Natural(cmp.Or(a.Alias, lastLabel), cmp.Or(b.Alias, lastLabel))
	case nameColumn:
		order = widget.Natural(cmp.Or(a.Name, lastLabel), cmp.Or(b.Name, lastLabel))
	case waitingColumn:
		order = cmp.Compare(a.Open, b.Open)
	case deadColumn:
		order = cmp.Compare(a.Dead, b.Dead)
	case driftedColumn:
		order = cmp.Compare(a.drifted, b.drifted)
	default:
		order = byID
	}
	if o.descending() {
		order = -order
	}
	return cmp.Or(order, byID)
}

// lastLabel sorts after any other.
const lastLabel = "\U0010ffff"

// shownColumn is a column with its width, which includes the gap before it.
type shownColumn struct {
	propertyColumn
	width int
}

// In less room than this a name would tell nothing, and the alias gets it.
const leastName = 12

var narrowWidths = [numColumns]int{aliasColumn: 15, lastHourColumn: 12, latestColumn: 9}

// shows reports whether a column is worth its room. One that orders the list always is.
func (p *propertiesScreen) shows(c propertyColumn) bool {
	switch c {
	case p.order.column:
		return true
	case driftedColumn:
		return len(p.view.Drift.Differences) > 0
	case eventsColumn, deadColumn:
		return !p.room.Narrow()
	default:
		return true
	}
}

// columns makes each wide enough for the figures in view. Aliases, and then names, get what is left.
func (p *propertiesScreen) columns(rows []propertyCells) (shown []shownColumn) {
	all := []shownColumn{
		{aliasColumn, min(p.room.Width/7, 28)}, {idColumn, 6}, {nameColumn, 0}, {waitingColumn, 9}, {deadColumn, 7},
		{atRiskColumn, 10}, {driftedColumn, 9}, {lastHourColumn, 20}, {eventsColumn, 10}, {latestColumn, 10},
	}
	rest, longestAlias := p.room.Width-2, 0
	for _, c := range all {
		if !p.shows(c.propertyColumn) {
			continue
		}
		if p.room.Narrow() {
			c.width = cmp.Or(narrowWidths[c.propertyColumn], c.width)
		}
		for _, cells := range rows {
			longestAlias = max(longestAlias, text.Width(cells[aliasColumn]))
			if !c.isText() {
				c.width = max(c.width, text.Width(cells[c.propertyColumn])+1)
			}
		}
		shown, rest = append(shown, c), rest-c.width
	}
	alias, name := &shown[0], &shown[2]
	wider := max(min(longestAlias-alias.width, rest/2), 0)
	alias.width, name.width = alias.width+wider, min(rest-wider, 60)
	if name.width < leastName {
		alias.width, name.width = alias.width+max(name.width, 0), 0
	}
	return shown
}

func (p *propertiesScreen) visibleCells() (rows []propertyCells) {
	for i, end := p.list.Visible(); i < end; i++ {
		rows = append(rows, p.cells(p.rows.value[i]))
	}
	return rows
}

func (cells propertyCells) line(columns []shownColumn) (line string) {
	for _, c := range columns {
		switch cell := cells[c.propertyColumn]; c.propertyColumn {
		case aliasColumn:
			line += text.FitName(cell, c.width)
		case nameColumn:
			line += text.Fit("  "+cell, c.width)
		default:
			line += text.Right(cell, c.width)
		}
	}
	return line
}

func (p *propertiesScreen) titles() (titles propertyCells) {
	for c := range numColumns {
		title := c.String()
		if c == lastHourColumn && !p.room.Narrow() {
			title += " / usual"
		}
		titles[c] = p.theme.Faint.Of(title)
		if c == p.order.column && p.pattern == "" {
			titles[c] = p.theme.Accent.Of(title + p.order.arrow())
		}
	}
	return titles
}

// propertyCells is the text of a row, by column.
type propertyCells [numColumns]string

func (p *propertiesScreen) cells(r propertyRow) propertyCells {
	t := p.theme
	alias, id, name := labelParts(r.Property)
	shownAlias := t.Highlight(alias, 0, r.matched, "")
	if r.member {
		shownAlias = t.Border.Of("└ ") + shownAlias
	}
	about := t.Highlight(name, len(alias)+len(id)+2, r.matched, t.Faint)
	if r.Alias == "" {
		shownAlias += t.Warn.Of("no alias")
	}
	if len(r.FormerAliases) > 0 {
		about = t.Warn.Of("▲ ") + about
	}
	return propertyCells{
		aliasColumn: shownAlias, idColumn: t.Highlight(id, len(alias)+1, r.matched, t.Faint), nameColumn: about,
		waitingColumn: t.count(r.Open, t.Strong), deadColumn: t.deadCount(r.Dead, r.atRisk), atRiskColumn: t.count(r.atRisk, t.Warn),
		driftedColumn: t.driftCount(r.drifted), lastHourColumn: p.lastHour(r), eventsColumn: t.Faint.Of(model.Number(r.Events)),
		latestColumn: t.Faint.Of(text.Ago(r.Latest(), p.view.AsOf.Time())),
	}
}

// A flood is at least this many times the usual, and this many events.
const floodSurge, floodEvents = 5, 20

// lastHour sets the last hour's events beside the usual, and marks a flood.
func (p *propertiesScreen) lastHour(r propertyRow) string {
	t, usual, count := p.theme, "?", p.theme.count(r.lastHour, "")
	switch {
	case r.usual >= 1:
		usual = strconv.FormatFloat(r.usual, 'f', 0, 64)
	case r.usual >= 0:
		usual = "<1"
	}
	if r.surge >= floodSurge && r.lastHour >= floodEvents {
		count = t.Warn.Of(fmt.Sprintf("×%.0f %s", r.surge, model.Number(r.lastHour)))
	}
	if p.room.Narrow() {
		return count
	}
	return count + t.Faint.Of(text.Pad(" / "+usual, 8))
}
