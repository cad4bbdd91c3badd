package monitor

import (
	"testing"
	"time"

	"loomwatch/feed/sim"
	"loomwatch/model"
	"loomwatch/model/health"
)

func TestARejectedKeyIsUnknownUntilItWorksAgain(t *testing.T) {
	story(t, quiet, func(d *desk) {
		d = d.follow(Config{KeyFile: d.write("key", "old")})
		d.doorloom.RotateKey("new")
		d.says(d.until(5*time.Second, "rejection", verdict(health.Unknown, health.BadKey)), "key", "last good poll")
		d.write("key", "new")
		d.until(time.Minute, "recovery", healthy)
	})
}

func TestBeingRateLimitedIsUnknownUntilTheWindowEnds(t *testing.T) {
	story(t, sim.Config{Events: 50, RateLimit: 60}, func(d *desk) {
		d = d.follow(Config{})
		d.doorloom.Spend(60)
		d.says(d.until(20*time.Second, "throttling", verdict(health.Unknown, health.Throttled)), "rate limiting us")
		d.until(2*time.Minute, "recovery", healthy)
	})
}

func TestAnUnreachableDoorloomIsNeverOK(t *testing.T) {
	for _, fault := range []sim.Fault{sim.Status503, sim.Hang, sim.CutBody, sim.HTMLPage, sim.SuccessFalse} {
		t.Run(fault.String(), func(t *testing.T) {
			story(t, quiet, func(d *desk) {
				d = d.follow(Config{})
				d.doorloom.Fail(fault, 1000)
				d.until(32*time.Second, "doubt", verdict(health.Unknown, health.NoContact))
				d.says(d.stays(2*time.Minute, "unknown", verdict(health.Unknown, health.NoContact)), "Can't read the feed")
				d.doorloom.ClearFaults()
				d.until(2*time.Minute, "recovery", healthy)
			})
		})
	}
}

func TestOneFailedRequestLeavesTheVerdictAlone(t *testing.T) {
	story(t, quiet, func(d *desk) {
		d = d.follow(Config{})
		d.doorloom.Fail(sim.Status500, 1)
		d.stays(time.Minute, "ok", healthy)
	})
}

func TestALaptopThatWakesKnowsNothingUntilItHasPolled(t *testing.T) {
	story(t, quiet, func(d *desk) {
		d.doorloom.Emit(3)
		d.ok(d.open(Config{}).Sync(d.Context()))
		time.Sleep(8 * time.Hour)
		d.doorloom.Fail(sim.Hang, 8) // the network is slower to wake
		d = d.open(Config{Follow: true})
		d.says(d.stays(10*time.Second, "unknown", verdict(health.Unknown, health.NoContact)), "last good poll was 8h00m ago")
		d.doorloom.ClearFaults()
		d.until(2*time.Minute, "ok", func(v *View) bool { return healthy(v) && v.Delivery.Open == 0 })
	})
}

func TestHistoryThatExpiredBeforeTheFirstRunIsShownButIsNoAlarm(t *testing.T) {
	story(t, sim.Config{Events: 50, Expired: 999}, func(d *desk) {
		v := d.follow(Config{}).stays(10*time.Second, "ok", healthy)
		d.same("gaps", v.Gaps, model.Ranges{{From: 1, To: 999}})
	})
}

func TestAGapOnOurWatchWarnsUntilItIsAcknowledged(t *testing.T) {
	story(t, quiet, func(d *desk) {
		d.ok(d.open(Config{}).Sync(d.Context()))
		d.doorloom.Emit(30)
		time.Sleep(time.Minute)
		d.doorloom.Expire(60)
		d = d.follow(Config{})
		v := d.until(time.Minute, "the gap", verdict(health.Warning, health.NewGap))
		d.says(v, "Events 51–60 expired", "full sync")
		acked, err := d.Ack(v, model.Ranges{model.Everything}, "synced", false)
		d.ok(err)
		gap := model.Ranges{{From: 51, To: 60}}
		d.same("acknowledged", acked, gap)
		d.same("still shown", d.stays(5*time.Second, "ok", healthy).Gaps, gap)
	})
}

func TestOKNeedsCompleteHistoryButTroubleDoesNot(t *testing.T) {
	story(t, sim.Config{Events: 4000, RateLimit: 20}, func(d *desk) {
		d = d.open(Config{Follow: true})
		v := d.until(5*time.Second, "the first page", verdict(health.Unknown, health.PartialHistory))
		d.says(v, "Healthy since", "provisional")
		d.doorloom.Emit(5)
		for seq := range int64(5) {
			d.doorloom.SetStatus(4001+seq, "dead")
		}
		v = d.until(30*time.Second, "trouble", verdict(health.Warning, health.DeadEvents))
		d.same("complete", v.Snapshot.Complete(), false)
	})
}

func TestOKNeedsFreshStatuses(t *testing.T) {
	story(t, sim.Config{Events: 50, RateLimit: 60}, func(d *desk) {
		d = d.follow(Config{})
		d.doorloom.SetEndpoint(sim.QueueStuck)
		d.doorloom.Emit(300)
		d.until(time.Minute, "the backlog", func(v *View) bool { return v.Snapshot.Len() == 350 && healthy(v) })
		d.doorloom.SetProduction(sim.Production{PerMinute: 48}) // more than its half, so only polls are left
		v := d.until(100*time.Second, "doubt", verdict(health.Unknown, health.OldStatuses))
		d.says(v, "budget can't keep up")
	})
}

func TestAnOfflineMonitorFollowsAnothersWrites(t *testing.T) {
	story(t, quiet, func(d *desk) {
		poller := d.follow(Config{})
		support := d.open(Config{Offline: true, Follow: true})
		d.doorloom.Emit(7)
		support.until(10*time.Second, "the new events", func(v *View) bool { return v.Snapshot.Len() == 57 && healthy(v) })
		d.doorloom.Reset(2, 20)
		support.until(time.Minute, "the new feed", func(v *View) bool { return v.Snapshot.Head == 20 && wasReset(v) })
		support.ackBreaks(false)
		poller.stop()
		support.says(support.until(40*time.Second, "doubt", verdict(health.Unknown, health.NoContact)), "nothing is keeping the archive fresh")
	})
}
