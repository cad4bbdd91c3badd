package monitor

import (
	"context"
	"slices"
	"sync"
	"time"

	"loomwatch/feed/archive"
	"loomwatch/model"
)

const (
	sampleEvery = 2 * time.Second
	// Views come no faster than this, and take at most a fifth of a core.
	viewsApart = 100 * time.Millisecond
	viewShare  = 5
)

// View is the monitor at one moment. It is immutable.
type View struct {
	*model.Assessment
	MonitorLags model.Series
	// Catalog takes a pass over the index, so it is made when first asked for.
	Catalog func() *model.Catalog

	archive *archive.Archive
	changed <-chan struct{}
}

// Reader gives the bytes behind the view's snapshot.
func (v *View) Reader() model.Reader { return v.archive }

// Path is the archive's file, or "" if the events are not in one.
func (v *View) Path() string { return v.archive.Path() }

// SameEvents reports whether whatever was worked out from o's events still holds.
func (v *View) SameEvents(o *View) bool {
	return o != nil && v.archive == o.archive && v.Snapshot.SameEvents(o.Snapshot)
}

// viewCache keeps what only changes with the events, so that a view of a quiet
// feed costs next to nothing.
type viewCache struct {
	mu   sync.Mutex
	last *View
	held model.Ranges // what the receiver held for last
}

// View assesses the feed now.
func (m *Monitor) View() *View {
	m.views.mu.Lock()
	defer m.views.mu.Unlock()
	v := &View{changed: m.changes()}
	facts := model.Facts{Limits: m.config.Limits, Now: time.Now().Round(0)}
	v.archive, facts.Link = m.source()
	s := v.archive.Snapshot()
	facts.Snapshot = s
	var held model.Ranges
	facts.Consumers, held = m.readings(v.archive)

	last := m.views.last
	if last != nil && last.archive != v.archive {
		last = nil
	}
	if last != nil {
		facts.Backlog, v.MonitorLags = last.Backlog, last.MonitorLags
	}
	if last != nil && s.SameEvents(last.Snapshot) && slices.Equal(held, m.views.held) {
		facts.Cleared, facts.Exposures, v.Catalog = last.Cleared, last.Exposures, last.Catalog
	} else {
		facts.Cleared = s.Cleared().Plus(held...)
		facts.Exposures = s.Exposures(facts.Cleared)
		v.Catalog = sync.OnceValue(func() *model.Catalog { return model.NewCatalog(s) })
	}
	v.Assessment = model.Assess(facts)

	if n := len(v.Backlog); v.Fresh && (n == 0 || v.Now.Sub(v.Backlog[n-1].At).Abs() >= sampleEvery) {
		v.MonitorLags = v.MonitorLags.With(v.Now, v.MonitorLag())
		v.Backlog = v.Backlog.With(v.Now, int64(v.Delivery.Open))
	}
	m.views.last, m.views.held = v, held
	return v
}

// Next waits until something has changed since the last view, or its ages have
// moved on by a second, and gives a new one. Call it as soon as that view has
// been dealt with: the time taken sets the pace.
func (m *Monitor) Next(ctx context.Context, last *View) (*View, error) {
	spent := min(time.Since(last.Now).Abs(), time.Second)
	if err := sleep(ctx, max(viewsApart, viewShare*spent)-spent); err != nil {
		return nil, err
	}
	select {
	case <-last.changed:
	case <-time.After(min(time.Until(last.Now.Truncate(time.Second).Add(time.Second)), time.Second)):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	return m.View(), nil
}
