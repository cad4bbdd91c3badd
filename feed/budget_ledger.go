package feed

import (
	"slices"
	"time"
)

const (
	slowAfter429 = 5 * time.Minute
	// Requests sent ahead of the even pace are made up for over about this many more.
	repayOver  = 8
	mostLimits = 4
)

// meter counts requests against an even pace.
type meter struct {
	Last  time.Time
	Ahead float64 // of that pace, in requests, just after the last one
}

func (m meter) ahead(now time.Time, interval time.Duration) float64 {
	if interval == 0 {
		return 0
	}
	return max(m.Ahead-float64(max(now.Sub(m.Last), 0))/float64(interval), 0)
}

func (m *meter) spend(now time.Time, interval time.Duration) {
	m.Ahead, m.Last = m.ahead(now, interval)+1, later(m.Last, now)
}

// readyAt repays a burst by a slower pace, since a pause would blind the monitor.
func (m meter) readyAt(interval time.Duration) time.Time {
	return m.Last.Add(scaled(interval, 1+max(m.Ahead-1, 0)/repayOver))
}

// ledger is the part of the budget that the processes on one archive directory
// and key have in common. Its times are the wall clock's.
type ledger struct {
	WrittenAt time.Time
	Sent      meter
	// A reply describes only the limit with the fewest requests left, so there may be several.
	Windows []rateWindow

	BlockedUntil, SlowUntil time.Time // by a 429
}

// interval is the even pace that the limits allow; 0 when none is known.
func (l *ledger) interval() (slowest time.Duration) {
	for i := range l.Windows {
		slowest = max(slowest, l.Windows[i].interval())
	}
	return slowest
}

func (l *ledger) spend(now time.Time, interval time.Duration) {
	l.Sent.spend(now, interval)
	for i := range l.Windows {
		l.Windows[i].Ours++
		l.Windows[i].Unanswered++
	}
}

// observe takes in a reply. good says that it was a page, whose headers are the application's own.
func (l *ledger) observe(q Quota, good bool, began, now time.Time) {
	for i := range l.Windows {
		w := &l.Windows[i]
		w.Unanswered = max(w.Unanswered-1, 0)
		if w.Limit == q.Limit {
			w.observe(q, began, now)
		}
	}
	if good {
		l.Windows = slices.DeleteFunc(l.Windows, func(w rateWindow) bool { return w.outdated(now) })
	}
	if q.Limit > 0 && !slices.ContainsFunc(l.Windows, func(w rateWindow) bool { return w.Limit == q.Limit }) {
		l.Windows = append(l.Windows[max(len(l.Windows)+1-mostLimits, 0):], newRateWindow(q, began, now))
	}
}

// block obeys a 429.
func (l *ledger) block(until time.Time) {
	l.BlockedUntil, l.SlowUntil = later(l.BlockedUntil, until), later(l.SlowUntil, until.Add(slowAfter429))
}

// followClock moves every time back with a clock that was set back, so that
// each wait has as long to run as when the ledger was written.
func (l *ledger) followClock(now time.Time) (moved bool) {
	by := now.Sub(l.WrittenAt)
	if by >= 0 {
		return false
	}
	times := []*time.Time{&l.WrittenAt, &l.Sent.Last, &l.BlockedUntil, &l.SlowUntil}
	for i := range l.Windows {
		w := &l.Windows[i]
		times = append(times, &w.OpenedAfter, &w.OpenedBy, &w.AskedAt, &w.SeenAt)
	}
	for _, t := range times {
		if !t.IsZero() {
			*t = t.Add(by)
		}
	}
	return true
}
