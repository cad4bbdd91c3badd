package model

import (
	"cmp"
	"slices"
	"sort"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// DifferenceKind is how the receiver came to differ from the feed.
type DifferenceKind string

// The kinds. Their spelling is stored in archives.
const (
	NotDelivered DifferenceKind = "undelivered" // it holds an earlier value or none, and Doorloom has not delivered the newest
	NotApplied   DifferenceKind = "not_applied" // it holds an earlier event's value, though it accepted the newest
	Wrong        DifferenceKind = "wrong"       // it holds a value that no event held gave that key
	Missing      DifferenceKind = "missing"     // it has no row or no value, or did not process the event, though it accepted it
)

// ValueKey names one value of the receiver's: a field of a night or of a booking, or its
// record of having processed an event.
type ValueKey struct {
	Property int64  `json:"property,omitzero"` // of a night
	Night    Night  `json:"night,omitzero"`
	Booking  string `json:"booking,omitzero"`
	Field    string `json:"field,omitzero"`
	Event    int64  `json:"event,omitzero"`
}

// OfNight reports whether it is a night's field.
func (k ValueKey) OfNight() bool { return k.Property != 0 }

// Difference is one value on which the receiver and the feed disagree.
type Difference struct {
	Key      ValueKey       `json:"key"`
	Kind     DifferenceKind `json:"kind"`
	Expected jsontext.Value `json:"expected,omitzero"`
	Found    jsontext.Value `json:"found,omitzero"` // nil where the receiver has none
	Sequence int64          `json:"sequence"`       // of the event that should have set it
	FoundIn  int64          `json:"found_in,omitzero"`

	// What follows is that event's, and is kept since the event may be pruned.
	PropertyID int64  `json:"property_id,omitzero"`
	Alias      string `json:"alias,omitzero"`
	Type       Type   `json:"type"`
	Status     Status `json:"status"`
	Nights     Span   `json:"nights,omitzero"` // on which the difference matters; none for always

	FirstSeen Stamp `json:"first_seen"`
}

// Over reports whether the difference's nights have passed.
func (d *Difference) Over(tonight Night) bool { return d.Nights.Count > 0 && d.Nights.Last() < tonight }

// Verification is what is known from comparing the receiver's own rows with the feed.
// Each verify replaces the part that it covered. It is immutable.
type Verification struct {
	At          Stamp        `json:"at"` // of the last one that could compare; 0 before that
	Checked     int64        `json:"checked"`
	Unchecked   int64        `json:"unchecked"`
	Differences []Difference `json:"differences"` // nearest night first
	Failure     *Failure     `json:"failure,omitzero"`

	sorting sync.Once
	byEvent []*Difference // by sequence and then night, made when first needed
}

// With is a copy that has other differences.
func (v *Verification) With(differences []Difference) *Verification {
	return &Verification{At: v.At, Checked: v.Checked, Unchecked: v.Unchecked, Differences: differences, Failure: v.Failure}
}

// Of looks up the differences in what an event should have set, earliest night first.
// A nil Verification has none.
func (v *Verification) Of(sequence int64) []*Difference {
	if v == nil {
		return nil
	}
	v.sorting.Do(func() {
		for i := range v.Differences {
			v.byEvent = append(v.byEvent, &v.Differences[i])
		}
		slices.SortFunc(v.byEvent, func(a, b *Difference) int {
			return cmp.Or(cmp.Compare(a.Sequence, b.Sequence), cmp.Compare(a.Key.Night, b.Key.Night),
				cmp.Compare(a.Key.Field, b.Key.Field))
		})
	})
	return equalRun(v.byEvent, func(d *Difference) int { return cmp.Compare(d.Sequence, sequence) })
}

// On is those of them that bear on a night: its own, and any that are about no one night.
func (v *Verification) On(sequence int64, night Night) []*Difference {
	all := v.Of(sequence)
	general := equalRun(all, func(d *Difference) int { return cmp.Compare(d.Key.Night, 0) })
	if night == 0 {
		return general
	}
	return slices.Concat(general, equalRun(all, func(d *Difference) int { return cmp.Compare(d.Key.Night, night) }))
}

// equalRun is the part of a sorted list for which compare gives 0.
func equalRun(sorted []*Difference, compare func(*Difference) int) []*Difference {
	first := sort.Search(len(sorted), func(i int) bool { return compare(sorted[i]) >= 0 })
	end := sort.Search(len(sorted), func(i int) bool { return compare(sorted[i]) > 0 })
	return sorted[first:end:end]
}

// Failure is a run of verifies that could not compare.
type Failure struct {
	First   Stamp    `json:"first"`
	Last    Stamp    `json:"last"`
	Count   int      `json:"count"`
	Error   string   `json:"error"`
	Sources []string `json:"sources"` // which of nights, bookings and received were asked for
}

// Repair is what a verify found after a re-send.
type Repair struct {
	Mended    int          `json:"mended"`    // values that were seen to differ, and are right now
	Remaining []Difference `json:"-"`         // still wrong, though the warning age has passed
	Left      int          `json:"remaining"` // their number
	Unchecked int          `json:"unchecked"` // values that the sources no longer cover
	// Besides is the differences in other events' values that were not known before. The re-send may have caused them.
	Besides []Difference `json:"-"`
	Others  int          `json:"others"` // their number
}

// Proven reports whether nothing was left wrong or in doubt.
func (r *Repair) Proven() bool { return r.Left+r.Unchecked+r.Others == 0 }
