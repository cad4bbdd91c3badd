package state

import (
	"cmp"
	"slices"

	"loomwatch/model"
	"loomwatch/model/index"
)

// Booking is one booking's newest event, and the newest that the endpoint accepted.
type Booking struct {
	Versions
	guest *Guest // from an earlier event, if the newest has no such field
}

// Details is what its newest event says, with the guest that it last had. It needs the
// booking to be read.
func (b *Booking) Details() model.BookingDetails {
	details := model.BookingDetailsOf(b.Newest.Context)
	if b.guest != nil {
		details.GuestName, details.GuestMobile = b.guest.Name, b.guest.Mobile
	}
	return details
}

// formClusters lists each cluster's members, and marks those whose stays matter to the scope.
func (g *Grid) formClusters() {
	wanted := map[int64]bool{}
	for _, p := range g.properties {
		wanted[p.cluster] = wanted[p.cluster] || p.wanted
		if p.cluster != p.Property {
			g.members[p.cluster] = append(g.members[p.cluster], p)
		}
	}
	for id, p := range g.properties {
		p.staysWanted = id != 0 && (wanted[p.cluster] || wanted[id])
	}
}

// takeBookings finds the versions of the scope's bookings, from all bookings' events, newest
// first. A booking may have left the scope since, so any of its events can bring it in.
func (g *Grid) takeBookings(events []index.Entry, byIdentity []*property) {
	var keys []uint64
	for _, e := range events {
		if g.AllBookings || byIdentity[e.Identity].staysWanted && e.Nights().Overlaps(g.Nights) {
			keys = append(keys, e.Booking)
		}
	}
	g.bookings = make(map[uint64]*Booking, len(keys)/2) // most have an event or two
	for _, key := range keys {
		g.bookings[key] = nil
	}
	type withNewest struct {
		Booking
		newest Source
	}
	room := make([]withNewest, len(g.bookings))
	g.ordered = make([]*Booking, len(room))
	for _, e := range events {
		b, inScope := g.bookings[e.Booking]
		if !inScope {
			continue
		}
		if b == nil {
			last := len(room) - 1
			b, room[last].newest.Entry = &room[last].Booking, e
			b.Newest, room = &room[last].newest, room[:last]
			g.bookings[e.Booking], g.ordered[last] = b, b
		}
		switch {
		case b.Accepted != nil || !g.Accepted(e.Header):
		case b.Newest.Sequence == e.Sequence:
			b.Accepted = b.Newest
		default:
			b.Accepted = &Source{Entry: e}
		}
	}
}

// Bookings lists the scope's bookings, by their newest events' sequences.
func (g *Grid) Bookings() []*Booking { return g.ordered }

// occupies is the property and the scope's nights that a version of a booking takes.
func (g *Grid) occupies(version *Source) (id int64, nights model.Span) {
	if version == nil || version.Cancelled {
		return 0, model.Span{}
	}
	return g.Snapshot.PropertyOf(version.Header), version.Nights().Intersect(g.Nights)
}

// Waiting reports whether an event is known not to have been accepted. A bare envelope
// from a saved file does not say.
func (sc Scope) Waiting(source *Source) bool {
	return source != nil && source.Status != model.NoStatus && !sc.Accepted(source.Header)
}

// stillAt is where the receiver has a booking while its newest event is waiting.
func (g *Grid) stillAt(b *Booking) (id int64, nights model.Span) {
	if b.Accepted == b.Newest || !g.Waiting(b.Newest) {
		return 0, model.Span{}
	}
	return g.occupies(b.Accepted)
}

// shows reports whether a booking is a stay or a former stay on a night of the scope.
func (g *Grid) shows(b *Booking) bool {
	wanted := func(id int64, nights model.Span) bool { return nights.Count > 0 && g.properties[id].wanted }
	return wanted(g.occupies(b.Newest)) || wanted(g.stillAt(b))
}

