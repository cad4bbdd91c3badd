package state

import (
	"cmp"
	"iter"
	"maps"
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
	// Only, unless it is empty, leaves out the bookings and the other windowed types.
	Only []model.Type
}

// AllNights is every date that an event can name.
var AllNights = model.Between(-1<<20, 1<<22)

// From is every night from the first on.
func From(first model.Night) model.Span { return model.Between(first, AllNights.Last()) }

// built reports whether the event counts as Doorloom's word.
func (sc Scope) built(h *index.Header) bool {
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

// Source is an event that holds some key.
type Source struct {
	index.Entry
	isNewest bool // for some night, rather than only the newest accepted
	// What follows is set by Grid.Read.
	dates   []model.Value // by night; only those that it holds
	Context model.Value   // a windowed event's data but for dates[], or a booking's whole data
}

// DataOn is the event's entry of dates[] for a night that it holds, or nil.
func (s *Source) DataOn(n model.Night) model.Value {
	if s == nil || s.dates == nil {
		return nil
	}
	return s.dates[n-s.First]
}

// Versions is the newest event of a key, and the newest that the endpoint accepted.
// Either is nil if none is held.
type Versions struct{ Newest, Accepted *Source }

// page is 32 neighbouring nights of one property.
type page struct {
	cells [3]*[pageNights]Versions // by model.WindowTypes; nil until needed, as stays is
	stays *[pageNights][]*Booking
	// A bit for each night that has that version, which spares old events a look at each.
	hasNewest, hasAccepted [3]uint32
}

const pageNights = 32

// cell is a night's versions of one type. The page may be nil.
func (pg *page) cell(kind model.Type, n model.Night) Versions {
	if pg == nil || pg.cells[kind-model.Availability] == nil {
		return Versions{}
	}
	return pg.cells[kind-model.Availability][n-pageStart(n)]
}

// staysOn is a night's stays. The page may be nil.
func (pg *page) staysOn(n model.Night) []*Booking {
	if pg == nil || pg.stays == nil {
		return nil
	}
	return pg.stays[n-pageStart(n)]
}

func pageStart(n model.Night) model.Night { return n &^ (pageNights - 1) }

// property is one property's part of a grid.
type property struct {
	model.Identity       // as its newest event gives it
	cluster        int64 // as of the scope's moment; 0 until an event of then is met
	wanted         bool
	pages          map[model.Night]*page
}

func (p *property) page(n model.Night) *page {
	found := p.pages[pageStart(n)]
	if found == nil {
		found = new(page)
		p.pages[pageStart(n)] = found
	}
	return found
}

// Grid tells which event holds each key of a scope.
type Grid struct {
	Scope
	Snapshot *index.Snapshot

	properties map[int64]*property
	members    map[int64][]*property // by the head of their cluster, which is not among them
	bookings   map[uint64]*Booking
	ordered    []*Booking
	sources    []*Source // of the windowed cells, newest first
}

// NewGrid reads every header once, newest first, and no envelope.
func NewGrid(s *index.Snapshot, scope Scope) *Grid {
	g := &Grid{
		Scope: scope, Snapshot: s,
		properties: map[int64]*property{}, members: map[int64][]*property{}, bookings: map[uint64]*Booking{},
	}
	byIdentity := make([]*property, len(s.Identities))
	for _, b := range slices.Backward(s.Blocks) {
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
			case scope.Only != nil && !slices.Contains(scope.Only, h.Type):
			case h.Booking != 0:
				g.takeBooking(b.Entry(i))
			case p.wanted && h.Type.Windowed():
				g.takeWindow(p, b.Entry(i))
			}
		}
	}
	slices.Reverse(g.ordered)
	g.placeStays()
	return g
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
		pg, nights := p.page(part.First), uint32(1<<part.Count-1)<<(part.First-pageStart(part.First))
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

// Night is one night of one property.
type Night struct {
	model.Identity
	Date  model.Night
	Cells [3]Versions // by model.WindowTypes
	Stays []*Booking  // those that their newest events put here, oldest event first

	grid *Grid
}

// Covered reports whether any event says anything about the night.
func (n *Night) Covered() bool { return n.Cells != [3]Versions{} || len(n.Stays) > 0 }

// Data is the newest entry of dates[] for a windowed type, or nil. It needs Grid.Read.
func (n *Night) Data(kind model.Type) model.Value {
	return n.Cells[kind-model.Availability].Newest.DataOn(n.Date)
}

// Sequences lists the events that give the night its values and its stays.
func (n *Night) Sequences() (sequences []int64) {
	for _, cell := range n.Cells {
		if cell.Newest != nil {
			sequences = append(sequences, cell.Newest.Sequence)
		}
	}
	for _, stay := range n.Stays {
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
	n.fill(p.pages[pageStart(date)])
	return n
}

func (n *Night) fill(pg *page) {
	for i, kind := range model.WindowTypes {
		n.Cells[i] = pg.cell(kind, n.Date)
	}
	n.Stays = pg.staysOn(n.Date)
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
