package health

import (
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"loomwatch/model"
	"loomwatch/model/expect"
	"loomwatch/model/index"
	"loomwatch/model/storytest"
)

const never = math.MaxInt

// covered is when each key of the i-th event had a later event for which when gives a time.
func covered(s storytest.Story, i int, when func(int) int) (second int) {
	for _, key := range s.Events[i].Keys() {
		first := never
		for j := i + 1; j < len(s.Events) && first == never; j++ {
			if slices.Contains(s.Events[j].Keys(), key) {
				first = when(j)
			}
		}
		second = max(second, first)
	}
	return second
}

// leaves is the second at which the i-th event left the backlog.
func leaves(s storytest.Story, i int) int {
	switch e := s.Events[i]; {
	case e.Status == model.Delivered:
		return e.At + e.Delay
	case e.Status.Open():
		return never
	case e.Kind == model.Ping:
		return e.At
	case e.Status == model.Superseded:
		if at := covered(s, i, func(j int) int { return s.Events[j].At }); at != never {
			return at
		}
		return e.At
	case e.Nights.Count > 0 && e.Nights.Last() < storytest.NightOf("2028-02-24"):
		return e.At
	}
	return covered(s, i, func(j int) int {
		if s.Events[j].Status != model.Delivered {
			return never
		}
		return leaves(s, j)
	})
}

func naiveBacklog(s storytest.Story) func(from, to int) int64 {
	waiting := make([]int64, s.Now+1)
	for i, e := range s.Events {
		for second, end := e.At, min(leaves(s, i), len(waiting)); second < end; second++ {
			waiting[second]++
		}
	}
	return func(from, to int) (peak int64) {
		for second := max(from, 0); second < min(to, len(waiting)); second++ {
			peak = max(peak, waiting[second])
		}
		return peak
	}
}

func TestTheTimelineAgreesWithCountingEverySecond(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		story := storytest.Stories(t)
		s, backlog := story.Snapshot(), naiveBacklog(story)
		step, count := rapid.SampledFrom([]int{1, 7, 60}).Draw(t, "step"), rapid.IntRange(1, 30).Draw(t, "buckets")
		timeline := NewTimeline(s, storytest.Stamp(story.Now+1), time.Duration(step)*time.Second, count)
		for i, b := range timeline.Buckets {
			from := story.Now + 1 - (count-i)*step
			var mix model.Mix
			var delays []time.Duration
			for _, e := range story.Events {
				if e.At >= from && e.At < from+step {
					if mix[e.Status]++; e.Status == model.Delivered {
						delays = append(delays, time.Duration(e.Delay)*time.Second)
					}
				}
			}
			expect.Same(t, "mix", b.Mix, mix)
			expect.Same(t, "backlog", b.Backlog, backlog(from, from+step))
			if slices.Sort(delays); len(delays) > 0 {
				median, _ := b.Delays.Percentile(50)
				expect.Same(t, "median delay", median, delays[(len(delays)-1)/2])
			}
		}
		for _, in := range incidents(s, story.Now) {
			if int64(in.End) <= int64(storytest.Stamp(story.Now)) {
				end := story.Now
				if in.End != 0 {
					end = int(in.End - storytest.Stamp(0))
				}
				expect.Same(t, "an incident's peak", in.Peak, backlog(int(in.Start-storytest.Stamp(0)), end+1))
			}
		}
	})
}

func incidents(s *index.Snapshot, now int) []Incident {
	facts := assess(s).Facts
	facts.Now = storytest.After(now)
	return Assess(facts).Incidents(0, math.MaxUint32)
}

