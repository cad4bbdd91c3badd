package model

import "time"

// ActionKind is what someone did about an event.
type ActionKind string

// The kinds of action. Their spelling is stored in archives.
const (
	Acked    ActionKind = "ack"      // acknowledged by a person
	Unacked  ActionKind = "unack"    // an acknowledgement taken back
	Resent   ActionKind = "resent"   // accepted by the webhook target
	Received ActionKind = "received" // applied to a store marked as the receiver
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

// Acked is the sequences whose acknowledgement stands.
func (s *Snapshot) Acked() (acked Ranges) {
	for _, a := range s.Actions {
		switch a.Kind {
		case Acked:
			acked = acked.Plus(a.Sequences...)
		case Unacked:
			acked = acked.Minus(a.Sequences)
		default:
		}
	}
	return acked
}

// Cleared is the sequences that no longer count towards the verdict.
func (s *Snapshot) Cleared() Ranges {
	var handled []Range
	for _, a := range s.Actions {
		if a.Kind == Resent || a.Kind == Received {
			handled = append(handled, a.Sequences...)
		}
	}
	return s.Acked().Plus(handled...)
}

// Alarming is the sequences that an acknowledgement would silence: events at
// risk, other open ones past the warning age, and new gaps.
func (a *Assessment) Alarming() Ranges {
	var late Ranges
	for i := range a.Exposures {
		if x := &a.Exposures[i]; a.stuck(x) {
			late = late.Extended(x.Sequence)
		}
	}
	return late.Plus(a.Risk.Sequences...).Plus(a.NewGaps...)
}

// ActionsOn lists what was done about one event, oldest first.
func (s *Snapshot) ActionsOn(seq int64) []Action {
	var actions []Action
	for _, a := range s.Actions {
		if a.Sequences.Contains(seq) {
			actions = append(actions, a)
		}
	}
	return actions
}
