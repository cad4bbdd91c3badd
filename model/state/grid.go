package state

import (
	"cmp"
	"context"
	"math/bits"
	"slices"

	"loomwatch/model"
	"loomwatch/model/index"
)

// Scope says which nights to work out, and as of when.
type Scope struct {
	Properties []int64 // nil for all
	Nights     model.Span
	// At is a past moment, or 0 for the present. The present is the newest events that
	// are not superseded. A moment counts all that were built by then: none was
	// superseded before its successor was built.
	At model.Stamp
	// Only, unless it is nil, leaves out the bookings and the other windowed types. With
	// MarkOthers they still make their nights Covered, which takes little memory.
	Only       []model.Type
	MarkOthers bool
	// AllBookings keeps the bookings that were never on a night of the scope, too.
	AllBookings bool
}

// AllNights is every date that an event can name.
var AllNights = model.Between(-1<<20, 1<<22)

// From is every night from the first on.
func From(first model.Night) model.Span { return model.Between(first, AllNights.Last()) }

// built reports whether the event counts as Doorloom's word.
func (sc *Scope) built(h *index.Header) bool {
	if sc.At == 0 {
		return h.Status != model.Superseded
	}
	return h.At != 0 && h.At <= sc.At
}

// Accepted reports whether the endpoint had accepted the event. One that gives no
// delivered_at counts as accepted when it was built.
func (sc Scope) Accepted(h *index.Header) bool {
	return h.Status == model.Delivered && (sc.At == 0 || sc.built(h) && h.StatusAt <= sc.At)
}

// Grid tells which event holds each key of a scope.
type Grid struct {
	Scope
	Snapshot *index.Snapshot
	// Pruned counts, by night, the stays that went with a prune. Their properties are not known.
	Pruned map[model.Night]int

	kept       [model.NumTypes]bool // by Only
	properties map[int64]*property
	members    map[int64][]*property // by the head of their cluster, which is not among them
	bookings   map[uint64]*Booking   // those that were ever on a night of the scope
	ordered    []*Booking
	sources    []*Source // of the windowed cells, newest first
}

// NewGrid reads every header once, newest first, and no envelope.
func NewGrid(ctx context.Context, s *index.Snapshot, scope Scope) (*Grid, error) {
	g := &Grid{Scope: scope, Snapshot: s, properties: map[int64]*property{}, members: map[int64][]*property{}}
	var taken [model.NumTypes]bool
	for kind := range model.NumTypes {
		g.kept[kind] = scope.Only == nil || slices.Contains(scope.Only, kind)
		taken[kind] = g.kept[kind] || scope.MarkOthers
	}
	byIdentity := make([]*property, len(s.Identities))
	var ofBookings []index.Entry
	if taken[model.Booking] {
		ofBookings = make([]index.Entry, 0, s.Counts[model.Booking].Total())
	}
	for _, b := range slices.Backward(s.Blocks) {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		for i := len(b.Headers) - 1; i >= 0; i-- {
			h := &b.Headers[i]
			if byIdentity[h.Identity] == nil {
				byIdentity[h.Identity] = g.meet(s.Identities[h.Identity])
			}
			p := byIdentity[h.Identity]
			if !scope.built(h) {
				continue
			}
			if p.cluster == 0 {
				p.cluster = cmp.Or(s.Identities[h.Identity].Master, p.Property)
			}
			switch {
			case !taken[h.Type]:
			case h.Booking != 0:
				ofBookings = append(ofBookings, b.Entry(i))
			case p.wanted && h.Type.Windowed() && h.Nights().Overlaps(scope.Nights):
				g.takeWindow(p, b.Entry(i))
			}
		}
	}
	g.formClusters()
	g.takeBookings(ofBookings, byIdentity)
	g.placeStays()
	g.countPrunedStays(ofBookings)
	return g, nil
}

func (g *Grid) meet(id model.Identity) *property {
	if g.properties[id.Property] == nil {
		wanted := id.Property != 0 && (g.Properties == nil || slices.Contains(g.Properties, id.Property))
		g.properties[id.Property] = &property{Identity: id, wanted: wanted, pages: map[model.Night]*page{}}
	}
	return g.properties[id.Property]
}

// takeWindow gives an event those of its nights that no later one has.
func (g *Grid) takeWindow(p *property, e index.Entry) {
	var source *Source
	kind, accepted := e.Type-model.Availability, g.Accepted(e.Header)
	for rest := e.Nights().Intersect(g.Nights); rest.Count > 0; {
		part := rest.Intersect(model.Span{First: pageStart(rest.First), Count: pageNights})
		rest = model.Between(part.End(), rest.Last())
		pg, nights := p.pageFor(part.First), uint32(1<<part.Count-1)<<(part.First-pageStart(part.First))
		if !g.kept[e.Type] {
			pg.marked |= nights
			continue
		}
		asNewest, asAccepted := nights&^pg.hasNewest[kind], nights&^pg.hasAccepted[kind]
		if !accepted {
			asAccepted = 0
		}
		if asNewest|asAccepted == 0 {
			continue
		}
		if source == nil {
			source = &Source{Entry: e}
			g.sources = append(g.sources, source)
		}
		if pg.cells[kind] == nil {
			pg.cells[kind] = new([pageNights]Versions)
		}
		source.isNewest = source.isNewest || asNewest != 0
		pg.hasNewest[kind] |= asNewest
		pg.hasAccepted[kind] |= asAccepted
		for ; asNewest != 0; asNewest &= asNewest - 1 {
			pg.cells[kind][bits.TrailingZeros32(asNewest)].Newest = source
		}
		for ; asAccepted != 0; asAccepted &= asAccepted - 1 {
			pg.cells[kind][bits.TrailingZeros32(asAccepted)].Accepted = source
		}
	}
}

// PropertyIDs lists, in order, the scope's properties that any event has named.
func (g *Grid) PropertyIDs() (ids []int64) {
	for id, p := range g.properties {
		if p.wanted {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}
