package monitor

import (
	"context"
	"sync"
	"time"

	"loomwatch/feed/archive"
	"loomwatch/model/health"
	"loomwatch/model/index"
)

const (
	sampleEvery = 2 * time.Second
	// Views come no faster than this, and take at most a fifth of a core.
	viewsApart = 100 * time.Millisecond
	viewShare  = 5
)

// View is the monitor at one moment. It is immutable.
type View struct {
	*health.Assessment
	MonitorLags health.Series
	UnreadSizes health.Series
	// Catalog takes a pass over the index, so it is made when first asked for.
	Catalog func() *index.Catalog

	monitor *Monitor
	archive *archive.Archive
	changed <-chan struct{}
	taken   time.Time // on this machine's clock, where Now is on Doorloom's
}

// From reports whether the view is of that monitor.
func (v *View) From(m *Monitor) bool { return v.monitor == m }

// Reader gives the bytes behind the view's snapshot.
func (v *View) Reader() index.Reader { return v.archive }

// Path is the archive's file, or "" if the events are not in one.
func (v *View) Path() string { return v.archive.Path() }

// SameEvents reports whether whatever was worked out from o's events still holds.
func (v *View) SameEvents(o *View) bool {
	return o != nil && v.archive == o.archive && v.Findings == o.Findings
}

// viewCache keeps what only changes with the events, so that a view of a quiet
// feed costs next to nothing.
type viewCache struct {
	mu     sync.Mutex
	last   *View
	logged health.Evidence // what the actions of last say
}

// View assesses the feed now.
func (m *Monitor) View() *View {
	m.views.mu.Lock()
	defer m.views.mu.Unlock()
	v := &View{monitor: m, changed: m.changes(), taken: time.Now().Round(0)}
	var facts health.Facts
	if !m.reports.ownAlerts() { // whose thresholds count through its report, as for any viewer
		facts.Limits = m.config.Limits
	}
	v.archive, facts.Connection = m.source()
	s := v.archive.Snapshot()
	facts.Snapshot, facts.Now = s, s.Clock(v.taken)
	facts.Connection.Since, facts.Connection.RetryAt = s.Clock(facts.Connection.Since), s.Clock(facts.Connection.RetryAt)
	var holds *holdings
	facts.Consumers, holds = m.readings(v.archive)
	facts.Adopt(m.reports.current(v.archive, facts.Now))

	last := m.views.last
	if last != nil && last.archive != v.archive {
		last = nil
	}
	if last != nil {
		facts.Backlog, v.MonitorLags, v.UnreadSizes = last.Backlog, last.MonitorLags, last.UnreadSizes
	}
	if last == nil || len(s.Actions) != len(last.Snapshot.Actions) {
		m.views.logged = health.EvidenceFrom(s.Actions)
	}
	evidence := m.views.logged
	if holds != nil {
		evidence = holds.over(evidence, len(s.Actions))
	}
	if last != nil && s.SameEvents(last.Snapshot) && evidence.Equal(last.Evidence) && facts.Limits == last.Limits {
		facts.Findings, v.Catalog = last.Findings, last.Catalog
	} else {
		facts.Findings = health.Examine(s, evidence, facts.Now, facts.Limits)
		v.Catalog = sync.OnceValue(func() *index.Catalog { return index.NewCatalog(s) })
	}
	v.Assessment = health.Assess(facts)

	if n := len(v.Backlog); v.Fresh && (n == 0 || v.Now.Sub(v.Backlog[n-1].At).Abs() >= sampleEvery) {
		v.MonitorLags = v.MonitorLags.With(v.Now, v.MonitorLag())
		v.UnreadSizes = v.UnreadSizes.With(v.Now, v.Unread.Len())
		v.Backlog = v.Backlog.With(v.Now, int64(v.Delivery.Open))
	}
	m.views.last = v
	return v
}

// Next waits until something has changed since the last view, or its ages have
// moved on by a second, and gives a new one. Call it as soon as that view has
// been dealt with: the time taken sets the pace.
func (m *Monitor) Next(ctx context.Context, last *View) (*View, error) {
	spent := min(time.Since(last.taken).Abs(), time.Second)
	if err := sleep(ctx, max(viewsApart, viewShare*spent)-spent); err != nil {
		return nil, err
	}
	select {
	case <-last.changed:
	case <-time.After(min(time.Until(last.taken.Truncate(time.Second).Add(time.Second)), time.Second)):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	return m.View(), nil
}
