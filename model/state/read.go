package state

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"

	"loomwatch/model"
	"loomwatch/model/index"
)

// Reading says which payloads are needed. Reading envelopes is nearly all of the work.
type Reading struct {
	Types    [3]bool // by model.WindowTypes
	Accepted bool    // the accepted values too, and not only the newest
	Stays    bool    // of the bookings that are a stay or a former stay in the scope
	Bookings bool    // of all the grid's bookings

	// only, if set, is the fields that a comparison needs. Nights whose newest event was
	// accepted keep no others, which is a third of the memory.
	only []string
}

// Everything reads all that a night can show.
var Everything = Reading{Types: [3]bool{true, true, true}, Accepted: true, Stays: true}

// With adds windowed types.
func (r Reading) With(types ...model.Type) Reading {
	for _, kind := range types {
		r.Types[kind-model.Availability] = true
	}
	return r
}

// WindowTypes lists the windowed types that are read. It is not nil.
func (r Reading) WindowTypes() []model.Type {
	return slices.DeleteFunc(slices.Clone(model.WindowTypes[:]), func(kind model.Type) bool { return !r.Types[kind-model.Availability] })
}

// Plus reads what either does.
func (r Reading) Plus(o Reading) Reading {
	for i, wanted := range o.Types {
		r.Types[i] = r.Types[i] || wanted
	}
	r.Accepted, r.Stays, r.Bookings = r.Accepted || o.Accepted, r.Stays || o.Stays, r.Bookings || o.Bookings
	return r
}

// Read takes payloads from the archive, each block once, and keeps only the nights
// that each event still holds. An event that was pruned meanwhile stays without any.
// It must end before the grid is used again.
func (g *Grid) Read(ctx context.Context, r index.Reader, what Reading) error {
	wanted := g.wanted(what)
	err := index.ReadEach(ctx, r, len(wanted), func(i int) int64 { return wanted[i].Sequence }, func(i int, envelope []byte) {
		if source := wanted[i]; source.Booking != 0 {
			source.Context = bytes.Clone(model.Value(envelope).Field("data"))
		} else {
			g.keepNights(source, envelope, what.only)
		}
	})
	if err != nil || !what.Stays {
		return err
	}
	return g.recallGuests(ctx, r)
}

// wanted lists the sources to read, by sequence.
func (g *Grid) wanted(what Reading) (sources []*Source) {
	for _, source := range slices.Backward(g.sources) {
		if what.Types[source.Type-model.Availability] && (what.Accepted || source.isNewest) && source.ends == nil {
			sources = append(sources, source)
		}
	}
	if !what.Stays && !what.Bookings {
		return sources
	}
	for _, b := range g.ordered {
		if what.Bookings || g.shows(b) {
			sources = append(sources, b.Newest)
			if what.Bookings && what.Accepted && b.Accepted != nil && b.Accepted != b.Newest {
				sources = append(sources, b.Accepted)
			}
		}
	}
	slices.SortFunc(sources, func(a, b *Source) int { return cmp.Compare(a.Sequence, b.Sequence) })
	return sources
}

// keepNights keeps the nights that the event holds. only is as in Reading.
func (g *Grid) keepNights(source *Source, envelope []byte, only []string) {
	nightly := model.NightlyOf(envelope, source.Nights())
	p := g.properties[g.Snapshot.PropertyOf(source.Header)]
	var members model.Object
	for i, entry := range nightly.Dates {
		n := source.First + model.Night(i)
		switch cell := p.pageOf(n).cell(source.Type, n); {
		case cell.Newest != source && cell.Accepted != source:
			nightly.Dates[i] = nil
		case only != nil && entry != nil && cell.Newest == cell.Accepted:
			members = entry.ObjectIn(members)
			nightly.Dates[i] = members.AppendWith(make([]byte, 0, usualFields), only)
		}
	}
	source.keep(nightly)
}

// usualFields is room for a field or two of an entry, in bytes.
const usualFields = 48

// HasNightField reports whether an entry of dates[] has that field in any event.
func HasNightField(ctx context.Context, s *index.Snapshot, r index.Reader, field string) (bool, error) {
	errFound, quoted := errors.New("found"), []byte(`"`+field+`"`)
	err := model.Parallel(ctx, len(s.Blocks), func(i int) error {
		var envelopes index.Envelopes
		b := s.Blocks[len(s.Blocks)-1-i]
		if err := r.Envelopes(b.Number, &envelopes); err != nil {
			return err
		}
		for _, h := range b.Headers {
			envelope := envelopes.BySlot[h.Slot]
			has := func(entry model.Value) bool { return entry.Field(field) != nil }
			if h.Type.Windowed() && bytes.Contains(envelope, quoted) && slices.ContainsFunc(model.NightlyOf(envelope, h.Nights()).Dates, has) {
				return errFound
			}
		}
		return nil
	})
	if errors.Is(err, errFound) {
		return true, nil
	}
	return false, err
}
