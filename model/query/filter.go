package query

import (
	"fmt"
	"slices"
	"strings"

	"loomwatch/model"
	"loomwatch/model/index"
)

// Filter is a query bound to one snapshot. It is immutable.
type Filter struct {
	query    *Query
	snapshot *index.Snapshot

	// An event must be in sequences, be of one of the kinds and pass every test.
	sequences model.Ranges
	kinds     kinds
	tests     []test

	hidden     kinds   // superseded events, left out only because no status: names them
	properties []int64 // what the positive property: terms allow; nil for any
	unresolved bool

	// Notes are worked out on demand, since some cost a scan. One may give "".
	notes []func() string
}

// Bind resolves the query's aliases, clusters and bookings against a snapshot.
// atRisk matters only if the query UsesRisk. The error is an *Error.
func (q *Query) Bind(s *index.Snapshot, atRisk model.Ranges) (*Filter, error) {
	q, err := q.onClockOf(s.Feed)
	if err != nil {
		return nil, err
	}
	f := &Filter{query: q, snapshot: s, sequences: model.Ranges{model.Everything}, kinds: everyKind()}
	statusNamed := false
	for _, t := range q.terms {
		switch t.field {
		case fieldType, fieldStatus:
			f.kinds = f.kinds.and(kindsOf(t), t.negated)
			statusNamed = statusNamed || t.field == fieldStatus && !t.negated
		case fieldSeq:
			excluded := t.ranges
			if !t.negated {
				excluded = f.sequences.Minus(t.ranges)
			}
			f.sequences = f.sequences.Minus(excluded)
		case fieldProperty, fieldCluster:
			ids, err := f.resolve(t)
			if err != nil {
				return nil, err
			}
			f.requireProperties(t, ids)
		case fieldBooking:
			f.requireBookings(t)
		case idMark:
			f.requirePrintedIDs(t)
		case fieldNight:
			f.require(t, coversNights(t.ranges))
		case fieldSince, fieldUntil:
			f.require(t, occurredIn(t.ranges))
		case fieldIs:
			f.require(t, flagged(t.words, s, atRisk, q.now))
		}
	}
	for _, c := range q.conditions {
		can := func(t model.Type, _ model.Status) bool { return c.about == nil || slices.Contains(c.about, t) }
		f.kinds = f.kinds.and(kindsWhere(can), false)
	}
	if !statusNamed {
		superseded := kindsWhere(func(_ model.Type, s model.Status) bool { return s == model.Superseded })
		f.hidden, f.kinds = f.kinds.and(superseded, false), f.kinds.and(superseded, true)
	}
	return f, nil
}

// Unresolved reports whether the query names an alias or a cluster that no
// event has shown yet, so that reading more may change its meaning.
func (f *Filter) Unresolved() bool { return f.unresolved }

func (f *Filter) require(t term, pass test) {
	if t.negated {
		pass = not(pass)
	}
	f.tests = append(f.tests, pass)
}

func (f *Filter) requireProperties(t term, ids []int64) {
	f.require(t, ofProperties(f.snapshot, ids))
	switch {
	case t.negated || t.field != fieldProperty || len(ids) == 0:
	case f.properties == nil:
		f.properties = ids
	default:
		f.properties = slices.DeleteFunc(f.properties, func(id int64) bool { return !slices.Contains(ids, id) })
	}
}

func (f *Filter) requireBookings(t term) {
	var all []uint64
	for _, name := range t.words {
		keys := BookingKeys(f.snapshot, name)
		all = append(all, keys...)
		f.notes = append(f.notes, func() string {
			if holdsBooking(f.snapshot, keys) {
				return ""
			}
			return fmt.Sprintf("No booking with the id or external id %q has been seen yet.", name)
		})
	}
	f.require(t, ofBookings(all))
	if !t.negated {
		f.kinds = f.kinds.and(kindsWhere(func(t model.Type, _ model.Status) bool { return t == model.Booking }), false)
	}
}

// BookingKeys lists the bookings that go by a name: as their id, or as their
// external id in any of their events. A # before it is dropped, unless a booking has that too.
func BookingKeys(s *index.Snapshot, name string) []uint64 {
	hashed := index.BookingName(name)
	keys := []uint64{hashed}
	for _, b := range s.Blocks {
		for _, alias := range b.Aliases {
			if alias.Name == hashed && !slices.Contains(keys, alias.Booking) {
				keys = append(keys, alias.Booking)
			}
		}
	}
	if bare, marked := strings.CutPrefix(name, idMark); marked && bare != "" && !holdsBooking(s, keys) {
		return BookingKeys(s, bare)
	}
	return keys
}

func holdsBooking(s *index.Snapshot, keys []uint64) bool {
	holds := ofBookings(keys)
	return len(keys) > 1 || slices.ContainsFunc(s.Blocks, func(b *index.Block) bool { return holds(b) != index.Bits{} })
}

// narrow keeps those of a block's events that pass every header term but kinds.
func (f *Filter) narrow(b *index.Block, chosen index.Bits) index.Bits {
	chosen = and(chosen, inRanges(b, f.sequences))
	for _, pass := range f.tests {
		if chosen == (index.Bits{}) {
			break
		}
		chosen = and(chosen, pass(b))
	}
	return chosen
}

// blocks lists the blocks within the query's sequences.
func (f *Filter) blocks() []*index.Block { return f.snapshot.BlocksIn(hull(f.sequences)) }

// hull is the least range that holds the whole set.
func hull(set model.Ranges) model.Range {
	if len(set) == 0 {
		return model.Nothing
	}
	return model.Range{From: set[0].From, To: set.Max()}
}
