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

type propertyRow struct {
	*index.Property
	atRisk, drifted, lastHour int
	usual                     float64 // events in an hour; below zero if unknown
	surge                     float64
	member                    bool  // listed under its cluster's head
	matched                   []int // offsets in searchLabel
}

// labelParts is what a property is found by. The third part has its name and
// its former aliases, which a host may still use.
func labelParts(p *index.Property) (alias, id, name string) {
	name = p.Name
	if len(p.FormerAliases) > 0 {
		name = strings.TrimSpace("was " + strings.Join(p.FormerAliases, ", ") + "  " + name)
	}
	const longest = 200
	return text.CutName(text.Safe(p.Alias), longest), strconv.FormatInt(p.Property, 10), text.Cut(text.Safe(name), longest)
}

func searchLabel(p *index.Property) string {
	alias, id, name := labelParts(p)
	return alias + " " + id + " " + name
}

// propertyRows orders the list. In the first order, each cluster stands where its
// foremost member would, head first.
func propertyRows(v *monitor.View, pattern string, order propertyOrder) []propertyRow {
	atRisk, drifted, pace := v.AtRiskByProperty(), v.DriftByProperty(), index.NewPace(v.Snapshot, v.AsOf)
	var rows []propertyRow
	for _, p := range v.Catalog().Properties {
		row := propertyRow{Property: p, atRisk: atRisk[p.Property], lastHour: pace.LastHour[p.Property], usual: -1}
		row.drifted = drifted[p.Property]
		if pace.Usual != nil {
			row.usual, row.surge = pace.Usual[p.Property], pace.Surge(p.Property)
		}
		rows = append(rows, row)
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
	if order != (propertyOrder{}) {
		return rows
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
