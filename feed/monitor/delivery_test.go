package monitor

import (
	"slices"
	"testing"
	"time"

	"loomwatch/feed/sim"
	"loomwatch/model/health"
)

var (
	quiet = sim.Config{Events: 50, Span: time.Hour}
	busy  = sim.Config{Events: 50, Span: time.Hour, Rate: 0.5}
)

func TestEachKindOfDeliveryTroubleIsToldApart(t *testing.T) {
	for _, c := range []struct {
		endpoint sim.Endpoint
		cause    health.Cause
		phrase   string
	}{
		{sim.Refusing, health.EndpointRefusing, "Your endpoint is refusing deliveries"},
		{sim.QueueStuck, health.QueueNotSending, "Doorloom's queue is not sending"},
		{sim.OneProperty, health.PropertyFailing, "Your endpoint has refused events of VILLA-9"},
		{sim.OneType, health.TypeFailing, "Your endpoint has refused rates events"},
	} {
		t.Run(string(c.cause), func(t *testing.T) {
			story(t, busy, func(d *desk) {
				d = d.follow(Config{})
				d.doorloom.SetEndpoint(c.endpoint)
				d.stays(110*time.Second, "ok", healthy)
				d.until(time.Minute, "warning", func(v *View) bool { return v.Verdict.Level != health.OK })
				v := d.stays(30*time.Second, "blamed rightly", verdict(health.Warning, c.cause))
				d.says(v, c.phrase, "at risk. Replay after ")
			})
		})
	}
}

func TestAnOutageTurnsCriticalAfterFifteenMinutesAndEndsWithTheRetries(t *testing.T) {
	story(t, quiet, func(d *desk) {
		d = d.follow(Config{MaxRPM: 12})
		d.doorloom.SetEndpoint(sim.Refusing)
		d.doorloom.Emit(5)
		v := d.until(16*time.Minute, "critical", verdict(health.Critical, health.EndpointRefusing))
		d.same("minutes waited", v.Delivery.Oldest.Truncate(time.Minute), 15*time.Minute)
		d.doorloom.SetEndpoint(sim.Healthy)
		v = d.until(16*time.Minute, "recovery", healthy)
		d.same("replay needed", v.Risk.ReplayAfter != nil, false)
	})
}

func TestSupersedingDoesNotHideAnOutage(t *testing.T) {
	story(t, sim.Config{Events: 50, Span: time.Hour, Properties: 1}, func(d *desk) {
		d = d.follow(Config{})
		d.doorloom.SetEndpoint(sim.Refusing)
		d.doorloom.Emit(30)
		time.Sleep(130 * time.Second)
		// Doorloom retires the old ones, so that no open event is older than seconds.
		old := d.doorloom.Head()
		d.doorloom.Emit(30)
		for seq := int64(51); seq <= old; seq++ {
			d.doorloom.SetStatus(seq, "superseded")
		}
		v := d.until(20*time.Second, "statuses", func(v *View) bool { return len(v.Undelivered) > 0 && v.Undelivered[0].Sequence > old })
		d.same("level", v.Verdict.Level, health.Warning)
		d.stays(15*time.Second, "a warning that spares Doorloom", func(v *View) bool {
			return v.Verdict.Level == health.Warning && !v.Verdict.Has(health.QueueNotSending)
		})
		d.until(time.Second, "the blame", verdict(health.Warning, health.EndpointRefusing))
	})
}

func TestAShortBurstThatDrainsIsOK(t *testing.T) {
	story(t, busy, func(d *desk) {
		d = d.follow(Config{})
		d.doorloom.SetEndpoint(sim.QueueStuck)
		d.doorloom.Emit(150)
		d.same("a backlog", d.stays(30*time.Second, "ok", healthy).Delivery.Open > 100, true)
		d.doorloom.SetEndpoint(sim.Healthy)
		d.same("drained", d.stays(150*time.Second, "ok", healthy).Delivery.Open < 10, true)
	})
}

func TestAQuietFeedIsOKAndItsFirstEventIsNoStall(t *testing.T) {
	story(t, quiet, func(d *desk) {
		time.Sleep(6 * time.Hour)
		d.says(d.follow(Config{}).View(), "Last event 6h", "application itself is not watched")
		d = d.follow(Config{Consumers: []string{"pms=50"}})
		d.same("unwatched", d.stays(3*time.Minute, "ok", healthy).Verdict.Has(health.Unwatched), false)
		d.doorloom.Emit(1)
		d.same("pace", d.stays(time.Minute, "ok", healthy).Lags[0].State, health.KeepingUp)
	})
}

func TestTheDemoGoesFromOKThroughTheOutageToRecoveryWithinAMinute(t *testing.T) {
	demo := sim.Demo(1)
	demo.Events = 600 // the month of history plays no part in the drill
	story(t, demo, func(d *desk) {
		began := time.Now()
		d = d.follow(Config{Limits: health.Thresholds{Warn: 6 * time.Second, Critical: 15 * time.Second}})
		var levels []health.Level
		for v := d.View(); time.Since(began) < 2*time.Minute; {
			if levels = append(levels, v.Verdict.Level); time.Since(began) >= time.Minute && !healthy(v) {
				d.Fatalf("at %s: %+v", time.Since(began), v.Verdict)
			}
			var err error
			v, err = d.Next(d.Context(), v)
			d.ok(err)
		}
		d.same("levels", slices.Compact(levels), []health.Level{health.OK, health.Warning, health.Critical, health.OK})
	})
}
