package monitor

import (
	"context"
	"time"

	"loomwatch/feed"
	"loomwatch/model"
	"loomwatch/model/index"
	"loomwatch/model/query"
)

const (
	// Nothing says that a dead event can't change. One block of them is read this often.
	recheckDeadAfter = time.Minute
	// The statuses of this many blocks count as a person's one-off request.
	fewBlocks = 8
	// Going round the statuses of a large outage takes many minutes. A run of apply reads
	// them for statusesFor, and after that only those older than oldestStatusToApply.
	statusesFor         = 5 * time.Second
	oldestStatusToApply = 30 * time.Minute
)

// statusNeed asks for a poll, and for the open statuses of a range, read since then.
func (m *Monitor) statusNeed(within model.Range, since time.Time) feed.Need {
	blocks := 0
	for _, open := range m.Snapshot().OpenRanges(within) {
		blocks += int(index.BlockOf(open.To)-index.BlockOf(open.From)) + 1
	}
	return feed.Need{Range: within, Fresh: true, Since: since, HeldOnly: true, Urgent: blocks <= fewBlocks}
}

// readHead waits for a poll, and so for the archive to be proved this key's.
func (m *Monitor) readHead(ctx context.Context) error {
	return m.read(ctx, feed.Need{Range: model.Nothing, Fresh: true, Urgent: true})
}

// awaitProof waits for as long as the archive is not known to be this key's feed.
func (m *Monitor) awaitProof(ctx context.Context) error {
	if m.Connection().Verified {
		return nil
	}
	return m.read(ctx, feed.Need{Range: model.Nothing})
}

// readToApply prepares a run that has no query.
func (m *Monitor) readToApply(ctx context.Context) error {
	began := time.Now()
	if err := m.readHead(ctx); err != nil {
		return err
	}
	return m.readStatusesToApply(ctx, model.Everything, began)
}

// readStatusesToApply reads the statuses that are worth waiting for before events are
// applied. One that is out of date costs a repeated event at worst, which does no harm.
func (m *Monitor) readStatusesToApply(ctx context.Context, within model.Range, began time.Time) error {
	all := m.statusNeed(within, began)
	all.Optional = true
	if done, err := m.readFor(ctx, statusesFor, all); done || err != nil {
		return err
	}
	return m.read(ctx, m.statusNeed(within, began.Add(-oldestStatusToApply)))
}

// searchToApply is Search, except that it does not leave out an event for want of a fresh
// status: one last seen waiting counts as at risk once it is old enough to be.
func (m *Monitor) searchToApply(ctx context.Context, q *query.Query, previous *Found) (*Found, error) {
	if !q.UsesRisk() || m.follower == nil {
		return m.Search(ctx, q, previous)
	}
	v := m.View()
	tonight := model.Tonight(v.Now)
	var presumed model.Ranges
	for i := range v.Undelivered {
		x := &v.Undelivered[i]
		stale := x.Open() && x.StatusAt.Until(v.AsOf) > v.Connection.StaleAfter()
		if stale && x.Needed(tonight) && x.Since != 0 && x.Since.Until(v.AsOf) >= v.Limits.Warn {
			presumed = presumed.Extended(x.Sequence)
		}
	}
	return search(ctx, q, Found{Snapshot: v.Snapshot, Reader: v.archive}, v.Risk.Sequences.Plus(presumed...), previous, nil)
}

// StatusAge is how long ago the stalest open status among the matches was read.
func (f *Found) StatusAge() (age time.Duration) {
	now := model.StampOf(f.Snapshot.Clock(time.Now()))
	for _, r := range f.Ranges().Within(model.Above(f.Snapshot.Expired)) {
		for e := range f.Snapshot.Entries(r) {
			if e.Status.Open() && e.StatusAt != 0 {
				age = max(age, e.StatusAt.Until(now))
			}
		}
	}
	return age
}

// recheckDead reads again the block with the stalest dead event that raises an alarm.
func (m *Monitor) recheckDead(ctx context.Context) error {
	if m.follower == nil || len(m.Snapshot().Troubled) == 0 {
		return nil
	}
	v := m.View()
	alarming := v.Alarming().Within(model.Above(v.Snapshot.Expired))
	var stalest index.Entry
	for i := range v.Undelivered {
		x := &v.Undelivered[i]
		if x.Status == model.Dead && alarming.Contains(x.Sequence) && (stalest.Header == nil || x.StatusAt < stalest.StatusAt) {
			stalest = x.Entry
		}
	}
	if stalest.Header == nil || stalest.StatusAt.Until(v.AsOf) < recheckDeadAfter {
		return nil
	}
	dead := alarming.Within(index.BlockRange(index.BlockOf(stalest.Sequence)))
	return m.read(ctx, feed.Need{Range: model.Nothing, Dead: dead})
}
