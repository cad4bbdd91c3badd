package model

import (
	"math"
	"slices"
	"strconv"
)

// The fields inside a payload are known only second hand, so any may be absent.
// Whatever gives one a meaning is here; redact.go lists those that are impersonal.

// The fields of an entry of dates[] that have a meaning of their own.
const (
	BasePrice      = "base_price"
	AvailableUnits = "available_units"
	TotalUnits     = "total_units"
	IsBlocked      = "is_blocked"
	StopSell       = "stop_sell"
	MinNightsField = "min_nights"
	MaxNightsField = "max_nights"
)

// NightFields is the fields of dates[] that are known, by WindowTypes.
var NightFields = [3][]string{
	{AvailableUnits, TotalUnits, IsBlocked, "block_scope"},
	{BasePrice, "is_weekend", "source", "base_guests", "extra_adult_price", "extra_child_price"},
	{MinNightsField, MaxNightsField, StopSell, "block_scope"},
}

// ContextFields is the known fields of those types' data besides dates[].
var ContextFields = [3][]string{{"units"}, {"currency", "gst_applicable", "price_includes_gst", "meal_plans"}, nil}

// BookingFields is the known fields of a booking's data.
var BookingFields = []string{
	"id", "external_booking_id", "origin", Revision, BookingStatus, "check_in", "check_out",
	"guest.name", "guest.mobile", "pricing.total", "notes", "cancellation_note",
}

// TypesWith lists the types that are known to give a night that field, or else nil.
func TypesWith(field string) (types []Type) {
	for i, kind := range WindowTypes {
		if slices.Contains(NightFields[i], field) || slices.Contains(ContextFields[i], field) {
			types = append(types, kind)
		}
	}
	return types
}

// HoldsText reports whether one of NightFields is neither a number nor a flag.
func HoldsText(field string) bool { return field == "block_scope" || field == "source" }

// BookingStatus is the field that says whether a booking stands.
const BookingStatus = "status"

// Revision counts a booking's versions from 1.
const Revision = "revision"

// Bookkeeping reports whether a field changes with every event, and so is no news.
func Bookkeeping(field string) bool { return field == Revision || field == "updated_at" }

// Number reads a JSON number, also one that PHP wrote as a string.
func (v Value) Number() (float64, bool) {
	n, err := strconv.ParseFloat(string(v.unquoted()), 64)
	return n, err == nil && !math.IsNaN(n) && !math.IsInf(n, 0)
}

// Currency is the code that a rates event's prices are in, given the rest of its data.
func Currency(context Value) string { return context.Field("currency").Text() }

// BookingDetails is what a booking event says besides its stay.
type BookingDetails struct {
	ID                             Value
	Status, GuestName, GuestMobile string
}

// BookingDetailsOf reads a booking's data.
func BookingDetailsOf(data Value) BookingDetails {
	fields := data.Object()
	guest := fields.Get("guest").Object()
	return BookingDetails{fields.Get("id"), fields.Get(BookingStatus).Text(), guest.Get("name").Text(), guest.Get("mobile").Text()}
}

// HasGuest reports whether a booking's data has the field for its guest, even an empty one.
func HasGuest(data Value) bool { return data.Field("guest") != nil }

// Units counts what an inventory event lists.
type Units struct{ All, Inactive, Deleted int }

// Units reads an inventory event's payload. It reports false if that has no list.
func (e *Event) Units() (units Units, listed bool) {
	list := e.Data.Object().Get("units")
	for _, unit := range list.Array() {
		units.All++
		fields := unit.Object()
		switch active := fields.Get("is_active"); {
		case fields.Get("deleted").True():
			units.Deleted++
		case !active.Missing() && !active.True():
			units.Inactive++
		}
	}
	return units, list.Kind() == '['
}

// PingMessage is what a ping says, or "".
func (e *Event) PingMessage() string { return e.Data.Object().Get("message").Text() }
