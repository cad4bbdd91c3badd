package health

import (
	"slices"
	"time"

	"loomwatch/model"
	"loomwatch/model/index"
)

const (
	day           = 24 * time.Hour
	quietLookback = 28 * day
	// A feed that has gone a whole day with no pause this long does not keep office hours.
	shortestNight = 4 * time.Hour
)

// rhythm is how the feed has spaced its events in the weeks before its last one.
type rhythm struct {
	events  int
	covered time.Duration // in working time, by events held without a break, less the pauses that were not usual
	usual   time.Duration // the longest usual pause, in working time
	rests   [7]bool       // by weekday, in India: those of the weekend that don't count as working time
}

func (r rhythm) String() string {
	if r.rests != [7]bool{} {
		return model.Age(r.usual) + ", weekends aside"
	}
	return model.Age(r.usual)
}

type pause struct {
	from   time.Time
	length time.Duration
}

// days calls each with every day that the pause touches, and how much of it.
func (p pause) days(each func(time.Weekday, time.Duration)) {
	for at, end := p.from.In(model.Kolkata), p.from.Add(p.length); at.Before(end); {
		midnight := time.Date(at.Year(), at.Month(), at.Day()+1, 0, 0, 0, 0, model.Kolkata)
		each(at.Weekday(), min(midnight.Sub(at), end.Sub(at)))
		at = midnight
	}
}

func (r rhythm) working(p pause) (length time.Duration) {
	p.days(func(weekday time.Weekday, part time.Duration) {
		if !r.rests[weekday] {
			length += part
		}
	})
	return length
}

func findRhythm(s *index.Snapshot, present model.Stamp) (r rhythm) {
	var last, dayBegan model.Stamp
	var next moment
	var long []pause
	var short time.Duration // the longest of the others
	var active [7]int       // the days that had an event
	for e, at := range datedBackward(s, 1, present) {
		last, r.events = max(last, at), r.events+1
		if at != 0 && (dayBegan == 0 || at < dayBegan) {
			t := at.Time().In(model.Kolkata)
			dayBegan = model.StampOf(time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, model.Kolkata))
			active[t.Weekday()]++
		}
		// Where events are missing, the time between the others was no silence.
		if next.sequence == e.Sequence+1 {
			length := at.Until(next.at)
			r.covered += length
			if length > shortestQuiet/2 {
				long = append(long, pause{at.Time(), length})
			} else {
				short = max(short, length)
			}
		}
		if at.Until(last) > quietLookback {
			break
		}
		next = moment{at, e.Sequence}
	}
	r.findRests(long, active)
	r.findUsual(long, short)
	return r
}

// findRests takes a Saturday or a Sunday to be a day off if it has been silent as often as
// not. So is one that has not been seen yet, unless the feed works round the clock.
func (r *rhythm) findRests(long []pause, active [7]int) {
	var silent [7]int
	allHours := r.covered >= day
	for _, p := range long {
		allHours = allHours && p.length < shortestNight
		p.days(func(weekday time.Weekday, part time.Duration) {
			if part == day {
				silent[weekday]++
			}
		})
	}
	for _, weekday := range []time.Weekday{time.Saturday, time.Sunday} {
		r.rests[weekday] = silent[weekday] >= active[weekday] && !allHours
	}
}

// findUsual leaves out the longest pause if it is over twice the next, since it would have
// been an alarm itself. It leaves out two such, unless they are most of the history.
func (r *rhythm) findUsual(long []pause, short time.Duration) {
	lengths := []time.Duration{short, short, short}
	for _, p := range long {
		working := r.working(p)
		lengths, r.covered = append(lengths, working), r.covered-(p.length-working)
	}
	slices.Sort(lengths)
	slices.Reverse(lengths)
	recurring := lengths[1]
	if lengths[0]+lengths[1] < r.covered/2 && r.covered >= 2*quietHistory {
		recurring = lengths[2]
	}
	for _, length := range lengths {
		if length <= max(2*recurring, shortestQuiet) {
			r.usual = length
			return
		}
		r.covered -= length
	}
}
