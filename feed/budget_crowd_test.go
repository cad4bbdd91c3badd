package feed

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"loomwatch/feed/archive"
	"loomwatch/feed/sim"
	"loomwatch/model"
)

var crowdSeeds = flag.Uint64("crowd-seeds", 4, "seeds for each of the budget's random cases")

// crowd is a simulated Doorloom with spenders: budgets that always want another
// request. They are the worst that a plan could do, and cost little to run.
type crowd struct {
	*testing.T
	server  *sim.Server
	random  *rand.Rand
	ctx     context.Context
	running sync.WaitGroup
}

func withCrowd(t *testing.T, seed uint64, limit int, tell func(*crowd)) {
	synctest.Test(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(seed, 11))
		latency := []time.Duration{0, 50 * time.Millisecond, 400 * time.Millisecond}[random.IntN(3)]
		ctx, cancel := context.WithCancel(t.Context())
		server := sim.New(sim.Config{Seed: seed, RateLimit: limit, Latency: latency, Jitter: latency})
		c := &crowd{T: t, server: server, random: random, ctx: ctx}
		defer c.running.Wait()
		defer cancel()
		tell(c)
	})
}

func eachCrowd(t *testing.T, limit int, tell func(c *crowd, seed uint64)) {
	for seed := range *crowdSeeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { withCrowd(t, seed, limit, func(c *crowd) { tell(c, seed) }) })
	}
}

func (c *crowd) pause(most time.Duration) {
	time.Sleep(time.Duration(c.random.Int64N(int64(most) + 1)))
}

// spender is one process.
type spender struct {
	*budget
	client *Client
	c      *crowd
	sentAt []time.Time
}

func (c *crowd) spender(dir, key string) *spender {
	k, err := NewKey(key, "")
	must(c, err)
	client, err := NewClient("https://doorloom.test/v1", k, c.server.Transport())
	must(c, err)
	s := &spender{budget: newBudget(client, archive.Dir(dir), Options{}), client: client, c: c}
	c.Cleanup(func() { must(c, s.close()) })
	return s
}

// start sends until the story ends.
func (c *crowd) start(dir string) *spender {
	s := c.spender(dir, testKey)
	c.running.Go(func() { s.send(c.ctx, 1<<30) })
	return s
}

