package query

import (
	"fmt"
	"math"
	"slices"

	"loomwatch/model"
	"loomwatch/model/index"
)

// Notes gives, as sentences, the reasons why the result may be empty or short.
// They quote feed text, which the caller must make safe to show.
func (f *Filter) Notes() []string {
	var notes []string
	for _, note := range slices.Concat(f.notes, []func() string{f.contradiction, f.groupedSequence, f.unknownStatuses, f.HiddenSuperseded}) {
		if text := note(); text != "" && !slices.Contains(notes, text) {
			notes = append(notes, text)
		}
	}
	return notes
}

func (f *Filter) note(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	f.notes = append(f.notes, func() string { return text })
}

// contradiction catches terms that no event can satisfy together.
func (f *Filter) contradiction() string {
	if !f.impossible() {
		return ""
	}
	for _, name := range []string{fieldType, fieldStatus, fieldProperty, fieldSeq} {
		var values []string
		repeats := 0
		for _, t := range f.query.terms {
			if t.asksFor(name) {
				values = append(values, t.texts()...)
				repeats++
			}
		}
		if repeats > 1 {
			return fmt.Sprintf("No event can match all of these terms at once. For either one, write %s.", spell(name, values...))
		}
	}
	if f.period().Len() == 0 {
		return "The period is empty: it ends before it starts."
	}
	return "No event can match all of these terms at once."
}

func (f *Filter) impossible() bool {
	return f.kinds == kinds{} || len(f.sequences) == 0 || f.properties != nil && len(f.properties) == 0 || f.period().Len() == 0
}

// period is the Unix seconds that the positive since: and until: terms allow.
func (f *Filter) period() model.Range {
	period := model.Range{From: 1, To: math.MaxUint32}
	for _, t := range f.query.terms {
		if t.asksFor(fieldSince) || t.asksFor(fieldUntil) {
			period = period.Intersect(hull(t.ranges))
		}
	}
	return period
}

func (f *Filter) groupedSequence() string {
	for _, t := range f.query.terms {
		// In seq:100,200 the comma is most likely meant.
		if number, grouped := t.groupedSequences(); grouped && len(t.values[0].text) != 3 {
			return fmt.Sprintf("In %s a comma means or. For one number, write %s.", t.typed, t.with(fieldSeq, number))
		}
	}
	return ""
}

// noNight explains night: terms that leave no date between them.
func (q *Query) noNight() string {
	var values []string
	repeats := 0
	for _, t := range q.terms {
		if t.asksFor(fieldNight) {
			values, repeats = append(values, t.texts()...), repeats+1
		}
	}
	if repeats < 2 {
		return "The night: terms leave no date."
	}
	return fmt.Sprintf("No night can match all of these terms at once. For either one, write %s.", spell(fieldNight, values...))
}

// unknownStatuses says so when the query asks about delivery, and events have no status to answer with.
func (f *Filter) unknownStatuses() string {
	if !slices.ContainsFunc(f.query.terms, term.needsStatus) {
		return ""
	}
	var unknown int64
	for _, b := range f.blocks() {
		for _, counts := range b.Counts {
			unknown += int64(counts[model.NoStatus])
		}
	}
	if unknown == 0 {
		return ""
	}
	return fmt.Sprintf("The status of %s is unknown: bare envelopes do not say whether they were delivered.", model.Count(unknown, "event"))
}

func (t term) needsStatus() bool {
	return slices.ContainsFunc(t.words, func(word string) bool {
		return t.field == fieldStatus && word != anyStatus && word != model.NoStatus.String() ||
			t.field == fieldIs && (word == isAtRisk || word == isOpen)
	})
}

// HidesSuperseded reports whether superseded events of a range were left out, which pass the
// terms that headers can answer.
func (f *Filter) HidesSuperseded(within model.Range) bool {
	return slices.ContainsFunc(f.snapshot.BlocksIn(hull(f.sequences).Intersect(within)), func(b *index.Block) bool {
		return f.narrow(b, and(f.hidden.in(b), inRanges(b, model.Ranges{within}))) != index.Bits{}
	})
}

// HiddenSuperseded is the note that superseded events were left out, or "" if none were.
func (f *Filter) HiddenSuperseded() string {
	switch {
	case !f.HidesSuperseded(model.Everything):
		return ""
	case f.query.HasText():
		return "Superseded events are not searched. Add status:any to include them."
	}
	return "Superseded events are hidden. Add status:any to include them."
}
