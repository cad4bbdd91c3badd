package state

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"loomwatch/model"
)

// Night is one night of one property.
type Night struct {
	model.Identity
	Date  model.Night
	Cells [3]Versions // by model.WindowTypes
	Stays []*Booking  // those that their newest events put here, oldest event first
	// Former is the bookings that have moved away or were cancelled, while the last version
	// that the endpoint accepted still has them here.
	Former []*Booking

	marked bool // see Scope.MarkOthers
	grid   *Grid
}

// Covered reports whether any event says anything about the night.
func (n *Night) Covered() bool {
	return n.marked || n.Cells != [3]Versions{} || len(n.Stays)+len(n.Former) > 0
}

// Data is the newest entry of dates[] for a windowed type, or nil. It needs Grid.Read.
func (n *Night) Data(kind model.Type) model.Value {
	return n.Cells[kind-model.Availability].Newest.DataOn(n.Date)
}

// Bookings lists the stays and the former stays, oldest event first.
func (n *Night) Bookings() []*Booking {
	if len(n.Former) == 0 {
		return n.Stays
	}
	all := slices.Concat(n.Stays, n.Former)
	slices.SortFunc(all, func(a, b *Booking) int { return cmp.Compare(a.Newest.Sequence, b.Newest.Sequence) })
	return all
}

// Sequences lists the events that give the night its values and its stays, and those that
// took its former stays away.
func (n *Night) Sequences() (sequences []int64) {
	for _, cell := range n.Cells {
		if cell.Newest != nil {
			sequences = append(sequences, cell.Newest.Sequence)
		}
	}
	for _, stay := range n.Bookings() {
		sequences = append(sequences, stay.Newest.Sequence)
	}
	return sequences
}

// Night looks one up. It may be empty.
func (g *Grid) Night(id int64, date model.Night) Night {
	n := Night{Identity: model.Identity{Property: id}, Date: date, grid: g}
	p := g.properties[id]
	if p == nil {
		return n
	}
	n.Identity = p.Identity
	n.fill(p.pageOf(date))
	return n
}

func (n *Night) fill(pg *page) {
	for i, kind := range model.WindowTypes {
		n.Cells[i] = pg.cell(kind, n.Date)
	}
	n.Stays, n.Former = pg.staysOn(n.Date), pg.formerOn(n.Date)
	n.marked = pg != nil && pg.marked&nightBit(n.Date) != 0
}

// NightsOf yields a property's nights that some event covers, in order.
func (g *Grid) NightsOf(id int64) iter.Seq[Night] {
	return func(yield func(Night) bool) {
		p := g.properties[id]
		if p == nil {
			return
		}
		for _, first := range slices.Sorted(maps.Keys(p.pages)) {
			n, pg := Night{Identity: p.Identity, grid: g}, p.pages[first]
			for n.Date = first; n.Date < first+pageNights; n.Date++ {
				n.fill(pg)
				if n.Covered() && !yield(n) {
					return
				}
			}
		}
	}
}
