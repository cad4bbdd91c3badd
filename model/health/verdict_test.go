package health

import (
	"bytes"
	"math"
	"strings"
	"testing"
	"time"

	"loomwatch/model"
	"loomwatch/model/expect"
	"loomwatch/model/index"
	"loomwatch/model/storytest"
)

func (v Verdict) spoken() string {
	text := []string{v.Level.String() + ":"}
	for _, r := range v.Reasons {
		if r.Cause != Unwatched {
			text = append(text, r.Text())
		}
	}
	return strings.Join(text, " ")
}

func TestTheVerdictSaysWhoseProblemItIs(t *testing.T) {
	for want, story := range map[string]storytest.Story{
		"ok: Nothing is overdue. Last event 10s ago. Doorloom is retrying 1 failed event.": storytest.Tell(10, storytest.Told{Status: model.Failed}),

		"critical: Your endpoint is refusing deliveries: nothing accepted for 15m00s, 1 waiting. 1 property is at risk. Replay after 2.": storytest.Tell(901,
			accepted(0), storytest.Told{At: 1, Status: model.Superseded}, storytest.Told{At: 899, Status: model.Failed}),

		"warning: Your endpoint is refusing deliveries: nothing accepted for 3m00s, 1 waiting. Nothing is at risk. " +
			"This ends with the next delivery, or with `loomwatch ack status:failed,dead`.": storytest.Tell(181,
			accepted(0), storytest.Told{At: 1, Kind: model.Ping, Status: model.Failed}),

		// The failure was waiting for its retry when the queue stopped.
		"warning: Doorloom's queue is not sending: nothing delivered for 2m54s, 2 waiting. 2 properties are at risk. Replay after 0.": storytest.Tell(180,
			storytest.Told{Status: model.Failed}, accepted(5), storytest.Told{At: 6, Property: 903, Status: model.Pending}),

		"warning: Nothing has been delivered for 3m00s, 1 waiting; the next attempt will show why. 1 property is at risk. Replay after 2.": storytest.Tell(181,
			accepted(0), storytest.Told{At: 1, Status: model.Superseded}, storytest.Told{At: 180, Status: model.Pending}),

		// Another property's stray failure does not widen the blame.
		"warning: Your endpoint has refused events of VILLA-9 for 3m00s; others get through. 2 properties are at risk. Replay after 0.": storytest.Tell(180,
			storytest.Told{Status: model.Failed}, storytest.Told{At: 175, Property: 903, Kind: model.Inventory, Status: model.Failed}, accepted(179)),

		"warning: Doorloom's queue has held back rates events for 3m00s; others get through. 1 property is at risk. Replay after 0.": storytest.Tell(180,
			storytest.Told{Status: model.Pending}, storytest.Told{At: 90, Property: 903, Status: model.Pending}, accepted(179)),

		"warning: Your endpoint accepts events, but some are up to 3m00s late: 2 waiting. 2 properties are at risk. Replay after 0.": storytest.Tell(180,
			storytest.Told{Status: model.Failed}, storytest.Told{Property: 903, Kind: model.Inventory, Status: model.Failed}, accepted(90), accepted(179)),

		"warning: Your endpoint accepts events, but some are up to 3m00s late: 2 waiting. Your endpoint is accepting again " +
			"since 15:02:59 IST, after 2m59s with no delivery. 2 properties are at risk. Replay after 0.": storytest.Tell(180,
			storytest.Told{Status: model.Failed}, storytest.Told{Property: 903, Kind: model.Inventory, Status: model.Failed},
			storytest.Told{At: 179, Kind: model.Inventory, Status: model.Delivered}),

		"warning: Doorloom gave up on 1 event that your endpoint never accepted. 1 property is at risk. Replay after 0.": storytest.Tell(60, storytest.Told{Status: model.Dead}),

		"ok: Nothing is overdue. Last event 1m00s ago. Your endpoint is accepting again since 15:59:00 IST, after 59m00s with no delivery.": storytest.Tell(3600,
			storytest.Told{Status: model.Dead}, storytest.Told{At: 3540, Status: model.Delivered}),
	} {
		expect.Same(t, "verdict", assess(story.Snapshot()).Verdict.spoken(), want)
	}
}

func TestAnUnknownStatusBlamesNobody(t *testing.T) {
	odd := storytest.Told{At: 1, Property: 903, Status: model.OtherStatus}
	for name, c := range map[string]struct {
		others []storytest.Told
		want   []Cause
	}{
		"alone":                    {nil, []Cause{StatusUnknown, StaleData}},
		"while others get through": {[]storytest.Told{accepted(3), accepted(179)}, []Cause{StatusUnknown, StaleData}},
		"beside a dead event": {
			[]storytest.Told{{At: 2, Status: model.Dead}, accepted(3), accepted(179)},
			[]Cause{DeadEvents, StatusUnknown, StaleData},
		},
	} {
		a := assess(storytest.Tell(181, append([]storytest.Told{accepted(0), odd}, c.others...)...).Snapshot())
		expect.Same(t, name, causes(a), c.want)
		expect.Same(t, name, a.Verdict.Level, Warning)
	}
}