// send makes n requests as the follower would: one at first, then several at a
// time, and only as often as a poll while the rest is production's.
func (s *spender) send(ctx context.Context, n int) {
	type answer struct {
		quota Quota
		err   *Error
		began time.Time
	}
	answers, inFlight, most := make(chan answer, maxInFlight), 0, 1
	for (n > 0 || inFlight > 0) && ctx.Err() == nil {
		now, wait := time.Now(), time.Second
		if n > 0 && inFlight < most {
			wait = min(wait, s.readyAt(now).Sub(now))
		}
		if at := s.pace(now); wait <= 0 && at.yielding && len(s.sentAt) >= firstAnswer {
			wait = min(time.Second, s.sentAt[len(s.sentAt)-1].Add(at.pollEvery).Sub(now))
		}
		if wait <= 0 {
			s.spend(now)
			n, inFlight, s.sentAt = n-1, inFlight+1, append(s.sentAt, now)
			go func() {
				_, quota, err := s.client.Events(ctx, Params{Limit: 1}, model.MaxReply)
				answers <- answer{quota, err, now}
			}()
			continue
		}
		select {
		case a := <-answers:
			s.observe(a.quota, a.err, a.began, time.Now())
			inFlight, most = inFlight-1, maxInFlight
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
}

// during counts the requests that arrive in the next d.
func (c *crowd) during(d time.Duration) int {
	before := len(c.server.Requests())
	time.Sleep(d)
	return len(c.server.Requests()) - before
}

func (c *crowd) refused() int {
	_, refused := c.server.ProductionRequests()
	return refused
}

func (c *crowd) our429s() int {
	return len(slices.DeleteFunc(c.server.Requests(), func(r sim.Request) bool { return r.Status != 429 }))
}

func (s *spender) longestPause() (longest time.Duration) {
	for i := 1; i < len(s.sentAt); i++ {
		longest = max(longest, s.sentAt[i].Sub(s.sentAt[i-1]))
	}
	return longest
}

func TestFivePeopleLeaveProductionItsRequests(t *testing.T) {
	eachCrowd(t, 60, func(c *crowd, seed uint64) {
		c.server.SetProduction(sim.Production{PerMinute: 25})
		c.pause(time.Minute)
		apart := []time.Duration{0, 2 * time.Second, 10 * time.Second, time.Minute}[seed%4]
		var people []*spender
		for range 5 {
			people = append(people, c.start(c.TempDir()))
			c.pause(apart)
		}
		sent := c.during(6 * time.Minute)
		synctest.Wait()
		if c.refused() > 0 || c.our429s() > 0 || sent < 6*20 {
			c.Errorf("seed %d: production had %d refused and we %d, of our %d", seed, c.refused(), c.our429s(), sent)
		}
		for _, p := range people {
			if len(p.sentAt) < 6*fewestPerWindow || p.longestPause() > time.Minute {
				c.Errorf("seed %d: one sent %d, and paused for %s", seed, len(p.sentAt), p.longestPause())
			}
		}
		c.Logf("%d requests a minute", sent/6)
	})
}

func TestProcessesOnOneDirectoryTakeTurnsAtOnePace(t *testing.T) {
	eachCrowd(t, 60, func(c *crowd, seed uint64) {
		c.server.SetProduction(sim.Production{PerMinute: 25})
		c.pause(time.Minute)
		dir := c.TempDir()
		followers := []*spender{c.start(dir), c.start(dir), c.start(dir)}
		for minute := range 6 {
			began := time.Now()
			check := c.spender(dir, testKey)
			ctx, cancel := context.WithTimeout(c.ctx, 9*time.Second)
			check.send(ctx, firstBurst)
			cancel()
			// In the first minute the followers, which have just started, may have had all that goes out of turn.
			if len(check.sentAt) < firstAnswer && (minute > 0 || len(check.sentAt) == 0) {
				c.Errorf("seed %d: the check in minute %d sent %d", seed, minute, len(check.sentAt))
			}
			time.Sleep(time.Minute - time.Since(began))
		}
		synctest.Wait()
		sent := len(c.server.Requests())
		if c.refused() > 0 || sent < 6*22 || sent > 6*30+mostAhead {
			c.Errorf("seed %d: production had %d refused; we sent %d", seed, c.refused(), sent)
		}
		for _, f := range followers {
			if len(f.sentAt) < sent/6 {
				c.Errorf("seed %d: one sent only %d of %d", seed, len(f.sentAt), sent)
			}
		}
		c.Logf("%d requests a minute", sent/6)
	})
}

func TestWhatProductionLeavesIsUsed(t *testing.T) {
	for name, want := range map[string]struct {
		production sim.Production
		fewest     int // of ours a minute
	}{
		"idle":         {sim.Production{}, 29},
		"25 evenly":    {sim.Production{PerMinute: 25}, 23},
		"45 evenly":    {sim.Production{PerMinute: 45}, 3},
		"35 in bursts": {sim.Production{PerMinute: 35, Burst: true}, 15},
		"45 in bursts": {sim.Production{PerMinute: 45, Burst: true}, 6},
	} {
		t.Run(name, func(t *testing.T) {
			eachCrowd(t, 60, func(c *crowd, seed uint64) {
				c.server.SetProduction(want.production)
				c.pause(time.Minute)
				s := c.start(c.TempDir())
				sent := c.during(10 * time.Minute)
				synctest.Wait()
				if c.refused() > 0 || sent < 10*want.fewest || sent > 10*30+firstBurst || s.longestPause() > 40*time.Second {
					c.Errorf("seed %d: production had %d refused; we sent %d and paused for %s", seed, c.refused(), sent, s.longestPause())
				}
				c.Logf("%d requests a minute", sent/10)
			})
		})
	}
}
