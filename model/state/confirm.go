package state

import (
	"slices"
	"strings"

	"loomwatch/model"
)

// An undelivered event is confirmed only if every field that it changed was compared
// and matches, on all of its coming nights. One that changes nothing may repeat an event
// that the receiver lost, so it needs the field that its type is chiefly about.

// chiefFields is that field, by model.WindowTypes.
var chiefFields = [3]string{model.AvailableUnits, model.BasePrice, model.StopSell}

// proof is what has been found right of one undelivered event.
type proof struct {
	nights   int  // on which all its changes were
	anything bool // that it changed, or else its chief field
}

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
		changes = news(changes)
		if coversChanges(append(matched[i], "date"), changes) {
			sofar := p.proved[cell.Newest]
			anything := len(changes) > 0 || slices.Contains(matched[i], chiefFields[i])
			p.proved[cell.Newest] = proof{sofar.nights + 1, sofar.anything || anything}
		}
	}
}

func (p *propertyCheck) confirm(coming map[*Source]int) {
	failed := map[int64]bool{}
	for _, m := range p.mismatches {
		failed[m.Sequence] = true
	}
	for source, found := range p.proved {
		// A query may have left some of its nights out of the grid.
		ahead := source.Nights().Intersect(From(model.Tonight(p.Now)))
		if found == (proof{coming[source], true}) && !failed[source.Sequence] && ahead.Intersect(p.Grid.Nights) == ahead {
			p.Confirmed = append(p.Confirmed, model.Range{From: source.Sequence, To: source.Sequence})
		}
	}
}

// news leaves out the fields that change with every event.
func news(changes []model.Change) []model.Change {
	return slices.DeleteFunc(changes, func(change model.Change) bool { return model.Bookkeeping(ColumnName(change.Field)) })
}

// coversChanges reports whether each changed field is one of those named, or inside one.
func coversChanges(fields []string, changes []model.Change) bool {
	return !slices.ContainsFunc(changes, func(change model.Change) bool {
		path := ColumnName(change.Field)
		covers := func(field string) bool {
			rest, within := strings.CutPrefix(strings.ReplaceAll(path, ".", "_"), strings.ReplaceAll(field, ".", "_"))
			return within && (rest == "" || path[len(field)] == '.' || path[len(field)] == '[')
		}
		return !slices.ContainsFunc(fields, covers)
	})
}