func TestReplayIsNotAdvisedForAnEventThatHasExpired(t *testing.T) {
	s := storytest.Tell(60, storytest.Told{Status: model.Dead}, storytest.Told{At: 60, Property: 903, Status: model.Pending}).Snapshot()
	s.Expired = 1
	expect.Same(t, "remedy", assess(s).Verdict.Reasons[1].Text(), "1 property is at risk. Replay can't reach 1 expired event: use `loomwatch apply is:at-risk`.")
}

func TestAnEventThatExpiredWhileOpenLeavesTheLagAndStaysAtRisk(t *testing.T) {
	s := storytest.Tell(3600, storytest.Told{Status: model.Pending}).Snapshot()
	s.Expired = 1
	a := assess(s)
	expect.Same(t, "delivery", a.Delivery, Delivery{Expired: 1})
	expect.Same(t, "causes", causes(a), []Cause{ExpiredEvents, StaleData})
}

func TestAReSentEventCountsOnlyAsAWarningOnceItIsSuperseded(t *testing.T) {
	s := storytest.Tell(3600, storytest.Told{Status: model.Superseded}, storytest.Told{At: 3599, Status: model.Pending}).Snapshot()
	expect.Same(t, "before", assess(s).Verdict.Level, Critical)
	s.Actions = []model.Action{{Kind: model.Resent, Sequences: model.Ranges{{From: 1, To: 1}}}}
	expect.Same(t, "after", assess(s).Verdict.Level, Warning)
}

func TestAnEventWithoutATimeStillGrowsOverdue(t *testing.T) {
	story := storytest.Tell(3600, storytest.Told{Status: model.Failed}, storytest.Told{At: 5, Kind: model.Ping, Status: model.Delivered})
	rows := expect.Must(story.Rows(0))
	rows[0].Envelope = bytes.Replace(rows[0].Envelope, []byte("occurred_at"), []byte("happened"), 1)
	s := storytest.IndexOf(rows)
	s.Feed = story.Snapshot().Feed
	expect.Same(t, "level", assess(s).Verdict.Level, Critical)
}

func TestOKNeedsAFreshPollAndFreshStatuses(t *testing.T) {
	facts := assess(storytest.Tell(1, storytest.Told{Status: model.Pending}).Snapshot()).Facts
	expect.Same(t, "at first", Assess(facts).Verdict.Level, OK)
	facts.Now = facts.Now.Add(8 * time.Hour)
	expect.Same(t, "on waking", Assess(facts).Verdict.spoken(), "unknown: loomwatch has not heard from Doorloom. The last good poll was 8h00m ago.")
	facts.Snapshot.PolledAt = facts.Now
	expect.Same(t, "after the first poll", Assess(facts).Verdict.Reasons[0].Cause, OldStatuses)
}

func TestTheLargestSequenceCostsNoMoreThanAnyOther(t *testing.T) {
	const top = math.MaxInt64
	r := expect.Must(model.DecodeRow([]byte(`{"sequence":9223372036854775807,"status":"dead","event":` + string(storytest.Tell(0, storytest.Told{}).Events[0].Envelope()) + `}`)))
	s := storytest.IndexOf([]model.Row{r.Row})
	s.Head, s.PolledAt = top, r.Event.At.Time()
	a := assess(s, Consumer{Name: "pms"}.Observe(s.PolledAt, 0, s))
	expect.Same(t, "unread", a.Unread, model.Ranges{{From: 1, To: top - 1}})
	expect.Same(t, "at risk", a.Risk.Sequences, model.Ranges{{From: top, To: top}})
	expect.Same(t, "consumer lag", *a.Lags[0].Lag, top)
	expect.Same(t, "history read", a.History(), 0)
	expect.Same(t, "selected", WithLaterOverlaps(s, s.Only(a.Risk.Sequences)).At(0).Sequence, top)
	expect.Same(t, "prunable", PlanPrune(s, s.PolledAt.Add(time.Hour), s.PolledAt, true).Drop, model.Ranges{model.Everything})
}

// assess judges a snapshot at the moment of its poll, on a healthy link.
func assess(s *index.Snapshot, consumers ...Consumer) *Assessment {
	return Assess(Facts{
		Snapshot: s, Findings: Examine(s, EvidenceFrom(s.Actions), s.PolledAt, DefaultThresholds), Consumers: consumers,
		Connection: model.Connection{Online: true, Verified: true}, Limits: DefaultThresholds, Now: s.PolledAt.In(model.Kolkata),
	})
}
