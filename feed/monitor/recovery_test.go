package monitor

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"loomwatch/feed/apply"
	"loomwatch/feed/sim"
	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/ui/text"
)

const production = "http://127.0.0.1/production"

// outage has the endpoint refuse a few events at each of several times, and leaves it refusing.
func (d *desk) outage(bursts int, apart time.Duration) {
	d.doorloom.SetEndpoint(sim.Refusing)
	for range bursts {
		d.doorloom.Emit(3)
		time.Sleep(apart)
	}
}

func (d *desk) mend() {
	d.doorloom.SetEndpoint(sim.Healthy)
	d.doorloom.Emit(1)
	time.Sleep(time.Minute)
}

func (d *desk) synced() *View {
	d.Helper()
	d.ok(d.Sync(d.Context()))
	return d.View()
}

func (d *desk) send(to *Target, job Job) Result {
	d.Helper()
	result, err := d.Apply(d.Context(), to, job)
	d.ok(err)
	return result
}

func (d *desk) receiver(app *application) *Target {
	t := d.reach(production, app)
	t.Receiver = true
	return t
}

func (d *desk) tells(r Result, phrases ...string) {
	d.Helper()
	told := strings.Join(text.Outcome(r.ApplyResult), "\n")
	for _, phrase := range phrases {
		if !strings.Contains(told, phrase) {
			d.Fatalf("%q is not in:\n%s", phrase, told)
		}
	}
}

func TestAHandlerThatIsNotTheReceiverClearsNothing(t *testing.T) {
	story(t, quiet, func(d *desk) {
		d.outage(1, time.Hour)
		d.mend()
		d = d.open(Config{})
		before := d.synced()
		developer := d.reach("http://127.0.0.1/dev", newApplication(rightly))
		d.tells(d.send(developer, Job{After: new(int64(0))}), "not marked --receiver, so no alarm changes")
		v := d.View()
		d.same("level", v.Verdict.Level, health.Critical)
		d.same("at risk", v.Risk.Sequences, before.Risk.Sequences)

		app := newApplication(rightly)
		result := d.send(d.receiver(app), Job{Query: d.query("is:at-risk")})
		d.same("left out of the recovery", len(before.Risk.Sequences.Minus(result.Accepted)), 0)
	})
}

func TestAReSendIsAWarningUntilSomeoneAcknowledgesIt(t *testing.T) {
	story(t, quiet, func(d *desk) {
		d.outage(1, time.Hour)
		d.mend()
		d = d.open(Config{})
		atRisk, app := d.synced().Risk.Sequences, newApplication(dropsRepeatedIDs)
		app.takeDeliveries(d.doorloom.Rows())
		receiver := d.receiver(app)
		result := d.send(receiver, Job{Query: d.query("is:at-risk"), Note: "after the deploy"})
		d.same("replies", result.Replies, model.HandlerReplies{{Status: 200, Body: `{"result":"duplicate"}`, Count: result.Resent}})
		d.tells(result, `times: 200 {"result":"duplicate"}`, "acme-pms (integration 12)", "were unsigned", "no proof")

		v := d.View()
		d.same("verdict", verdict(health.Warning, health.ResentUnconfirmed)(v), true)
		d.same("still at risk", v.Risk.Sequences, atRisk)
		d.same("action", string(v.Snapshot.Actions[0].Kind)+" "+v.Snapshot.Actions[0].Note, "resent after the deploy")
		resent, err := d.Search(d.Context(), d.query("is:resent"), nil)
		d.ok(err)
		d.same("is:resent", resent.Ranges(), atRisk)
		_, err = d.Ack(v, resent.Ranges(), "", false)
		d.ok(err)
		d.same("after an acknowledgement", healthy(d.View()), true)
	})
}

