package query

import (
	"context"
	"iter"
	"slices"

	"loomwatch/model"
	"loomwatch/model/index"
	"loomwatch/model/state"
)

// nights is what the night: terms allow. Without a positive one, they narrow otherwise.
func (q *Query) nights(otherwise model.Span) model.Ranges {
	if q.NamesNights() {
		otherwise = state.AllNights
	}
	allowed := model.RangesOf(otherwise.AsRange())
	for _, t := range q.terms {
		switch {
		case t.asksFor(fieldNight):
			allowed = allowed.Intersect(t.ranges)
		case t.field == fieldNight:
			allowed = allowed.Minus(t.ranges)
		}
	}
	return allowed
}

func spanOf(nights model.Ranges) model.Span {
	if len(nights) == 0 {
		return model.Span{}
	}
	return model.Between(model.Night(nights[0].From), model.Night(nights.Max()))
}

// NightFilter is a query bound to one snapshot, as a question about nights.
type NightFilter struct {
	// These two are as in state.Scope. The caller may set them.
	Only        []model.Type
	AllBookings bool
	// MatchesOnly says that the caller will ask which nights match, and not what they hold.
	MatchesOnly bool

	// Filter has the whole query, for its notes.
	*Filter
	// Properties is those that the query allows, in order; nil for any.
	Properties []int64
	Nights     model.Ranges

	at    model.Stamp
	words nightWords
	// sources has the terms about events. A night meets them if an event that gives it
	// one of its values or stays does, or one that took a former stay away.
	// It is nil without such terms.
	sources *Filter
}

// BindNights is Bind for a question about nights as of a moment, or 0 for the present.
// Unless night: says otherwise, they are the usual ones.
func (q *Query) BindNights(s *index.Snapshot, atRisk model.Ranges, usual model.Span, at model.Stamp) (*NightFilter, error) {
	whole, err := q.Bind(s, atRisk)
	if err != nil {
		return nil, err
	}
	whole.hidden = kinds{} // superseded events hold no night, so nothing is hidden
	f := &NightFilter{Filter: whole, Nights: whole.query.nights(usual), at: at}
	aboutEvents := &Query{now: q.now}
	f.words, aboutEvents.text = q.text.splitByNight()
	if len(f.Nights) == 0 {
		whole.notes = append(whole.notes, q.noNight)
	}
	for _, t := range q.terms {
		switch t.field {
		case fieldNight:
		case fieldProperty, fieldCluster:
			ids, _ := whole.resolve(t) // Bind has checked it
			f.narrowProperties(ids, t.negated)
		default:
			aboutEvents.terms = append(aboutEvents.terms, t)
		}
	}
	if !aboutEvents.Empty() {
		f.sources, err = aboutEvents.Bind(s, atRisk)
	}
	if f.sources != nil {
		f.sources.kinds = f.sources.kinds.or(f.sources.hidden) // at a past moment they do
	}
	return f, err
}

func (f *NightFilter) narrowProperties(ids []int64, negated bool) {
	switch {
	case f.Properties == nil && !negated:
		f.Properties = append([]int64{}, ids...)
		return
	case f.Properties == nil:
		f.Properties = append([]int64{}, propertiesWhere(f.snapshot, func(*model.Identity) bool { return true })...)
	}
	f.Properties = slices.DeleteFunc(f.Properties, func(id int64) bool { return slices.Contains(ids, id) == negated })
}

// Scopes says what to read from the API: the properties' whole history, and every
// booking, since one can leave by way of another property's event.
func (f *NightFilter) Scopes() []Scope {
	if f.unresolved || len(f.properties) == 0 {
		return []Scope{{Range: model.Everything}}
	}
	return []Scope{{Properties: f.properties, Range: model.Everything}, {Types: []model.Type{model.Booking}, Range: model.Everything}}
}

// Nights is the answer to a question about nights.
type Nights struct {
	*state.Grid
	sources     *Result                 // nil without terms about events
	matches     map[int64][]model.Night // by property, in order
	undecided   map[int64][]model.Night // the same, of those that lack a value
	asked       model.Ranges
	aboutEvents bool // so a night that no event covers is known not to match
	// Count is the nights that match.
	Count int
	// Unknown is those that may or may not: they lack a value that the query asks about or,
	// within a night: range that has two ends or where a stay was pruned, no event covers them.
	Unknown int64
}

