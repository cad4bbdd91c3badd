package monitor

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"loomwatch/feed/apply/webhook"
	"loomwatch/feed/sim"
	"loomwatch/model"
	"loomwatch/model/health"
)

// A large outage: the newest 50,000 events, which span two hours, have all failed.
const (
	beforeOutage = 5000
	outageHead   = beforeOutage + 50_000
)

var largeFeed = sim.Config{Events: outageHead, Span: 132 * time.Minute, RateLimit: 60, Latency: 100 * time.Millisecond}

func (d *desk) setStatus(r model.Range, status string) {
	for seq := r.From; seq <= r.To; seq++ {
		d.doorloom.SetStatus(seq, status)
	}
}

// inTime fails unless what began then has taken no longer than the goal.
func (d *desk) inTime(what string, began time.Time, goal time.Duration) {
	d.Helper()
	d.Logf("%s: %s", what, time.Since(began))
	if time.Since(began) > goal {
		d.Errorf("%s took longer than %s", what, goal)
	}
}

// once runs one command, as a process of its own would.
func (d *desk) once(c Config, command func(*desk)) {
	d = d.open(c)
	command(d)
	d.stop()
	d.running.Wait()
}

type roundTrip func(*http.Request) (*http.Response, error)

func (f roundTrip) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// handler is a webhook target that calls posted at each request, and accepts it.
func (d *desk) handler(posted func()) *Target {
	t, err := d.Target("https://pms.example/hook")
	d.ok(err)
	accept := func(r *http.Request) (*http.Response, error) {
		posted()
		return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody, Request: r}, nil
	}
	t.Target = webhook.New(t.Spec(), webhook.Options{Transport: roundTrip(accept)})
	return t
}

// check is one run of status --check.
func (d *desk) check() (v *View) {
	d.once(Config{}, func(d *desk) {
		began := time.Now()
		var err error
		v, err = d.QuickStatus(d.Context())
		d.ok(err)
		d.same("within the time of a check", time.Since(began) < 9*time.Second, true)
	})
	return v
}

func TestALargeOutageOnASyncedArchive(t *testing.T) {
	story(t, largeFeed, func(d *desk) {
		d.setStatus(model.Range{From: beforeOutage + 1, To: outageHead}, "failed")
		d.once(Config{}, func(d *desk) { d.ok(d.Sync(d.Context())) })

		time.Sleep(time.Minute)
		d.doorloom.SetStatus(outageHead, "dead")
		d.once(Config{}, func(d *desk) {
			began := time.Now()
			found := d.gather("status:failed", 5)
			d.inTime("events --limit 5", began, 5*time.Second)
			d.same("newest", found.Newest(5).Ranges(), model.Ranges{{From: outageHead - 5, To: outageHead - 1}})
		})

		time.Sleep(time.Minute)
		d.once(Config{}, func(d *desk) {
			began := time.Now()
			ctx, interrupt := context.WithCancel(d.Context())
			defer interrupt()
			_, _ = d.Apply(ctx, d.handler(sync.OnceFunc(func() {
				d.inTime("the first POST of apply is:at-risk", began, 10*time.Second)
				interrupt()
			})), Job{Query: d.query("is:at-risk")})
			d.same("posted", ctx.Err(), context.Canceled)
		})

		d = d.follow(Config{})
		d.stays(20*time.Second, "critical", verdict(health.Critical, health.EndpointRefusing))
		began := time.Now()
		d.doorloom.SetStatus(beforeOutage+1, "delivered") // a queue drains from its oldest event
		d.until(time.Minute, "recovery", func(v *View) bool { return v.Verdict.Has(health.AcceptingAgain) })
		d.inTime("the verdict that deliveries have resumed", began, 15*time.Second)
	})
}

func TestARecoveryShowsInALargeOutageWhenANewEventGetsThrough(t *testing.T) {
	story(t, sim.Config{Events: 12_000, Span: 2 * time.Hour, RateLimit: 60}, func(d *desk) {
		d.setStatus(model.Range{From: 2001, To: 12_000}, "failed")
		d = d.open(Config{Follow: true})
		time.Sleep(6 * time.Minute)
		d.until(0, "history", func(v *View) bool { return v.Snapshot.Complete() && v.Verdict.Level == health.Critical })
		began := time.Now()
		d.doorloom.Emit(1)
		d.until(time.Minute, "recovery", func(v *View) bool { return v.Verdict.Has(health.AcceptingAgain) })
		d.inTime("the verdict that deliveries have resumed", began, 15*time.Second)
	})
}