func TestARefusingEndpointOutlastsEveryRecovery(t *testing.T) {
	story(t, quiet, func(d *desk) {
		d.outage(3, time.Hour)
		d = d.open(Config{})
		d.send(d.receiver(newApplication(rightly)), Job{Query: d.query("is:at-risk")})
		v := d.View()
		d.same("after a re-send", verdict(health.Critical, health.EndpointRefusing)(v), true)
		d.says(v, "nothing accepted for 3h00m")
		d.same("the incident's end", v.Incidents(0, v.AsOf)[0].End, model.Stamp(0))

		store := d.reach(filepath.Join(d.dir, "pms.db"), nil)
		store.Receiver = true
		d.send(store, Job{})
		v = d.View()
		d.same("with nothing open or at risk", verdict(health.Warning, health.EndpointRefusing)(v), true)
		d.same("the incident's end", v.Incidents(0, v.AsOf)[0].End, model.Stamp(0))

		d.mend()
		v = d.synced()
		d.same("once Doorloom delivers", healthy(v), true)
		d.says(v, "accepting again since ", "after 3h00m with no delivery")
		incident := v.Incidents(0, v.AsOf)[0]
		d.same("cause", incident.Causes, []health.Cause{health.EndpointRefusing})
		d.same("the end", []model.Stamp{incident.End, incident.Resumed}, []model.Stamp{v.Delivery.LastAccepted, v.Delivery.LastAccepted})
	})
}

func TestARefusalIsCountedFromItsFirstEventAsEventsDie(t *testing.T) {
	story(t, quiet, func(d *desk) {
		d = d.open(Config{})
		d.doorloom.SetEndpoint(sim.Refusing)
		began := time.Now()
		for minute := 0; minute < 180; minute += 4 {
			if minute%44 == 0 {
				d.doorloom.Emit(2)
			}
			time.Sleep(4 * time.Minute)
			v := d.synced()
			d.same("cause", v.Verdict.Reasons[0].Cause, health.EndpointRefusing)
			d.same("refusing for", v.Outage.RefusingFor().Round(time.Minute), time.Since(began).Round(time.Minute))
		}
		v := d.View()
		incidents := v.Incidents(model.StampOf(began), v.AsOf)
		d.same("incidents", len(incidents), 1)
		d.same("stale properties", len(incidents[0].AtRisk), len(v.Risk.Properties))

		_, err := d.Ack(v, v.Risk.Sequences, "", false)
		d.ok(err)
		d.same("once acknowledged", healthy(d.View()), true)
		d.outage(1, 5*time.Minute)
		d.same("from the next failure", d.synced().Outage.RefusingFor().Round(time.Minute), 5*time.Minute)
	})
}

func TestAQuerySendsEarlierEventsOfItsPropertiesFirst(t *testing.T) {
	story(t, sim.Config{Events: 900, Span: time.Hour, Properties: 2}, func(d *desk) {
		app := newApplication(oneSequencePerProperty)
		d.outage(8, 2*time.Hour)
		app.takeDeliveries(d.doorloom.Rows())
		d = d.open(Config{}) // it has read nothing yet
		receiver := d.receiver(app)
		result := d.send(receiver, Job{Query: d.query("is:at-risk since:5h")})
		d.tells(result, "earlier events of the same properties")
		d.same("in order", slices.IsSorted(app.posted), true)
		d.same("replies", result.Replies, model.HandlerReplies{{Status: 200, Body: `{"result":"applied"}`, Count: result.Resent}})
		v := d.synced()
		d.same("left for later", len(health.MustGoBefore(v.Snapshot, v.Snapshot.Only(result.Accepted), v.Risk.Sequences)), 0)

		// Now the newest re-send stands in the way of the others.
		preview := d.send(receiver, Job{Query: d.query("is:at-risk"), DryRun: true})
		d.same("may be dropped", preview.MayDrop.Contains(result.Accepted[0].From), true)
		d.tells(preview, "already delivered or re-sent", "will be unsigned")
	})
}

func TestAFollowedQueryPostsNoAcceptedEventAgain(t *testing.T) {
	story(t, sim.Config{Events: 40, Span: time.Minute, Properties: 1}, func(d *desk) {
		d = d.follow(Config{})
		app := newApplication(rightly)
		handler := d.reach(production, app)
		whole := d.send(handler, Job{Query: d.query("seq:1..10")})
		want := app.got()
		stuck := want[len(want)-1]
		d.same("the last is an overlap", whole.Overlapping > 0 && stuck > 10, true)

		began := time.Now()
		app.refuses = func(seq int64) bool { return seq == stuck && time.Since(began) < time.Minute }
		ctx, cancel := context.WithTimeout(d.Context(), 3*time.Minute)
		defer cancel()
		result, err := d.Apply(ctx, handler, Job{Query: d.query("seq:1..10"), Follow: true})
		d.ok(err)
		d.same("posted", slices.Compact(app.got()), want)
		d.same("accepted", result.Accepted, whole.Accepted)
	})
}