// placeStays puts each booking on its nights, and as a former stay on those that it has left
// unknown to the receiver. Stays at the other properties of the scope's clusters are
// placed too, since one there may clash with one here.
func (g *Grid) placeStays() {
	for _, b := range g.ordered {
		id, nights := g.occupies(b.Newest)
		if nights.Count > 0 && g.properties[id].staysWanted {
			p := g.properties[id]
			for n := nights.First; n < nights.End(); n++ {
				pg := p.pageFor(n)
				g.place(b, n, pg, &pg.stays)
			}
		}
		formerID, former := g.stillAt(b)
		for n := former.First; n < former.End(); n++ {
			if p := g.properties[formerID]; p.wanted && (formerID != id || !nights.Contains(n)) {
				pg := p.pageFor(n)
				g.place(b, n, pg, &pg.former)
			}
		}
	}
}

func (g *Grid) place(b *Booking, n model.Night, pg *page, list **nightlyBookings) {
	if g.kept[model.Booking] {
		*list = (*list).with(b, n)
	} else {
		pg.marked |= nightBit(n)
	}
}

// Truth is whether something holds, which may be unknown.
type Truth uint8

// The truths. Or takes the greater of two, and And the lesser.
const (
	No Truth = iota
	Unknown
	Yes
)

// Known is a truth that is not in doubt.
func Known(holds bool) Truth {
	if holds {
		return Yes
	}
	return No
}

// Not leaves the unknown unknown.
func (t Truth) Not() Truth { return Yes - t }

// DoubleBooked says whether the night has more stays than units, or stays both at a
// cluster's head and at one of its members. It needs the availability to be read.
func (n *Night) DoubleBooked() Truth {
	held := n.doubleBookedAsHeld()
	if held == No && n.prunedStaysMayClash() {
		return Unknown
	}
	return held
}

func (n *Night) doubleBookedAsHeld() Truth {
	if len(n.Stays) == 0 {
		return No
	}
	if len(n.Clashes()) > 0 {
		return Yes
	}
	if units, known := n.Data(model.Availability).Field(model.TotalUnits).Number(); known {
		return Known(float64(len(n.Stays)) > units)
	}
	if len(n.Stays) > 1 {
		return Unknown
	}
	return No
}

// HasGuest says whether some stay's guest is the one meant. It needs the stays to be read.
func (n *Night) HasGuest(meant func(model.BookingDetails) bool) Truth {
	switch {
	case slices.ContainsFunc(n.Stays, func(b *Booking) bool { return meant(b.Details()) }):
		return Yes
	case n.grid.Pruned[n.Date] > 0:
		return Unknown
	}
	return No
}

// Clashes lists the other properties of the cluster whose stays clash with this night's.
func (n *Night) Clashes() (others []model.Identity) {
	if len(n.Stays) == 0 {
		return nil
	}
	for _, p := range n.grid.related(n.Property) {
		if len(p.pageOf(n.Date).staysOn(n.Date)) > 0 {
			others = append(others, p.Identity)
		}
	}
	slices.SortFunc(others, func(a, b model.Identity) int { return cmp.Compare(a.Property, b.Property) })
	return others
}

// related lists the properties whose stays clash with one's own: its members, and its head.
func (g *Grid) related(id int64) []*property {
	related := g.members[id]
	if p := g.properties[id]; p != nil && p.cluster != id && g.properties[p.cluster] != nil {
		related = append(slices.Clip(related), g.properties[p.cluster])
	}
	return related
}

// Closed says whether nothing can be sold: no unit is free, or the night is blocked or
// on stop-sell. It needs the availability and the restrictions to be read.
func (n *Night) Closed() Truth {
	return max(Closes(model.Availability, n.Data(model.Availability)), Closes(model.Restrictions, n.Data(model.Restrictions)))
}

// Closes says whether one entry of dates[] closes its night.
func Closes(kind model.Type, entry model.Value) Truth {
	switch {
	case entry == nil || kind == model.Rates:
		return Unknown
	case kind == model.Restrictions:
		return Known(entry.Field(model.StopSell).True())
	case entry.Field(model.IsBlocked).True():
		return Yes
	}
	if free, known := entry.Field(model.AvailableUnits).Number(); known {
		return Known(free <= 0)
	}
	return Unknown
}
