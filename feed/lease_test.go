package feed

import (
	"slices"
	"testing"
	"time"

	"loomwatch/feed/sim"
)

// colleague starts another follower on the same archive directory.
func (r *rig) colleague() *rig { return r.another(r.dir, Options{Follow: true}) }

func TestOneProcessPollsForAll(t *testing.T) {
	story(t, sim.Config{Events: 1000, Latency: 80 * time.Millisecond}, func(r *rig) {
		r.server.SetStatus(10, "failed")
		r.follow()
		time.Sleep(10 * time.Second)
		alone := len(r.requests(func() { time.Sleep(time.Minute) }))
		others := []*rig{r.colleague(), r.colleague()}
		time.Sleep(10 * time.Second)
		if together := len(r.requests(func() { time.Sleep(time.Minute) })); together > alone+2 {
			r.Errorf("%d requests a minute alone, and %d for three", alone, together)
		}
		upToDate := func() bool {
			return !slices.ContainsFunc(others, func(o *rig) bool { return o.snapshot().Cursor() != r.server.Head() || !o.linkState().Verified })
		}
		r.server.Emit(1)
		r.within(4*time.Second, "the new event everywhere", upToDate)
		r.stop()
		r.server.Emit(1)
		r.within(4*time.Second, "a successor", upToDate)
	})
}

func TestAProcessThatGetsNoRepliesLosesTheLead(t *testing.T) {
	story(t, sim.Config{Events: 100}, func(r *rig) {
		server, swap := r.server, r.swappable()
		r.follow()
		time.Sleep(5 * time.Second)
		r.use(server, testKey)
		other := r.colleague()
		time.Sleep(5 * time.Second)
		swap(sim.New(sim.Config{}))
		r.server.Fail(sim.Hang, 1000)
		server.Emit(1)
		other.within(8*time.Second, "the new event", func() bool { return other.snapshot().Cursor() == 101 })
	})
}

func TestProcessesThatStartTogetherMakeOneArchiveAndReadHistoryOnce(t *testing.T) {
	story(t, sim.Config{Events: 6000, RateLimit: 600, Latency: 80 * time.Millisecond}, func(r *rig) {
		r.follow()
		for _, p := range []*rig{r, r.colleague(), r.colleague()} {
			p.within(time.Minute, "all history", func() bool { return p.snapshot().HeadKnown && p.snapshot().Complete() })
			p.matchesServer()
		}
		rows := 0
		for _, q := range r.server.Requests() {
			rows += q.Rows
		}
		if len(r.archives()) != 1 || rows > 8000 {
			r.Errorf("archives %v after %d rows", r.archives(), rows)
		}
	})
}
