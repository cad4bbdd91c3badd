package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"loomwatch/model"
)

// nightColumn is a column of values, and the types of event that write its field.
type nightColumn struct {
	*column
	types []model.Type
}

// nightRow is one of a property's rows.
type nightRow struct {
	night model.Night
	row   int32
}

const noRow = -1

func (c *Comparison) compareNights(ctx context.Context, whole *tally) error {
	columns, err := c.nightColumns(ctx)
	if err != nil {
		return err
	}
	byProperty, err := c.nightRows(whole, len(columns))
	if err != nil {
		return err
	}
	ids := c.Grid.PropertyIDs()
	parts, errs := make([]*tally, len(ids)), make([]error, len(ids))
	err = model.Parallel(ctx, len(ids), func(i int) error {
		p := &propertyCheck{Comparison: c, tally: newTally(), columns: columns, rows: byProperty[ids[i]]}
		parts[i], errs[i] = p.tally, p.run(ids[i])
		return nil
	})
	if err = cmp.Or(err, cmp.Or(errs...)); err != nil {
		return err
	}
	for _, part := range parts {
		whole.add(part)
	}
	return nil
}

// TypesFor lists the types of event that a table of nights is about, or gives nil if that may be any.
func TypesFor(t *Table) (types []model.Type) {
	for _, name := range t.Columns {
		writers := model.TypesWith(name)
		if writers == nil && name != PropertyColumn && name != AliasColumn && name != NightColumn {
			return nil
		}
		types = append(types, writers...)
	}
	return types
}

// nightColumns reads the payloads that the columns are about, and finds each one's types.
func (c *Comparison) nightColumns(ctx context.Context) (columns []nightColumn, _ error) {
	t, reading := c.Nights, Reading{Accepted: true}
	if t.Column(PropertyColumn, AliasColumn) < 0 || t.Column(NightColumn) < 0 {
		return nil, fmt.Errorf("it needs the columns property_id or alias, and night; it has %.200s", strings.Join(t.Columns, ", "))
	}
	for place, name := range t.Columns {
		if name == PropertyColumn || name == AliasColumn || name == NightColumn {
			continue
		}
		col := nightColumn{newColumn(t, place), model.TypesWith(name)}
		columns, reading = append(columns, col), reading.With(col.types...)
		reading.only = append(reading.only, name)
	}
	if slices.ContainsFunc(columns, func(col nightColumn) bool { return col.types == nil }) {
		reading = Reading{Accepted: true}.With(model.WindowTypes[:]...) // any event may have it
	}
	if len(columns) == 0 {
		return nil, errors.New("it has only keys; add a column of values, such as base_price")
	}
	if err := c.Grid.Read(ctx, c.Reader, reading); err != nil {
		return nil, err
	}
	fields := sync.OnceValue(c.Grid.fieldsSeen)
	for i := range columns {
		col := &columns[i]
		if col.types == nil {
			col.types = fields()[col.name]
		}
		if col.types == nil {
			return nil, unknownColumn(col.name, slices.Sorted(maps.Keys(fields())))
		}
	}
	return columns, nil
}

// fieldsSeen gives the types that have each field of a night: those known, and those of
// the events that were read.
func (g *Grid) fieldsSeen() map[string][]model.Type {
	fields := map[string][]model.Type{}
	note := func(name string, kind model.Type) {
		if !slices.Contains(fields[name], kind) {
			fields[name] = append(fields[name], kind)
		}
	}
	for i, kind := range model.WindowTypes {
		for _, name := range slices.Concat(model.NightFields[i], model.ContextFields[i]) {
			note(name, kind)
		}
	}
	for _, source := range g.sources {
		if i := slices.IndexFunc(source.ends, func(end uint32) bool { return end > 0 }); i >= 0 {
			for _, data := range []model.Value{source.Context, source.DataOn(source.First + model.Night(i))} {
				data.EachPath(func(path string) { note(ColumnName(path), source.Type) })
			}
		}
	}
	return fields
}

// nightRows sorts the rows that were asked about by property and night.
func (c *Comparison) nightRows(t *tally, values int) (map[int64][]nightRow, error) {
	nights := newColumn(c.Nights, c.Nights.Column(NightColumn))
	properties := newColumn(c.Nights, c.Nights.Column(PropertyColumn, AliasColumn))
	byProperty := map[int64][]nightRow{}
	for row := range c.Nights.Len() {
		night, err := nights.night(row)
		if err != nil {
			return nil, err
		}
		id, err := c.propertyIn(properties, row)
		switch {
		case err != nil:
			return nil, err
		case id != 0 && c.Grid.properties[id] != nil:
			byProperty[id] = append(byProperty[id], nightRow{night, int32(row)})
		case c.Asked.Nights.Contains(int64(night)) && (c.Grid.Properties == nil || slices.Contains(c.Grid.Properties, id)):
			t.skip(UnknownProperty, values, cmp.Or(string(properties.cell(row)), "none given"))
		}
	}
	for _, id := range slices.Sorted(maps.Keys(byProperty)) {
		rows := byProperty[id]
		slices.SortStableFunc(rows, func(a, b nightRow) int { return cmp.Compare(a.night, b.night) })
		for i := 1; i < len(rows); i++ {
			if a, b := rows[i-1], rows[i]; a.night == b.night {
				return nil, fmt.Errorf("%s and %s are both about %s on %s; give one row for each property and night",
					c.Nights.place(int(a.row)), c.Nights.place(int(b.row)), c.Grid.properties[id].Label(), a.night)
			}
		}
	}
	return byProperty, nil
}

