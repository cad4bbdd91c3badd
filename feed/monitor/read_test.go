package monitor

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"loomwatch/feed/sim"
	"loomwatch/model"
)

// month takes 20 requests to read, and the budget allows a first burst of 8.
var month = sim.Config{Events: 4000, RateLimit: 60, Properties: 40, Latency: 150 * time.Millisecond}

func (d *desk) gather(text string, limit int) *Found {
	d.Helper()
	found, err := d.FetchAndSearch(d.Context(), d.query(text), limit)
	d.ok(err)
	return found
}

func TestOnePropertyIsFetchedThroughTheFiltersWithoutWaitingForHistory(t *testing.T) {
	for _, name := range []string{"902", "villa-9"} {
		t.Run(name, func(t *testing.T) {
			story(t, month, func(d *desk) {
				found := d.open(Config{}).gather("status:any type:rates property:"+name, 0)
				d.same("matches", found.Ranges(), d.served(func(r sim.Row) bool { return r.Property == 902 && r.Type == "rates.changed" }))
				d.same("complete", found.Snapshot.Complete(), false)
				requests := d.doorloom.Requests()
				d.same("filtered", slices.ContainsFunc(requests, func(r sim.Request) bool { return r.Property == 902 }), true)
				d.same("few requests", len(requests) <= 12, true)
			})
		})
	}
}

func TestRecentEventsNeedOnlyRecentPages(t *testing.T) {
	story(t, month, func(d *desk) {
		cutoff := model.StampOf(time.Now().Add(-48 * time.Hour))
		found := d.open(Config{}).gather("status:any since:48h", 0)
		d.same("matches", found.Ranges(), d.served(func(r sim.Row) bool { return model.Decode(r.Envelope).At >= cutoff }))
		d.same("complete", found.Snapshot.Complete(), false)
	})
}

func TestALimitStopsReadingOnceTheNewestAreCertain(t *testing.T) {
	story(t, month, func(d *desk) {
		found := d.open(Config{}).gather("status:any", 250)
		d.same("newest", found.Newest(250).Ranges(), model.Ranges{{From: 3751, To: 4000}})
		d.same("complete", found.Snapshot.Complete(), false)
	})
}

func TestGatherGivesUpWhenDoorloomStopsAnswering(t *testing.T) {
	story(t, sim.Config{Events: 1000}, func(d *desk) {
		d = d.open(Config{})
		d.gather("seq:990..1000", 0)
		d.doorloom.Fail(sim.NoFault, 1)
		d.doorloom.Fail(sim.Hang, 1000)
		began := time.Now()
		_, err := d.FetchAndSearch(d.Context(), d.query("status:any"), 0)
		d.same("failed within minutes", err != nil && time.Since(began) < 3*time.Minute, true)
	})
}

func TestLookupFindsAnEventBySequenceOrIDAndSaysWhyNot(t *testing.T) {
	story(t, sim.Config{Events: 700, Expired: 100}, func(d *desk) {
		d = d.open(Config{})
		rows := d.doorloom.Rows()
		for name, want := range map[string]sim.Row{"150": rows[49], strings.ToLower(model.Decode(rows[300].Envelope).ID): rows[300]} {
			r, err := d.Lookup(d.Context(), name)
			d.ok(err)
			d.same(name, string(r.Envelope), string(want.Envelope))
		}
		for name, want := range map[string]string{"0": "start at 1", "7": "expired", "9,000": "past the head, which was 800"} {
			if _, err := d.Lookup(d.Context(), name); err == nil || !strings.Contains(err.Error(), want) {
				d.Errorf("%s: %v", name, err)
			}
		}
		_, err := d.Lookup(d.Context(), "acme-pms")
		d.same("a word that every envelope has", errors.Is(err, ErrNoSuchID), true)
	})
}

func TestRecentRiskDoesNotWaitForOldHistory(t *testing.T) {
	story(t, month, func(d *desk) {
		last := d.doorloom.Rows()[len(d.doorloom.Rows())-1]
		d.doorloom.SetStatus(last.Sequence, "dead")
		found := d.open(Config{}).gather("is:at-risk since:48h", 0)
		d.same("at risk", found.Ranges(), model.Ranges{{From: last.Sequence, To: last.Sequence}})
		d.same("complete", found.Snapshot.Complete(), false)
	})
}
