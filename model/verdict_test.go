package model

import (
	"bytes"
	"strings"
	"testing"
	"time"
)

func (v Verdict) spoken() string {
	text := []string{v.Level.String() + ":"}
	for _, r := range v.Reasons {
		if r.Cause != Unwatched {
			text = append(text, r.Text)
		}
	}
	return strings.Join(text, " ")
}

func TestTheVerdictSaysWhoseProblemItIs(t *testing.T) {
	for want, story := range map[string]story{
		"ok: Nothing is overdue. Last event 10s ago. Doorloom is retrying 1 failed event.": tell(10, told{status: Failed}),

		"critical: Your endpoint is refusing deliveries: nothing accepted for 15m00s, 1 open. 1 property is stale. Replay after 2.": tell(901,
			accepted(0), told{at: 1, status: Superseded}, told{at: 899, status: Failed}),

		"warning: Your endpoint is refusing deliveries: nothing accepted for 3m00s, 1 open. Nothing is at risk. " +
			"This ends with the next delivery, or with `loomwatch ack status:failed,dead`.": tell(181,
			accepted(0), told{at: 1, kind: Ping, status: Failed}),

		// The failure was waiting for its retry when the queue stopped.
		"warning: Doorloom's queue is not sending: nothing delivered for 2m54s, 2 open. 2 properties are stale. Replay after 0.": tell(180,
			told{status: Failed}, accepted(5), told{at: 6, property: 903, status: Pending}),

		"warning: Nothing has been delivered for 3m00s, 1 open; the next attempt will show why. 1 property is stale. Replay after 2.": tell(181,
			accepted(0), told{at: 1, status: Superseded}, told{at: 180, status: Pending}),

		// Another property's stray failure does not widen the blame.
		"warning: Your endpoint has refused events of VILLA-9 for 3m00s; others get through. 2 properties are stale. Replay after 0.": tell(180,
			told{status: Failed}, told{at: 175, property: 903, kind: Inventory, status: Failed}, accepted(179)),

		"warning: Doorloom's queue has held back rates events for 3m00s; others get through. 1 property is stale. Replay after 0.": tell(180,
			told{status: Pending}, told{at: 90, property: 903, status: Pending}, accepted(179)),

		"warning: Your endpoint accepts events, but some are up to 3m00s late: 2 open. 2 properties are stale. Replay after 0.": tell(180,
			told{status: Failed}, told{property: 903, kind: Inventory, status: Failed}, accepted(90), accepted(179)),

		"warning: Your endpoint accepts events, but some are up to 3m00s late: 2 open. Your endpoint is accepting again " +
			"since 15:02:59 IST, after 2m59s with no delivery. 2 properties are stale. Replay after 0.": tell(180,
			told{status: Failed}, told{property: 903, kind: Inventory, status: Failed}, accepted(179)),

		"warning: Doorloom gave up on 1 event that your endpoint never accepted. 1 property is stale. Replay after 0.": tell(60, told{status: Dead}),

		"ok: Nothing is overdue. Last event 1m00s ago. Your endpoint is accepting again since 15:59:00 IST, after 59m00s with no delivery.": tell(3600,
			told{status: Dead}, told{at: 3540, status: Delivered}),
	} {
		same(t, "verdict", assess(story.snapshot()).Verdict.spoken(), want)
	}
}

func TestReplayIsNotAdvisedForAnEventThatHasExpired(t *testing.T) {
	s := tell(60, told{status: Dead}, told{at: 60, property: 903, status: Pending}).snapshot()
	s.Expired = 1
	same(t, "remedy", assess(s).Verdict.Reasons[1].Text, "1 property is stale. Replay can't reach 1 expired event: use `loomwatch apply is:at-risk`.")
}

func TestAnEventThatExpiredWhileOpenLeavesTheLagAndStaysAtRisk(t *testing.T) {
	s := tell(3600, told{status: Pending}).snapshot()
	s.Expired = 1
	a := assess(s)
	same(t, "delivery", a.Delivery, Delivery{Expired: 1})
	same(t, "causes", causes(a), []Cause{ExpiredEvents, StaleData})
}

func TestAReSentEventCountsOnlyAsAWarningOnceItIsSuperseded(t *testing.T) {
	s := tell(3600, told{status: Superseded}, told{at: 3599, status: Pending}).snapshot()
	same(t, "before", assess(s).Verdict.Level, Critical)
	s.Actions = []Action{{Kind: Resent, Sequences: Ranges{{1, 1}}}}
	same(t, "after", assess(s).Verdict.Level, Warning)
}

func TestAnEventWithoutATimeStillGrowsOverdue(t *testing.T) {
	story := tell(3600, told{status: Failed}, told{at: 5, kind: Ping, status: Delivered})
	rows := must(story.Rows(0))
	rows[0].Envelope = bytes.Replace(rows[0].Envelope, []byte("occurred_at"), []byte("happened"), 1)
	s := index(rows)
	s.Feed = story.snapshot().Feed
	same(t, "level", assess(s).Verdict.Level, Critical)
}

func TestOKNeedsAFreshPollAndFreshStatuses(t *testing.T) {
	facts := assess(tell(1, told{status: Pending}).snapshot()).Facts
	same(t, "at first", Assess(facts).Verdict.Level, OK)
	facts.Now = facts.Now.Add(8 * time.Hour)
	same(t, "on waking", Assess(facts).Verdict.spoken(), "unknown: loomwatch has not heard from Doorloom. The last good poll was 8h00m ago.")
	facts.Snapshot.PolledAt = facts.Now
	same(t, "after the first poll", Assess(facts).Verdict.Reasons[0].Cause, OldStatuses)
}
