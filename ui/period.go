package ui

import (
	"cmp"
	"time"

	"loomwatch/model"
)

// period is how far back the Overview and the Timeline look.
type period int

const (
	lastMinutes period = iota
	lastHour
	lastDay
	lastWeek
	lastMonth
	allTime
	numPeriods
)

func (p period) String() string {
	return [...]string{"last 5 minutes", "last hour", "last 24 hours", "last 7 days", "last 30 days", "all events"}[p]
}

// span gives the period's end, which is not included, and its length. Saved
// events end with the newest of them.
func (a *app) span() (end model.Stamp, length time.Duration) {
	const day = 24 * time.Hour
	oldest, newest := a.view.Snapshot.Period()
	end = max(cmp.Or(a.view.AsOf, model.StampOf(a.view.Now)), a.view.LastEvent)
	if a.period == allTime {
		end = max(end, newest)
	}
	end = max(end+1, end)
	return end, [...]time.Duration{5 * time.Minute, time.Hour, day, 7 * day, 30 * day, max(oldest.Until(end), time.Minute)}[a.period]
}

// periodVersion changes with the events, and as the period slides by a step.
func (a *app) periodVersion(step time.Duration) int {
	return a.version + int(a.view.Now.Unix()/max(int64(step/time.Second), 1))
}

func (a *app) periodActions() []action {
	return []action{
		handle(keys.period, func() { a.period = (a.period + 1) % numPeriods }),
		handleHidden(keys.periodBack, func() { a.period = (a.period + numPeriods - 1) % numPeriods }),
	}
}
