package monitor

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"loomwatch/feed/sim"
	"loomwatch/model"
)

// lose has Doorloom give up on ten new events, and gives those that are at risk.
func (d *desk) lose() *View {
	d.Helper()
	d.doorloom.Emit(10)
	for seq := range int64(10) {
		d.doorloom.SetStatus(d.doorloom.Head()-seq, "dead")
	}
	return d.until(10*time.Second, "the alarm", func(v *View) bool { return v.Verdict.Has(model.DeadEvents) })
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

		seen := colleague.until(5*time.Second, "calm", func(v *View) bool { return healthy(v) && len(v.Cleared) > 0 })
		d.says(seen, "acknowledged or recovered")
		action := seen.Snapshot.ActionsOn(acked.Max())[0]
		d.same("who and why", action.Who+": "+action.Note, "asha: fixed by hand")
		_, err = colleague.Ack(seen, model.Ranges{model.Everything}, "", true)
		d.ok(err)
		d.same("at risk again", d.until(5*time.Second, "the alarm", verdict(model.Warning, model.DeadEvents)).Risk.Sequences, acked)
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
				d.stays(10*time.Second, "a warning", verdict(model.Warning, model.DeadEvents))

				job := Job{}
				if query != "" {
					job.Query = d.query(query)
				}
				// This process does not know the store for the receiver, so it records nothing.
				d.open(Config{Offline: true}).apply(receiver, job)
				d.same("actions", len(d.until(10*time.Second, "calm", healthy).Snapshot.Actions), 0)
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
		d.stays(3*time.Second, "a warning", verdict(model.Warning, model.DeadEvents))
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
		v := first.until(time.Second, "the alarm", func(v *View) bool { return v.Verdict.Has(model.DeadEvents) })
		first.stop()

		lastNight := v.Risk.AtRisk[0].Nights().Last()
		for model.Tonight(time.Now().Add(time.Hour)) <= lastNight {
			time.Sleep(time.Hour)
		}
		for model.Tonight(time.Now().Add(time.Minute)) <= lastNight {
			time.Sleep(time.Minute)
		}
		d = d.follow(Config{})
		d.same("on the last morning", d.View().Verdict.Level, model.Critical)
		d.until(time.Minute, "calm", healthy)
	})
}

// The handler is on a real socket, so this runs on the real clock, and waits for nothing.
func TestReSendingWhatIsAtRiskEndsTheAlarm(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	var received []model.Range
	handler := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		seq := model.Decode(body).Sequence
		mu.Lock()
		defer mu.Unlock()
		received = append(received, model.Range{From: seq, To: seq})
	}))
	defer handler.Close()
	d := &desk{T: t, doorloom: sim.New(sim.Config{Seed: 1, Events: 50, Span: time.Hour}), dir: t.TempDir()}
	for seq := int64(41); seq <= 50; seq++ {
		d.doorloom.SetStatus(seq, "dead")
	}
	d = d.open(Config{Targets: []string{handler.URL}})
	before, err := d.Glance(t.Context())
	d.ok(err)
	d.same("the alarm", before.Verdict.Has(model.DeadEvents), true)

	result := d.apply(handler.URL, Job{Query: d.query("is:at-risk"), Note: "after the deploy"})
	mu.Lock()
	defer mu.Unlock()
	d.same("accepted", result.Accepted, model.RangesOf(received...))
	d.same("left out", len(before.Risk.Sequences.Minus(result.Accepted)), 0)
	v := d.View()
	d.same("level", v.Verdict.Level, model.OK)
	action := v.Snapshot.Actions[0]
	d.same("action", string(action.Kind)+" "+action.Note, "resent after the deploy")
	d.same("outcome", Outcome(d.targets[0], result)[0], model.Count(len(received), "event")+" re-sent, not verified, 0 skipped as superseded.")
}

func TestPruningKeepsTheAlarmAndDownloadsNothingAgain(t *testing.T) {
	story(t, quiet, func(d *desk) {
		d = d.follow(Config{})
		before := d.lose()
		dropped, kept, err := d.Prune(time.Now().Add(time.Second), false)
		d.ok(err)
		d.same("dropped and kept", dropped+int64(kept), int64(60))
		v := d.stays(10*time.Second, "a warning", verdict(model.Warning, model.DeadEvents))
		d.same("at risk", v.Risk.Sequences, before.Risk.Sequences)
		d.same("held", v.Snapshot.Len(), int64(kept))
	})
}
