package model

import (
	"testing"
	"time"
)

const hour = 3600

func accepted(at int) told { return told{kind: Ping, at: at, status: Delivered} }

func causes(a *Assessment) (all []Cause) {
	for _, r := range a.Verdict.Reasons {
		all = append(all, r.Cause)
	}
	return all
}

func TestAFailingPropertyIsNoRefusingEndpointHoweverQuietTheFeed(t *testing.T) {
	events := []told{{status: Failed}}
	for i := range 49 {
		events = append(events, told{at: 140 * (i + 1), property: 903, status: Delivered})
	}
	const last = 140 * 49
	for name, since := range map[string][]told{
		"nothing since":       nil,
		"its own failure":     {{at: last + 5, kind: Inventory, status: Failed}},
		"its own, superseded": {{at: last + 5, kind: Inventory, status: Superseded}, {at: last + 599, kind: Inventory, status: Pending}},
		"and another's stray": {{at: last + 5, kind: Inventory, status: Failed}, {at: last + 595, property: 904, status: Failed}},
	} {
		a := assess(tell(last+600, append(events[:50:50], since...)...).snapshot())
		same(t, name, causes(a), []Cause{PropertyFailing, StaleData})
		same(t, name+": refusing for", a.Outage.RefusingFor(), 0)
		all := a.Incidents(0, a.AsOf)
		same(t, name+": incidents", len(all), 1)
		same(t, name+": the incident's cause", all[0].Causes, []Cause{PropertyFailing})
	}
	wider := append(events, told{at: last + 5, kind: Inventory, status: Failed}, told{at: last + 400, property: 904, status: Failed})
	a := assess(tell(last+600, wider...).snapshot())
	same(t, "once another's fails too", causes(a)[0], EndpointRefusing)
	same(t, "refusing for", a.Outage.RefusingFor(), 595*time.Second)
}

func TestAFailingTypeIsNoRefusingEndpoint(t *testing.T) {
	a := assess(tell(hour, told{status: Failed}, accepted(60), told{at: 70, property: 903, status: Failed}).snapshot())
	same(t, "causes", causes(a), []Cause{TypeFailing, StaleData})
}

func TestAnEventInARetryDoesNotEndARefusal(t *testing.T) {
	a := assess(tell(hour, accepted(0), told{at: 1, status: Delivering}).snapshot())
	same(t, "causes", causes(a), []Cause{EndpointRefusing, StaleData})
}

func TestARefusalWithNothingAtRiskWarnsUntilItIsAcknowledged(t *testing.T) {
	s := tell(3*hour, accepted(0), told{at: 1, status: Dead, nights: nights("2028-02-01", "2028-02-02")}).snapshot()
	a := assess(s)
	same(t, "verdict", []any{a.Verdict.Level, causes(a)}, []any{Warning, []Cause{EndpointRefusing}})
	s.Actions = []Action{{Kind: Acked, Sequences: a.Alarming(), At: after(3 * hour)}}
	same(t, "acknowledged", assess(s).Verdict.Level, OK)
}

func TestARecoveryIsAnnouncedBesideWhatItLeftBehind(t *testing.T) {
	s := tell(3*hour+60, accepted(0), told{at: 10, status: Dead}, accepted(3*hour)).snapshot()
	same(t, "verdict", assess(s).Verdict.spoken(), "critical: Doorloom gave up on 1 event that your endpoint never accepted. "+
		"Your endpoint is accepting again since 18:00:00 IST, after 2h59m with no delivery. 1 property is stale. Replay after 1.")
}

