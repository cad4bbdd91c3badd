package state

import (
	"context"
	"maps"
	"slices"

	"loomwatch/model"
	"loomwatch/model/index"
)

// Loss counts the nights, each of one property, that pruning leaves without a value or a stay.
type Loss struct{ Nights, Values, Stays int }

// LossFrom tells what dropping some sequences takes from the nights from the first on.
func LossFrom(ctx context.Context, s *index.Snapshot, dropped model.Ranges, first model.Night) (loss Loss, _ error) {
	g, err := NewGrid(ctx, s, Scope{Nights: From(first)})
	if err != nil {
		return loss, err
	}
	goes := func(v Versions) bool { return v.Newest != nil && dropped.Contains(v.Newest.Sequence) }
	for _, id := range g.PropertyIDs() {
		for n := range g.NightsOf(id) {
			value := slices.ContainsFunc(n.Cells[:], goes)
			stay := slices.ContainsFunc(n.Stays, func(b *Booking) bool { return goes(b.Versions) })
			if value {
				loss.Values++
			}
			if stay {
				loss.Stays++
			}
			if value || stay {
				loss.Nights++
			}
		}
	}
	return loss, nil
}

// countPrunedStays leaves out the bookings that have an event among those held.
func (g *Grid) countPrunedStays(held []index.Entry) {
	if len(g.Snapshot.PrunedStays) == 0 {
		return
	}
	stays := maps.Clone(g.Snapshot.PrunedStays)
	for _, e := range held {
		delete(stays, e.Booking)
	}
	g.Pruned = map[model.Night]int{}
	for _, stay := range stays {
		stay = stay.Intersect(g.Nights)
		for n := stay.First; n < stay.End(); n++ {
			g.Pruned[n]++
		}
	}
}

// prunedStaysMayClash reports whether the night would be double-booked if that date's
// pruned stays were here, or elsewhere in the cluster.
func (n *Night) prunedStaysMayClash() bool {
	pruned := n.grid.Pruned[n.Date]
	if pruned == 0 {
		return false
	}
	most := len(n.Stays) + pruned
	for _, p := range n.grid.related(n.Property) {
		if most > 1 || len(p.pageOf(n.Date).staysOn(n.Date)) > 0 {
			return true
		}
	}
	if units, known := n.Data(model.Availability).Field(model.TotalUnits).Number(); known {
		return float64(most) > units
	}
	return most > 1
}
