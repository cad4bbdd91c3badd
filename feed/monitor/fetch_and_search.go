package monitor

import (
	"context"
	"time"

	"loomwatch/model"
	"loomwatch/model/index"
	"loomwatch/model/query"
)

// FetchAndSearch answers a query after reading what it needs. With a limit, only the
// newest matches are wanted, and reading stops once those are certain.
func (m *Monitor) FetchAndSearch(ctx context.Context, q *query.Query, limit int) (*Found, error) {
	if limit > 0 && m.follower != nil {
		return m.gatherNewest(ctx, q, limit)
	}
	return m.gatherAll(ctx, q, func(ctx context.Context, within model.Range, began time.Time) error {
		return m.read(ctx, m.statusNeed(within, began))
	})
}

// statusReader brings the open statuses of a range up to date for a command that began then.
type statusReader func(ctx context.Context, within model.Range, began time.Time) error

func (m *Monitor) gatherAll(ctx context.Context, q *query.Query, readStatuses statusReader) (*Found, error) {
	if m.follower == nil {
		return m.Search(ctx, q, nil)
	}
	began := time.Now()
	if err := m.readHead(ctx); err != nil {
		return nil, err
	}
	scope, err := m.scope(q)
	if err == nil {
		err = readStatuses(ctx, scope.Range, began)
	}
	// What is read can narrow the scope: it may show an alias's id, or an old time.
	for done := false; !done && err == nil; {
		if scope, err = m.scope(q); err == nil {
			done, err = m.readFor(ctx, viewsApart, needOf(scope))
		}
	}
	if err != nil {
		return nil, err
	}
	return m.Search(ctx, q, nil)
}

// gatherNewest works down from the head, through open statuses and unread history
// alike, until nothing is left of either above the oldest match that is wanted.
func (m *Monitor) gatherNewest(ctx context.Context, q *query.Query, limit int) (*Found, error) {
	began := time.Now()
	err := m.readHead(ctx)
	var found *Found
	var checked model.Ranges // whose statuses are fresh
	for fetched := false; err == nil; {
		previous := found
		if found, err = m.Search(ctx, q, previous); err != nil {
			break
		}
		if previous != nil && previous.Reader != found.Reader {
			checked, fetched = nil, false // another feed
		}
		scope := found.Filter.Scope()
		deciding := scope.Range
		if found.Len() >= limit {
			deciding.From = found.At(found.Len() - limit).Sequence
		}
		unchecked := found.Snapshot.OpenRanges(deciding).Minus(checked)
		stale := unchecked.Max()
		unread := found.Snapshot.Unread().Within(deciding).Max()
		switch {
		case unread > stale && !fetched:
			fetched, err = m.readFor(ctx, viewsApart, needOf(scope))
		case stale > 0:
			first := index.BlockRange(max(index.BlockOf(stale)-fewBlocks+1, 0)).From
			next := deciding.Intersect(model.Range{From: first, To: stale})
			need := m.statusNeed(next, began)
			need.Next = unchecked.Minus(model.RangesOf(next))
			need.Urgent = len(checked) == 0 // a long search is no one-off request
			checked, err = checked.Plus(next), m.read(ctx, need)
		default:
			return found, nil
		}
	}
	return nil, err
}

func (m *Monitor) scope(q *query.Query) (query.Scope, error) {
	filter, err := q.Bind(m.Snapshot(), nil)
	if err != nil {
		return query.Scope{}, Usage(err)
	}
	return filter.Scope(), nil
}
