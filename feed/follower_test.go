package feed

import (
	"os"
	"testing"
	"time"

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
