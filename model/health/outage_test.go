package health

import (
	"testing"
	"time"

	"loomwatch/model"
	"loomwatch/model/expect"
	"loomwatch/model/storytest"
)

const hour = 3600

func accepted(at int) storytest.Told {
	return storytest.Told{Kind: model.Ping, At: at, Status: model.Delivered}
}

func causes(a *Assessment) (all []Cause) {
	for _, r := range a.Verdict.Reasons {
		all = append(all, r.Cause)
	}
	return all
}

func TestAFailingPropertyIsNoRefusingEndpointHoweverQuietTheFeed(t *testing.T) {
	events := []storytest.Told{{Status: model.Failed}}
	for i := range 49 {
		events = append(events, storytest.Told{At: 140 * (i + 1), Property: 903, Status: model.Delivered})
	}
	const last = 140 * 49
	for name, since := range map[string][]storytest.Told{
		"nothing since":       nil,
		"its own failure":     {{At: last + 5, Kind: model.Inventory, Status: model.Failed}},
		"its own, superseded": {{At: last + 5, Kind: model.Inventory, Status: model.Superseded}, {At: last + 599, Kind: model.Inventory, Status: model.Pending}},
		"and another's stray": {{At: last + 5, Kind: model.Inventory, Status: model.Failed}, {At: last + 595, Property: 904, Status: model.Failed}},
	} {
		a := assess(storytest.Tell(last+600, append(events[:50:50], since...)...).Snapshot())
		expect.Same(t, name, causes(a), []Cause{PropertyFailing, StaleData})
		expect.Same(t, name+": refusing for", a.Outage.RefusingFor(), 0)
		all := a.Incidents(0, a.AsOf)
		expect.Same(t, name+": incidents", len(all), 1)
		expect.Same(t, name+": the incident's cause", all[0].Causes, []Cause{PropertyFailing})
	}
	wider := append(events, storytest.Told{At: last + 5, Kind: model.Inventory, Status: model.Failed}, storytest.Told{At: last + 400, Property: 904, Status: model.Failed})
	a := assess(storytest.Tell(last+600, wider...).Snapshot())
	expect.Same(t, "once another's fails too", causes(a)[0], EndpointRefusing)
	expect.Same(t, "refusing for", a.Outage.RefusingFor(), 595*time.Second)
}

func TestAFailingTypeIsNoRefusingEndpoint(t *testing.T) {
	a := assess(storytest.Tell(hour, storytest.Told{Status: model.Failed}, accepted(60), storytest.Told{At: 70, Property: 903, Status: model.Failed}).Snapshot())
	expect.Same(t, "causes", causes(a), []Cause{TypeFailing, StaleData})
}

func TestAnEventInARetryDoesNotEndARefusal(t *testing.T) {
	a := assess(storytest.Tell(hour, accepted(0), storytest.Told{At: 1, Status: model.Delivering}).Snapshot())
	expect.Same(t, "causes", causes(a), []Cause{EndpointRefusing, StaleData})
}

func TestARefusalWithNothingAtRiskWarnsUntilItIsAcknowledged(t *testing.T) {
	s := storytest.Tell(3*hour, accepted(0), storytest.Told{At: 1, Status: model.Dead, Nights: storytest.NightsOf("2028-02-01", "2028-02-02")}).Snapshot()
	a := assess(s)
	expect.Same(t, "verdict", []any{a.Verdict.Level, causes(a)}, []any{Warning, []Cause{EndpointRefusing}})
	s.Actions = []model.Action{{Kind: model.Acked, Sequences: a.Alarming(), At: storytest.After(3 * hour)}}
	expect.Same(t, "acknowledged", assess(s).Verdict.Level, OK)
}

func TestARecoveryIsAnnouncedBesideWhatItLeftBehind(t *testing.T) {
	again := storytest.Told{At: 3 * hour, Kind: model.Inventory, Status: model.Delivered}
	s := storytest.Tell(3*hour+60, accepted(0), storytest.Told{At: 10, Status: model.Dead}, again).Snapshot()
	expect.Same(t, "verdict", assess(s).Verdict.spoken(), "critical: Doorloom gave up on 1 event that your endpoint never accepted. "+
		"Your endpoint is accepting again since 18:00:00 IST, after 2h59m with no delivery. 1 property is at risk. Replay after 1.")
}

func TestOneWrongDateHidesNoOutage(t *testing.T) {
	const year = 365 * (24 * hour)
	for name, story := range map[string]storytest.Story{
		"a delivered event": storytest.Tell(hour, accepted(year), storytest.Told{At: 10, Status: model.Failed}),
		"the first failure": storytest.Tell(hour, accepted(0), storytest.Told{At: year, Status: model.Failed}, storytest.Told{At: 10, Property: 903, Status: model.Failed}),
		"one whose date has come since": storytest.Tell(hour, accepted(hour-5),
			storytest.Told{At: 10, Status: model.Failed}, storytest.Told{At: 20, Property: 903, Kind: model.Inventory, Status: model.Failed}),
	} {
		a := assess(story.Snapshot())
		expect.Same(t, name, []any{a.Verdict.Level, causes(a)[0], a.Outage.Age}, []any{Critical, EndpointRefusing, (hour - 10) * time.Second})
	}
	expect.Same(t, "the only failure", causes(assess(storytest.Tell(hour, accepted(0), storytest.Told{At: year, Status: model.Failed}).Snapshot())), []Cause{AgeUnknown})

	s := storytest.Tell(hour, accepted(0), accepted(year), accepted(10)).Snapshot()
	expect.Same(t, "a stalled consumer", causes(assess(s, Consumer{Name: "pms"}.Observe(storytest.After(hour), 1, s))), []Cause{ConsumerLate})
}

