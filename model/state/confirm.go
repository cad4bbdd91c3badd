package state

import (
	"slices"
	"strings"

	"loomwatch/model"
)

// An undelivered event is confirmed only if every field that it changed was compared
// and matches, on all of its coming nights.

// countComing counts, for each undelivered event, the nights from tonight on that it holds.
func (p *propertyCheck) countComing(night *Night, coming map[*Source]int) {
	for _, cell := range night.Cells {
		if cell.Newest != nil && cell.Newest.Status.Undelivered() && night.Date >= model.Tonight(p.Now) {
			coming[cell.Newest]++
		}
	}
}

// prove notes the undelivered events all of whose changes to the night are among the
// fields found right.
func (p *propertyCheck) prove(night *Night, matched [3][]string) {
	for i, cell := range night.Cells {
		if len(matched[i]) == 0 || night.Date < model.Tonight(p.Now) {
			continue
		}
		changes := model.Diff(cell.Accepted.DataOn(night.Date), cell.Newest.DataOn(night.Date))
		if cell.Accepted != nil {
			changes = append(changes, model.Diff(cell.Accepted.Context, cell.Newest.Context)...)
		}
		if coversChanges(append(matched[i], "date"), changes) {
			p.proved[cell.Newest]++
		}
	}
}

func (p *propertyCheck) confirm(coming map[*Source]int) {
	failed := map[int64]bool{}
	for _, m := range p.mismatches {
		failed[m.Sequence] = true
	}
	for source, nights := range p.proved {
		// A query may have left some of its nights out of the grid.
		ahead := source.Nights().Intersect(From(model.Tonight(p.Now)))
		if nights == coming[source] && !failed[source.Sequence] && ahead.Intersect(p.Grid.Nights) == ahead {
			p.Confirmed = append(p.Confirmed, model.Range{From: source.Sequence, To: source.Sequence})
		}
	}
}

// coversChanges reports whether each changed field is one of those named, or inside one.
func coversChanges(fields []string, changes []model.Change) bool {
	return !slices.ContainsFunc(changes, func(change model.Change) bool {
		path := ColumnName(change.Field)
		covers := func(field string) bool {
			rest, within := strings.CutPrefix(strings.ReplaceAll(path, ".", "_"), strings.ReplaceAll(field, ".", "_"))
			return within && (rest == "" || path[len(field)] == '.' || path[len(field)] == '[')
		}
		return !model.Bookkeeping(path) && !slices.ContainsFunc(fields, covers)
	})
}
