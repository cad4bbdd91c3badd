package health

import (
	"math"
	"time"

	"loomwatch/model"
)

// A feed is quiet when it has been silent for twice as long as it usually is.
const (
	shortestQuiet = 30 * time.Minute
	// With less history than this a feed's nights are not known, and only a busy one
	// that has been silent for a whole day is quiet.
	quietHistory = 3 * day
	busyEvents   = 100
)

// NeverQuiet is the Thresholds.Quiet that turns the alarm off.
const NeverQuiet time.Duration = math.MaxInt64

// LastEventAge is the time since Doorloom's newest event. It is not known while
// that event is not held.
func (a *Assessment) LastEventAge() (age time.Duration, known bool) {
	s := a.Snapshot
	return a.LastEvent.Until(a.AsOf), a.LastEvent != 0 && a.Polled() && s.Held.Max() == s.Head
}

func (a *Assessment) judgeQuiet(v *Verdict) {
	const advice = "If that is not expected, check that the integration is still switched on at Doorloom."
	if _, known := a.LastEventAge(); !known {
		return
	}
	switch silence := a.LastEvent.Until(a.heardAt()); {
	case a.Limits.Quiet != 0:
		if silence > a.Limits.Quiet {
			v.add(Warning, FeedQuiet, "Doorloom has built no event for %s.", model.Age(silence))
			v.explain("", advice)
		}
	case len(a.Unread) == 0 && a.unusual(silence):
		v.add(Warning, FeedQuiet, "Doorloom has built no event for %s; its pauses usually end within %s.",
			model.Age(silence), a.rhythm())
		v.explain("", advice)
	}
}

// unusual reports whether the feed's own history makes a silence an alarm.
func (f *Findings) unusual(silence time.Duration) bool {
	if silence <= shortestQuiet {
		return false
	}
	r := f.rhythm()
	silence = r.working(pause{f.LastEvent.Time(), silence})
	known := r.covered+silence >= quietHistory || r.events >= busyEvents && silence > day
	return known && silence > max(shortestQuiet, 2*r.usual)
}
