package model

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

// Nightly is the payload of a windowed event, split by night.
type Nightly struct {
	Dates   []Value // one entry of dates[] per night of the window, in night order
	Context Value   // the rest of data, with every value spelled as it was
}

// Nightly splits the payload. It fails unless dates[] matches the window night
// for night, in any order.
func (e *Event) Nightly() (Nightly, error) {
	if e.Nights.Count == 0 {
		return Nightly{}, errors.New("it has no usable window")
	}
	n := Nightly{Dates: make([]Value, e.Nights.Count), Context: Value("{")}
	var problem error
	found := 0
	readEntry := func(s *scanner) {
		var date Value
		entry := s.object(func(name []byte) {
			if v := s.value(); string(name) == "date" {
				date = v
			}
		})
		switch night, ok := ParseNight(date.Text()); {
		case !ok:
			problem = errors.New("an entry of dates[] has no valid date")
		case !e.Nights.Contains(night):
			problem = fmt.Errorf("dates[] has %s, which is outside the window", night)
		case n.Dates[night-e.Nights.First] != nil:
			problem = fmt.Errorf("dates[] has %s twice", night)
		default:
			n.Dates[night-e.Nights.First] = entry
			found++
		}
	}
	_ = scan(e.Data, func(s *scanner) {
		s.object(func(name []byte) {
			if string(name) == "dates" {
				clear(n.Dates) // of two, the last wins
				problem, found = nil, 0
				s.array(func() { readEntry(s) })
				return
			}
			if len(n.Context) > 1 {
				n.Context = append(n.Context, ',')
			}
			n.Context, _ = jsontext.AppendQuote(n.Context, name)
			n.Context = append(append(n.Context, ':'), s.value()...)
		})
	})
	n.Context = append(n.Context, '}')
	if problem == nil && found != e.Nights.Count {
		problem = fmt.Errorf("dates[] has %d of the window's %d nights", found, e.Nights.Count)
	}
	return n, problem
}
