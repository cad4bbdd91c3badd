package target

import (
	"cmp"

	"loomwatch/model"
)

// maxExamples is how many set-aside or failed events a Result describes.
const maxExamples = 10

// Result is what a run did, or in a dry run would do. It is valid beside an
// error too, and then counts only what was committed or sent.
type Result struct {
	Target      string             `json:"target"`
	Integration *model.Integration `json:"integration"` // nil if no event names it
	DryRun      bool               `json:"dry_run"`
	Superseded  int64              `json:"superseded"`

	// A store.
	Created   bool    `json:"created"` // it had none of our tables before
	Applied   int64   `json:"applied"` // newer than the store for at least one key
	Stale     int64   `json:"stale"`
	Pings     int64   `json:"pings"` // they have no keys, so they are neither
	SetAside  int64   `json:"set_aside"`
	Reasons   []Aside `json:"set_aside_reasons"` // the first few
	Recovered int64   `json:"recovered"`         // taken back out of loomwatch_unapplied

	// A webhook handler.
	Resent         int64           `json:"resent"` // accepted, not verified
	Failed         int64           `json:"failed"`
	Failures       []DeliveryError `json:"failures"` // the first few
	Replies        Replies         `json:"replies"`  // each event's last answer
	Unsigned       bool            `json:"unsigned"`
	Earlier        int64           `json:"earlier"`         // needed events of the same properties, added before the chosen ones
	Overlapping    int64           `json:"overlapping"`     // later events added to the chosen ones
	MayDrop        model.Ranges    `json:"may_drop"`        // events that a handler with one sequence per property will drop
	LaterDelivered int64           `json:"later_delivered"` // their number
	LeftBehind     model.Ranges    `json:"left_behind"`     // needed events at or before After
	Unread         model.Ranges    `json:"unread"`          // history that could not be searched for events to add
	Unsent         model.Ranges    `json:"-"`               // of the chosen and added events, those that the run did not get past

	Gaps         model.Ranges `json:"gaps"`          // passed in this run, by AcceptGap or a store's After
	StoppedAt    *model.Range `json:"stopped_at"`    // the gap that ended the run
	CursorBefore *int64       `json:"cursor_before"` // nil while the target has none, or it can't be read
	CursorAfter  *int64       `json:"cursor_after"`
	Accepted     model.Ranges `json:"accepted"` // what the handler accepted or the store now holds; empty in a dry run
}

// Aside is why an event went into loomwatch_unapplied.
type Aside struct {
	Sequence int64  `json:"sequence"`
	Reason   string `json:"reason"`
}

func newResult(spec Spec, job Job) Result {
	// Empty lists, because null means unknown.
	return Result{
		Target: spec.String(), DryRun: job.DryRun, Reasons: []Aside{}, Failures: []DeliveryError{},
		Unread: model.Ranges{}, Gaps: model.Ranges{}, Accepted: model.Ranges{},
	}
}

func (r *Result) addGaps(gaps ...model.Range) {
	if len(gaps) > 0 {
		r.Gaps = r.Gaps.Plus(gaps...)
	}
}

// count adds a committed batch to the result.
func (r *Result) count(b *batch, o outcome) {
	var held model.Ranges
	for _, c := range b.claims {
		stale := o.stale.Contains(c.sequence)
		switch {
		case b.recovered:
			r.Recovered++
		case c.fate == superseded:
			r.Superseded++
		case c.fate == ping:
			r.Pings++
		case stale:
			r.Stale++
		case c.fate == unusable:
			r.SetAside++
		default:
			r.Applied++
		}
		if c.fate != superseded && (c.fate != unusable || stale) {
			held = held.Extended(c.sequence)
		}
	}
	for _, c := range b.aside {
		if len(r.Reasons) < maxExamples && !o.stale.Contains(c.sequence) {
			r.Reasons = append(r.Reasons, Aside{c.sequence, c.reason})
		}
	}
	r.Accepted = r.Accepted.Plus(held...)
	r.addGaps(o.gaps...)
	r.CursorAfter = new(o.next.cursor.sequence)
}

// Plus adds a later pass to the totals. What describes a state comes from that pass.
func (r Result) Plus(pass Result) Result {
	pass.Created = pass.Created || r.Created
	pass.Applied += r.Applied
	pass.Stale += r.Stale
	pass.Superseded += r.Superseded
	pass.Pings += r.Pings
	pass.SetAside += r.SetAside
	pass.Recovered += r.Recovered
	pass.Resent += r.Resent
	pass.Failed += r.Failed
	pass.Earlier += r.Earlier
	pass.Overlapping += r.Overlapping
	pass.Integration, pass.Replies = cmp.Or(pass.Integration, r.Integration), r.Replies.with(pass.Replies...)
	pass.MayDrop, pass.LeftBehind = r.MayDrop.Plus(pass.MayDrop...), r.LeftBehind.Plus(pass.LeftBehind...)
	pass.LaterDelivered = pass.MayDrop.Len()
	pass.Reasons, pass.Failures = examples(r.Reasons, pass.Reasons), examples(r.Failures, pass.Failures)
	pass.Gaps, pass.Accepted = r.Gaps.Plus(pass.Gaps...), r.Accepted.Plus(pass.Accepted...)
	pass.CursorBefore, pass.CursorAfter = cmp.Or(r.CursorBefore, pass.CursorBefore), cmp.Or(pass.CursorAfter, r.CursorAfter)
	return pass
}

func examples[T any](first, more []T) []T {
	return append(first, more[:min(len(more), maxExamples-len(first))]...)
}
