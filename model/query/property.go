package query

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"loomwatch/model"
	"loomwatch/model/index"
)

// Prefixes that say how a number is meant.
const (
	byID    = "id="
	byAlias = "alias="
)

// propertyRef is a typed property. A bare number has both readings.
type propertyRef struct {
	id    int64
	alias string
}

func parseProperty(text string) (propertyRef, error) {
	after := func(prefix string) (string, bool) {
		if len(text) < len(prefix) || !strings.EqualFold(text[:len(prefix)], prefix) {
			return "", false
		}
		return text[len(prefix):], true
	}
	if rest, ok := after(byID); ok {
		id, isID := parseID(strings.TrimPrefix(rest, idMark))
		if !isID {
			return propertyRef{}, fmt.Errorf("a Doorloom id is a number, and %q is not", rest)
		}
		return propertyRef{id: id}, nil
	}
	if rest, ok := after(byAlias); ok {
		if rest == "" {
			return propertyRef{}, &badValue{why: "an alias must follow " + byAlias, fix: byAlias + "902"}
		}
		return propertyRef{alias: rest}, nil
	}
	id, _ := parseID(strings.TrimPrefix(text, idMark))
	return propertyRef{id, text}, nil
}

// parseID reads a number as Doorloom writes ids, so 007 can only be an alias.
func parseID(text string) (int64, bool) {
	id, err := strconv.ParseInt(text, 10, 64)
	if err != nil || text[0] < '1' {
		return 0, false
	}
	return id, true
}

// PropertyValue spells a Doorloom id for Set, so that it is never taken for
// another property's alias.
func PropertyValue(s *index.Snapshot, id int64) string {
	text := strconv.FormatInt(id, 10)
	if slices.ContainsFunc(s.Identities, func(i model.Identity) bool { return i.Alias == text && i.Property != id }) {
		return byID + text
	}
	return text
}

// aliasValue spells an alias so that it is read as nothing else.
func aliasValue(alias string) string {
	if ref, err := parseProperty(alias); err != nil || ref != (propertyRef{alias: alias}) {
		return byAlias + alias
	}
	return alias
}

// propertiesWhere lists, in order, the properties that some event has described so.
func propertiesWhere(s *index.Snapshot, match func(*model.Identity) bool) []int64 {
	var ids []int64
	for i := range s.Identities {
		if identity := &s.Identities[i]; identity.Property != 0 && match(identity) {
			ids = append(ids, identity.Property)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// resolve lists the properties that a property: or cluster: term means.
func (f *Filter) resolve(t term) ([]int64, error) {
	var all []int64
	for i := range t.words {
		ids, err := f.resolveValue(t, i)
		if err != nil {
			return nil, err
		}
		all = append(all, ids...)
	}
	if t.field == fieldCluster {
		all = append(all, clusterMates(f.snapshot, all)...)
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}

func (f *Filter) resolveValue(t term, n int) ([]int64, error) {
	s, typed := f.snapshot, t.words[n]
	ref, _ := parseProperty(typed) // Parse has checked it
	var aliased []int64
	if folded := fold(ref.alias); folded != "" {
		aliased = propertiesWhere(s, func(i *model.Identity) bool { return foldsTo(i.Alias, folded) })
		if len(aliased) == 0 && ref.id == 0 {
			aliased = propertiesWhere(s, func(i *model.Identity) bool { return foldsTo(i.Name, folded) })
		}
	}
	idSeen := ref.id != 0 && slices.ContainsFunc(s.Identities, func(i model.Identity) bool {
		return i.Property == ref.id || t.field == fieldCluster && i.Master == ref.id
	})
	respelled := func(prefix string) string {
		values := slices.Clone(t.words)
		values[n] = prefix + typed
		return t.with(t.field, values...)
	}
	others := slices.DeleteFunc(slices.Clone(aliased), func(id int64) bool { return id == ref.id })
	switch {
	case idSeen && len(others) > 0:
		return nil, &Error{t.typed, fmt.Sprintf("%s is one property's Doorloom id and the alias of property %s (for that one, write %s)",
			typed, listIDs(others), respelled(byAlias)), respelled(byID)}
	case idSeen:
		return []int64{ref.id}, nil
	case len(aliased) > 1:
		f.note("%q has named more than one property (%s), and the query means them all.", ref.alias, listIDs(aliased))
		return aliased, nil
	case len(aliased) == 1:
		if ref.id != 0 && !s.FromFiles && !s.Complete() {
			f.note("%s is taken as the alias of property %d. For the Doorloom id, write %s.", typed, aliased[0], respelled(byID))
		}
		return aliased, nil
	case ref.id != 0:
		f.unresolved = f.unresolved || t.field == fieldCluster
		f.note("No event of %s %d has been seen yet.", t.field, ref.id)
		return []int64{ref.id}, nil
	}
	f.unresolved = true
	f.notes = append(f.notes, func() string { return unseenAlias(s, t.field, ref.alias) })
	return nil, nil
}

func unseenAlias(s *index.Snapshot, field, alias string) string {
	note := fmt.Sprintf("The alias %q has not been seen yet.", alias)
	var known []string
	for _, i := range s.Identities {
		if i.Alias != "" {
			known = append(known, i.Alias)
		}
	}
	if best, _ := model.Nearest(alias, known); best != "" {
		note += fmt.Sprintf(" The nearest known is %s.", spell(field, aliasValue(best)))
	}
	if !s.FromFiles && !s.Complete() {
		note += " Its Doorloom id (property:NUMBER) would fetch it at once."
	}
	return note
}

// clusterMates lists every property that has been under the same head as one of
// ids, and those heads. A member therefore stands for its whole cluster.
func clusterMates(s *index.Snapshot, ids []int64) []int64 {
	heads := slices.Clone(ids)
	for _, i := range s.Identities {
		if i.Master != 0 && slices.Contains(ids, i.Property) && !slices.Contains(heads, i.Master) {
			heads = append(heads, i.Master)
		}
	}
	return append(propertiesWhere(s, func(i *model.Identity) bool { return slices.Contains(heads, i.Master) }), heads...)
}

func listIDs(ids []int64) string {
	const shown = 5
	var parts []string
	for _, id := range ids[:min(len(ids), shown)] {
		parts = append(parts, strconv.FormatInt(id, 10))
	}
	if len(ids) > shown {
		parts = append(parts, "…")
	}
	return strings.Join(parts, ", ")
}
