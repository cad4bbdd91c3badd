package index

import (
	"math/bits"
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

// NewCatalog reads every header once.
func NewCatalog(s *Snapshot) *Catalog {
	c := &Catalog{byID: map[int64]*Property{}, clusters: map[int64][]int64{}}
	byIdentity := make([]*Property, len(s.Identities))
	byIdentity[0] = new(Property) // takes the events of no property
	for _, b := range slices.Backward(s.Blocks) {
		for i := len(b.Headers) - 1; i >= 0; i-- {
			h := &b.Headers[i]
			p := byIdentity[h.Identity]
			if p == nil {
				p = c.meet(s.Identities[h.Identity])
				byIdentity[h.Identity] = p
			}
			p.Events++
			version := uint64(b.Entry(i).Sequence)<<8 | uint64(h.Status)
			p.Fingerprint = fingerprint(p.Fingerprint, version)
			if h.Booking != 0 {
				c.bookings = fingerprint(c.bookings, version)
			}
			p.LastEvent[h.Type] = max(p.LastEvent[h.Type], h.At)
			switch {
			case h.Status == model.Delivered:
				p.LastDelivery[h.Type] = max(p.LastDelivery[h.Type], h.StatusAt, h.At)
			case h.Status == model.Dead:
				p.Dead++
			case s.IsOpen(b.Entry(i)):
				p.Open++
			}
		}
	}
	return c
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
		whole = fingerprint(whole, c.Get(id).Fingerprint)
	}
	return whole
}

// fingerprint mixes a value in. Unlike in a sum, two changes do not cancel.
func fingerprint(sofar, value uint64) uint64 {
	return bits.RotateLeft64(sofar^value, 29) * 0x9e3779b97f4a7c15
}
