package model

import (
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

const never = math.MaxInt

// covered is when each key of the i-th event had a later event for which when gives a time.
func (s story) covered(i int, when func(int) int) (second int) {
	for _, key := range s.events[i].keys() {
		first := never
		for j := i + 1; j < len(s.events) && first == never; j++ {
			if slices.Contains(s.events[j].keys(), key) {
				first = when(j)
			}
		}
		second = max(second, first)
	}
	return second
}

// leaves is the second at which the i-th event left the backlog.
func (s story) leaves(i int) int {
	switch e := s.events[i]; {
	case e.status == Delivered:
		return e.at + e.delay
	case e.status.Open():
		return never
	case e.kind == Ping:
		return e.at
	case e.status == Superseded:
		if at := s.covered(i, func(j int) int { return s.events[j].at }); at != never {
			return at
		}
		return e.at
	case e.nights.Count > 0 && e.nights.Last() < night("2028-02-24"):
		return e.at
	}
	return s.covered(i, func(j int) int {
		if s.events[j].status != Delivered {
			return never
		}
		return s.leaves(j)
	})
}

func (s story) naiveBacklog() func(from, to int) int64 {
	waiting := make([]int64, s.now+1)
	for i, e := range s.events {
		for second, end := e.at, min(s.leaves(i), len(waiting)); second < end; second++ {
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
		story := stories(t)
		s, backlog := story.snapshot(), story.naiveBacklog()
		step, count := rapid.SampledFrom([]int{1, 7, 60}).Draw(t, "step"), rapid.IntRange(1, 30).Draw(t, "buckets")
		timeline := NewTimeline(s, stamp(story.now+1), time.Duration(step)*time.Second, count)
		for i, b := range timeline.Buckets {
			from := story.now + 1 - (count-i)*step
			var mix Mix
			var delays []time.Duration
			for _, e := range story.events {
				if e.at >= from && e.at < from+step {
					if mix[e.status]++; e.status == Delivered {
						delays = append(delays, time.Duration(e.delay)*time.Second)
					}
				}
			}
			same(t, "mix", b.Mix, mix)
			same(t, "backlog", b.Backlog, backlog(from, from+step))
			if slices.Sort(delays); len(delays) > 0 {
				median, _ := b.Delays.Percentile(50)
				same(t, "median delay", median, delays[(len(delays)-1)/2])
			}
		}
		for _, in := range incidents(s, story.now) {
			if int64(in.End) <= int64(stamp(story.now)) {
				end := story.now
				if in.End != 0 {
					end = int(in.End - stamp(0))
				}
				same(t, "an incident's peak", in.Peak, backlog(int(in.Start-stamp(0)), end+1))
			}
		}
	})
}

func incidents(s *Snapshot, now int) []Incident {
	facts := assess(s).Facts
	facts.Now = after(now)
	return Assess(facts).Incidents(0, math.MaxUint32)
}

func TestAHealedOutageStillShowsThoughSupersedingKeptEveryWaitShort(t *testing.T) {
	s := tell(9000,
		told{at: 100, status: Superseded}, told{at: 150, kind: Booking, booking: 55, property: 903, status: Delivered, delay: 200},
		told{at: 200, status: Superseded}, told{at: 300, status: Delivered, delay: 60},
		told{at: 4000, status: Delivered, delay: 3}, told{at: 8000, status: Dead},
	).snapshot()
	all := incidents(s, 9000)
	same(t, "incidents", len(all), 2)
	healed := all[0]
	same(t, "its times", []Stamp{healed.Start, healed.Resumed, healed.End, healed.PeakAt}, []Stamp{stamp(100), stamp(350), stamp(360), stamp(150)})
	same(t, "its events", []any{healed.Mix, healed.Sequences, healed.Peak}, []any{Mix{Superseded: 2, Delivered: 1}, Range{1, 3}, int64(2)})
	same(t, "its properties", healed.Properties, map[int64]int{902: 2, 903: 1})
	same(t, "its bookings", healed.Bookings, map[uint64]int64{BookingKey("55"): 2})
	same(t, "its causes", healed.Causes, []Cause{EndpointRefusing, QueueNotSending})
	same(t, "the end of the lasting one", all[1].End, 0)
	same(t, "those in a period", len(assess(s).Incidents(stamp(400), stamp(7000))), 0)
}

func TestAnIncidentEndsWithTheAcknowledgementThatStandsOrWhenItsNightsPass(t *testing.T) {
	s := tell(1000, told{status: Dead}, accepted(1)).snapshot()
	same(t, "unattended", incidents(s, 30*secondsPerDay)[0].End, StampOf(time.Date(2028, 3, 13, 12, 0, 0, 0, Kolkata)))
	for i, kind := range []ActionKind{Acked, Unacked, Acked} {
		s.Actions = append(s.Actions, Action{Kind: kind, Sequences: Ranges{{1, 1}}, At: after(300 * (i + 1))})
	}
	same(t, "acknowledged twice", incidents(s, 1000)[0].End, stamp(900))
}

func TestAnArchiveLeftAloneInventsNoIncident(t *testing.T) {
	same(t, "incidents", incidents(tell(1, told{status: Pending}).snapshot(), secondsPerDay), nil)
}

func TestAnAcknowledgedEventIsInTheBacklogWhileItIsOpen(t *testing.T) {
	s := tell(1000, told{status: Failed}).snapshot()
	s.Actions = []Action{{Kind: Acked, Sequences: Ranges{{1, 1}}, At: after(200)}}
	same(t, "backlog", NewTimeline(s, stamp(1000), time.Minute, 1).Backlog, 1)
}
