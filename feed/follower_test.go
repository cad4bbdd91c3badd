package feed

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"loomwatch/feed/archive"
	"loomwatch/feed/sim"
	"loomwatch/model"
)

func TestTheHeadComesFirstAndNothingSettledComesTwice(t *testing.T) {
	story(t, sim.Config{Events: 3000, Expired: 999, Latency: 80 * time.Millisecond}, func(r *rig) {
		r.follow()
		r.within(250*time.Millisecond, "the newest event after three round trips", func() bool { return r.snapshot().Cursor() == 3999 })
		r.within(time.Second, "all history", func() bool { return r.snapshot().Complete() })
		r.matchesServer()
		rows := 0
		for _, req := range r.server.Requests() {
			if req.Limit > 1 { // the floor and the checks are one event each
				rows += req.Rows
			}
		}
		if gaps := r.snapshot().Gaps(); gaps.String() != "1–999" || rows > 3001 || len(r.server.Requests()) > 22 {
			r.Errorf("gaps %v after %d rows", gaps, rows)
		}
		again := r.requests(func() { must(r, r.sync()) })
		if len(again) != 2 || again[0].Rows+again[1].Rows != 2 {
			r.Errorf("a restart sent %+v", again)
		}
	})
}

func TestNewEventsAndStatusesShowInTime(t *testing.T) {
	story(t, sim.Config{Events: 4000, Latency: 80 * time.Millisecond}, func(r *rig) {
		for seq := int64(4); seq <= 4000; seq += 4 {
			r.server.SetStatus(seq, "failed")
		}
		r.follow()
		r.within(5*time.Second, "all history", func() bool { return r.snapshot().Complete() })
		for _, seq := range []int64{4, 2000, 2004, 4000} {
			time.Sleep(700 * time.Millisecond)
			r.server.SetStatus(seq, "delivered")
			r.within(10*time.Second, "the new status", func() bool { return r.status(seq) == model.Delivered })
			r.server.Emit(1)
			r.within(3*time.Second, "the new event", func() bool { return r.snapshot().Cursor() == r.server.Head() })
		}
	})
}

func TestASecondSyncRereadsOpenStatuses(t *testing.T) {
	story(t, sim.Config{Events: 1000}, func(r *rig) {
		r.server.SetStatus(10, "pending")
		must(r, r.sync())
		r.server.SetStatus(10, "dead")
		must(r, r.sync())
		r.matchesServer()
	})
}

func TestStatusesAndHistoryShareATightBudget(t *testing.T) {
	story(t, sim.Config{Events: 6000, RateLimit: 60}, func(r *rig) {
		for seq := int64(3001); seq < 6000; seq += 100 {
			r.server.SetStatus(seq, "failed")
		}
		r.follow()
		r.within(5*time.Minute, "all history", func() bool { return r.snapshot().Complete() })
	})
}

func TestWhatIsAboutToExpireIsReadBeforeOlderHistory(t *testing.T) {
	story(t, sim.Config{Events: 30000, Span: 30 * 24 * time.Hour, RateLimit: 4}, func(r *rig) {
		r.follow()
		r.within(6*time.Hour, "all history", func() bool { return r.snapshot().Complete() })
		if gaps := r.snapshot().Gaps().Within(model.Above(5)); len(gaps) > 0 {
			r.Errorf("lost %v", gaps)
		}
	})
}

func TestOnePropertyIsFetchedThroughTheFilters(t *testing.T) {
	story(t, sim.Config{Events: 10000}, func(r *rig) {
		r.start(Options{})
		must(r, r.Read(r.Context(), Need{Range: model.Everything, Properties: []int64{920}, Types: []model.Type{model.Rates}}))
		s := r.snapshot()
		for _, row := range r.server.Rows() {
			if row.Property == 920 && row.Type == "rates.changed" && !s.Held.Contains(row.Sequence) {
				r.Fatalf("event %d is missing", row.Sequence)
			}
		}
		if n := len(r.server.Requests()); n > 4 || s.Complete() || len(s.Gaps()) > 0 {
			r.Errorf("%d requests; complete %v; gaps %v", n, s.Complete(), s.Gaps())
		}
	})
}

