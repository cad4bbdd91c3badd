package model

import (
	"cmp"
	"slices"
)

// MaxExamples is how many set-aside or failed events an ApplyResult describes.
const MaxExamples = 10

// ApplyResult is what a run of apply did, or in a dry run would do. It is valid
// beside an error too, and then counts only what was committed or sent.
type ApplyResult struct {
	Target      string       `json:"target"`
	Integration *Integration `json:"integration"` // nil if no event names it
	DryRun      bool         `json:"dry_run"`
	Superseded  int64        `json:"superseded"`

	Warnings []string `json:"warnings"` // what fell short without stopping the run

	// What its wording depends on.
	ToHandler bool `json:"-"`
	Receiver  bool `json:"-"` // the target is the production application's
	FromFiles bool `json:"-"` // so nothing is recorded, and no other event is known

	// A store.
	Created   bool    `json:"created"` // it had none of our tables before
	Applied   int64   `json:"applied"` // newer than the store for at least one key
	Stale     int64   `json:"stale"`
	Pings     int64   `json:"pings"` // they have no keys, so they are neither
	SetAside  int64   `json:"set_aside"`
	Reasons   []Aside `json:"set_aside_reasons"` // the first few
	Recovered int64   `json:"recovered"`         // taken back out of loomwatch_unapplied

	// A webhook handler.
	Resent         int64            `json:"resent"` // accepted, not verified
	Failed         int64            `json:"failed"`
	Failures       []HandlerFailure `json:"failures"` // the first few
	Replies        HandlerReplies   `json:"replies"`  // each event's last answer
	Unsigned       bool             `json:"unsigned"`
	Rate           float64          `json:"-"`               // the most requests a second
	Earlier        int64            `json:"earlier"`         // needed events added before the chosen ones
	Overlapping    int64            `json:"overlapping"`     // later events added to the chosen ones
	MayDrop        Ranges           `json:"may_drop"`        // by a handler with one sequence per property
	LaterDelivered int64            `json:"later_delivered"` // their number
	LeftBehind     Ranges           `json:"left_behind"`     // needed events at or before After
	Unread         Ranges           `json:"unread"`          // history that could not be searched for events to add
	Unsent         Ranges           `json:"-"`               // chosen or added events that the run did not get past

	Gaps         Ranges `json:"gaps"`          // passed in this run, by AcceptGap or a store's After
	StoppedAt    *Range `json:"stopped_at"`    // the gap that ended the run
	CursorBefore *int64 `json:"cursor_before"` // nil while the target has none, or it can't be read
	CursorAfter  *int64 `json:"cursor_after"`
	Accepted     Ranges `json:"accepted"` // what the handler accepted or the store now holds; empty in a dry run
}

// Aside is why an event went into loomwatch_unapplied.
type Aside struct {
	Sequence int64  `json:"sequence"`
	Reason   string `json:"reason"`
}

// HandlerFailure is an event that a webhook handler did not accept.
type HandlerFailure struct {
	Sequence int64  `json:"sequence"`
	Status   *int   `json:"status"` // nil when no reply came
	Reply    string `json:"reply"`  // the start of the body, unescaped, or why there is none
}

// Plus adds a later pass to the totals. What describes a state comes from that pass.
func (r ApplyResult) Plus(pass ApplyResult) ApplyResult {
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
	pass.Integration, pass.Replies = cmp.Or(pass.Integration, r.Integration), r.Replies.Plus(pass.Replies...)
	pass.MayDrop, pass.LeftBehind = r.MayDrop.Plus(pass.MayDrop...), r.LeftBehind.Plus(pass.LeftBehind...)
	pass.Warnings = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Warnings, pass.Warnings))))
	pass.LaterDelivered = pass.MayDrop.Len()
	pass.Reasons, pass.Failures = examples(r.Reasons, pass.Reasons), examples(r.Failures, pass.Failures)
	pass.Gaps, pass.Accepted = r.Gaps.Plus(pass.Gaps...), r.Accepted.Plus(pass.Accepted...)
	pass.CursorBefore = cmp.Or(r.CursorBefore, pass.CursorBefore)
	pass.CursorAfter = cmp.Or(pass.CursorAfter, r.CursorAfter)
	return pass
}

func examples[T any](first, more []T) []T {
	return append(first, more[:min(len(more), MaxExamples-len(first))]...)
}

// HandlerReply is one answer of a handler, and how many events got it.
type HandlerReply struct {
	Status int    `json:"status"`
	Body   string `json:"body"` // its start, unescaped
	Count  int64  `json:"count"`
}

// OtherBodies is the Body of the replies that are counted together. A handler that
// quotes each event's id would otherwise make the tally as long as the run.
const OtherBodies = "…"

const MaxDistinctReplies = 20

// HandlerReplies is a tally, the commonest first.
type HandlerReplies []HandlerReply

// Plus adds replies to the tally.
func (tally HandlerReplies) Plus(more ...HandlerReply) HandlerReplies {
	tally = slices.Clone(tally)
	for _, reply := range more {
		same := func(r HandlerReply) bool { return r.Status == reply.Status && r.Body == reply.Body }
		if len(tally) >= MaxDistinctReplies && !slices.ContainsFunc(tally, same) {
			reply.Body = OtherBodies
		}
		if i := slices.IndexFunc(tally, same); i >= 0 {
			tally[i].Count += reply.Count
		} else {
			tally = append(tally, reply)
		}
	}
	slices.SortStableFunc(tally, func(a, b HandlerReply) int { return cmp.Compare(b.Count, a.Count) })
	return tally
}
