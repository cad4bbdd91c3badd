package monitor

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"loomwatch/feed"
	"loomwatch/model"
	"loomwatch/model/health"
)

const (
	// After the head, QuickStatus has two stages of this length. The search for the start
	// of an outage may go on for longer, unless the verdict is critical already.
	glanceFor     = 3 * time.Second
	longestGlance = 7 * time.Second
)

// QuickStatus reads the consumers, the head, and as much else as fits in a few
// seconds. The view is valid beside an error too, and then tells of it.
func (m *Monitor) QuickStatus(ctx context.Context) (*View, error) {
	// Cursors are read before the head, or a live one would seem to be ahead of it.
	m.pollAll(ctx, func(*consumer) bool { return true })

	began := time.Now()
	err := m.read(ctx, feed.Need{Range: model.Nothing, Fresh: true, SharedPoll: true, Urgent: true})
	if err == nil && m.follower != nil {
		// The first requests go at once and the rest slowly, so what decides the verdict is
		// first. From here on an error is the link's trouble, which the view reports.
		rest, cancel := context.WithTimeout(ctx, longestGlance)
		defer cancel()
		m.outwaitLag(rest)
		m.readWhatAlarms(rest)
		_, _ = m.readFor(rest, glanceFor, feed.Need{Range: model.Everything, Fresh: true, Since: began})
	}
	// What a target holds can be told only against the events just read.
	m.pollAll(ctx, func(c *consumer) bool { return c.target != nil && m.follower != nil })
	v := m.View()
	m.recordOverruns(v)
	return v, err
}

// outwaitLag polls again for as long as a lagging server could explain a cursor past the head.
func (m *Monitor) outwaitLag(ctx context.Context) {
	justAhead := func(c health.ConsumerLag) bool { return c.JustAhead }
	for slices.ContainsFunc(m.View().Lags, justAhead) {
		if err := cmp.Or(sleep(ctx, time.Second), m.readHead(ctx)); err != nil {
			return
		}
	}
}

// readWhatAlarms reads the few events that give the age of each consumer's lag and
// of an outage, and some dead ones again.
func (m *Monitor) readWhatAlarms(ctx context.Context) {
	brief, cancel := context.WithTimeout(ctx, glanceFor)
	defer cancel()
	var reads sync.WaitGroup
	defer reads.Wait()
	for _, c := range m.View().Lags {
		if c.Cursor != nil {
			reads.Go(func() { _ = m.readAfter(brief, *c.Cursor) })
		}
	}
	reads.Go(func() { _ = m.recheckDead(brief) })

	for {
		done, err := m.readFor(ctx, glanceFor, feed.Need{Range: model.Nothing, Survey: true, Urgent: true})
		if done || err != nil || m.View().Verdict.Level == health.Critical {
			return
		}
	}
}