func TestOneWrongDateHidesNoOutage(t *testing.T) {
	const year = 365 * secondsPerDay
	for name, story := range map[string]story{
		"a delivered event": tell(hour, accepted(year), told{at: 10, status: Failed}),
		"the first failure": tell(hour, accepted(0), told{at: year, status: Failed}, told{at: 10, property: 903, status: Failed}),
		"one whose date has come since": tell(hour, accepted(hour-5),
			told{at: 10, status: Failed}, told{at: 20, property: 903, kind: Inventory, status: Failed}),
	} {
		a := assess(story.snapshot())
		same(t, name, []any{a.Verdict.Level, causes(a)[0], a.Outage.Age}, []any{Critical, EndpointRefusing, (hour - 10) * time.Second})
	}
	same(t, "the only failure", causes(assess(tell(hour, accepted(0), told{at: year, status: Failed}).snapshot())), []Cause{AgeUnknown})

	s := tell(hour, accepted(0), accepted(year), accepted(10)).snapshot()
	same(t, "a stalled consumer", causes(assess(s, Consumer{Name: "pms"}.Observe(after(hour), 1, s))), []Cause{ConsumerLate})
}

func TestOnlyDeliveryOrEvidenceHeals(t *testing.T) {
	s := tell(hour, told{status: Dead}, told{at: 60, status: Failed}, accepted(hour)).snapshot()
	s.Expired = 2
	a := assess(s)
	same(t, "healed", a.Undelivered[0].Healed(), false)
	same(t, "at risk", members(a.Risk.Sequences), []int64{2})
	same(t, "verdict", []any{a.Verdict.Level, causes(a)[0], a.Delivery.Open}, []any{Critical, ExpiredEvents, 0})
	same(t, "the incident's end", a.Incidents(0, a.AsOf)[0].End, 0)
}

func TestABookingThatMovedIsAtRiskWhileItsFormerStayIsToCome(t *testing.T) {
	s := tell(hour, told{kind: Booking, booking: 5, status: Delivered},
		told{at: 1, kind: Booking, booking: 5, nights: nights("2028-02-01", "2028-02-02"), status: Dead}, accepted(2)).snapshot()
	same(t, "at risk", members(assess(s).Risk.Sequences), []int64{2})
}

func TestNoReplayPointIsGivenWhileHistoryIsUnread(t *testing.T) {
	story := tell(hour, told{status: Dead}, told{at: 1, property: 903, status: Dead}, accepted(2))
	same(t, "on part of it", assess(story.without(Ranges{{1, 1}}).snapshot()).Risk.ReplayAfter, nil)
	same(t, "on all of it", assess(story.snapshot()).Risk.ReplayAfter, new(int64(0)))
}

func TestEventsSetAsideWarnUntilTheyAreAppliedOrAcknowledged(t *testing.T) {
	s := tell(1, accepted(0), accepted(1)).snapshot()
	for _, step := range []struct {
		Action
		want Cause
	}{
		{Action{Kind: SetAside, Sequences: Ranges{{1, 2}}}, EventsSetAside},
		{Action{Kind: AsideCleared, Sequences: Ranges{{1, 1}}}, EventsSetAside},
		{Action{Kind: Acked, Sequences: Ranges{{2, 2}}}, Healthy},
	} {
		s.Actions = append(s.Actions, step.Action)
		same(t, string(step.Kind), causes(assess(s))[0], step.want)
	}
}

func TestSilenceIsJudgedByTheFeedsOwnHistory(t *testing.T) {
	quiet := func(history, pause, silence int, limit time.Duration) bool {
		var events []told
		for at := 0; at <= history; at += pause {
			events = append(events, accepted(at))
		}
		facts := assess(tell(history+silence, events...).snapshot()).Facts
		facts.Limits.Quiet = limit
		return Assess(facts).Verdict.Has(FeedQuiet)
	}
	const days = secondsPerDay
	same(t, "nine hours on a steady feed", quiet(4*days, 600, 9*hour, 0), true)
	same(t, "under half an hour", quiet(4*days, 600, 1790, 0), false)
	same(t, "under twice its longest pause", quiet(10*days, 5*hour, 9*hour, 0), false)
	same(t, "too little history", quiet(2*days, 600, 9*hour, 0), false)
	same(t, "off", quiet(4*days, 600, 9*hour, NeverQuiet), false)
	same(t, "a set limit", quiet(hour, 600, 601, 10*time.Minute), true)
}

