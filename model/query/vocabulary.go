package query

import (
	"slices"

	"loomwatch/model"
)

// Term is one row of the language's reference.
type Term struct{ Example, Help string }

// Terms is the reference shown by the help screen and by --help.
var Terms = []Term{
	{"property:902  property:villa-9", "a Doorloom id or an alias"},
	{"cluster:902", "every property of that cluster"},
	{"type:rates,booking", "event types; a comma means or"},
	{"status:failed,dead", "delivery statuses"},
	{"status:any", "superseded events too"},
	{"night:13 Oct  night:today", "windows and stays with that night"},
	{"night:12-20 Oct  night:fri..sun", "or with any night of a range"},
	{"since:2h  until:2026-10-01T15:00", "when the event occurred"},
	{"seq:100..200  seq:100..", "sequences, both ends included"},
	{"booking:55", "a booking's id or external id"},
	{"is:at-risk  is:open  is:odd", "at risk; waiting; malformed"},
	{"is:resent  is:set-aside", "sent again; refused by the store"},
	{"is:drifted", "verify found it not applied"},
	{"price<1000  free=0  min-stay>=3", "a night's values; or any field's"},
	{"is:closed  is:double-booked", "nothing to sell; too many stays"},
	{"guest:asha", "a booking's guest or phone"},
	{`asha  "late check-in"`, "text anywhere in the envelope"},
	{"-type:ping", "a leading - negates any term"},
}

const (
	fieldProperty = "property"
	fieldCluster  = "cluster"
	fieldType     = "type"
	fieldStatus   = "status"
	fieldNight    = "night"
	fieldSince    = "since"
	fieldUntil    = "until"
	fieldSeq      = "seq"
	fieldBooking  = "booking"
	fieldGuest    = "guest"
	fieldIs       = "is"

	isAtRisk       = "at-risk"
	isResent       = "resent"
	isSetAside     = "set-aside"
	isOpen         = "open"
	isClosed       = "closed"
	isDoubleBooked = "double-booked"
	isDrifted      = "drifted"
	isOdd          = "odd"

	anyStatus = "any"
)

// field describes one kind of term.
type field struct {
	name, help string
	example    string
	mistakes   []string // what other tools call it
	values     []Option // all its values, or a few to start from
}

var fields = []field{
	{fieldProperty, "a Doorloom id or an alias", "902",
		[]string{"alias", "villa", "listing", "property_id", "doorloom_id", "external_id"}, nil},
	{fieldType, "the event's type", "rates", []string{"kind", "event"}, typeOptions()},
	{fieldStatus, "the delivery status", "failed", []string{"state", "delivery"}, []Option{
		{"pending", "waiting to be sent"},
		{"delivering", "being sent"},
		{"delivered", "your endpoint accepted it"},
		{"failed", "not accepted yet"},
		{"dead", "Doorloom gave up"},
		{"superseded", "replaced before it was delivered"},
		{"unknown", "no status, or an undocumented one"},
		{anyStatus, "superseded events too"},
	}},
	{fieldNight, "windows and stays with that night", "2026-10-13", []string{"date", "day", "on", "window"}, []Option{
		{"today", "today's date in India"}, {"tomorrow", "the night after"}, {"yesterday", "the night before"},
	}},
	{fieldSince, "occurred at or after", "2h", []string{"from", "after", "last"}, timeOptions},
	{fieldUntil, "occurred at or before", "2026-10-01T15:00", []string{"to", "before", "till"}, timeOptions},
	{fieldIs, "at-risk, closed, double-booked and more", isAtRisk, []string{"has"}, []Option{
		{isAtRisk, "undelivered, and the newest for a key"},
		{isOpen, "Doorloom may still deliver it"},
		{isOdd, "departs from Doorloom's documentation"},
		{isResent, "undelivered, and re-sent to the receiver's handler"},
		{isSetAside, "the receiver's store could not apply it"},
		{isDrifted, "the application does not hold what it set"},
		{isClosed, "no free unit, blocked, or stop-sell"},
		{isDoubleBooked, "more stays than units"},
	}},
	{fieldBooking, "a booking's id or external id", "55", []string{"reservation", "booking_id", "external_booking_id"}, nil},
	{fieldGuest, "a booking's guest, by name or phone", "asha", []string{"name", "phone", "mobile", "customer"}, nil},
	{fieldCluster, "every property of a cluster", "902", []string{"master", "group", "master_property_id"}, nil},
	{fieldSeq, "a sequence or a range", "100..200", []string{"sequence"}, nil},
}

var timeOptions = []Option{
	{"15m", "15 minutes ago"}, {"1h", "an hour ago"}, {"24h", "a day ago"}, {"7d", "a week ago"},
	{"today", "the whole day"}, {"yesterday", "the whole day"},
}

func typeOptions() []Option {
	var options []Option
	for _, t := range model.Types {
		options = append(options, Option{t.Short(), t.String()})
	}
	return append(options, Option{model.OtherType.Short(), "undocumented types"})
}

func findField(name string) (field, bool) {
	if i := slices.IndexFunc(fields, func(f field) bool { return f.name == name }); i >= 0 {
		return fields[i], true
	}
	return field{}, false
}

func takesDates(name string) bool {
	return name == fieldNight || name == fieldSince || name == fieldUntil
}

func takesNames(name string) bool {
	return name == fieldProperty || name == fieldCluster || name == fieldBooking || name == fieldGuest
}

func (f field) words() []string {
	words := make([]string, len(f.values))
	for i, o := range f.values {
		words[i] = o.Text
	}
	return words
}

func fieldNames() []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.name
	}
	return names
}
