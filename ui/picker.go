package ui

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/sahilm/fuzzy"

	"loomwatch/model"
	"loomwatch/model/index"
	"loomwatch/model/query"
	"loomwatch/ui/text"
)

// choice is one line of a picker. Its label is safe text, and is what is searched.
type choice struct {
	label, note string
	value       func() string // for the query; nil takes the field out
	marked      bool
}

// picker sets one field of the query from a fuzzy-searched list.
type picker struct {
	*eventsScreen
	input
	field   string
	choices []choice
	matches fuzzy.Matches
	at      cursor
}

const pickerRows = 12

func (e *eventsScreen) pick(field string, choices []choice) {
	p := &picker{eventsScreen: e, input: newInput(""), field: field}
	p.choices = slices.Insert(choices, 0, choice{label: "any " + field})
	p.filter()
	e.modal = p
}

func constant(value string) func() string { return func() string { return value } }

func (e *eventsScreen) pickProperty() {
	s := e.view.Snapshot
	properties := slices.SortedStableFunc(slices.Values(e.view.Catalog().Properties), func(a, b *index.Property) int {
		return cmp.Compare(b.Events, a.Events)
	})
	choices := make([]choice, len(properties))
	for i, p := range properties {
		alias, id, name := labelParts(p)
		choices[i] = choice{label: text.Pad(alias, 14) + " " + text.Pad(id, 5) + " " + name, note: model.Count(p.Events, "event"), value: func() string { return query.PropertyValue(s, p.Property) }}
	}
	e.pick("property", choices)
}

func (e *eventsScreen) pickType() {
	var choices []choice
	for _, t := range append(slices.Clone(model.Types), model.OtherType) {
		if n := e.view.Snapshot.Counts[t].Total(); n > 0 || t != model.OtherType {
			choices = append(choices, choice{label: t.Short(), note: model.Count(n, "event"), value: constant(t.Short())})
		}
	}
	e.pick("type", choices)
}

func (e *eventsScreen) pickStatus() {
	mix := e.view.Snapshot.Mix()
	mix[model.NoStatus], mix[model.OtherStatus] = mix[model.NoStatus]+mix[model.OtherStatus], 0
	var choices []choice
	for _, s := range text.ShownStatuses(mix) {
		note := text.Meaning(s) + text.Right(model.Number(mix[s]), 10)
		choices = append(choices, choice{label: s.String(), note: note, value: constant(s.String())})
	}
	e.pick("status", append(choices, choice{label: "all, superseded too", value: constant("any")}))
}

// findLabels ranks labels by a fuzzy pattern; an empty one keeps all, in order.
// A label with the pattern as a whole word comes first: VILLA-9 before VILLA-91.
func findLabels(pattern string, labels []string) fuzzy.Matches {
	if pattern = strings.TrimSpace(pattern); pattern == "" {
		all := make(fuzzy.Matches, len(labels))
		for i, label := range labels {
			all[i] = fuzzy.Match{Str: label, Index: i}
		}
		return all
	}
	matches := fuzzy.FindNoSort(strings.ReplaceAll(pattern, " ", ""), labels)
	for i, m := range matches {
		// The library takes a point off for each unmatched byte, which would
		// punish a property for having a name. Only the word that matched counts.
		last := m.MatchedIndexes[len(m.MatchedIndexes)-1]
		if end := strings.IndexByte(m.Str[last:], ' '); end >= 0 {
			matches[i].Score += len(m.Str) - last - end
		}
		for word := range strings.FieldsSeq(m.Str) {
			if strings.EqualFold(word, pattern) {
				matches[i].Score += 1 << 30
			}
		}
	}
	slices.SortStableFunc(matches, func(a, b fuzzy.Match) int { return cmp.Compare(b.Score, a.Score) })
	return matches
}

// highlight marks the matched letters of the part of a label that starts at offset.
func (t *theme) highlight(part string, offset int, matched []int, base style) string {
	var line cells
	for i, r := range part {
		look := base
		if slices.Contains(matched, offset+i) {
			look = t.match
		}
		line.add(look, part[i:i+utf8.RuneLen(r)])
	}
	return line.String()
}

func (p *picker) filter() {
	labels := make([]string, len(p.choices))
	for i, c := range p.choices {
		labels[i] = c.label
	}
	p.matches, p.at = findLabels(p.Value(), labels), cursor{}
}

func (p *picker) typed(k tea.KeyMsg) {
	p.input.typed(k)
	p.filter()
}

func (p *picker) move(by int) {
	p.at.at += by
	p.at.settle(len(p.matches), pickerRows)
}

func (p *picker) accept() {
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
	case p.choices[p.matches[p.at.at].Index].value != nil:
		values = []string{p.choices[p.matches[p.at.at].Index].value()}
	}
	p.setQuery(query.Set(p.query, p.field, values...))
	p.close()
}

func (p *picker) actions() []action {
	return []action{
		on(called(keys.accept, "choose"), p.accept),
		on(called(keys.complete, "mark several"), func() {
			if len(p.matches) > 0 {
				c := &p.choices[p.matches[p.at.at].Index]
				c.marked = !c.marked
				p.move(1)
			}
		}),
		on(keys.older, func() { p.move(-1) }), on(keys.newer, func() { p.move(1) }),
		quietly(keys.pageUp, func() { p.move(-pickerRows) }), quietly(keys.pageDown, func() { p.move(pickerRows) }),
		on(keys.cancel, p.close),
	}
}

func (p *picker) over(body []string, room size) []string {
	t, width := p.theme, dialogWidth(room)
	rows := min(pickerRows, len(p.choices), room.height-4)
	at := p.at
	at.settle(len(p.matches), rows)
	lines := []string{t.accent.of("› ") + p.input.draw(t, width-2), ""}
	for i := at.top; i < at.end(len(p.matches), rows); i++ {
		m, mark := p.matches[i], " "
		if p.choices[m.Index].marked {
			mark = t.good.of("✓")
		}
		note := text.Cut(p.choices[m.Index].note, max(width-14, 0))
		lines = append(lines, t.row(spread(mark+t.highlight(m.Str, 0, m.MatchedIndexes, ""), " "+t.faint.of(note), width-1), i == at.at, width))
	}
	if len(p.matches) == 0 {
		lines = append(lines, t.faint.of("Not seen yet. Enter uses it as typed."))
	}
	return t.dialog(body, room, "Filter by "+p.field, fill(lines, size{width, rows + 2}))
}