// propertyIn reads a property's id or alias. It gives 0 for none, and for an unknown alias.
func (c *Comparison) propertyIn(col *column, row int) (int64, error) {
	switch {
	case col.cell(row) == nil:
		return 0, nil
	case col.name == AliasColumn:
		return c.names().find(string(col.cell(row))), nil
	}
	return col.id(row)
}

// propertyCheck compares one property's nights.
type propertyCheck struct {
	*Comparison
	*tally
	columns []nightColumn
	rows    []nightRow
	label   string
	proved  map[*Source]proof // of each undelivered event met
	// contexts spares splitting an event's context again for each night.
	contexts map[*Source]model.Object
	entries  [3]model.Object // of the night being compared, by model.WindowTypes
}

func (p *propertyCheck) run(id int64) error {
	p.label, p.proved, p.contexts = p.Grid.properties[id].Label(), map[*Source]proof{}, map[*Source]model.Object{}
	today, rest := model.NightOf(p.Now.In(model.Kolkata)), p.rows
	coming := map[*Source]int{}
	for night := range p.Grid.NightsOf(id) {
		for ; len(rest) > 0 && rest[0].night < night.Date; rest = rest[1:] {
			p.skipUncovered(rest[0])
		}
		row := noRow
		if len(rest) > 0 && rest[0].night == night.Date {
			row, rest = int(rest[0].row), rest[1:]
		}
		p.countComing(&night, coming)
		switch {
		case !p.Asked.Night(id, night.Date):
		case len(p.rows) == 0:
			p.skip(NeverMentioned, p.covered(&night), p.label)
		case row == noRow && (len(rest) == 0 || night.Date < today && len(rest) == len(p.rows)):
			// A query for the nights from today on leaves out one that lasts until noon.
			p.skip(BeyondTheRows, p.covered(&night), p.label)
		default:
			if err := p.compare(&night, row); err != nil {
				return err
			}
		}
	}
	for _, row := range rest {
		p.skipUncovered(row)
	}
	p.confirm(coming)
	return nil
}

func (p *propertyCheck) skipUncovered(row nightRow) {
	if p.Asked.Nights.Contains(int64(row.night)) {
		p.skip(NotCovered, len(p.columns), p.label)
	}
}

// covered counts the columns for which the feed has a value on the night.
func (p *propertyCheck) covered(night *Night) (n int) {
	for _, col := range p.columns {
		if slices.ContainsFunc(col.types, func(kind model.Type) bool { return night.Data(kind) != nil }) {
			n++
		}
	}
	return n
}

// written is what one event gave a field.
type written struct {
	source *Source
	value  model.Value
}

// writers lists the newest value that each of the column's types gave the night, the
// latest first. complete is false if one of those types does not cover it.
func (p *propertyCheck) writers(into []written, night *Night, col nightColumn) (_ []written, complete bool) {
	complete = true
	for _, kind := range col.types {
		source := night.Cells[kind-model.Availability].Newest
		if source.DataOn(night.Date) == nil {
			complete = false
			continue
		}
		value := p.entries[kind-model.Availability].Path(col.name)
		if value == nil {
			if p.contexts[source] == nil {
				p.contexts[source] = source.Context.Object()
			}
			value = p.contexts[source].Path(col.name)
		}
		if value != nil {
			into = append(into, written{source, value})
		}
	}
	slices.SortFunc(into, func(a, b written) int { return cmp.Compare(b.source.Sequence, a.source.Sequence) })
	return into, complete
}

func (p *propertyCheck) compare(night *Night, row int) error {
	for i, kind := range model.WindowTypes {
		p.entries[i] = night.Data(kind).ObjectIn(p.entries[i])
	}
	var matched [3][]string // the fields found right, for a type whose event is undelivered
	var room [3]written
	for _, col := range p.columns {
		writers, complete := p.writers(room[:0], night, col)
		key := model.ValueKey{Property: night.Property, Night: night.Date, Field: col.name}
		if len(writers) == 0 {
			if row != noRow {
				p.skip(NotCovered, 1, p.label)
			}
			continue
		}
		latest := writers[0]
		if !p.Asked.Source(latest.source.Sequence) {
			continue
		}
		holder, err := p.holder(writers, col, row)
		switch {
		case err != nil:
			return err
		case !p.certain(writers[len(writers)-1].source.Sequence):
			p.skip(Uncertain, 1, p.label)
		case holder != nil:
			p.pass(p.tally, key, holder.Entry)
			if holder.Status.Undelivered() {
				matched[holder.Type-model.Availability] = append(matched[holder.Type-model.Availability], col.name)
			}
		case row == noRow:
			p.fail(p.tally, key, latest.source.Entry, latest.value, nil, row)
		case !complete:
			p.skip(NotCovered, 1, p.label) // it may be the other type's value
		default:
			p.fail(p.tally, key, latest.source.Entry, latest.value, col.column, row)
		}
	}
	p.prove(night, matched)
	return nil
}

// holder is the event whose value the row has, or nil. Of two, an undelivered one is meant.
func (p *propertyCheck) holder(writers []written, col nightColumn, row int) (holder *Source, _ error) {
	if row == noRow {
		return nil, nil
	}
	for _, w := range writers {
		same, err := col.holds(row, w.value)
		if err != nil {
			return nil, err
		}
		if same && (holder == nil || w.source.Status.Undelivered()) {
			holder = w.source
		}
	}
	return holder, nil
}