func TestAHandlerIsBoundToTheFeedThatItFirstAccepted(t *testing.T) {
	story(t, quiet, func(d *desk) {
		app := newApplication(rightly)
		prod := d.open(Config{})
		staging := (&desk{T: d.T, dir: d.dir, doorloom: sim.New(sim.Config{Events: 9, IntegrationID: 13, Slug: "staging"})})
		job := Job{Query: d.query("seq:1..5")}
		prod.send(prod.reach(production, app), job)
		app.got()

		staging = staging.open(Config{})
		for _, job.DryRun = range []bool{true, false} {
			_, err := staging.Apply(d.Context(), staging.reach(production, app), job)
			if _, refused := errors.AsType[*OtherFeedError](err); !refused || !strings.Contains(err.Error(), "staging (integration 13)") {
				d.Fatalf("got %v", err)
			}
		}
		for _, alike := range []string{production + "/", production + "?token=2"} {
			_, err := staging.Apply(d.Context(), staging.reach(alike, app), job)
			d.same(alike, errors.Is(err, apply.ErrIntegration), true)
		}
		d.same("posted", len(app.got()), 0)

		job.Rebind = true
		staging.send(staging.reach(production, app), job)
		_, err := prod.Apply(d.Context(), prod.reach(production, app), Job{Query: job.Query})
		d.same("production's events are refused now", errors.Is(err, apply.ErrIntegration), true)
	})
}

func TestAgesGoByDoorloomsClock(t *testing.T) {
	for _, offset := range []time.Duration{5 * time.Minute, -5 * time.Minute} {
		t.Run(offset.String(), func(t *testing.T) {
			feed := busy
			feed.Now = func() time.Time { return time.Now().Add(offset) }
			story(t, feed, func(d *desk) {
				d = d.follow(Config{})
				offline := d.open(Config{Offline: true, Follow: true})
				v := d.stays(30*time.Second, "ok", healthy)
				d.same("offset", v.Snapshot.ClockOffset.Round(10*time.Second), offset)
				d.same("offline", healthy(offline.View()), true)
				recent, err := d.Search(d.Context(), d.query("since:20s"), nil)
				d.ok(err)
				d.same("since: finds the last few", recent.Len() > 0 && recent.At(0).At.Until(v.AsOf) <= 22*time.Second, true)

				d.doorloom.SetEndpoint(sim.Refusing)
				d.stays(110*time.Second, "ok", healthy)
				d.until(30*time.Second, "a warning", verdict(health.Warning, health.EndpointRefusing))
				offline.until(5*time.Second, "a warning offline", verdict(health.Warning, health.EndpointRefusing))
			})
		})
	}
}

func TestPruneRefusesWhileHistoryIsUnread(t *testing.T) {
	story(t, sim.Config{Events: 2000}, func(d *desk) {
		d = d.open(Config{})
		_, err := d.Lookup(d.Context(), "2000")
		d.ok(err)
		before := d.Snapshot()
		_, err = d.Prune(time.Now().Add(-24*time.Hour), false)
		if _, refused := errors.AsType[*UnreadError](err); !refused {
			d.Fatalf("got %v", err)
		}
		d.same("unread", d.Snapshot().Unread(), before.Unread())
		done, err := d.Prune(time.Now().Add(-24*time.Hour), true)
		d.ok(err)
		d.same("written off", done.Unread, before.Unread().Len()-d.Snapshot().Unread().Len())

		store := d.reach(filepath.Join(d.dir, "store.db"), nil)
		_, err = d.Apply(d.Context(), store, Job{})
		gap, _ := Gap(err)
		d.same("why", gap.Cause(), "pruned from the archive. Doorloom still serves them, which a new archive would read")
	})
}
