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
func (s scene) span() (end model.Stamp, length time.Duration) {
	const day = 24 * time.Hour
	oldest, newest := s.view.Snapshot.Period()
	end = max(cmp.Or(s.view.AsOf, model.StampOf(s.view.Now)), s.view.LastEvent)
	if s.period == allTime {
		end = max(end, newest)
	}
	end = max(end+1, end)
	lengths := [...]time.Duration{5 * time.Minute, time.Hour, day, 7 * day, 30 * day, max(oldest.Until(end), time.Minute)}
	return end, lengths[s.period]
}

func (s scene) periodActions() []action {
	return []action{
		ask(keys.period, periodMsg{(s.period + 1) % numPeriods}),
		ask(keys.periodBack, periodMsg{(s.period + numPeriods - 1) % numPeriods}).hide(),
	}
}
