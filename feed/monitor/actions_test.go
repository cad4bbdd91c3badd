package monitor

import (
	"path/filepath"
	"testing"
	"time"

	"loomwatch/feed/sim"
	"loomwatch/model"
	"loomwatch/model/health"
)

// lose has Doorloom give up on ten new events, and gives those that are at risk.
func (d *desk) lose() *View {
	d.Helper()
	d.doorloom.Emit(10)
	for seq := range int64(10) {
		d.doorloom.SetStatus(d.doorloom.Head()-seq, "dead")
	}
	return d.until(10*time.Second, "the alarm", func(v *View) bool { return v.Verdict.Has(health.DeadEvents) })
}

func (d *desk) apply(url string, job Job) Result {
	d.Helper()
	target, err := d.Target(url)
	d.ok(err)
	result, err := d.Apply(d.Context(), target, job)
	d.ok(err)
	return result
}

func TestAnAcknowledgementEndsTheAlarmForTheTeamUntilItIsUndone(t *testing.T) {
	story(t, quiet, func(d *desk) {
		d = d.follow(Config{})
		colleague, v := d.open(Config{Offline: true, Follow: true}), d.lose()
		acked, err := d.Ack(v, model.Ranges{model.Everything}, "fixed by hand", false)
		d.ok(err)
		d.same("acknowledged", acked, v.Risk.Sequences)

		seen := colleague.until(5*time.Second, "calm", func(v *View) bool { return healthy(v) && len(v.Evidence.Acknowledged) > 0 })
		d.says(seen, "acknowledged, or held by the receiver")
		action := seen.Snapshot.ActionsOn(acked.Max())[0]
		d.same("who and why", action.Who+": "+action.Note, "asha: fixed by hand")
		_, err = colleague.Ack(seen, model.Ranges{model.Everything}, "", true)
		d.ok(err)
		d.same("at risk again", d.until(5*time.Second, "the alarm", verdict(health.Warning, health.DeadEvents)).Risk.Sequences, acked)
	})
}

func TestOnlyTheReceiversStoreEndsTheAlarm(t *testing.T) {
	for name, query := range map[string]string{"caught up": "", "given what is at risk": "is:at-risk"} {
		t.Run(name, func(t *testing.T) {
			story(t, quiet, func(d *desk) {
				receiver := filepath.Join(d.dir, "pms.db")
				d = d.follow(Config{Targets: []string{receiver}, Receiver: true})
				d.lose()
				d.apply(filepath.Join(d.dir, "copy.db"), Job{})
				d.stays(10*time.Second, "a warning", verdict(health.Warning, health.DeadEvents))

				job := Job{}
				if query != "" {
					job.Query = d.query(query)
				}
				// This process does not know the store for the receiver, so it records nothing.
				applier := d.open(Config{Offline: true})
				applier.apply(receiver, job)
				d.same("actions", len(applier.Snapshot().Actions), 0)
				// The one that watches it does, for everyone.
				d.until(10*time.Second, "calm", healthy)
				d.same("a colleague's verdict", d.open(Config{Offline: true}).View().Verdict.Level, health.OK)
			})
		})
	}
}

func TestApplyingToTheReceiverIsRecordedForEveryone(t *testing.T) {
	story(t, quiet, func(d *desk) {
		d = d.follow(Config{})
		d.lose()
		receiver := filepath.Join(d.dir, "pms.db")
		applier := d.open(Config{Targets: []string{receiver}, Receiver: true})
		applier.apply(receiver, Job{DryRun: true})
		d.stays(3*time.Second, "a warning", verdict(health.Warning, health.DeadEvents))
		applier.apply(receiver, Job{})
		d.same("action", d.until(5*time.Second, "calm", healthy).Snapshot.Actions[0].Kind, model.Received)
	})
}

func TestTheAlarmEndsWhenTheNightsHavePassed(t *testing.T) {
	story(t, quiet, func(d *desk) {
		d.doorloom.Emit(10)
		rates := d.served(func(r sim.Row) bool { return r.Type == "rates.changed" }).Max()
		d.doorloom.SetStatus(rates, "dead")
		time.Sleep(time.Minute)
		first := d.follow(Config{})
		v := first.until(time.Second, "the alarm", func(v *View) bool { return v.Verdict.Has(health.DeadEvents) })
		first.stop()

		lastNight := v.Risk.AtRisk[0].Nights().Last()
		for model.Tonight(time.Now().Add(time.Hour)) <= lastNight {
			time.Sleep(time.Hour)
		}
		for model.Tonight(time.Now().Add(time.Minute)) <= lastNight {
			time.Sleep(time.Minute)
		}
		d = d.follow(Config{Limits: health.Thresholds{Quiet: health.NeverQuiet}})
		d.same("on the last morning", d.View().Verdict.Level, health.Critical)
		d.until(time.Minute, "calm", healthy)
	})
}

func TestPruningKeepsTheAlarmAndDownloadsNothingAgain(t *testing.T) {
	story(t, quiet, func(d *desk) {
		d = d.follow(Config{})
		before := d.lose()
		done, err := d.Prune(time.Now().Add(time.Second), false)
		d.ok(err)
		d.same("dropped and kept", done.Dropped+int64(done.Kept), int64(60))
		v := d.stays(10*time.Second, "a warning", verdict(health.Warning, health.DeadEvents))
		d.same("at risk", v.Risk.Sequences, before.Risk.Sequences)
		d.same("held", v.Snapshot.Len(), int64(done.Kept))
	})
}
