package monitor

import (
	"context"
	"path/filepath"
	"testing"
	"time"

	"loomwatch/feed/sim"
	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/ui/text"
)

// keepApplying follows the feed into a store until the returned function is called.
func (d *desk) keepApplying(job Job) (store *Target, stop func() Result) {
	store, err := d.Target(filepath.Join(d.dir, "store.db"))
	d.ok(err)
	ctx, cancel := context.WithCancel(d.Context())
	done := make(chan Result, 1)
	job.Follow = true
	go func() {
		result, err := d.Apply(ctx, store, job)
		if err != nil {
			d.Error(err)
		}
		done <- result
	}()
	return store, func() Result {
		cancel()
		return <-done
	}
}

func (d *desk) cursorOf(store *Target) int64 {
	d.Helper()
	position, err := store.Position(d.Context())
	d.ok(err)
	return position.Cursor
}

func TestAFollowingApplyOutlastsAnOutageAndCountsEachEventOnce(t *testing.T) {
	story(t, sim.Config{Events: 450}, func(d *desk) {
		d = d.open(Config{Follow: true})
		store, stop := d.keepApplying(Job{})
		d.until(time.Minute, "history", func(*View) bool { return d.cursorOf(store) == 450 })
		d.doorloom.Fail(sim.Status503, 5)
		d.doorloom.Emit(20)
		d.until(3*time.Minute, "the new events", func(v *View) bool { return v.Snapshot.Head == 470 && v.Lags[0].State == health.CaughtUp })
		r := stop()
		d.same("counted", r.Applied+r.Stale+r.Superseded+r.Pings, int64(470))
		d.same("cursor", *r.CursorAfter, int64(470))
	})
}

func TestAQueryAppliesItsMatchesAndLeavesTheCursorAlone(t *testing.T) {
	story(t, sim.Config{Events: 450}, func(d *desk) {
		d = d.open(Config{Follow: true})
		store, stop := d.keepApplying(Job{Query: d.query("type:booking")})
		time.Sleep(10 * time.Second)
		d.doorloom.Emit(40)
		d.until(time.Minute, "deliveries", func(v *View) bool { return v.Snapshot.Len() == 490 && v.Delivery.Open == 0 })
		r := stop()
		want := d.served(func(r sim.Row) bool { return r.Type == "booking.changed" && r.Status != "superseded" })
		d.same("new bookings", want.Max() > 450, true)
		d.same("held", r.Accepted.Intersect(want), want)
		d.same("counted once", r.Applied+r.Stale, r.Accepted.Len())
		d.same("cursor", d.cursorOf(store), int64(0))
	})
}

func TestApplyStopsBeforeAGapUnlessItIsAccepted(t *testing.T) {
	story(t, sim.Config{Events: 50, Expired: 999}, func(d *desk) {
		d = d.open(Config{})
		_, err := d.Targets()
		d.same("a default store before the integration is known", err != nil, true)
		d.synced()
		stores, err := d.Targets()
		d.same("the default store", stores[0].Spec().Label(), "store-12.sqlite")
		d.ok(err)
		_, err = d.Apply(d.Context(), stores[0], Job{})
		gap, _ := Gap(err)
		d.same("gap", gap.Range, model.Range{From: 1, To: 999})
		r, err := d.Apply(d.Context(), stores[0], Job{AcceptGap: true})
		d.ok(err)
		lines := text.Outcome(r.ApplyResult)
		d.same("outcome", lines[len(lines)-2:], []string{"Events 1–999 are recorded as a gap.", "The cursor moved to 1049."})
		_, err = d.Apply(d.Context(), stores[0], Job{DryRun: true, Follow: true})
		d.same("a dry run that follows is a mistake", IsUsage(err), true)
	})
}
