package ui

import (
	"cmp"
	"context"
	"fmt"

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
	cells map[int64][]gridCell // by property, then night
}

type gridCell struct {
	values         [3]nightCell // by model.WindowTypes
	closed, double bool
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
	revision.verified = v.Snapshot.Verification
	return g.tile.load(g.ctx, subject, revision, func(ctx context.Context) (gridTile, error) {
		grid, err := state.NewGrid(ctx, v.Snapshot, scope)
		if err != nil {
			return gridTile{}, err
		}
		tile := gridTile{grid, map[int64][]gridCell{}}
		if err := tile.Read(ctx, v.Reader(), state.Everything); err != nil {
			return tile, err
		}
		for _, id := range properties {
			cells := make([]gridCell, scope.Nights.Count)
			for night := range tile.NightsOf(id) {
				cells[night.Date-scope.Nights.First] = tile.spell(&night)
			}
			tile.cells[id] = cells
		}
		tile.markDrift(v.Snapshot.Verification)
		return tile, ctx.Err()
	})
}

func (t gridTile) spell(night *state.Night) gridCell {
	cell := gridCell{closed: night.Closed() == state.Yes, double: night.DoubleBooked() == state.Yes}
	for i, versions := range night.Cells {
		if newest := versions.Newest; newest != nil {
			cell.values[i] = nightCell{value: text.SourceBrief(newest, night.Date), sequence: newest.Sequence, status: t.status(newest), known: true}
		}
	}
	return cell
}

// markDrift notes the values that a verify did not find at the receiver.
func (t gridTile) markDrift(found *model.Verification) {
	if found == nil || t.At != 0 {
		return
	}
	for i := range found.Differences {
		d := &found.Differences[i]
		cells := t.cells[d.Key.Property]
		if cells == nil || !t.Nights.Contains(d.Key.Night) {
			continue
		}
		for kind, versions := range t.Night(d.Key.Property, d.Key.Night).Cells {
			if cell := &cells[d.Key.Night-t.Nights.First].values[kind]; versions.Newest != nil && cell.sequence == d.Sequence {
				cell.yours = cmp.Or(cell.yours, text.Yours(d, versions.Newest.Context))
			}
		}
	}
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
