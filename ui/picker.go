package ui

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/sahilm/fuzzy"

	"loomwatch/feed/monitor"
	"loomwatch/model"
	"loomwatch/model/index"
	"loomwatch/model/query"
	"loomwatch/ui/text"
	"loomwatch/ui/widget"
)

// choice is one line of a picker. Its label is safe text, and is what is searched.
type choice struct {
	label, note string
	alias       string         // with which a property's label starts
	value       func() string  // for the query; nil takes the field out
	group       index.GroupKey // the events that it stands for
	marked      bool
}

// picker sets one field of the query from a fuzzy-searched list.
type picker struct {
	widget.Input
	query   string // as it was
	field   index.Dimension
	counts  loader[*time.Location, pickerCounts]
	choices []choice
	matches fuzzy.Matches
	at      widget.Cursor
	room    widget.Size
}

const pickerRows, longestPickedAlias = 12, 48

func newPicker(typed string, field index.Dimension, choices []choice) *picker {
	p := &picker{Input: widget.NewInput(""), query: typed, field: field}
	p.choices = slices.Insert(choices, 0, choice{label: "any " + string(field)})
	p.filter()
	return p
}

// pickerCounts is how many events each choice would list.
type pickerCounts map[index.GroupKey]int64

// everyGroup stands for all the others together. The zero key is taken: it has no status.
var everyGroup = index.GroupKey{Property: -1}

// others is the query without the field that is being picked.
func (p *picker) others() string { return query.Set(p.query, string(p.field)) }

func (p *picker) sync(s scene) tea.Cmd {
	p.room = s.room
	typed, field := p.others(), p.field
	if field == index.ByStatus {
		typed = query.Set(typed, "status", "any")
	}
	return p.counts.load(s.ctx, s.zone, s.revision, func(ctx context.Context) (pickerCounts, error) {
		q, err := query.Parse(typed, time.Now().In(s.zone))
		if err != nil {
			return nil, err
		}
		found, err := s.view.Search(ctx, q, nil, nil)
		if err != nil {
			return nil, err
		}
		counts := pickerCounts{everyGroup: int64(found.Len())}
		for _, g := range index.CountBy(found.Snapshot, found.Selection, []index.Dimension{field}, s.zone) {
			if g.Status == model.OtherStatus {
				g.Status = model.NoStatus
			}
			counts[g.GroupKey] += g.Count
		}
		return counts, nil
	})
}

// caption says what the counts are of.
func (p *picker) caption(s scene) string {
	caption := "events, of all that are held"
	if others := p.others(); others != "" {
		caption = "events that match " + text.Safe(others)
	}
	switch {
	case !p.counts.ready:
		return "counting…"
	case p.counts.err != nil:
		return "no counts: the query has a mistake"
	case s.view.Partial():
		return "so far, " + caption
	}
	return caption
}

func (p *picker) count(t *theme, c choice) string {
	if c.value == nil || !p.counts.good() {
		return ""
	}
	return t.count(int(p.counts.value[c.group]), "")
}

func constant(value string) func() string { return func() string { return value } }

func propertyChoices(v *monitor.View) []choice {
	s := v.Snapshot
	properties := slices.SortedStableFunc(slices.Values(v.Catalog().Properties), func(a, b *index.Property) int {
		return cmp.Compare(b.Events, a.Events)
	})
	choices := make([]choice, len(properties))
	for i, p := range properties {
		alias, id, name := labelParts(p)
		choices[i] = choice{
			label: text.Pad(alias, 14) + " " + text.Pad(id, 5) + " " + name, group: index.GroupKey{Property: p.Property},
			alias: alias, value: func() string { return query.PropertyValue(s, p.Property) },
		}
	}
	return choices
}

func typeChoices(v *monitor.View) []choice {
	var choices []choice
	for _, t := range append(slices.Clone(model.Types), model.OtherType) {
		if n := v.Snapshot.Counts[t].Total(); n > 0 || t != model.OtherType {
			choices = append(choices, choice{label: t.Short(), group: index.GroupKey{Type: t}, value: constant(t.Short())})
		}
	}
	return choices
}

