package monitor

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"loomwatch/feed"
	"loomwatch/model"
	"loomwatch/model/index"
	"loomwatch/model/query"
)

// A sync that took longer than this reads the head and the statuses once more.
const longSync = 10 * time.Second

// read has the follower meet a need. Without one, the archive is all there is.
func (m *Monitor) read(ctx context.Context, need feed.Need) error {
	if m.follower == nil {
		return ctx.Err()
	}
	return m.follower.Read(ctx, need)
}

// readFor is read with a time limit, which is no error to reach.
func (m *Monitor) readFor(ctx context.Context, limit time.Duration, need feed.Need) (done bool, err error) {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err = m.read(limited, need)
	// A follower that gave up on time-outs reports a deadline too, but not ours.
	if limited.Err() != nil && errors.Is(err, context.DeadlineExceeded) {
		return false, ctx.Err()
	}
	return err == nil, err
}

// readAfter reads the first event past a cursor, which gives that cursor's age.
func (m *Monitor) readAfter(ctx context.Context, cursor int64) error {
	first := model.Above(cursor)
	first.To = min(first.To, first.From)
	return m.read(ctx, feed.Need{Range: first, Ascending: true, Urgent: !m.config.Follow})
}

// Sync brings the archive fully up to date, statuses too.
func (m *Monitor) Sync(ctx context.Context) error {
	began := time.Now()
	err := m.read(ctx, feed.Need{Range: model.Everything, Fresh: true})
	if err == nil && time.Since(began) > longSync {
		err = m.read(ctx, feed.Need{Range: model.Everything, Fresh: true})
	}
	if err != nil {
		return err
	}
	return m.recheckDead(ctx)
}

// Fetch reads what a scope needs ahead of other history.
func (m *Monitor) Fetch(ctx context.Context, scope query.Scope) error {
	return m.read(ctx, needOf(scope))
}

func needOf(scope query.Scope) feed.Need {
	return feed.Need{Range: scope.Range, Properties: scope.Properties, Types: scope.Types, Urgent: scope.Properties != nil}
}

// Found is the answer to a query.
type Found struct {
	*query.Result
	Filter   *query.Filter
	Snapshot *index.Snapshot
	Reader   index.Reader
}

// Search answers a query from the events in the view. previous may be nil.
func (v *View) Search(ctx context.Context, q *query.Query, previous *Found, partial func(index.Selection)) (*Found, error) {
	return search(ctx, q, Found{Snapshot: v.Snapshot, Reader: v.archive}, v.Risk.Sequences, previous, partial)
}

func search(ctx context.Context, q *query.Query, f Found, atRisk model.Ranges, previous *Found,
	partial func(index.Selection)) (_ *Found, err error) {
	if f.Filter, err = q.Bind(f.Snapshot, atRisk); err != nil {
		return nil, Usage(err)
	}
	if previous != nil && previous.Reader == f.Reader {
		f.Result = previous.Result
	}
	f.Result, err = f.Filter.Search(ctx, f.Reader, f.Result, partial)
	return &f, usageIfMistyped(err)
}

// Search answers a query from the archive as it is now.
func (m *Monitor) Search(ctx context.Context, q *query.Query, previous *Found) (*Found, error) {
	if q.UsesRisk() {
		return m.View().Search(ctx, q, previous, nil)
	}
	a, _ := m.source()
	return search(ctx, q, Found{Snapshot: a.Snapshot(), Reader: a}, nil, previous, nil)
}

// Lookup finds one event by its sequence or its id.
func (m *Monitor) Lookup(ctx context.Context, name string) (*model.Record, error) {
	seq, numbered := model.ParseSequence(name)
	if !numbered {
		return m.lookupID(ctx, name)
	}
	only := model.Range{From: max(seq, 1), To: seq}
	if err := m.read(ctx, feed.Need{Range: only, Fresh: true, Urgent: true}); err != nil {
		return nil, err
	}
	a, _ := m.source()
	records, err := index.Fetch(ctx, a, only.From)
	if err == nil && records[seq] == nil {
		err = fmt.Errorf("event %d %s", seq, a.Snapshot().WhyMissing(seq))
	}
	return records[seq], err
}

// ErrNoSuchID means that no event that could be read has the id.
var ErrNoSuchID = errors.New("no event has that id")

func (m *Monitor) lookupID(ctx context.Context, id string) (*model.Record, error) {
	q, err := query.Parse(`status:any "`+id+`"`, time.Now())
	if err != nil {
		return nil, Usage(fmt.Errorf("%q is neither a sequence nor an event id", id))
	}
	// The newest event that mentions an id is nearly always the one that has it.
	for _, limit := range []int{1, 0} {
		found, err := m.FetchAndSearch(ctx, q, limit)
		if err != nil {
			return nil, err
		}
		for _, part := range found.Parts() {
			rows, err := part.Rows(found.Reader)
			if err != nil {
				return nil, err
			}
			for _, row := range rows {
				if r := row.Decode(); strings.EqualFold(r.Event.ID, id) {
					return &r, nil
				}
			}
		}
		if found.Len() == 0 {
			break
		}
	}
	return nil, ErrNoSuchID
}
