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
	var steps []marking // one for each run of either kind
	var last ActionKind
	for i := range actions {
		a := &actions[i]
		if a.Kind != kind && a.Kind != undoing {
			continue
		}
		if a.Kind != last {
			steps, last = append(steps, marking{}), a.Kind
		}
		if step := &steps[len(steps)-1]; a.Kind == kind {
			step.added = append(step.added, a.Sequences...)
		} else {
			step.removed = append(step.removed, a.Sequences...)
		}
	}
	return combine(steps).added
}

// marking is what some actions do to a set: they remove sequences, and then add others.
type marking struct{ removed, added Ranges }

// combine works by halves. One step after another, each of thousands of undoings would
// go through the whole set.
func combine(steps []marking) marking {
	switch len(steps) {
	case 0:
		return marking{}
	case 1:
		return marking{RangesOf(steps[0].removed...), RangesOf(steps[0].added...)}
	}
	first, then := combine(steps[:len(steps)/2]), combine(steps[len(steps)/2:])
	return marking{first.removed.Plus(then.removed...), first.added.Minus(then.removed).Plus(then.added...)}
}