func TestOneCheckOnAnEmptyArchiveFindsALargeOutageCritical(t *testing.T) {
	story(t, largeFeed, func(d *desk) {
		d.setStatus(model.Range{From: beforeOutage + 1, To: outageHead}, "failed")
		began := time.Now()
		v := d.check()
		d.Logf("after %s and %d requests, refusing for %s", time.Since(began), len(d.doorloom.Requests()), v.Outage.Age)
		d.same("critical", verdict(health.Critical, health.EndpointRefusing)(v), true)
	})
}

func TestAnApplyOnAnEmptyArchiveKnowsAtOnceWhatItWaitsFor(t *testing.T) {
	story(t, sim.Config{Events: 30_000, RateLimit: 60, Latency: 100 * time.Millisecond}, func(d *desk) {
		d.doorloom.SetStatus(30_000, "dead")
		d = d.open(Config{})
		began := time.Now()
		var promised time.Duration
		time.AfterFunc(time.Second, func() {
			link := d.Connection()
			promised = time.Second + time.Duration(link.Awaited.Requests)*link.RequestEvery
		})
		_, err := d.Apply(d.Context(), d.handler(func() {}), Job{Query: d.query("is:at-risk")})
		d.ok(err)
		took := time.Since(began)
		d.Logf("after a second it expected %s, and it took %s", promised, took)
		d.same("within a fifth", (took-promised).Abs() < took/5, true)
	})
}

func TestRepeatedChecksGetRoundAllStatuses(t *testing.T) {
	story(t, sim.Config{Events: 7000, Span: 2 * time.Hour, RateLimit: 60}, func(d *desk) {
		outage := model.Range{From: 1001, To: 7000}
		d.setStatus(outage, "failed")
		d.once(Config{}, func(d *desk) { d.ok(d.Sync(d.Context())) })
		// The newest blocks stay open, so that reading newest first would never get past them.
		d.setStatus(model.Range{From: 1001, To: 4000}, "delivered")
		var v *View
		for range 6 {
			time.Sleep(time.Minute)
			v = d.check()
		}
		d.same("open", v.Delivery.Open, 3000)
	})
}

func TestApplyWaitsForStatusesThatAreHoursOld(t *testing.T) {
	story(t, sim.Config{Events: 5000, Span: time.Hour, RateLimit: 60}, func(d *desk) {
		all := model.Range{From: 1, To: 5000}
		d.setStatus(all, "failed")
		d.once(Config{}, func(d *desk) { d.ok(d.Sync(d.Context())) })
		time.Sleep(2 * time.Hour)
		d.setStatus(all, "delivered")
		d = d.open(Config{})
		result, err := d.Apply(d.Context(), d.handler(func() {}), Job{Query: d.query("is:at-risk")})
		d.ok(err)
		d.same("re-sent", result.Resent, int64(0))
	})
}

func TestApplyLeavesOutNoEventForWantOfAFreshStatus(t *testing.T) {
	story(t, sim.Config{RateLimit: 60, Properties: 200}, func(d *desk) {
		d.doorloom.SetEndpoint(sim.QueueStuck)
		d.doorloom.Emit(5000)
		d.once(Config{}, func(d *desk) { d.ok(d.Sync(d.Context())) }) // while they are all young
		time.Sleep(10 * time.Minute)
		d = d.open(Config{})
		result, err := d.Apply(d.Context(), d.handler(func() {}), Job{Query: d.query("is:at-risk"), DryRun: true})
		d.ok(err)
		d.same("some statuses were old", result.Found.StatusAge() > 5*time.Minute, true)
		d.same("chosen", result.Found.Len(), d.gather("is:at-risk", 0).Len())
	})
}

