package query

import (
	"slices"
	"strings"

	"loomwatch/model"
	"loomwatch/model/state"
)

// condition is a term about the values of a night, which headers can't answer.
type condition struct {
	typed   string
	meaning string        // of a comparison, in the feed's own names
	field   string        // of dates[], for a comparison
	reads   state.Reading // what a grid must read to answer it
	about   []model.Type  // the types of event that can meet it; nil for any
	holds   func(subject) state.Truth
}

// subject is what conditions are asked of: a night as it stands, or one night of an event.
type subject interface {
	Data(kind model.Type) model.Value
	Closed() state.Truth
	DoubleBooked() state.Truth
	// HasGuest says whether some stay's guest is the one meant.
	HasGuest(meant func(model.BookingDetails) bool) state.Truth
}

// conditions must all hold.
type conditions []condition

func (all conditions) hold(s subject) state.Truth {
	truth := state.Yes
	for _, c := range all {
		truth = min(truth, c.holds(s))
		if truth == state.No {
			break
		}
	}
	return truth
}

func (all conditions) reading() (r state.Reading) {
	for _, c := range all {
		r = r.Plus(c.reads)
	}
	return r
}

// isCondition reports whether the term is one of them.
func (t token) isCondition() bool {
	return t.operator != "" || t.field == fieldGuest || t.field == fieldIs && slices.ContainsFunc(t.texts(), isNightFlag)
}

func isNightFlag(word string) bool {
	return strings.EqualFold(word, isClosed) || strings.EqualFold(word, isDoubleBooked)
}

func parseCondition(t term) (c condition, err error) {
	switch {
	case t.operator != "":
		c, err = parseComparison(t)
	case t.field == fieldGuest:
		c, err = parseGuest(t)
	default:
		c, err = parseNightFlags(t)
	}
	c.typed = t.typed
	if holds := c.holds; t.negated {
		c.holds = func(s subject) state.Truth { return holds(s).Not() }
	}
	return c, err
}

func parseNightFlags(t term) (condition, error) {
	var closed, doubleBooked bool
	for _, word := range t.texts() {
		if !isNightFlag(word) {
			const why = "closed and double-booked are about a night, and the other flags about an event, so a comma can't join them"
			return condition{}, &Error{Term: t.typed, Message: why}
		}
		closed, doubleBooked = closed || strings.EqualFold(word, isClosed), doubleBooked || strings.EqualFold(word, isDoubleBooked)
	}
	c := condition{reads: state.Reading{}.With(model.Availability)}
	if closed {
		c.reads = c.reads.With(model.Restrictions)
	}
	if !doubleBooked {
		c.about = []model.Type{model.Availability, model.Restrictions}
	}
	c.holds = func(s subject) (truth state.Truth) {
		if closed {
			truth = s.Closed()
		}
		if doubleBooked {
			truth = max(truth, s.DoubleBooked())
		}
		return truth
	}
	return c, nil
}

// usesDoubleBooking reports whether a match depends on other events than the one that matches.
func (q *Query) usesDoubleBooking() bool {
	return slices.ContainsFunc(q.conditions, func(c condition) bool { return c.about == nil })
}