func TestOnlyDeliveryOrEvidenceHeals(t *testing.T) {
	s := storytest.Tell(hour, storytest.Told{Status: model.Dead}, storytest.Told{At: 60, Status: model.Failed}, accepted(hour)).Snapshot()
	s.Expired = 2
	a := assess(s)
	expect.Same(t, "healed", a.Undelivered[0].Healed(), false)
	expect.Same(t, "at risk", storytest.Members(a.Risk.Sequences), []int64{2})
	expect.Same(t, "verdict", []any{a.Verdict.Level, causes(a)[0], a.Delivery.Open}, []any{Critical, ExpiredEvents, 0})
	expect.Same(t, "the incident's end", a.Incidents(0, a.AsOf)[0].End, 0)
}

func TestABookingThatMovedIsAtRiskWhileItsFormerStayIsToCome(t *testing.T) {
	s := storytest.Tell(hour, storytest.Told{Kind: model.Booking, Booking: 5, Status: model.Delivered},
		storytest.Told{At: 1, Kind: model.Booking, Booking: 5, Nights: storytest.NightsOf("2028-02-01", "2028-02-02"), Status: model.Dead}, accepted(2)).Snapshot()
	expect.Same(t, "at risk", storytest.Members(assess(s).Risk.Sequences), []int64{2})
}

func TestNoReplayPointIsGivenWhileHistoryIsUnread(t *testing.T) {
	story := storytest.Tell(hour, storytest.Told{Status: model.Dead}, storytest.Told{At: 1, Property: 903, Status: model.Dead}, accepted(2))
	expect.Same(t, "on part of it", assess(story.Without(model.Ranges{{From: 1, To: 1}}).Snapshot()).Risk.ReplayAfter, nil)
	expect.Same(t, "on all of it", assess(story.Snapshot()).Risk.ReplayAfter, new(int64(0)))
}

func TestEventsSetAsideWarnUntilTheyAreAppliedOrAcknowledged(t *testing.T) {
	s := storytest.Tell(1, accepted(0), accepted(1)).Snapshot()
	for _, step := range []struct {
		model.Action
		want Cause
	}{
		{model.Action{Kind: model.SetAside, Sequences: model.Ranges{{From: 1, To: 2}}}, EventsSetAside},
		{model.Action{Kind: model.AsideCleared, Sequences: model.Ranges{{From: 1, To: 1}}}, EventsSetAside},
		{model.Action{Kind: model.Acked, Sequences: model.Ranges{{From: 2, To: 2}}}, Healthy},
	} {
		s.Actions = append(s.Actions, step.Action)
		expect.Same(t, string(step.Kind), causes(assess(s))[0], step.want)
	}
}

func TestSilenceIsJudgedByTheFeedsOwnHistory(t *testing.T) {
	quiet := func(history, pause, silence int, limit time.Duration) bool {
		var events []storytest.Told
		for at := 0; at <= history; at += pause {
			events = append(events, accepted(at))
		}
		facts := assess(storytest.Tell(history+silence, events...).Snapshot()).Facts
		facts.Limits.Quiet = limit
		return Assess(facts).Verdict.Has(FeedQuiet)
	}
	const days = (24 * hour)
	expect.Same(t, "nine hours on a steady feed", quiet(4*days, 600, 9*hour, 0), true)
	expect.Same(t, "under half an hour", quiet(4*days, 600, 1790, 0), false)
	expect.Same(t, "under twice its longest pause", quiet(10*days, 5*hour, 9*hour, 0), false)
	expect.Same(t, "too little history", quiet(2*days, 600, 9*hour, 0), false)
	expect.Same(t, "off", quiet(4*days, 600, 9*hour, NeverQuiet), false)
	expect.Same(t, "a set limit", quiet(hour, 600, 601, 10*time.Minute), true)
}

func TestEventsThatAreNotHeldAreNoSilence(t *testing.T) {
	var events []storytest.Told
	for at := 0; at <= 8*(24*hour); at += 600 {
		events = append(events, accepted(at))
	}
	s := storytest.Tell(8*(24*hour)+2*hour, events...).Without(model.Ranges{{From: 2, To: 300}}).Snapshot()
	s.Pruned = model.Ranges{{From: 2, To: 300}}
	expect.Same(t, "causes", causes(assess(s)), []Cause{FeedQuiet})
}

