package model

import (
	"slices"
	"time"
)

// Breaks are the times that a receiver may have missed events with no trace in their
// statuses. The archive keeps them, and each raises an alarm until it is acknowledged.
type Breaks struct {
	Resets   []Reset   `json:"resets,omitempty"`
	Overruns []Overrun `json:"overruns,omitempty"`
}

// Reset is a feed that this one has replaced.
type Reset struct {
	Archive string    `json:"archive"` // the file that has its events
	At      time.Time `json:"at"`      // when that was noticed
	AtRisk  int       `json:"at_risk"`
	Waiting int       `json:"waiting"` // other events that the receiver lacked, which were not yet overdue

	Acked Acknowledgement `json:"acked,omitzero"`
}

// LeftEvents reports whether the receiver is known to have lacked any of that feed's events.
func (r Reset) LeftEvents() bool { return r.AtRisk+r.Waiting > 0 }

// Overrun is a consumer's cursor that was seen past the head.
type Overrun struct {
	Source     string    `json:"source"` // the consumer's
	Cursor     int64     `json:"cursor"`
	Head       int64     `json:"head"`
	At         time.Time `json:"at"` // of the poll that gave that head
	AfterReset bool      `json:"after_reset,omitzero"`

	Acked Acknowledgement `json:"acked,omitzero"`
}

// Acknowledgement is who took a break out of the verdict. It is zero until someone has.
type Acknowledgement struct {
	Who  string    `json:"who"`
	At   time.Time `json:"at"`
	Note string    `json:"note"`
}

// Given reports whether there is one.
func (a Acknowledgement) Given() bool { return !a.At.IsZero() }

// NewResets is those that nobody has acknowledged, oldest first.
func (b Breaks) NewResets() []Reset {
	return slices.DeleteFunc(slices.Clone(b.Resets), func(r Reset) bool { return r.Acked.Given() })
}

// OverrunOf finds a consumer's overrun.
func (b Breaks) OverrunOf(source string) (o Overrun, found bool) {
	if i := slices.IndexFunc(b.Overruns, func(o Overrun) bool { return o.Source == source }); i >= 0 {
		return b.Overruns[i], true
	}
	return o, false
}
