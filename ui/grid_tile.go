package ui

import (
	"context"
	"fmt"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/model"
	"loomwatch/model/state"
	"loomwatch/ui/text"
)

// A tile reaches one to two steps beyond the view on each side, so that a key finds
// its cells in memory while the next tile is read.
const tileRows, tileNights = 32, 16

type tileSubject struct {
	properties string
	nights     model.Span
	at         model.Stamp
}

// gridTile is the values of some properties' nights, already spelled out.
type gridTile struct {
	*state.Grid
	cells  map[int64][]gridCell // by property, then night
	widest [3]int               // label, by model.WindowTypes
}

type gridCell struct {
	values         [3]nightCell // by model.WindowTypes
	closed, double bool
}

// label is one of the values, after the marks of what is wrong.
func (cell gridCell) label(kind int) string {
	c := cell.values[kind]
	label := strings.Replace(c.value, "stop-sell", "stop", 1)
	switch {
	case !c.known:
		label = "?"
	case !c.routine():
		label = c.mark() + label
	case label == text.NoRestrictions:
		label = "–"
	}
	if cell.double {
		return doubleMark + label
	}
	return label
}

func (g *gridScreen) loadTile() tea.Cmd {
	a, v := g.answer.value, g.view
	around := func(top, shown, step, all int) (first, end int) {
		return max((top/step-1)*step, 0), min((top/step+2)*step+shown, all)
	}
	first, end := around(g.list.Top, g.height(), tileRows, len(a.rows))
	properties := a.rows[first:end]
	first, end = around(g.columns.Top, g.width(), tileNights, a.nights.Count)
	nights := model.Span{First: a.nights.First + model.Night(first), Count: end - first}
	scope := state.Scope{Properties: properties, Nights: nights, At: g.moment.at}
	subject := tileSubject{fmt.Sprint(properties), scope.Nights, scope.At}
	revision := g.propertyRevision(properties...)
	revision.verified = g.verified(scope.At)
	return g.tile.load(g.ctx, subject, revision, func(ctx context.Context) (gridTile, error) {
		grid, err := state.NewGrid(ctx, v.Snapshot, scope)
		if err != nil {
			return gridTile{}, err
		}
		tile := gridTile{Grid: grid, cells: map[int64][]gridCell{}}
		if err := tile.Read(ctx, v.Reader(), state.Everything); err != nil {
			return tile, err
		}
		for _, id := range properties {
			cells := make([]gridCell, scope.Nights.Count)
			for night := range tile.NightsOf(id) {
				cell := tile.spell(&night, revision.verified)
				cells[night.Date-scope.Nights.First] = cell
				for kind := range cell.values {
					tile.widest[kind] = max(tile.widest[kind], text.Width(cell.label(kind)))
				}
			}
			tile.cells[id] = cells
		}
		return tile, ctx.Err()
	})
}

func (t gridTile) spell(night *state.Night, found *model.Verification) gridCell {
	cell := gridCell{closed: night.Closed() == state.Yes, double: night.DoubleBooked() == state.Yes}
	for i, versions := range night.Cells {
		if newest := versions.Newest; newest != nil {
			cell.values[i] = nightCell{
				value:    text.SourceBrief(newest, night.Date),
				yours:    yoursOn(found, newest.Sequence, newest.Status, night.Date, newest.Context),
				sequence: newest.Sequence, status: t.status(newest), known: true,
			}
		}
	}
	return cell
}

func (t gridTile) status(source *state.Source) model.Status {
	return statusThen(source.Status, source.Status != model.NoStatus && !t.Accepted(source.Header), t.At)
}

// cellAt reports false for a night that is not read yet. Another moment's values never stand in.
func (g *gridScreen) cellAt(p place) (gridCell, bool) {
	tile := g.tile.value
	if tile.Grid == nil || tile.At != g.moment.at || !tile.Nights.Contains(p.night) || tile.cells[p.property] == nil {
		return gridCell{}, false
	}
	return tile.cells[p.property][p.night-tile.Nights.First], true
}
