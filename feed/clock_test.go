package feed

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"loomwatch/feed/archive"
	"loomwatch/feed/sim"
	"loomwatch/model"
)

func TestTheArchiveKeepsDoorloomsClock(t *testing.T) {
	var ahead atomic.Int64
	now := func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }
	story(t, sim.Config{Events: 500, Now: now, Latency: 50 * time.Millisecond, Jitter: 700 * time.Millisecond}, func(r *rig) {
		r.server.SetStatus(10, "failed")
		r.follow()
		for _, offset := range []time.Duration{0, 5 * time.Minute, 210 * time.Second, -5 * time.Minute, 0} {
			ahead.Store(int64(offset))
			time.Sleep(4 * time.Second)
			first := r.snapshot().ClockOffset
			if (first-offset).Abs() > time.Second || offset == 0 && first != 0 {
				r.Fatalf("an offset of %s was taken for %s", offset, first)
			}
			for range 30 {
				time.Sleep(time.Second)
				if s := r.snapshot(); s.ClockOffset != first || now().Sub(s.PolledAt).Abs() > 5*time.Second {
					r.Fatalf("at %s: offset %s, then %s; polled %s ago", offset, first, s.ClockOffset, now().Sub(s.PolledAt))
				}
			}
			if e, _ := r.snapshot().Find(10); now().Sub(e.StatusAt.Time()) > 10*time.Second {
				r.Errorf("at %s: the status was read at %s", offset, e.StatusAt.Time())
			}
			a, _ := r.State()
			offline, err := archive.Open(a.Path())
			must(r, err)
			if got := offline.Snapshot().ClockOffset; got != first {
				r.Errorf("offline, the offset is %s and not %s", got, first)
			}
			must(r, offline.Close())
		}
	})
}

func TestAReplyWithNoDateLeavesTheOffset(t *testing.T) {
	story(t, sim.Config{Events: 50, Now: func() time.Time { return time.Now().Add(time.Hour) }}, func(r *rig) {
		must(r, r.sync())
		r.rewrite(func(_ *http.Request, body string) (int, string) { return 200, body })
		must(r, r.sync())
		if s := r.snapshot(); (s.ClockOffset-time.Hour).Abs() > time.Second || s.Clock(time.Now()).Sub(s.PolledAt).Abs() > time.Second {
			r.Errorf("offset %s, polled at %s", s.ClockOffset, s.PolledAt)
		}
	})
}

func TestEmptyPagesExpireOnlyWhatIsOlderThanTheRetention(t *testing.T) {
	story(t, sim.Config{Events: 500, Span: 20 * 24 * time.Hour}, func(r *rig) {
		must(r, r.sync())
		r.stop()
		time.Sleep(15 * 24 * time.Hour)
		r.rewrite(func(*http.Request, string) (int, string) {
			return 200, `{"data":[],"cursor":{"latest_sequence":500,"retention_days":30}}`
		})
		r.follow()
		time.Sleep(time.Minute)
		if s := r.snapshot(); s.Expired == 0 || s.Expired != r.server.Floor()-1 {
			r.Errorf("%s expired, and the true floor is %d", model.Range{From: 1, To: s.Expired}, r.server.Floor())
		}
	})
}
