package query

import (
	"slices"
	"strings"
)

// idMark stands before the id of a booking or a property wherever one is printed.
// It is also the field of the term that a bare #55 becomes.
const idMark = "#"

// isPrintedID reports whether a token is nothing but such ids, without quotes.
func (t token) isPrintedID() bool {
	other := func(v value) bool {
		digits, marked := strings.CutPrefix(v.text, idMark)
		_, isID := parseID(digits)
		return v.quoted || v.text != "" && (!marked || !isID)
	}
	return t.field == "" && len(t.texts()) > 0 && !slices.ContainsFunc(t.values, other)
}

// requirePrintedIDs takes each id for a booking's or a property's, since both are printed alike.
func (f *Filter) requirePrintedIDs(t term) {
	var bookings []uint64
	var properties []int64
	for _, word := range t.texts() {
		id, _ := parseID(strings.TrimPrefix(word, idMark))
		bookings, properties = append(bookings, BookingKeys(f.snapshot, word)...), append(properties, id)
	}
	slices.Sort(properties)
	f.require(t, either(ofBookings(bookings), ofProperties(f.snapshot, properties)))
}
