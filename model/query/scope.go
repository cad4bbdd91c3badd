package query

import (
	"iter"
	"slices"

	"loomwatch/model"
	"loomwatch/model/index"
)

// Scope is what must be read from the API to answer a query: at least its
// matches, and often more.
type Scope struct {
	Properties []int64      // nil for any
	Types      []model.Type // nil for any
	Range      model.Range  // empty when nothing can match
}

// disorder is how many seconds occurred_at may run against the sequence, as it
// does when several of Doorloom's workers build events at once.
const disorder = 5 * 60

// Scope says what to read. It narrows as more is held, so it is worth binding
// the query again after reading.
func (f *Filter) Scope() Scope {
	switch {
	case f.unresolved || f.query.usesDoubleBooking():
		// An event of any type or time may be the one that shows the name, or moves a stay.
		return Scope{Range: model.Everything}
	case f.impossible():
		return Scope{Range: model.Nothing}
	}
	// A cluster sets no properties, since unread events may show more members.
	scope := Scope{Properties: slices.Clone(f.properties), Types: f.types(), Range: hull(f.sequences).Intersect(f.periodRange())}
	if f.query.UsesRisk() {
		// Risk depends on later events, and a booking's may be under another property.
		scope.Range.To = model.Everything.To
		if f.allows(model.Booking) {
			scope.Properties = nil
		}
	}
	if f.awaitsBooking() {
		scope.Properties, scope.Range = nil, model.Everything
	}
	return scope
}

func (f *Filter) allows(t model.Type) bool { return slices.Contains(f.kinds[t][:], true) }

func (f *Filter) types() []model.Type {
	if f.allows(model.OtherType) {
		return nil // the API can only be asked for types by name
	}
	return slices.DeleteFunc(slices.Clone(model.Types), func(t model.Type) bool { return !f.allows(t) })
}

// awaitsBooking reports whether the query asks for a booking not seen yet. Its
// external id may appear only in events that the other terms leave out.
func (f *Filter) awaitsBooking() bool {
	unseen := func(name string) bool { return !holdsBooking(f.snapshot, BookingKeys(f.snapshot, name)) }
	return slices.ContainsFunc(f.query.terms, func(t term) bool { return t.asksFor(fieldBooking) && slices.ContainsFunc(t.words, unseen) })
}

// periodRange turns the period into sequences: those between the held events
// that are clearly before it and those that are clearly after it.
func (f *Filter) periodRange() model.Range {
	period, r := f.period(), model.Everything
	if seq := lastOutside(slices.All(f.snapshot.Blocks), slices.All, func(at int64) bool { return at < period.From-disorder }); seq != 0 {
		r = model.Above(seq)
	}
	if seq := lastOutside(slices.Backward(f.snapshot.Blocks), slices.Backward,
		func(at int64) bool { return at > period.To+disorder }); seq != 0 {
		r.To = min(r.To, seq-1)
	}
	return r
}

// lastOutside walks from one end of the archive for as long as events are
// outside the period, and gives the last sequence it passed, or 0.
func lastOutside(blocks iter.Seq2[int, *index.Block], walk func([]index.Header) iter.Seq2[int, index.Header],
	outside func(int64) bool) (seq int64) {
	var passed, boundary *index.Block
	for _, b := range blocks {
		if b.Newest == 0 {
			continue
		}
		if !outside(int64(b.Oldest)) || !outside(int64(b.Newest)) {
			boundary = b
			break
		}
		passed = b
	}
	for _, b := range []*index.Block{passed, boundary} {
		if b == nil {
			continue
		}
		for i, h := range walk(b.Headers) {
			if h.At == 0 {
				continue
			}
			if !outside(int64(h.At)) {
				return seq
			}
			seq = b.Entry(i).Sequence
		}
	}
	return seq
}
