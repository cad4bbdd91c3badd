package query

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"loomwatch/model/index"
)

// Completion offers replacements for text[Start:End].
type Completion struct {
	Start, End int
	Options    []Option
}

// Option is one replacement. Both parts may hold feed text.
type Option struct{ Text, Help string }

// maxOptions keeps a list of thousands of properties from reaching the screen.
const maxOptions = 50

// Complete offers field names, or after a colon that field's values, for the
// word at the cursor, which is a byte offset. s may be nil.
func Complete(text string, cursor int, s *index.Snapshot) Completion {
	cursor = min(max(cursor, 0), len(text))
	t := token{values: []value{{start: cursor}}}
	if tokens := tokenize(text[:cursor]); len(tokens) > 0 && tokens[len(tokens)-1].end == cursor {
		t = tokens[len(tokens)-1]
	}
	typed := t.last()
	if t.plain() && !t.negated && typed.text == "-" {
		typed = value{start: cursor}
	}
	_, end := readValue(text, typed.start)
	c := Completion{Start: typed.start, End: max(end, cursor)}
	prefix := fold(typed.text)
	switch f, _ := findField(t.field); {
	case t.plain():
		// A new name for a field keeps the value that follows it.
		if name := fieldName().FindString(text[c.Start:]); name != "" {
			c.End = c.Start + len(name)
		}
		for _, f := range fields {
			if strings.HasPrefix(f.name, prefix) {
				c.Options = append(c.Options, Option{f.name + ":", f.help})
			}
		}
	case s != nil && (t.field == fieldProperty || t.field == fieldCluster):
		c.Options = propertyOptions(s, prefix, t.field == fieldCluster)
	default:
		for _, o := range f.values {
			listed := slices.ContainsFunc(t.values[:len(t.values)-1], func(v value) bool { return strings.EqualFold(v.text, o.Text) })
			if strings.HasPrefix(o.Text, prefix) && !listed {
				c.Options = append(c.Options, o)
			}
		}
	}
	return c
}

// propertyOptions lists aliases and ids that start with typed, then aliases and
// names that contain it.
func propertyOptions(s *index.Snapshot, typed string, headsOnly bool) []Option {
	type candidate struct {
		rank  int
		label string
		id    int64
		byID  bool
	}
	typed = strings.TrimPrefix(strings.TrimPrefix(typed, byAlias), byID)
	best, names, heads := map[int64]candidate{}, map[int64]string{}, map[int64]bool{}
	for _, i := range s.Identities {
		names[i.Property] = cmp.Or(i.Name, names[i.Property])
		heads[i.Master] = heads[i.Master] || i.Master != i.Property
		id, alias := strconv.FormatInt(i.Property, 10), fold(i.Alias)
		c := candidate{label: cmp.Or(i.Alias, id), id: i.Property, byID: i.Alias == ""}
		switch {
		case i.Property == 0:
			continue
		case alias != "" && strings.HasPrefix(alias, typed):
		case strings.HasPrefix(id, typed):
			c.rank, c.label, c.byID = 1, id, true
		case strings.Contains(alias, typed) || strings.Contains(fold(i.Name), typed):
			c.rank = 2
		default:
			continue
		}
		if old, seen := best[c.id]; !seen || c.rank <= old.rank {
			best[c.id] = c
		}
	}
	var found []candidate
	for _, c := range best {
		if !headsOnly || typed != "" || heads[c.id] {
			found = append(found, c)
		}
	}
	// Shorter first puts VILLA-9 before VILLA-10.
	slices.SortFunc(found, func(a, b candidate) int {
		return cmp.Or(a.rank-b.rank, len(a.label)-len(b.label), strings.Compare(a.label, b.label), cmp.Compare(a.id, b.id))
	})
	var options []Option
	for _, c := range found[:min(len(found), maxOptions)] {
		text := quote(aliasValue(c.label))
		if c.byID {
			text = PropertyValue(s, c.id)
		}
		options = append(options, Option{text, strings.TrimSpace("property " + strconv.FormatInt(c.id, 10) + " " + names[c.id])})
	}
	return options
}