func TestExpiryMakesAGapAndEndsThePollingOfOpenEvents(t *testing.T) {
	story(t, sim.Config{Events: 500}, func(r *rig) {
		r.server.SetStatus(100, "pending")
		must(r, r.sync())
		r.server.Emit(400)
		r.server.Expire(700)
		r.follow()
		time.Sleep(time.Minute)
		r.matchesServer()
		if gaps := r.snapshot().Gaps(); gaps.String() != "501–700" || r.status(100) != model.Pending {
			r.Errorf("gaps %v", gaps)
		}
		for _, q := range r.requests(func() { time.Sleep(time.Minute) }) {
			if q.After != 899 {
				r.Fatalf("a settled feed got %+v", q)
			}
		}
	})
}

func TestAnEmptyFeedIsCalledExpiredOnlyTheSecondTime(t *testing.T) {
	story(t, sim.Config{Expired: 50}, func(r *rig) {
		must(r, r.sync())
		if gaps := r.snapshot().Gaps(); gaps.String() != "1–50" || len(r.server.Requests()) < 2 {
			r.Errorf("gaps %v after %+v", gaps, r.server.Requests())
		}
		if files, _ := os.ReadDir(string(r.dir)); len(files) > 0 {
			r.Errorf("made %v before any event named the integration", files)
		}
	})
}

func TestANewKeyInTheFileIsPickedUp(t *testing.T) {
	story(t, sim.Config{Events: 300, Key: testKey}, func(r *rig) {
		r.follow()
		time.Sleep(5 * time.Second)
		r.server.RotateKey("key-two")
		r.server.Emit(5)
		rejected := r.requests(func() { time.Sleep(5 * time.Minute) })
		if r.linkState().Trouble != model.KeyRejected || len(rejected) > 35 || r.snapshot().Len() != 300 {
			r.Fatalf("link %+v after %d requests", r.linkState(), len(rejected))
		}
		r.setKey("key-two")
		r.within(2*time.Second, "the new events", func() bool { return r.snapshot().Len() == 305 && r.linkState().Trouble == model.NoTrouble })
	})
}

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
				if notice := r.linkState().Notice; old.Snapshot().Len() != 500 || old.Snapshot().Head != 500 || !strings.Contains(notice, "127.0.0.1-1_12.db") {
					r.Errorf("the old archive holds %v; notice %q", old.Snapshot().Held, notice)
				}
				must(r, old.Close())
			})
		})
	}
}

func TestASwapInTheMiddleOfHistoryIsNoticed(t *testing.T) {
	story(t, sim.Config{Events: 3000, RateLimit: 60}, func(r *rig) {
		r.follow()
		time.Sleep(3 * time.Second)
		r.server.Reset(99, 5000)
		r.within(35*time.Second, "a new archive", func() bool { return r.linkState().Notice != "" })
		r.within(3*time.Minute, "the new feed", func() bool { return r.differs() == "" })
	})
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
		if a, link := r.State(); !strings.HasSuffix(a.Path(), "_12.db") || link.Notice != "" {
			r.Errorf("moved to %s: %s", a.Path(), link.Notice)
		}
	})
}

func TestEachIntegrationKeepsItsOwnArchive(t *testing.T) {
	story(t, sim.Config{Events: 500}, func(r *rig) {
		servers := []*sim.Server{r.server, sim.New(sim.Config{Seed: 2, Events: 90, IntegrationID: 13}), sim.New(sim.Config{Seed: 3, Events: 900, IntegrationID: 14})}
		for _, i := range []int{0, 1, 2, 0, 2, 1, 0} {
			r.server, r.transport = servers[i], servers[i].Transport()
			time.Sleep(time.Minute)
			must(r, r.sync())
			r.matchesServer()
			if a, link := r.State(); !strings.HasSuffix(a.Path(), fmt.Sprintf("_%d.db", 12+i)) || link.Notice != "" {
				r.Fatalf("integration %d is in %s: %s", 12+i, a.Path(), link.Notice)
			}
		}
	})
}
