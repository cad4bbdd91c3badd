package monitor

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"loomwatch/feed/sim"
	"loomwatch/model/health"
)

var wasReset = verdict(health.Warning, health.FeedReset)

func (d *desk) ackBreaks(undo bool) {
	d.Helper()
	_, err := d.AckBreaks(d.View(), "full sync done", undo)
	d.ok(err)
}

func TestAResetPagesAndLastsUntilItIsAcknowledged(t *testing.T) {
	for name, stopped := range map[string]bool{"while the service runs": false, "while it is stopped": true} {
		t.Run(name, func(t *testing.T) {
			story(t, quiet, func(d *desk) {
				var p pager
				service, stop := d.serve(&p, Config{})
				service.until(time.Minute, "calm", healthy)
				service.lose()
				time.Sleep(5 * time.Second)
				d.paged(&p, "trigger WARNING")
				dead := service.View().Risk.Sequences.Len()
				left := fmt.Sprintf("127.0.0.1_12.db: %d still at risk", dead)
				if stopped {
					stop()
				}
				d.doorloom.Reset(2, 80)
				if stopped {
					service, _ = d.serve(&p, Config{})
				}
				service.until(time.Minute, "the reset", wasReset)
				service.stays(3*time.Minute, "a warning", wasReset)
				d.paged(&p, "update WARNING*found reset*"+left+"*ack --gaps")

				d.doorloom.Reset(3, 90)
				v := service.until(time.Minute, "another", func(v *View) bool { return v.Snapshot.Head == 90 })
				d.says(v, "127.0.0.1_12_2.db: none was known to be at risk", left)
				colleague := d.open(Config{Offline: true})
				colleague.ackBreaks(false)
				time.Sleep(2 * time.Minute)
				d.paged(&p, "resolve RESOLVED")
				colleague.ackBreaks(true)
				service.until(10*time.Second, "the alarm again", wasReset)
			})
		})
	}
}

func TestAFeedThatComesBackHasItsArchiveAndNoAlarm(t *testing.T) {
	story(t, quiet, func(d *desk) {
		first, path := d.doorloom, d.check().Path()
		d.doorloom = sim.New(sim.Config{Seed: 2, Events: 80, Span: time.Hour})
		time.Sleep(time.Minute)
		d.same("a reset", wasReset(d.check()), true)
		d.doorloom = first
		time.Sleep(time.Minute)
		v := d.check()
		d.same("back", []any{v.Path(), healthy(v)}, []any{path, true})
	})
}

func TestACursorThatWasAheadAlarmsUntilItGoesBackOrIsAcknowledged(t *testing.T) {
	ends := map[string]func(*desk){
		"it goes back":       func(d *desk) { d.write("cursor", 49) },
		"it is acknowledged": func(d *desk) { d.ackBreaks(false) },
	}
	for name, end := range ends {
		t.Run(name, func(t *testing.T) {
			story(t, quiet, func(d *desk) {
				ahead := verdict(health.Critical, health.ConsumerAhead)
				first := d.withCursor(50)
				d.doorloom.Reset(2, 5)
				first.until(time.Minute, "the alarm", ahead)
				time.Sleep(5 * time.Second)
				first.ackBreaks(false) // which is the reset alone
				d.ok(first.Close())

				d.doorloom.Emit(45)
				time.Sleep(time.Minute)
				d = d.withCursor(50)
				d.until(time.Minute, "the alarm", ahead)
				d.says(d.stays(time.Minute, "critical", ahead), "skipped 50 events")
				end(d)
				d.until(10*time.Second, "its end", func(v *View) bool { return !v.Verdict.Has(health.ConsumerAhead) })
			})
		})
	}
}

func TestACursorAheadHasSkippedOnlyEventsThatWereBuiltLater(t *testing.T) {
	story(t, quiet, func(d *desk) {
		ahead := verdict(health.Critical, health.ConsumerAhead)
		d.doorloom.SetReplica(sim.Replica{Behind: 5, Share: 1})
		d = d.withCursor(50)
		d.until(time.Minute, "the alarm", ahead)
		time.Sleep(10 * time.Second)
		d.doorloom.SetReplica(sim.Replica{})
		d.until(time.Minute, "calm once the server has caught up", healthy)

		d.write("cursor", 60)
		d.until(time.Minute, "the alarm", ahead)
		time.Sleep(5 * time.Second)
		d.doorloom.Emit(10)
		d.says(d.stays(time.Minute, "critical", ahead), "skipped 10 events")
	})
}

func TestWhatDoorloomDeliversIsNoLagForTheReceiversHandler(t *testing.T) {
	story(t, quiet, func(d *desk) {
		const url = "https://pms.example/hook"
		accept := roundTrip(func(r *http.Request) (*http.Response, error) {
			return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody, Request: r}, nil
		})
		c := Config{Targets: []string{url}, Receiver: true, HandlerTransport: accept}
		d = d.follow(c)
		d.apply(url, Job{After: new(int64(45))})
		d.doorloom.Emit(5)
		d.stays(3*time.Minute, "ok", healthy)
		c.Receiver = false
		d.follow(c).until(10*time.Second, "another handler's lag", verdict(health.Warning, health.ConsumerLate))
	})
}