func TestEventsThatAreNotHeldAreNoSilence(t *testing.T) {
	var events []told
	for at := 0; at <= 8*secondsPerDay; at += 600 {
		events = append(events, accepted(at))
	}
	s := tell(8*secondsPerDay+2*hour, events...).without(Ranges{{2, 300}}).snapshot()
	s.Pruned = Ranges{{2, 300}}
	same(t, "causes", causes(assess(s)), []Cause{FeedQuiet})
}

func TestWhatAnOutageLeftBehindDoesNotSwallowTheNext(t *testing.T) {
	a := assess(tell(9*hour, accepted(0), told{at: 10, status: Dead}, told{at: 20, property: 903, kind: Inventory, status: Dead},
		accepted(hour), accepted(8*hour), told{at: 8*hour + 10, property: 904, kind: Availability, status: Pending}).snapshot())
	all := a.Incidents(0, a.AsOf)
	same(t, "incidents", len(all), 2)
	same(t, "causes", [][]Cause{all[0].Causes, all[1].Causes}, [][]Cause{{EndpointRefusing}, {QueueNotSending}})
	same(t, "still stale", len(all[0].AtRisk)+len(all[1].AtRisk), len(a.Risk.Properties))
}

func TestOneWrongDateNeitherStopsAPruneNorWidensIt(t *testing.T) {
	const year = 365 * secondsPerDay
	s := tell(hour, accepted(0), accepted(year), accepted(20), accepted(2000), accepted(-year), accepted(3000)).snapshot()
	same(t, "plan", s.PlanPrune(after(1000), after(hour), false), Pruning{Drop: Ranges{{1, 3}}, Dropped: 3, Misdated: 1, Boundary: 4})
}

func TestAnAcknowledgedRefusalIsStillTold(t *testing.T) {
	s := tell(3*hour, accepted(0), told{at: 1, status: Failed}).snapshot()
	s.Actions = []Action{{Kind: Acked, Sequences: Ranges{{2, 2}}, At: after(3 * hour)}}
	same(t, "verdict", assess(s).Verdict.spoken(), "ok: Nothing is overdue. Last event 2h59m ago. Not counting 1 undelivered event "+
		"acknowledged, or held by the receiver. Doorloom has still delivered nothing for 2h59m.")
}

func TestOnePropertysRefusalOnAQuietFeedMayBeItsOwn(t *testing.T) {
	a := assess(tell(2*hour, accepted(0), told{at: 1, status: Dead}, told{at: hour, property: 903, status: Delivered}).snapshot())
	same(t, "causes", a.Incidents(0, a.AsOf)[0].Causes, []Cause{EndpointRefusing, PropertyFailing})
}

func TestPruningKeepsWhatMayMakeAHandlerDropAnEvent(t *testing.T) {
	s := tell(hour, told{status: Dead}, told{at: 1, kind: Inventory, status: Delivered}, told{at: 2, kind: Inventory, status: Delivered},
		accepted(3), accepted(hour)).snapshot()
	same(t, "dropped", members(s.PlanPrune(after(60), after(hour), false).Drop), []int64{2, 4})
}

func TestPruningEndsNoSilence(t *testing.T) {
	var events []told
	for i := range 5 * 24 {
		events = append(events, accepted(i*hour))
	}
	whole := tell(6*24*hour, events...)
	s := whole.snapshot()
	drop := s.PlanPrune(after(whole.now), after(whole.now), false).Drop
	pruned := whole.without(drop).snapshot()
	pruned.Feed, pruned.Pruned = s.Feed, drop
	same(t, "dropped", drop.Len(), 2*24-1)
	same(t, "causes", causes(assess(pruned)), []Cause{FeedQuiet})
}

func TestOldHistoryVouchesForNothingSince(t *testing.T) {
	s := tell(hour, accepted(0), accepted(1)).snapshot()
	s.Head = 1000
	same(t, "verdict", assess(s).Verdict.spoken(), "unknown: History is 0% read (998 events unread), so figures are provisional.")
}
