package health

import (
	"slices"
	"testing"
	"time"

	"loomwatch/model"
	"loomwatch/model/expect"
	"loomwatch/model/index"
	"loomwatch/model/storytest"
)

// watched reads a cursor every 10 s, up to second 600 of a feed with an event a second.
func watched(cursors ...int64) (*index.Snapshot, Consumer) {
	events := make([]storytest.Told, 600)
	for i := range events {
		events[i] = storytest.Told{Kind: model.Ping, At: i + 1, Status: model.Delivered}
	}
	s, c := storytest.Tell(600, events...).Snapshot(), Consumer{Name: "pms"}
	for i, cursor := range cursors {
		s.Head = int64(600 - 10*(len(cursors)-1-i))
		c = c.Observe(storytest.After(int(s.Head)), cursor, s)
	}
	return s, c
}

func TestAConsumersPaceAndVerdict(t *testing.T) {
	const expiry = " Its next event expires in 29d23h."
	for _, c := range []struct {
		cursors []int64
		pace    ConsumerState
		level   Level
		text    string
	}{
		{[]int64{590, 600}, CaughtUp, OK, ""},
		{[]int64{560, 560}, KeepingUp, OK, ""},
		{[]int64{200}, Behind, Warning, "pms is 400 events behind, the oldest 6m39s old." + expiry},
		{[]int64{200, 200}, Stalled, Warning, "pms is stalled: 400 events behind, the oldest 6m39s old." + expiry},
		{[]int64{195, 200}, FallingBehind, Warning, "pms is falling behind: 400 events behind, the oldest 6m39s old." + expiry},
		{[]int64{90, 200}, Draining, Warning, "pms is draining: 400 events behind, the oldest 6m39s old; it should catch up in 40s." + expiry},
		{[]int64{580, 570}, Rewound, Warning, "pms was rewound from 580 to 570: 30 events behind, the oldest 29s old." + expiry},
		{[]int64{570, 560, 595}, KeepingUp, OK, ""},
		{[]int64{9000}, Ahead, Unknown, ""},
		{[]int64{9000, 9000}, Ahead, Critical, ""},
		{nil, Unreadable, Unknown, "The cursor of pms is unknown: not read yet."},
	} {
		a := assess(watched(c.cursors...))
		expect.Same(t, "pace", a.Lags[0].State, c.pace)
		expect.Same(t, string(c.pace)+": level", a.Verdict.Level, c.level)
		expect.Same(t, string(c.pace)+": has an ETA", a.Lags[0].ETA != nil, c.pace == Draining)
		if c.text != "" {
			expect.Same(t, "reason", a.Verdict.Reasons[0].Text(), c.text)
		}
	}
}

func TestOneWrongReadingDoesNotMakeAConsumerAheadLater(t *testing.T) {
	s, c := watched(9000, 590, 600)
	a := assess(s, c.Observe(storytest.After(601), 602, s))
	expect.Same(t, "pace", a.Lags[0].State, CaughtUp)
}

func TestAnOldReadingIsUnknown(t *testing.T) {
	s, c := watched(600)
	s.PolledAt = s.PolledAt.Add(time.Hour)
	a := assess(s, c)
	expect.Same(t, "cursor", a.Lags[0].Cursor, nil)
	expect.Same(t, "level", a.Verdict.Level, Unknown)
}

func TestAConsumerBehindPrunedEventsIsNeverOK(t *testing.T) {
	s := index.NewSnapshot()
	s.Head, s.Pruned, s.PolledAt = 500, model.Ranges{{From: 1, To: 500}}, storytest.Start
	expect.Same(t, "level", assess(s, Consumer{Name: "pms"}.Observe(storytest.Start, 100, s)).Verdict.Level, Unknown)
}

func TestASeriesIsBoundedAndNeverChanged(t *testing.T) {
	var s Series
	for i := range 300 {
		s = s.With(storytest.After(i), int64(i))
	}
	one := s.With(storytest.Start, -1)
	s.With(storytest.Start, -2)
	expect.Same(t, "readings", one.Values(), slices.Concat(storytest.Members(model.Ranges{{From: 181, To: 299}}), []int64{-1}))
}

func TestABacklogThatHasTurnedIsDraining(t *testing.T) {
	for want, values := range map[int64][]int64{-20: {30, 50, 73, 53}, 41: {30, 50, 73, 71}, 0: {9}} {
		var s Series
		for i, v := range values {
			s = s.With(time.Unix(int64(2*i), 0), v)
		}
		if got := s.Trend(time.Minute); got != want {
			t.Errorf("%v: trend %d, want %d", values, got, want)
		}
	}
}

func TestHistoryIsRoundedDownButNotBelowTheTruth(t *testing.T) {
	for unread, want := range map[int64]int{800: 20, 1: 99, 995: 0} {
		a := Assessment{Facts: Facts{Snapshot: &index.Snapshot{Feed: model.Feed{Head: 1000}}}, Unread: model.Ranges{{From: 1, To: unread}}}
		expect.Same(t, "history", a.History(), want)
	}
}

func TestAConsumersLagIsEstimatedBeforeItsFirstReading(t *testing.T) {
	s := storytest.Tell(50, accepted(5), accepted(15), accepted(25), accepted(35), accepted(45)).Snapshot()
	c := Consumer{}.Observe(s.PolledAt.Add(-2*time.Second), 2, s).Observe(s.PolledAt.Add(-time.Second), 4, s)
	lags, estimates := c.Through(NewTimeline(s, model.StampOf(s.PolledAt), 10*time.Second, 5), s.Head)
	expect.Same(t, "lags", lags, []int64{0, 0, 1, 2, 3})
	expect.Same(t, "estimates", estimates, 4)
	c.Lags = nil
	lags, _ = c.Through(NewTimeline(s, model.StampOf(s.PolledAt), 10*time.Second, 5), s.Head)
	expect.Same(t, "read before the first poll", lags, []int64{0, 0, 1, 2, 3})
}