func statusChoices(v *monitor.View) []choice {
	mix := v.Snapshot.Mix()
	mix[model.NoStatus], mix[model.OtherStatus] = mix[model.NoStatus]+mix[model.OtherStatus], 0
	var choices []choice
	for _, s := range text.ShownStatuses(mix) {
		choices = append(choices, choice{label: s.String(), note: text.Meaning(s), group: index.GroupKey{Status: s}, value: constant(s.String())})
	}
	return append(choices, choice{label: "all, superseded too", group: everyGroup, value: constant("any")})
}

func (p *picker) filter() {
	labels := make([]string, len(p.choices))
	for i, c := range p.choices {
		labels[i] = c.label
	}
	p.matches, p.at = widget.FindLabels(p.Value(), labels), widget.Cursor{}
}

func (p *picker) typed(k tea.KeyMsg) {
	p.Typed(k)
	p.filter()
}

func (p *picker) move(by int) {
	p.at.At += by
	p.at.Settle(len(p.matches), pickerRows)
}

func (p *picker) accept() tea.Msg {
	var values []string
	for _, c := range p.choices {
		if c.marked && c.value != nil {
			values = append(values, c.value())
		}
	}
	switch {
	case len(values) > 0:
	case len(p.matches) == 0:
		values = []string{strings.TrimSpace(p.Value())} // such as the id of a property not seen yet
	case p.choices[p.matches[p.at.At].Index].value != nil:
		values = []string{p.choices[p.matches[p.at.At].Index].value()}
	}
	return inOrder{closeModalMsg{}, setQueryMsg{query.Set(p.query, string(p.field), values...)}}
}

func (p *picker) actions() []action {
	return []action{
		{key: relabel(keys.accept, "choose"), do: p.accept},
		handle(relabel(keys.complete, "mark several"), func() {
			if len(p.matches) > 0 {
				c := &p.choices[p.matches[p.at.At].Index]
				c.marked = !c.marked
				p.move(1)
			}
		}),
		handle(keys.older, func() { p.move(-1) }), handle(keys.newer, func() { p.move(1) }),
		handleHidden(keys.pageUp, func() { p.move(-pickerRows) }), handleHidden(keys.pageDown, func() { p.move(pickerRows) }),
		ask(keys.cancel, closeModalMsg{}),
	}
}

// inView is the cursor as it is drawn, and the rows that there is room for.
func (p *picker) inView() (at widget.Cursor, rows int) {
	at, rows = p.at, min(pickerRows, len(p.choices), p.room.Height-4)
	at.Settle(len(p.matches), rows)
	return at, rows
}

func (p *picker) click(_, row int) tea.Msg {
	at, rows := p.inView()
	_, top := widget.DialogCorner(p.room, rows+2)
	chosen := at.Top + row - top - 3
	if chosen < at.Top || chosen >= at.End(len(p.matches), rows) {
		return nil
	}
	p.at.At = chosen
	return p.accept()
}

func (p *picker) over(s scene, body []string) []string {
	t, room := s.theme, s.room
	width := widget.DialogWidth(room)
	at, rows := p.inView()
	lines := []string{t.Accent.Of("› ") + p.Draw(t.Theme, width-2), text.Right(t.Faint.Of(p.caption(s)), width)}
	for i := at.Top; i < at.End(len(p.matches), rows); i++ {
		m, mark := p.matches[i], " "
		if p.choices[m.Index].marked {
			mark = t.Good.Of("✓")
		}
		c, label := p.choices[m.Index], mark+t.Highlight(m.Str, 0, m.MatchedIndexes, "")
		if c.note != "" {
			label = text.Pad(label, 13) + t.Faint.Of(c.note)
		}
		count := " " + p.count(t, c)
		if alias := text.Width(c.alias) + 1; alias > longestPickedAlias {
			label = text.CutName(label[:text.Prefix(label, alias)], longestPickedAlias) + text.Skip(label, alias)
		}
		lines = append(lines, t.Row(widget.Spread(label, count, width-1), i == at.At, width))
	}
	if len(p.matches) == 0 {
		lines = append(lines, t.Faint.Of("Not seen yet. Enter uses it as typed."))
	}
	return t.Dialog(body, room, "Filter by "+string(p.field), widget.Fill(lines, widget.Size{Width: width, Height: rows + 2}))
}
