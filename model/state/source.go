package state

import (
	"loomwatch/model"
	"loomwatch/model/index"
)

// Source is an event that holds some key.
type Source struct {
	index.Entry
	isNewest bool // for some night, rather than only the newest accepted
	// What follows is set by Grid.Read.
	Context model.Value // a windowed event's data but for dates[], or a booking's whole data
	entries []byte      // of dates[], end to end; only those of the nights that it holds
	ends    []uint32    // of each night's entry
}

// Versions is the newest event of a key, and the newest that the endpoint accepted.
// Either is nil if none is held.
type Versions struct{ Newest, Accepted *Source }

// DataOn is the event's entry of dates[] for a night that it holds, or nil.
func (s *Source) DataOn(n model.Night) model.Value {
	if s == nil || s.ends == nil {
		return nil
	}
	start, end := uint32(0), s.ends[n-s.First]
	if n > s.First {
		start = s.ends[n-s.First-1]
	}
	if start == end {
		return nil
	}
	return s.entries[start:end:end]
}

// keep copies a payload out of its envelope, into one piece of memory.
func (s *Source) keep(nightly model.Nightly) {
	size := len(nightly.Context)
	for _, entry := range nightly.Dates {
		size += len(entry)
	}
	kept := make([]byte, 0, size)
	s.ends = make([]uint32, len(nightly.Dates))
	for i, entry := range nightly.Dates {
		kept = append(kept, entry...)
		s.ends[i] = uint32(len(kept))
	}
	s.entries, s.Context = kept, append(kept[len(kept):], nightly.Context...)
}
