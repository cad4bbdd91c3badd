package model

import (
	"slices"
	"strings"
)

// Version is the payload version this release understands.
const Version = "2026-09"

// Type is an event's type.
type Type uint8

// The seven documented types, and OtherType for any Doorloom adds later.
const (
	OtherType Type = iota
	Availability
	Rates
	Restrictions
	Inventory
	PropertyChanged
	Booking
	Ping
	NumTypes
)

var typeNames = [NumTypes]string{
	"other", "availability.changed", "rates.changed", "restrictions.changed",
	"inventory.changed", "property.changed", "booking.changed", "ping",
}

// Types lists the documented types.
var Types = []Type{Availability, Rates, Restrictions, Inventory, PropertyChanged, Booking, Ping}

// ParseType reads a full type name.
func ParseType(name string) Type { return Type(max(slices.Index(typeNames[:], name), 0)) }

// String is the full name, such as "rates.changed".
func (t Type) String() string { return typeNames[t] }

// Short is the name people use, such as "rates".
func (t Type) Short() string { return strings.TrimSuffix(typeNames[t], ".changed") }

// Windowed reports whether events of this type cover a window of nights.
func (t Type) Windowed() bool { return t == Availability || t == Rates || t == Restrictions }

// Status is an event's delivery status.
type Status uint8

// The six documented statuses. NoStatus marks a bare envelope from a saved
// file, and OtherStatus one that Doorloom sent but this release does not know.
const (
	NoStatus Status = iota
	Pending
	Delivering
	Delivered
	Failed
	Dead
	Superseded
	OtherStatus
	NumStatuses
)

var statusNames = [NumStatuses]string{
	"unknown", "pending", "delivering", "delivered", "failed", "dead", "superseded", "other",
}

// Statuses lists the documented statuses.
var Statuses = []Status{Pending, Delivering, Delivered, Failed, Dead, Superseded}

// ParseStatus reads a status as Doorloom spells it.
func ParseStatus(name string) Status {
	if i := slices.Index(statusNames[:], name); i >= 0 {
		return Status(i)
	}
	return OtherStatus
}

func (s Status) String() string { return statusNames[s] }

// Open reports whether the status can still change and is worth reading again.
func (s Status) Open() bool {
	return s == Pending || s == Delivering || s == Failed || s == OtherStatus
}

// Final reports whether the status can never change. Dead is neither open nor
// final: it may turn superseded, which changes no decision.
func (s Status) Final() bool { return s == Delivered || s == Superseded }

// Undelivered reports whether the event is open or dead.
func (s Status) Undelivered() bool { return s.Open() || s == Dead }

// Oddities records the ways in which a row departs from the documentation.
type Oddities uint16

// One bit per oddity.
const (
	OddEnvelope Oddities = 1 << iota
	OddType
	OddVersion
	OddTime
	OddProperty
	OddWindow
	OddData
	OddBooking
	OddStay
	OddSequence
	OddStatus
	OddDeliveredAt
)

var oddityNames = []string{
	"the envelope is not a JSON object",
	"unknown type",
	"unknown version",
	"occurred_at is not a time",
	"no property id",
	"the window is not a range of up to 1,000 nights",
	"data is not an object",
	"the booking has no id",
	"check_in and check_out are not a stay of up to 1,000 nights",
	"the envelope's sequence differs from the row's",
	"unknown status",
	"delivered_at is not a time",
}

// List names each oddity.
func (o Oddities) List() []string {
	var names []string
	for i, name := range oddityNames {
		if o&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// Mix counts events by status.
type Mix [NumStatuses]int64

// Total is the number of events counted.
func (m Mix) Total() (n int64) {
	for _, c := range m {
		n += c
	}
	return n
}

// WindowTypes lists the types that cover windows, in the order they are shown.
var WindowTypes = [3]Type{Availability, Rates, Restrictions}
