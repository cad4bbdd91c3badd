package query

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"loomwatch/model"
	"loomwatch/model/index"
	"loomwatch/model/state"
)

func parseGuest(t term) (condition, error) {
	names := slices.DeleteFunc(t.texts(), func(name string) bool { return strings.TrimSpace(name) == "" })
	if len(names) == 0 {
		return condition{}, &Error{t.typed, "a value must follow the colon", t.with(fieldGuest, "asha")}
	}
	meant := func(booking model.BookingDetails) bool {
		return slices.ContainsFunc(names, func(name string) bool { return isGuest(booking, name) })
	}
	return condition{
		reads: state.Reading{Stays: true}, about: []model.Type{model.Booking},
		holds: func(s subject) state.Truth { return s.HasGuest(meant) },
	}, nil
}

// isGuest matches a phone number however it is spaced, and a name's words in any order.
func isGuest(booking model.BookingDetails, typed string) bool {
	if whole := newNeedle(typed); whole.kind == phoneNumber {
		return whole.in([]byte(booking.GuestMobile))
	}
	known := foldText(booking.GuestName + " " + booking.GuestMobile)
	lacks := func(word string) bool { return !strings.Contains(known, word) }
	return !slices.ContainsFunc(strings.Fields(foldText(typed)), lacks)
}

const mostNearGuests = 5

// NearGuests says, for each guest: term that no booking matches, which names come near.
// It reads every booking.
func (f *Filter) NearGuests(ctx context.Context, r index.Reader) (notes []string, _ error) {
	if len(f.query.guests) == 0 {
		return nil, nil
	}
	var sequences []int64
	for e := range f.snapshot.Entries(model.Everything) {
		if e.Type == model.Booking {
			sequences = append(sequences, e.Sequence)
		}
	}
	guests := make([]model.BookingDetails, len(sequences))
	err := index.ReadEach(ctx, r, len(sequences), func(i int) int64 { return sequences[i] }, func(i int, envelope []byte) {
		guests[i] = model.BookingDetailsOf(model.Value(envelope).Field("data"))
		guests[i].ID = nil // it is part of the envelope
	})
	for _, typed := range f.query.guests {
		if slices.ContainsFunc(guests, func(g model.BookingDetails) bool { return isGuest(g, typed) }) {
			continue
		}
		note := fmt.Sprintf("No booking held has a guest like %q.", typed)
		if near := nearNames(typed, guests); len(near) > 0 {
			note += " Near names: " + strings.Join(near, ", ") + "."
		}
		notes = append(notes, note)
	}
	return notes, err
}

// nearNames lists the names that have a word like each typed one, the nearest first.
func nearNames(typed string, guests []model.BookingDetails) []string {
	distances := map[string]int{}
	for _, g := range guests {
		distances[g.GuestName] = 0
	}
	for name := range distances {
		for word := range strings.FieldsSeq(fold(typed)) {
			best, alike := model.Nearest(word, strings.Fields(name))
			if !alike {
				delete(distances, name)
				break
			}
			distances[name] += levenshtein.ComputeDistance(word, fold(best))
		}
	}
	names := slices.SortedFunc(maps.Keys(distances), func(a, b string) int {
		return cmp.Or(cmp.Compare(distances[a], distances[b]), strings.Compare(a, b))
	})
	return names[:min(len(names), mostNearGuests)]
}
