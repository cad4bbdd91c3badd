package model

import "time"

// ActionKind is what was done about an event.
type ActionKind string

// The kinds of action. Their spelling is stored in archives.
const (
	Acked        ActionKind = "ack"           // acknowledged by a person
	Unacked      ActionKind = "unack"         // an acknowledgement taken back
	Resent       ActionKind = "resent"        // accepted by the receiver's handler
	Sent         ActionKind = "sent"          // accepted by any other handler
	Received     ActionKind = "received"      // applied to the receiver's store
	Verified     ActionKind = "verified"      // a verify of the receiver found its values
	Withdrawn    ActionKind = "withdrawn"     // the receiver was seen to lack it after all, or a person said so
	SetAside     ActionKind = "set_aside"     // the receiver's store could not apply it
	AsideCleared ActionKind = "aside_cleared" // it is no longer set aside there
)

// Action is one entry of the hand-over log.
type Action struct {
	Kind      ActionKind
	Sequences Ranges // events, or a gap
	Who       string
	At        time.Time
	Note      string
	Target    string // without credentials
}

// Marked is the sequences that an action of one kind has named, and no later
// action of the undoing kind. A kind that can't be undone has "" for that.
func Marked(actions []Action, kind, undoing ActionKind) Ranges {
	var marked Ranges
	var added []Range // since the last undoing; sorting them once keeps thousands of actions cheap
	for _, a := range actions {
		switch a.Kind {
		case kind:
			added = append(added, a.Sequences...)
		case undoing:
			marked, added = marked.Plus(added...).Minus(a.Sequences), nil
		}
	}
	return marked.Plus(added...)
}
