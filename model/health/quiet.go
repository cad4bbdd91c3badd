package health

import (
	"math"
	"time"

	"loomwatch/model"
	"loomwatch/model/index"
)

// A feed is quiet when it has been silent for longer than it ever usually is.
const (
	shortestQuiet = 30 * time.Minute
	quietHistory  = 3 * 24 * time.Hour // less says nothing about what is usual
	quietLookback = 28 * 24 * time.Hour
)

// NeverQuiet is the Thresholds.Quiet that turns the alarm off.
const NeverQuiet time.Duration = math.MaxInt64

// rhythm is how the feed has spaced its events in the weeks before its last one.
type rhythm struct {
	longest time.Duration // between two events
	covered time.Duration // by events held without a break
}

func findRhythm(s *index.Snapshot, present model.Stamp) (r rhythm) {
	var last model.Stamp
	var next moment
	for e, at := range datedBackward(s, 1, present) {
		last = max(last, at)
		// Where events are missing, the time between the others was no silence.
		if next.sequence == e.Sequence+1 {
			pause := at.Until(next.at)
			r.longest, r.covered = max(r.longest, pause), r.covered+pause
		}
		if at.Until(last) > quietLookback {
			break
		}
		next = moment{at, e.Sequence}
	}
	return r
}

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
		v.add(Warning, FeedQuiet, "Doorloom has built no event for %s; its longest pause in four weeks was %s.",
			model.Age(silence), model.Age(a.rhythm().longest))
		v.explain("", advice)
	}
}

// unusual reports whether the feed's own history makes a silence an alarm.
func (f *Findings) unusual(silence time.Duration) bool {
	return silence > shortestQuiet && f.rhythm().covered+silence >= quietHistory && silence > 2*f.rhythm().longest
}