func TestADeadEventThatRaisesAnAlarmIsReadAgainNowAndThen(t *testing.T) {
	story(t, sim.Config{Events: 1000, Span: time.Hour}, func(d *desk) {
		d.setStatus(model.Range{From: 601, To: 800}, "dead")
		d.same("alarm", d.check().Verdict.Has(health.DeadEvents), true)
		d.setStatus(model.Range{From: 601, To: 800}, "delivered")
		time.Sleep(2 * time.Minute)
		d.same("a later check", d.check().Verdict.Level, health.OK)

		d.doorloom.Emit(400)
		d.setStatus(model.Range{From: 1001, To: 1200}, "dead")
		d = d.follow(Config{})
		d.until(time.Minute, "the alarm", func(v *View) bool { return v.Verdict.Has(health.DeadEvents) && v.Delivery.Open == 0 })
		before := len(d.doorloom.Requests())
		time.Sleep(10 * time.Minute)
		reads := slices.DeleteFunc(d.doorloom.Requests()[before:], func(r sim.Request) bool { return r.After == 0 || r.After >= 1200 })
		d.same("now and then", len(reads) >= 4 && len(reads) <= 10, true)
		d.setStatus(model.Range{From: 1001, To: 1200}, "delivered")
		d.until(3*time.Minute, "ok", healthy)
	})
}

func TestOneCheckBesideProductionFindsALargeOutageCritical(t *testing.T) {
	for _, phase := range []time.Duration{5, 30, 45, 57} {
		t.Run(fmt.Sprint(phase*time.Second), func(t *testing.T) {
			story(t, largeFeed, func(d *desk) {
				d.setStatus(model.Range{From: beforeOutage + 1, To: outageHead}, "failed")
				d.doorloom.SetProduction(sim.Production{PerMinute: 25})
				time.Sleep(phase * time.Second)
				v := d.check()
				d.says(v, "nothing accepted for at least")
				d.same("level", v.Verdict.Level, health.Critical)

				d.dir = d.TempDir()
				time.Sleep(2 * time.Minute)
				began := time.Now()
				d.open(Config{Follow: true}).until(time.Minute, "critical", verdict(health.Critical, health.EndpointRefusing))
				d.inTime("a follower", began, 10*time.Second)
				_, refused := d.doorloom.ProductionRequests()
				d.same("production's 429s", refused, 0)
			})
		})
	}
}

func TestFailedEventsAreNeverCalledHealthy(t *testing.T) {
	story(t, sim.Config{Events: 2000, Span: time.Minute, RateLimit: 4}, func(d *desk) {
		d.setStatus(model.Range{From: 1, To: 2000}, "failed")
		d = d.open(Config{Follow: true})
		v := d.until(time.Minute, "the newest page", func(v *View) bool { return v.Snapshot.Cursor() == 2000 })
		d.same("healthy", strings.Contains(fmt.Sprint(v.Verdict), "Healthy"), false)
	})
}

func TestABacklogOfOneTypeThatDrainsIsARecovery(t *testing.T) {
	story(t, sim.Config{Events: 2000, Span: 2 * time.Hour}, func(d *desk) {
		d.setStatus(model.Range{From: 1001, To: 2000}, "superseded")
		rates := d.served(func(r sim.Row) bool { return r.Sequence > 1000 && r.Type == "rates.changed" })
		for _, r := range rates {
			d.setStatus(r, "failed")
		}
		d.doorloom.SetStatus(rates[0].From, "delivered")
		v := d.follow(Config{}).View()
		d.same("causes", []bool{v.Verdict.Has(health.TypeFailing), v.Verdict.Has(health.AcceptingAgain)}, []bool{false, true})
	})
}

func TestWhatIsAwaitedIsWhatTheCommandMayWaitFor(t *testing.T) {
	story(t, sim.Config{Events: 10_000, Span: 2 * time.Hour, RateLimit: 60}, func(d *desk) {
		d.setStatus(model.Range{From: 501, To: 10_000}, "failed")
		d.once(Config{}, func(d *desk) { d.ok(d.Sync(d.Context())) })
		awaitedBy := func(command func(*desk)) (requests int64) {
			time.Sleep(time.Minute)
			d.once(Config{}, func(d *desk) {
				awaited := make(chan int64, 1)
				time.AfterFunc(time.Second, func() { awaited <- d.Connection().Awaited.Requests })
				command(d)
				requests = <-awaited
			})
			return requests
		}
		d.same("events --limit", awaitedBy(func(d *desk) { d.gather("status:delivered", 5) }) >= 40, true)
		d.same("apply", awaitedBy(func(d *desk) {
			_, err := d.Apply(d.Context(), d.handler(func() {}), Job{Query: d.query("is:at-risk"), DryRun: true})
			d.ok(err)
		}), int64(0))
	})
}
