package monitor

import (
	"cmp"
	"context"
	"errors"
	"time"

	"loomwatch/model"
	"loomwatch/model/index"
	"loomwatch/model/query"
	"loomwatch/model/state"
)

// NightQuestion is a query about nights.
type NightQuestion struct {
	*query.Query
	At model.Stamp // a past moment, or 0
	// Usual is the nights meant where the query has no night: term. The zero Span is
	// those from that moment's tonight on.
	Usual model.Span
	// Reading is the values to be shown, besides those that the query needs.
	Reading state.Reading
	// MatchesOnly is as in query.NightFilter.
	MatchesOnly bool

	// These two are as in state.Scope.
	only        []model.Type
	allBookings bool
}

// FoundNights is the answer to it.
type FoundNights struct {
	*query.Nights
	Filter *query.NightFilter
	Reader index.Reader
}

func (q NightQuestion) bind(s *index.Snapshot, atRisk model.Ranges) (*query.NightFilter, error) {
	if q.Usual.Count == 0 {
		q.Usual = state.From(model.Tonight(cmp.Or(q.At.Time(), s.Clock(time.Now()))))
	}
	filter, err := q.BindNights(s, atRisk, q.Usual, q.At)
	if err != nil {
		return nil, Usage(err)
	}
	return filter, nil
}

func (q NightQuestion) answer(ctx context.Context, s *index.Snapshot, r index.Reader, atRisk model.Ranges) (*FoundNights, error) {
	filter, err := q.bind(s, atRisk)
	if err != nil {
		return nil, err
	}
	filter.Only, filter.AllBookings, filter.MatchesOnly = q.only, q.allBookings, q.MatchesOnly
	nights, err := filter.Search(ctx, r, q.Reading)
	return &FoundNights{nights, filter, r}, usageIfMistyped(err)
}

// usageIfMistyped marks a mistake in the query that only the search could find.
func usageIfMistyped(err error) error {
	if _, mistyped := errors.AsType[*query.Error](err); mistyped {
		return Usage(err)
	}
	return err
}

// Nights answers a question from the events in the view.
func (v *View) Nights(ctx context.Context, q NightQuestion) (*FoundNights, error) {
	return q.answer(ctx, v.Snapshot, v.archive, v.Risk.Sequences)
}

// FetchNights answers a question after reading what it needs.
func (m *Monitor) FetchNights(ctx context.Context, q NightQuestion) (*FoundNights, error) {
	if err := m.readForNights(ctx, q); err != nil {
		return nil, err
	}
	if q.UsesRisk() {
		return m.View().Nights(ctx, q)
	}
	a, _ := m.source()
	return q.answer(ctx, a.Snapshot(), a, nil)
}

func (m *Monitor) readForNights(ctx context.Context, q NightQuestion) error {
	if m.follower == nil {
		return nil
	}
	began := time.Now()
	if err := m.readHead(ctx); err != nil {
		return err
	}
	// What is read can narrow what else is needed: it may show an alias's id.
	for done := false; !done; {
		filter, err := q.bind(m.Snapshot(), nil)
		if err != nil {
			return err
		}
		for _, scope := range filter.Scopes() {
			if done, err = m.readFor(ctx, viewsApart, needOf(scope)); err != nil {
				return err
			}
			if !done {
				break
			}
		}
	}
	return m.read(ctx, m.statusNeed(model.Everything, began))
}
