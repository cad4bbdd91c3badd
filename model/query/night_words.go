package query

import (
	"slices"

	"loomwatch/model"
	"loomwatch/model/state"
)

// nightWords are the clauses that stand for a night's value, such as stop-sell and ₹4,500.
// An event has many nights, so a question about nights asks them of each.
type nightWords []clause

// splitByNight parts an expression into those and the text that is about whole events.
func (e expression) splitByNight() (words nightWords, rest expression) {
	for _, c := range e {
		if slices.ContainsFunc(c.needles, func(n needle) bool { return n.field != "" }) {
			words = append(words, c)
		} else {
			rest = append(rest, c)
		}
	}
	return words, rest
}

func (w nightWords) reading() state.Reading {
	if len(w) == 0 {
		return state.Reading{}
	}
	return state.Reading{Stays: true}.With(model.WindowTypes[:]...)
}

// hold looks for the words in the night's own values and stays.
func (w nightWords) hold(night *state.Night, d *decoder) state.Truth {
	if len(w) == 0 {
		return state.Yes
	}
	var own []byte
	for _, kind := range model.WindowTypes {
		own = append(own, night.Data(kind)...)
	}
	for _, stay := range night.Stays {
		own = append(own, stay.Newest.Context...)
	}
	text, _ := d.decode(own)
	truth := state.Yes
	for _, c := range w {
		found := state.No
		for _, n := range c.needles {
			found = max(found, n.onNight(night, text))
		}
		if c.negated {
			found = found.Not()
		}
		truth = min(truth, found)
	}
	return truth
}

// onNight is unknown where no event gives the night the needle's field.
func (n needle) onNight(night *state.Night, text []byte) state.Truth {
	given := func(kind model.Type) bool { return !night.Data(kind).Field(n.field).Missing() }
	switch {
	case n.in(text):
		return state.Yes
	case n.field == "" || slices.ContainsFunc(typesWith(n.field), given):
		return state.No
	}
	return state.Unknown
}
