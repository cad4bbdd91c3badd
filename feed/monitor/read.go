package monitor

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"loomwatch/feed"
	"loomwatch/model"
	"loomwatch/model/query"
)

const (
	// After its first poll, Glance reads history for this long.
	glanceFor = 3 * time.Second
	// A sync that took longer than this reads the head and the statuses once more.
	longSync = 10 * time.Second
)

// read has the follower meet a need. Without one, the archive is all there is.
func (m *Monitor) read(ctx context.Context, need feed.Need) error {
	if m.follower == nil {
		return ctx.Err()
	}
	return m.follower.Read(ctx, need)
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
	return err
}

// Glance reads the consumers, the head, and as much else as fits in a few
// seconds. The view is valid beside an error too, and then tells of it.
func (m *Monitor) Glance(ctx context.Context) (*View, error) {
	// Cursors are read before the head, or a live one would seem to be ahead of it.
	m.pollAll(ctx, func(*consumer) bool { return true })

	rest, cancel := context.WithCancel(ctx)
	defer cancel()
	var reads sync.WaitGroup
	// Their errors are the link's trouble, which the view reports.
	reads.Go(func() { _ = m.read(rest, feed.Need{Range: model.Everything, Fresh: true}) })
	err := m.read(ctx, feed.Need{Range: model.Nothing, Fresh: true, Urgent: true})
	for _, c := range m.View().Lags {
		if c.Cursor != nil {
			reads.Go(func() { _ = m.readAfter(rest, *c.Cursor) })
		}
	}
	defer time.AfterFunc(glanceFor, cancel).Stop()
	reads.Wait()
	// What a target holds can be told only against the events just read.
	m.pollAll(ctx, func(c *consumer) bool { return c.target != nil && m.follower != nil })
	return m.View(), err
}

// Fetch reads what a scope needs ahead of other history.
func (m *Monitor) Fetch(ctx context.Context, scope query.Scope) error {
	return m.read(ctx, feed.Need{Range: scope.Range, Properties: scope.Properties, Types: scope.Types, Urgent: scope.Properties != nil})
}

// Found is the answer to a query.
type Found struct {
	*query.Result
	Filter   *query.Filter
	Snapshot *model.Snapshot
	Reader   model.Reader
}

// Search answers a query from the events in the view. previous may be nil.
func (v *View) Search(ctx context.Context, q *query.Query, previous *Found, partial func(model.Selection)) (*Found, error) {
	return search(ctx, q, Found{Snapshot: v.Snapshot, Reader: v.archive}, v.Risk.Sequences, previous, partial)
}

func search(ctx context.Context, q *query.Query, f Found, atRisk model.Ranges, previous *Found, partial func(model.Selection)) (_ *Found, err error) {
	if f.Filter, err = q.Bind(f.Snapshot, atRisk); err != nil {
		return nil, Usage(err)
	}
	if previous != nil && previous.Reader == f.Reader {
		f.Result = previous.Result
	}
	f.Result, err = f.Filter.Search(ctx, f.Reader, f.Result, partial)
	return &f, err
}

// Search answers a query from the archive as it is now.
func (m *Monitor) Search(ctx context.Context, q *query.Query, previous *Found) (*Found, error) {
	if q.UsesRisk() {
		return m.View().Search(ctx, q, previous, nil)
	}
	a, _ := m.source()
	return search(ctx, q, Found{Snapshot: a.Snapshot(), Reader: a}, nil, previous, nil)
}

func (m *Monitor) scope(q *query.Query) (query.Scope, error) {
	filter, err := q.Bind(m.Snapshot(), nil)
	if err != nil {
		return query.Scope{}, Usage(err)
	}
	return filter.Scope(), nil
}

// Gather answers a query after reading what it needs. With a limit, only the
// newest matches are wanted, and reading stops once those are certain.
func (m *Monitor) Gather(ctx context.Context, q *query.Query, limit int) (found *Found, err error) {
	if m.follower == nil {
		return m.Search(ctx, q, nil)
	}
	scope, err := m.scope(q)
	if err != nil {
		// The archive opened on a guess may be another integration's.
		scope.Range = model.Everything
	}
	if err := m.read(ctx, feed.Need{Range: scope.Range, Fresh: true, HeldOnly: true, Urgent: true}); err != nil {
		return nil, err
	}
	// What is read can narrow the scope: it may show an alias's id, or an old time.
	for done := false; !done; {
		if scope, err = m.scope(q); err != nil {
			return nil, err
		}
		if limit > 0 {
			if found, err = m.Search(ctx, q, found); err != nil || certain(found, scope, limit) {
				return found, err
			}
		}
		round, cancel := context.WithTimeout(ctx, viewsApart)
		err = m.Fetch(round, scope)
		// A follower that gave up on time-outs reports a deadline too, but not ours.
		unfinished := round.Err() != nil && errors.Is(err, context.DeadlineExceeded)
		cancel()
		if err != nil && !unfinished || ctx.Err() != nil {
			return nil, errors.Join(err, ctx.Err())
		}
		done = err == nil
	}
	return m.Search(ctx, q, found)
}

// certain reports whether no unread event could be among the newest matches.
func certain(f *Found, scope query.Scope, limit int) bool {
	return f.Len() >= limit && f.Snapshot.Unread().Within(scope.Range).Max() < f.At(f.Len()-limit).Sequence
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
	records, err := model.Fetch(ctx, a, only.From)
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
		found, err := m.Gather(ctx, q, limit)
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
