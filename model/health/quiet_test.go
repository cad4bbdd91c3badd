package health

import (
	"testing"
	"time"

	"loomwatch/model"
	"loomwatch/model/expect"
	"loomwatch/model/storytest"
)

// week has times in hours from a Monday's midnight in India.
type week []storytest.Told

func fromMonday(hours int) int {
	t := storytest.After(0).In(model.Kolkata)
	monday := time.Date(t.Year(), t.Month(), t.Day()+8-int(t.Weekday()), 0, 0, 0, 0, model.Kolkata)
	return int(monday.Sub(t).Seconds()) + hours*hour
}

func (w week) busy(from, to, everyMinutes int) week {
	for at := fromMonday(from); at <= fromMonday(to); at += 60 * everyMinutes {
		w = append(w, accepted(at))
	}
	return w
}

func (w week) quietAt(hours int) bool {
	return assess(storytest.Tell(fromMonday(hours), w...).Snapshot()).Verdict.Has(FeedQuiet)
}

func TestOneLongSilenceDoesNotHideTheNext(t *testing.T) {
	for start := 0; start < 7*24; start += 24 {
		once := week{}.busy(start, start+5*24, 5).busy(start+10*24, start+14*24, 5)
		expect.Same(t, "six days after a pause of five", once.quietAt(start+20*24), true)
		twice := once.busy(start+18*24, start+26*24, 5)
		expect.Same(t, "three days after two pauses", twice.quietAt(start+29*24), true)
	}
}

func TestABusyFeedWithLittleHistoryIsQuietAfterAWorkingDay(t *testing.T) {
	for name, c := range map[string]struct {
		day, silence int
		want         bool
	}{
		"Monday, overnight": {0, 16, false}, "Monday, two days": {0, 51, true}, "Wednesday, two days": {2, 51, true},
		"Saturday, two days": {5, 51, true}, "Friday, the weekend": {4, 64, false}, "Friday, and Monday too": {4, 73, true},
	} {
		end := 24*c.day + 17
		expect.Same(t, name, week{}.busy(end-8, end, 1).quietAt(end+c.silence), c.want)
	}
}

func TestNightsAndWeekendsAreNotQuietFromTheFirstDayOn(t *testing.T) {
	for _, workdays := range []int{5, 6, 7} {
		for first := range 7 {
			var w week
			for day := first; day < first+35; day++ {
				if day%7 >= workdays {
					continue
				}
				if w.quietAt(24*day + 9) {
					t.Fatalf("%d days a week from day %d: an alarm before day %d", workdays, first, day)
				}
				w = w.busy(24*day+9, 24*day+17, 4)
			}
			expect.Same(t, "four days of silence", w.quietAt(24*(first+39)), true)
		}
	}
}
