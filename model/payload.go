package model

import (
	"errors"
	"fmt"
)

// Nightly is the payload of a windowed event, split by night.
type Nightly struct {
	Dates   []Value // one entry of dates[] per night of the window, in night order
	Context Value   // the rest of data, with every value spelled as it was
}

// Nightly splits the payload. It fails unless dates[] matches the window night
// for night, in any order.
func (e *Event) Nightly() (Nightly, error) { return new(splitter).nightlyOf(e) }

func (n *splitter) nightlyOf(e *Event) (Nightly, error) {
	if e.Nights.Count == 0 {
		return Nightly{}, errors.New("it has no usable window")
	}
	n.finish(e)
	if n.problem == nil && n.found != n.window.Count {
		n.problem = fmt.Errorf("dates[] has %d of the window's %d nights", n.found, n.window.Count)
	}
	return n.Nightly, n.problem
}

// finish splits the event's data, unless that was done, with the right window, as it was decoded.
func (n *splitter) finish(e *Event) {
	if n.window != e.Nights {
		_ = scan(e.Data, func(s *scanner) { n.data(s, e.Nights) })
	}
}

// NightlyOf is Nightly for an envelope whose window is known, in one pass. A night
// that dates[] lacks is nil.
func NightlyOf(envelope []byte, window Span) Nightly {
	var split splitter
	_ = scan(envelope, func(s *scanner) {
		s.object(func(name []byte) {
			if string(name) == "data" {
				split.data(s, window)
			} else {
				s.value()
			}
		})
	})
	return split.Nightly
}

// usualContext is room for the rest of most events' data, in bytes.
const usualContext = 96

type splitter struct {
	Nightly
	window  Span
	found   int
	problem error
	tally   *Tally // if set, takes each night's entry
}

func (n *splitter) data(s *scanner, window Span) Value {
	n.window, n.Dates, n.Context = window, make([]Value, window.Count), append(make(Value, 0, usualContext), '{')
	n.restart()
	data := s.object(func(name []byte) {
		if string(name) == "dates" {
			n.restart() // of two, the last wins
			s.array(func() { n.entry(s) })
			return
		}
		if len(n.Context) > 1 {
			n.Context = append(n.Context, ',')
		}
		n.Context = Member{name, s.value()}.appendTo(n.Context)
	})
	n.Context = append(n.Context, '}')
	return data
}

func (n *splitter) restart() {
	clear(n.Dates)
	n.problem, n.found = nil, 0
	if n.tally != nil {
		*n.tally = Tally{}
	}
}

func (n *splitter) entry(s *scanner) {
	var date Value
	var fields tallied
	entry := s.object(func(name []byte) {
		v := s.value()
		if string(name) == "date" {
			date = v
		} else if n.tally != nil {
			fields.take(name, v)
		}
	})
	switch night, ok := ParseNight(string(date.unquoted())); {
	case !ok:
		n.problem = errors.New("an entry of dates[] has no valid date")
	case !n.window.Contains(night):
		n.problem = fmt.Errorf("dates[] has %s, which is outside the window", night)
	case n.Dates[night-n.window.First] != nil:
		n.problem = fmt.Errorf("dates[] has %s twice", night)
	default:
		n.Dates[night-n.window.First] = entry
		n.found++
		if n.tally != nil {
			n.tally.add(&fields)
		}
	}
}
