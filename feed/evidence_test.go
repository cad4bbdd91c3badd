package feed

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"loomwatch/feed/archive"
	"loomwatch/feed/sim"
	"loomwatch/model"
	"loomwatch/ui/text"
)

func TestAResetFeedGetsANewArchive(t *testing.T) {
	for name, events := range map[string]int{"shorter": 100, "as long": 500, "longer": 900} {
		t.Run(name, func(t *testing.T) {
			story(t, sim.Config{Events: 500}, func(r *rig) {
				must(r, r.sync())
				first, _ := r.State()
				r.server.Reset(99, events)
				must(r, r.sync())
				r.matchesServer()
				old, err := archive.Open(first.Path())
				must(r, err)
				if notice := text.Notice(r.linkState().Notice); old.Snapshot().Len() != 500 || old.Snapshot().Head != 500 || !strings.Contains(notice, "127.0.0.1-1_12.db") {
					r.Errorf("the old archive holds %v; notice %q", old.Snapshot().Held, notice)
				}
				must(r, old.Close())
			})
		})
	}
}

func TestOneLowHeadIsNotAReset(t *testing.T) {
	story(t, sim.Config{Events: 500}, func(r *rig) {
		must(r, r.sync())
		lagging := true
		r.rewrite(func(_ *http.Request, body string) (int, string) {
			if lagging {
				lagging, body = false, `{"data":[],"cursor":{"latest_sequence":498}}`
			}
			return 200, body
		})
		must(r, r.sync())
		if a, link := r.State(); !strings.HasSuffix(a.Path(), "_12.db") || text.Notice(link.Notice) != "" {
			r.Errorf("moved to %s: %s", a.Path(), text.Notice(link.Notice))
		}
	})
}

func TestALaggingReplicaIsWaitedFor(t *testing.T) {
	for _, behind := range []int64{1, 450, 500} {
		t.Run(fmt.Sprint(behind), func(t *testing.T) {
			story(t, sim.Config{Events: 500}, func(r *rig) {
				must(r, r.sync())
				r.acknowledge()
				r.follow()
				r.server.SetReplica(sim.Replica{Behind: behind, Share: 1})
				sent := r.requests(func() { time.Sleep(10 * time.Minute) })
				if link := r.linkState(); link.Verified || !strings.Contains(link.Detail, "waiting for it to catch up") || len(sent) > 60 {
					r.Errorf("after %d requests: %+v", len(sent), link)
				}
				if s := r.snapshot(); s.Len() != 500 || s.Head != 500 || s.Expired != 0 || !r.acknowledged() {
					r.Errorf("holds %v of %+v", s.Held, s.Feed)
				}
				r.server.SetReplica(sim.Replica{})
				r.within(30*time.Second, "the feed again", func() bool { return r.linkState().Verified })
				if len(r.archives()) != 1 || text.Notice(r.linkState().Notice) != "" {
					r.Errorf("archives %v; notice %q", r.archives(), text.Notice(r.linkState().Notice))
				}
			})
		})
	}
}

func TestAFeedThatComesBackGetsItsArchiveBack(t *testing.T) {
	for name, events := range map[string]int{"shorter": 100, "longer": 900} {
		t.Run(name, func(t *testing.T) {
			story(t, sim.Config{Events: 500}, func(r *rig) {
				first, second, swap := r.server, sim.New(sim.Config{Seed: 2, Events: events}), r.swappable()
				r.follow()
				r.within(time.Second, "the first feed", func() bool { return r.differs() == "" })
				r.acknowledge()
				for _, server := range []*sim.Server{second, first, second, first} {
					swap(server)
					r.within(30*time.Second, "the feed in use", func() bool { return r.differs() == "" })
					if r.acknowledged() != (server == first) || len(r.archives()) != 2 {
						r.Fatalf("actions %v, archives %v", r.snapshot().Actions, r.archives())
					}
				}
				r.stop()
				if name, err := r.dir.Choose(""); err != nil || name.Generation != 1 {
					r.Errorf("offline, it opens %v: %v", name, err)
				}
			})
		})
	}
}

func TestASwapWhileHistoryIsReadMixesNothing(t *testing.T) {
	for _, limit := range []int{0, 60} {
		for _, after := range []time.Duration{50, 150, 250, 350, 450, 3000, 9000} {
			t.Run(fmt.Sprint(limit, "/", after*time.Millisecond), func(t *testing.T) {
				config := sim.Config{Events: 3000, Properties: 6, RateLimit: limit, Latency: 100 * time.Millisecond}
				story(t, config, func(r *rig) {
					first, swap := r.server, r.swappable()
					r.follow()
					time.Sleep(after * time.Millisecond)
					config.Seed, config.Events = 2, 4000
					swap(sim.New(config))
					r.within(3*time.Minute, "the new feed", func() bool { return r.differs() == "" })
					swap(first)
					r.within(3*time.Minute, "the first feed", func() bool { return r.differs() == "" })
					if names := r.archives(); len(names) != 2 {
						r.Errorf("archives: %v", names)
					}
				})
			})
		}
	}
}

func TestAPageThatOverlapsNothingIsNotKeptUntilTheFeedIsProvedAgain(t *testing.T) {
	story(t, sim.Config{Events: 3000, Latency: 100 * time.Millisecond}, func(r *rig) {
		swap := r.swappable()
		r.start(Options{})
		must(r, r.Read(r.Context(), Need{Range: model.Nothing, Fresh: true}))
		first, _ := r.State()
		swap(sim.New(sim.Config{Seed: 2, Events: 3000}))
		must(r, r.Read(r.Context(), Need{Range: model.Range{From: 1500, To: 1500}}))
		if now, _ := r.State(); first.Snapshot().Held.Contains(1500) || now == first || !now.Snapshot().Held.Contains(1500) {
			r.Errorf("the first archive holds %v, and %s holds %v", first.Snapshot().Held, now.Path(), now.Snapshot().Held)
		}
	})
}

func TestAFeedRestoredFromABackupGetsANewArchive(t *testing.T) {
	config := sim.Config{Events: 500}
	story(t, config, func(r *rig) {
		backup := sim.New(config)
		r.server.Emit(50)
		must(r, r.sync())
		time.Sleep(time.Minute)
		r.use(backup, testKey)
		r.follow()
		r.within(10*time.Second, "the wait", func() bool { return r.linkState().ErrorKind == model.Unreachable })
		backup.Emit(1)
		r.within(30*time.Second, "the restored feed", func() bool { return r.differs() == "" })
		if names := r.archives(); len(names) != 2 || text.Notice(r.linkState().Notice) == "" {
			r.Errorf("archives %v; notice %q", names, text.Notice(r.linkState().Notice))
		}
	})
}

func TestAFeedThatStartsAboveTheArchiveWithOlderEventsIsAnother(t *testing.T) {
	story(t, sim.Config{Events: 300}, func(r *rig) {
		must(r, r.sync())
		r.use(sim.New(sim.Config{Seed: 2, Events: 500, Expired: 1000}), testKey)
		must(r, r.sync())
		if held := r.snapshot().Held; held.String() != "1001–1500" || len(r.archives()) != 2 {
			r.Errorf("holds %v, among %v", held, r.archives())
		}
	})
}