// Search finds the nights, and reads their values as far as the query and also need.
func (f *NightFilter) Search(ctx context.Context, r index.Reader, also state.Reading) (*Nights, error) {
	if err := f.checkFields(ctx, r); err != nil {
		return nil, err
	}
	var sources *Result
	if f.sources != nil {
		var err error
		if sources, err = f.sources.Search(ctx, r, nil, nil); err != nil {
			return nil, err
		}
	}
	reading := f.query.conditions.reading().Plus(f.words.reading()).Plus(also)
	g, err := state.NewGrid(ctx, f.snapshot, f.gridScope(reading))
	if err != nil {
		return nil, err
	}
	if err := g.Read(ctx, r, reading); err != nil {
		return nil, err
	}
	ids := g.PropertyIDs()
	tallies := make([]tally, len(ids))
	err = model.Parallel(ctx, len(ids), func(i int) error {
		tallies[i] = f.judge(g, ids[i], sources)
		return nil
	})
	found := &Nights{Grid: g, sources: sources, matches: map[int64][]model.Night{}, undecided: map[int64][]model.Night{}, asked: f.Nights}
	found.aboutEvents = f.sources != nil
	bounded := f.bounded()
	if bounded {
		found.Unknown = f.Nights.Len() * int64(max(len(ids), len(f.Properties)))
	}
	for i, t := range tallies {
		found.matches[ids[i]], found.undecided[ids[i]] = t.matches, t.undecided
		found.Count, found.Unknown = found.Count+len(t.matches), found.Unknown+int64(len(t.undecided))
		if bounded {
			found.Unknown -= t.covered
		} else {
			found.Unknown += f.uncoveredInDoubt(g, ids[i])
		}
	}
	return found, err
}

// bounded reports whether every night that is asked about counts, covered or not.
func (f *NightFilter) bounded() bool {
	nights := spanOf(f.Nights).Count
	return nights > 0 && nights <= model.MaxNights && f.sources == nil
}

// gridScope leaves out of the grid what neither the query nor the caller will look at.
func (f *NightFilter) gridScope(reading state.Reading) state.Scope {
	scope := state.Scope{Properties: f.Properties, Nights: spanOf(f.Nights), At: f.at, Only: f.Only, AllBookings: f.AllBookings}
	if f.MatchesOnly && f.sources == nil && !reading.Stays && !f.query.usesDoubleBooking() {
		// Within bounds, a night that lacks the values asked about is unknown whatever else covers it.
		scope.Only = reading.WindowTypes()
		scope.MarkOthers = !f.bounded() || len(scope.Only) == 0
	}
	return scope
}

// tally is the answer for one property.
type tally struct {
	matches, undecided []model.Night
	covered            int64
}

func (f *NightFilter) judge(g *state.Grid, id int64, sources *Result) (t tally) {
	var night state.Night
	var d decoder
	for night = range g.NightsOf(id) {
		if !f.Nights.Contains(int64(night.Date)) {
			continue
		}
		t.covered++
		if sources != nil && !slices.ContainsFunc(night.Sequences(), sources.Contains) {
			continue
		}
		switch min(f.query.conditions.hold(&night), f.words.hold(&night, &d)) {
		case state.Yes:
			t.matches = append(t.matches, night.Date)
		case state.Unknown:
			t.undecided = append(t.undecided, night.Date)
		}
	}
	return t
}

// uncoveredInDoubt counts the nights of a property that no event covers any more, and that a
// pruned stay may make match.
func (f *NightFilter) uncoveredInDoubt(g *state.Grid, id int64) (n int64) {
	if f.sources != nil || !f.query.usesDoubleBooking() && len(f.query.guests) == 0 {
		return 0
	}
	for date := range g.Pruned {
		night := g.Night(id, date)
		if !night.Covered() && f.Nights.Contains(int64(date)) && f.query.conditions.hold(&night) == state.Unknown {
			n++
		}
	}
	return n
}

// Of lists a property's matching nights, in order.
func (n *Nights) Of(property int64) []model.Night { return n.matches[property] }

// Matches reports whether a night is among them.
func (n *Nights) Matches(property int64, date model.Night) bool {
	_, found := slices.BinarySearch(n.matches[property], date)
	return found
}

// Answer is Matches, but tells a night that may match from one that does not.
func (n *Nights) Answer(property int64, date model.Night) state.Truth {
	if n.Matches(property, date) {
		return state.Yes
	}
	_, undecided := slices.BinarySearch(n.undecided[property], date)
	if night := n.Night(property, date); undecided || !night.Covered() && !n.aboutEvents && n.asked.Contains(int64(date)) {
		return state.Unknown
	}
	return state.No
}

// MatchesSource reports whether an event meets the query's terms about events.
func (n *Nights) MatchesSource(sequence int64) bool {
	return n.sources == nil || n.sources.Contains(sequence)
}

// All yields the matching nights, by property id and date.
func (n *Nights) All() iter.Seq[state.Night] {
	return func(yield func(state.Night) bool) {
		for _, id := range n.PropertyIDs() {
			for _, date := range n.matches[id] {
				if !yield(n.Night(id, date)) {
					return
				}
			}
		}
	}
}
