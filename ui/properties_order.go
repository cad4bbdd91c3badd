package ui

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"loomwatch/feed/monitor"
	"loomwatch/model/index"
	"loomwatch/ui/text"
	"loomwatch/ui/widget"
)

type propertyOrder int

const (
	troubledFirst propertyOrder = iota
	byAlias
	byID
	latestFirst
	busiestFirst
	numOrders
)

func (o propertyOrder) String() string {
	return [...]string{"troubled first", "by alias", "by id", "latest event first", "busiest first"}[o]
}

type propertyRow struct {
	*index.Property
	atRisk  int
	member  bool  // listed under its cluster's head
	matched []int // offsets in searchLabel
}

func (o propertyOrder) compare(a, b propertyRow) int {
	var first int
	switch o {
	case troubledFirst:
		first = cmp.Or(cmp.Compare(b.atRisk, a.atRisk), cmp.Compare(b.Dead, a.Dead))
	case byAlias:
		first = cmp.Compare(strings.ToLower(cmp.Or(a.Alias, "\U0010ffff")), strings.ToLower(cmp.Or(b.Alias, "\U0010ffff")))
	case latestFirst:
		first = cmp.Compare(b.Latest(), a.Latest())
	case busiestFirst:
		first = cmp.Compare(b.Events, a.Events)
	default:
	}
	return cmp.Or(first, cmp.Compare(a.Property.Property, b.Property.Property))
}

// labelParts is what a property is found by. The third part has its name and
// its former aliases, which a host may still use.
func labelParts(p *index.Property) (alias, id, name string) {
	name = p.Name
	if len(p.FormerAliases) > 0 {
		name = strings.TrimSpace("was " + strings.Join(p.FormerAliases, ", ") + "  " + name)
	}
	const longest = 200
	return text.Cut(text.Safe(p.Alias), longest), strconv.FormatInt(p.Property, 10), text.Cut(text.Safe(name), longest)
}

func searchLabel(p *index.Property) string {
	alias, id, name := labelParts(p)
	return alias + " " + id + " " + name
}

// propertyRows orders the list. Without a pattern, each cluster stands where its
// foremost member would, head first.
func propertyRows(v *monitor.View, pattern string, order propertyOrder) []propertyRow {
	atRisk := v.AtRiskByProperty()
	var rows []propertyRow
	for _, p := range v.Catalog().Properties {
		rows = append(rows, propertyRow{Property: p, atRisk: atRisk[p.Property]})
	}
	slices.SortFunc(rows, order.compare)
	if strings.TrimSpace(pattern) != "" {
		labels := make([]string, len(rows))
		for i, r := range rows {
			labels[i] = searchLabel(r.Property)
		}
		var found []propertyRow
		for _, m := range widget.FindLabels(pattern, labels) {
			rows[m.Index].matched = m.MatchedIndexes
			found = append(found, rows[m.Index])
		}
		return found
	}
	place := map[int64]int{}
	for i, r := range slices.Backward(rows) {
		place[r.Cluster()] = i
		rows[i].member = r.Cluster() != r.Property.Property && v.Catalog().Get(r.Cluster()).Events > 0
	}
	rank := func(r propertyRow) int {
		if r.member {
			return 2*place[r.Cluster()] + 1
		}
		return 2 * place[r.Cluster()]
	}
	slices.SortStableFunc(rows, func(a, b propertyRow) int { return cmp.Compare(rank(a), rank(b)) })
	return rows
}
