package index

import (
	"cmp"
	"slices"

	"loomwatch/model"
)

// Property is what the archive says about one property.
type Property struct {
	model.Identity          // as its newest event gives it, with the newest known name
	FormerAliases  []string // newest first
	Events         int
	Open, Dead     int
	Fingerprint    uint64 // changes when it gains or loses an event, or one changes status
	LastEvent      [model.NumTypes]model.Stamp
	LastDelivery   [model.NumTypes]model.Stamp
}

// Latest is the time of the property's newest event.
func (p *Property) Latest() model.Stamp { return slices.Max(p.LastEvent[:]) }

// Cluster is the id of the head of the property's cluster, which may be itself.
func (p *Property) Cluster() int64 {
	if p.Master == 0 {
		return p.Property
	}
	return p.Master
}

// Catalog lists the properties of a snapshot, the most recently active first.
type Catalog struct {
	Properties []*Property
	byID       map[int64]*Property
	clusters   map[int64][]int64
	bookings   uint64 // the fingerprint of all bookings' events
}

// NewCatalog gathers the identities of each property.
func NewCatalog(s *Snapshot) *Catalog {
	c := &Catalog{byID: map[int64]*Property{}, clusters: map[int64][]int64{}}
	census := s.census()
	var active []int // identities with events; the first is no property's
	for ref := range census {
		c.bookings += census[ref].Bookings
		if ref > 0 && census[ref].Events > 0 {
			active = append(active, ref)
		}
	}
	slices.SortFunc(active, func(a, b int) int { return cmp.Compare(census[b].Newest, census[a].Newest) })
	for _, ref := range active {
		c.meet(s.Identities[ref]).add(&census[ref])
	}
	for e := range s.UndeliveredEntries() {
		switch p := c.byID[s.PropertyOf(e.Header)]; {
		case p == nil:
		case e.Status == model.Dead:
			p.Dead++
		case s.IsOpen(e):
			p.Open++
		}
	}
	return c
}

func (p *Property) add(a *Activity) {
	p.Events += int(a.Events)
	p.Fingerprint += a.Fingerprint
	for t := range model.NumTypes {
		p.LastEvent[t], p.LastDelivery[t] = max(p.LastEvent[t], a.LastEvent[t]), max(p.LastDelivery[t], a.LastDelivery[t])
	}
}

// meet takes in an identity; they come newest first.
func (c *Catalog) meet(id model.Identity) *Property {
	p := c.byID[id.Property]
	if p == nil {
		p = &Property{Identity: id}
		c.byID[id.Property], c.Properties = p, append(c.Properties, p)
		c.clusters[p.Cluster()] = append(c.clusters[p.Cluster()], id.Property)
	}
	if p.Name == "" {
		p.Name = id.Name
	}
	if id.Alias != "" && id.Alias != p.Alias && !slices.Contains(p.FormerAliases, id.Alias) {
		p.FormerAliases = append(p.FormerAliases, id.Alias)
	}
	return p
}

// Get finds a property. One with no events yet comes back with only its id.
func (c *Catalog) Get(id int64) *Property {
	if p := c.byID[id]; p != nil {
		return p
	}
	return &Property{Identity: model.Identity{Property: id}}
}

// ClusterOf lists the ids in the property's cluster, its own among them.
func (c *Catalog) ClusterOf(id int64) []int64 {
	if p := c.byID[id]; p != nil {
		return c.clusters[p.Cluster()]
	}
	return []int64{id}
}

// Fingerprint changes with the events of those properties, and with any booking's,
// since a booking can leave by way of another property's event.
func (c *Catalog) Fingerprint(properties ...int64) uint64 {
	whole := c.bookings
	for _, id := range properties {
		whole = scramble(whole) + c.Get(id).Fingerprint
	}
	return whole
}