func TestAHealedOutageStillShowsThoughSupersedingKeptEveryWaitShort(t *testing.T) {
	s := storytest.Tell(9000,
		storytest.Told{At: 100, Status: model.Superseded}, storytest.Told{At: 150, Kind: model.Booking, Booking: 55, Property: 903, Status: model.Delivered, Delay: 200},
		storytest.Told{At: 200, Status: model.Superseded}, storytest.Told{At: 300, Status: model.Delivered, Delay: 60},
		storytest.Told{At: 4000, Status: model.Delivered, Delay: 3}, storytest.Told{At: 8000, Status: model.Dead},
	).Snapshot()
	all := incidents(s, 9000)
	expect.Same(t, "incidents", len(all), 2)
	healed := all[0]
	expect.Same(t, "its times", []model.Stamp{healed.Start, healed.Resumed, healed.End, healed.PeakAt}, []model.Stamp{storytest.Stamp(100), storytest.Stamp(350), storytest.Stamp(360), storytest.Stamp(150)})
	expect.Same(t, "its events", []any{healed.Mix, healed.Sequences, healed.Peak}, []any{model.Mix{model.Superseded: 2, model.Delivered: 1}, model.Range{From: 1, To: 3}, int64(2)})
	expect.Same(t, "its properties", healed.Properties, map[int64]int{902: 2, 903: 1})
	expect.Same(t, "its bookings", healed.Bookings, map[uint64]int64{index.BookingKey("55"): 2})
	expect.Same(t, "its causes", healed.Causes, []Cause{EndpointRefusing, QueueNotSending})
	expect.Same(t, "the end of the lasting one", all[1].End, 0)
	expect.Same(t, "those in a period", len(assess(s).Incidents(storytest.Stamp(400), storytest.Stamp(7000))), 0)
}

func TestAnIncidentEndsWithTheAcknowledgementThatStandsOrWhenItsNightsPass(t *testing.T) {
	s := storytest.Tell(1000, storytest.Told{Status: model.Dead}, accepted(1)).Snapshot()
	expect.Same(t, "unattended", incidents(s, 30*(24*hour))[0].End, model.StampOf(time.Date(2028, 3, 13, 12, 0, 0, 0, model.Kolkata)))
	for i, kind := range []model.ActionKind{model.Acked, model.Unacked, model.Acked} {
		s.Actions = append(s.Actions, model.Action{Kind: kind, Sequences: model.Ranges{{From: 1, To: 1}}, At: storytest.After(300 * (i + 1))})
	}
	expect.Same(t, "acknowledged twice", incidents(s, 1000)[0].End, storytest.Stamp(900))
}

func TestAnArchiveLeftAloneInventsNoIncident(t *testing.T) {
	expect.Same(t, "incidents", incidents(storytest.Tell(1, storytest.Told{Status: model.Pending}).Snapshot(), (24*hour)), nil)
}

func TestAnAcknowledgedEventIsInTheBacklogWhileItIsOpen(t *testing.T) {
	s := storytest.Tell(1000, storytest.Told{Status: model.Failed}).Snapshot()
	s.Actions = []model.Action{{Kind: model.Acked, Sequences: model.Ranges{{From: 1, To: 1}}, At: storytest.After(200)}}
	expect.Same(t, "backlog", NewTimeline(s, storytest.Stamp(1000), time.Minute, 1).Backlog, 1)
}

func TestStripsPutATroubledPropertyBeforeABusyOne(t *testing.T) {
	a := assess(storytest.Tell(7200,
		storytest.Told{Property: 903, Status: model.Dead}, storytest.Told{Property: 904, Status: model.Delivered},
		storytest.Told{At: 7000, Status: model.Delivered}, storytest.Told{At: 7100, Status: model.Delivered},
	).Snapshot())
	strips := Strips(a, index.NewCatalog(a.Snapshot), model.StampOf(a.Now.Add(-time.Hour)), storytest.NightsOf("2028-03-09", "2028-03-10"), 5)
	expect.Same(t, "strips", len(strips), 2)
	expect.Same(t, "order", []string{strips[0].Label(), strips[1].Label()}, []string{"VILLA-10", "VILLA-9"})
	expect.Same(t, "rates", strips[0].Nights[1], []*index.Header{nil, a.Undelivered[0].Header})
	expect.Same(t, "runs past the edge", strips[0].Beyond, [3]bool{false, true, false})
}

func TestAShortPeakShowsInALongPeriod(t *testing.T) {
	late := storytest.Told{At: 101, Status: model.Delivered, Delay: 2}
	s := storytest.Tell(9000, late, late, late).Snapshot()
	for _, step := range []time.Duration{3 * time.Minute, time.Hour, 24 * time.Hour} {
		line := NewTimeline(s, storytest.Stamp(9000), step, 90)
		expect.Same(t, "the peak by "+step.String(), []any{line.Backlog, line.PeakAt}, []any{int64(3), storytest.Stamp(101)})
	}
}