func TestWhatAnOutageLeftBehindDoesNotSwallowTheNext(t *testing.T) {
	a := assess(storytest.Tell(9*hour, accepted(0), storytest.Told{At: 10, Status: model.Dead}, storytest.Told{At: 20, Property: 903, Kind: model.Inventory, Status: model.Dead},
		accepted(hour), accepted(8*hour), storytest.Told{At: 8*hour + 10, Property: 904, Kind: model.Availability, Status: model.Pending}).Snapshot())
	all := a.Incidents(0, a.AsOf)
	expect.Same(t, "incidents", len(all), 2)
	expect.Same(t, "causes", [][]Cause{all[0].Causes, all[1].Causes}, [][]Cause{{EndpointRefusing}, {QueueNotSending}})
	expect.Same(t, "still stale", len(all[0].AtRisk)+len(all[1].AtRisk), len(a.Risk.Properties))
}

func TestOneWrongDateNeitherStopsAPruneNorWidensIt(t *testing.T) {
	const year = 365 * (24 * hour)
	s := storytest.Tell(hour, accepted(0), accepted(year), accepted(20), accepted(2000), accepted(-year), accepted(3000)).Snapshot()
	expect.Same(t, "plan", PlanPrune(s, storytest.After(1000), storytest.After(hour), false), Pruning{Drop: model.Ranges{{From: 1, To: 3}}, Dropped: 3, Misdated: 1, Boundary: 4})
}

func TestAnAcknowledgedRefusalIsStillTold(t *testing.T) {
	s := storytest.Tell(3*hour, accepted(0), storytest.Told{At: 1, Status: model.Failed}).Snapshot()
	s.Actions = []model.Action{{Kind: model.Acked, Sequences: model.Ranges{{From: 2, To: 2}}, At: storytest.After(3 * hour)}}
	expect.Same(t, "verdict", assess(s).Verdict.spoken(), "ok: Acknowledged: Doorloom has still delivered nothing for 2h59m. "+
		"Nothing is overdue. Not counting 1 undelivered event acknowledged, or held by the receiver. Last event 2h59m ago.")
}

func TestOnePropertysRefusalOnAQuietFeedMayBeItsOwn(t *testing.T) {
	a := assess(storytest.Tell(2*hour, accepted(0), storytest.Told{At: 1, Status: model.Dead}, storytest.Told{At: hour, Property: 903, Status: model.Delivered}).Snapshot())
	expect.Same(t, "causes", a.Incidents(0, a.AsOf)[0].Causes, []Cause{EndpointRefusing, PropertyFailing})
}

func TestPruningKeepsWhatMayMakeAHandlerDropAnEvent(t *testing.T) {
	s := storytest.Tell(hour, storytest.Told{Status: model.Dead}, storytest.Told{At: 1, Kind: model.Inventory, Status: model.Delivered}, storytest.Told{At: 2, Kind: model.Inventory, Status: model.Delivered},
		accepted(3), accepted(hour)).Snapshot()
	expect.Same(t, "dropped", storytest.Members(PlanPrune(s, storytest.After(60), storytest.After(hour), false).Drop), []int64{2, 4})
}

func TestPruningEndsNoSilence(t *testing.T) {
	var events []storytest.Told
	for i := range 5 * 24 {
		events = append(events, accepted(i*hour))
	}
	whole := storytest.Tell(6*24*hour, events...)
	s := whole.Snapshot()
	drop := PlanPrune(s, storytest.After(whole.Now), storytest.After(whole.Now), false).Drop
	pruned := whole.Without(drop).Snapshot()
	pruned.Feed, pruned.Pruned = s.Feed, drop
	expect.Same(t, "dropped", drop.Len(), 2*24-1)
	expect.Same(t, "causes", causes(assess(pruned)), []Cause{FeedQuiet})
}

func TestOldHistoryVouchesForNothingSince(t *testing.T) {
	s := storytest.Tell(hour, accepted(0), accepted(1)).Snapshot()
	s.Head = 1000
	expect.Same(t, "verdict", assess(s).Verdict.spoken(), "unknown: History is 0% read (998 events unread), so figures are provisional.")
}

func TestAnotherPropertysDeliveryIsNoRecovery(t *testing.T) {
	delivered := func(at int, property int64, kind model.Type) storytest.Told {
		return storytest.Told{At: at, Property: property, Kind: kind, Status: model.Delivered}
	}
	recovered := func(events ...storytest.Told) bool {
		return assess(storytest.Tell(hour, events...).Snapshot()).Verdict.Has(AcceptingAgain)
	}
	lost := storytest.Told{At: 10, Property: 903, Kind: model.Rates, Status: model.Dead}
	another := storytest.Told{At: 20, Property: 904, Kind: model.Rates, Status: model.Dead}
	expect.Same(t, "another property's", recovered(lost, delivered(600, 904, model.Rates)), false)
	expect.Same(t, "then its own", recovered(lost, delivered(600, 904, model.Rates), delivered(700, 903, model.Inventory)), true)
	expect.Same(t, "another type's", recovered(lost, another, delivered(600, 904, model.Inventory)), false)
	expect.Same(t, "that type's", recovered(lost, another, delivered(600, 904, model.Rates)), true)
}
