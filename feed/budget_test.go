package feed

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"loomwatch/feed/archive"
	"loomwatch/feed/sim"
	"loomwatch/model"
	"loomwatch/model/index"
	"loomwatch/ui/text"
)

// another starts one more process beside the rig's own. It runs until it is stopped or the story ends.
func (r *rig) another(dir archive.Dir, o Options) *rig {
	other := *r
	other.dir, other.stop = dir, func() {}
	other.start(o)
	r.Cleanup(func() { other.stop() })
	return &other
}

// statusCheck reads as `status --check` does, and reports whether it got its poll in time.
func (r *rig) statusCheck() (polled bool) {
	check := r.another(r.dir, Options{})
	defer func() { check.stop() }()
	ctx, cancel := context.WithTimeout(r.Context(), 10*time.Second)
	defer cancel()
	var rest sync.WaitGroup
	rest.Go(func() { _ = check.Read(ctx, Need{Range: model.Everything, Fresh: true}) }) // it is cut short
	err := check.Read(ctx, Need{Range: model.Nothing, Fresh: true, Urgent: true})
	defer time.AfterFunc(3*time.Second, cancel).Stop()
	rest.Wait()
	return err == nil
}

func mostInAMinute(requests []sim.Request) (most int) {
	for i, first := range requests {
		n := slices.IndexFunc(requests[i:], func(q sim.Request) bool { return q.Time.Sub(first.Time) >= time.Minute })
		most = max(most, n)
	}
	return most
}

func (r *rig) nobodyWasRefused() {
	r.Helper()
	requests := r.server.Requests()
	sent, refused := r.server.ProductionRequests()
	r.Logf("production: %d of %d refused; loomwatch: %d requests, at most %d in a minute",
		refused, sent, len(requests), mostInAMinute(requests))
	if refused > 0 || slices.ContainsFunc(requests, func(q sim.Request) bool { return q.Status == 429 }) {
		r.Error("there was a 429")
	}
}

// atEachPhase starts a story at several moments of production's minute.
func atEachPhase(t *testing.T, config sim.Config, production sim.Production, tell func(*rig)) {
	config.RateLimit, config.Latency, config.Jitter = 60, 100*time.Millisecond, 200*time.Millisecond
	for _, phase := range []time.Duration{time.Second, 25 * time.Second, 55 * time.Second} {
		t.Run(fmt.Sprint(phase), func(t *testing.T) {
			story(t, config, func(r *rig) {
				r.server.SetProduction(production)
				time.Sleep(phase)
				tell(r)
				r.nobodyWasRefused()
			})
		})
	}
}

func TestThePace(t *testing.T) {
	for name, c := range map[string]struct {
		limit        int
		maxRPM       float64
		fewest, most int
	}{
		"half the limit": {limit: 60, fewest: 25, most: 38},
		"no header":      {fewest: 30, most: 38},
		"--max-rpm":      {limit: 600, maxRPM: 12, fewest: 12, most: 20},
	} {
		t.Run(name, func(t *testing.T) {
			story(t, sim.Config{Events: 20000, RateLimit: c.limit}, func(r *rig) {
				r.url = remote
				r.start(Options{Follow: true, MaxRPM: c.maxRPM})
				time.Sleep(3 * time.Minute)
				requests := r.server.Requests()
				polls := len(slices.DeleteFunc(slices.Clone(requests), func(q sim.Request) bool { return q.After != 19999 }))
				if n := mostInAMinute(requests); n < c.fewest || n > c.most || polls > len(requests)*2/5 {
					r.Errorf("%d requests in a minute; %d of %d were polls", n, polls, len(requests))
				}
				for i := 9; i < len(requests); i++ {
					if apart := requests[i].Time.Sub(requests[i-1].Time); apart < 2*time.Second {
						r.Fatalf("request %d came %s after the one before", i, apart)
					}
				}
			})
		})
	}
}

func TestAFirstDownloadAloneReadsFiveThousandEventsAMinute(t *testing.T) {
	for name, rate := range map[string]float64{"quiet": 0, "busy": 1} {
		t.Run(name, func(t *testing.T) {
			story(t, sim.Config{Events: 30000, Rate: rate, RateLimit: 60, Latency: 200 * time.Millisecond}, func(r *rig) {
				r.follow()
				time.Sleep(5 * time.Minute)
				perMinute := r.snapshot().Len() / 5
				r.Logf("%d events a minute", perMinute)
				if perMinute < 5000 {
					r.Fail()
				}
			})
		})
	}
}

func TestFourProcessesOnOneArchiveLeaveProductionItsRequests(t *testing.T) {
	for name, open := range map[string]int64{"cold": 0, "in an outage": 6000} {
		t.Run(name, func(t *testing.T) {
			atEachPhase(t, sim.Config{Events: 12000, Rate: 0.5}, sim.Production{PerMinute: 25}, func(r *rig) {
				for seq := 12000 - open + 1; seq <= 12000; seq++ {
					r.server.SetStatus(seq, "failed")
				}
				r.follow()
				r.another(r.dir, Options{Follow: true})
				r.another(r.dir, Options{Follow: true})
				for minute := range 5 {
					began := time.Now()
					if polled := r.statusCheck(); !polled {
						r.Errorf("the check in minute %d got no poll", minute)
					}
					time.Sleep(time.Minute - time.Since(began))
				}
				if held := r.snapshot().Len(); held < 6000 {
					r.Errorf("only %d events were read", held)
				}
			})
		})
	}
}

func TestFiveFirstDownloadsLeaveProductionItsRequests(t *testing.T) {
	for _, apart := range []time.Duration{0, 5 * time.Second} {
		t.Run(fmt.Sprint(apart, " apart"), func(t *testing.T) {
			atEachPhase(t, sim.Config{Events: 6000}, sim.Production{PerMinute: 25}, func(r *rig) {
				var people []*rig
				for range 5 {
					people = append(people, r.another(archive.Dir(r.TempDir()), Options{Follow: true}))
					time.Sleep(apart)
				}
				began := time.Now()
				// Even the slowest gets two requests a minute, and every other one is a page.
				people[0].within(30*time.Minute, "all five downloads", func() bool {
					return !slices.ContainsFunc(people, func(p *rig) bool { return p.snapshot().Len() < 6000 })
				})
				r.Logf("the last ended after %s", time.Since(began))
			})
		})
	}
}

func TestABurstOfProductionsDoesNotStarveUs(t *testing.T) {
	atEachPhase(t, sim.Config{Events: 10000}, sim.Production{PerMinute: 35, Burst: true}, func(r *rig) {
		r.server.SetStatus(5000, "failed")
		began := time.Now()
		must(r, r.sync())
		r.matchesServer()
		synced := time.Since(began)

		r.follow()
		time.Sleep(time.Minute)
		r.server.SetStatus(5000, "delivered")
		began = time.Now()
		r.within(30*time.Second, "the recovery", func() bool { return r.status(5000) == model.Delivered })
		r.Logf("the first sync took %s, and the recovery showed after %s", synced, time.Since(began))
		if synced > 4*time.Minute {
			r.Error("the sync left requests unused")
		}
	})
}

func TestAPersonsOwnRequestGoesWhileTheRestIsProductions(t *testing.T) {
	story(t, sim.Config{Events: 20000, RateLimit: 60}, func(r *rig) {
		r.server.Spend(40)
		r.follow()
		time.Sleep(10 * time.Second)
		if s := r.snapshot(); !r.linkState().Yielding || s.Cursor() != 20000 || s.Len() > 2*index.BlockSize {
			r.Errorf("with two thirds of the limit gone it read %v", s.Held)
		}
		asked := time.Now()
		must(r, r.Read(r.Context(), Need{Range: model.Range{From: 7000, To: 7000}, Urgent: true}))
		if time.Since(asked) > 5*time.Second || !r.snapshot().Held.Contains(7000) {
			r.Errorf("a person's own request took %s", time.Since(asked))
		}
	})
}

func TestALongerWindowSlowsPollsToo(t *testing.T) {
	for _, window := range []time.Duration{5 * time.Minute, time.Hour} {
		t.Run(fmt.Sprint(window), func(t *testing.T) {
			story(t, sim.Config{Events: 20000, RateLimit: 60}, func(r *rig) {
				r.server.SetRateWindow(window)
				r.follow()
				var sent []int
				for range 3 {
					sent = append(sent, len(r.requests(func() { time.Sleep(window) })))
				}
				r.Logf("in each window: %d; a poll every %s", sent, r.linkState().PollEvery)
				if sent[0] > 50 || max(sent[1], sent[2]) > 33 || min(sent[1], sent[2]) < 8 {
					r.Errorf("of 60 in each window it sent %d", sent)
				}
				r.nobodyWasRefused()
			})
		})
	}
}

func TestA429StopsEveryProcess(t *testing.T) {
	story(t, sim.Config{Events: 20000, RateLimit: 60}, func(r *rig) {
		r.follow()
		time.Sleep(5 * time.Second)
		r.server.Spend(60)
		r.within(10*time.Second, "a 429", func() bool { return r.linkState().ErrorKind == model.RateLimited })
		until := r.linkState().RetryAt
		other := r.another(r.dir, Options{Follow: true})
		if synctest.Wait(); other.linkState().ErrorKind != model.RateLimited {
			r.Errorf("the other process says %+v", other.linkState())
		}
		after := r.requests(func() { time.Sleep(time.Until(until) + time.Minute) })
		if after[0].Time.Before(until) || after[0].Time.Sub(until) > 20*time.Second {
			r.Errorf("blocked until %s, they sent %d requests from %s", until, len(after), after[0].Time)
		}
	})
}

func TestA429HalvesThePaceForFiveMinutes(t *testing.T) {
	story(t, sim.Config{Events: 30000, RateLimit: 60}, func(r *rig) {
		r.follow()
		time.Sleep(time.Minute)
		r.server.Fail(sim.Throttled, 1)
		slow := len(r.requests(func() { time.Sleep(5 * time.Minute) }))
		time.Sleep(10 * time.Second)
		after := len(r.requests(func() { time.Sleep(time.Minute) }))
		if slow < 5*12 || slow > 5*15+2 || after < 27 {
			r.Errorf("it sent %d in those five minutes, and %d in the next", slow, after)
		}
	})
}

func TestAShortWaitDoesNotCutALongerOne(t *testing.T) {
	withCrowd(t, 0, 60, func(c *crowd) {
		dir, now := c.TempDir(), time.Now()
		for _, wait := range []time.Duration{time.Hour, time.Second} {
			c.spender(dir, testKey).observe(Quota{RetryAfter: wait}, &Error{Trouble: model.RateLimited}, now, now)
		}
		if ready := c.spender(dir, testKey).readyAt(now); !ready.Equal(now.Add(time.Hour)) {
			c.Errorf("a third process may send after %s", ready.Sub(now))
		}
		if ready := c.spender(dir, "another-key").readyAt(now); ready.After(now) {
			c.Errorf("another key must wait %s", ready.Sub(now))
		}
		stored, err := os.ReadFile(filepath.Join(dir, archive.BudgetName))
		if err != nil || strings.Contains(string(stored), testKey) {
			c.Errorf("the file is unreadable or holds the key: %v", err)
		}
	})
}

func TestRetryAfterOnA503IsObeyed(t *testing.T) {
	for name, retryAfter := range map[string]func(serverNow time.Time) string{
		"seconds": func(time.Time) string { return "120" },
		"a date":  func(now time.Time) string { return now.Add(2 * time.Minute).UTC().Format(http.TimeFormat) },
	} {
		t.Run(name, func(t *testing.T) {
			story(t, sim.Config{Events: 10}, func(r *rig) {
				began := time.Now()
				r.transport = roundTrip(func(req *http.Request) (*http.Response, error) {
					if time.Since(began) > 0 {
						return r.server.Transport().RoundTrip(req)
					}
					resp, serverNow := respond(req, http.StatusServiceUnavailable, ""), began.Add(-time.Hour)
					resp.Header.Set("Date", serverNow.UTC().Format(http.TimeFormat))
					resp.Header.Set("Retry-After", retryAfter(serverNow))
					return resp, nil
				})
				r.follow()
				time.Sleep(time.Second)
				if wait := r.linkState().RetryAt.Sub(began); wait != 2*time.Minute {
					r.Errorf("it says that it will retry after %s", wait)
				}
				r.within(3*time.Minute, "the feed", func() bool { return r.snapshot().Len() == 10 })
				if wait := r.server.Requests()[0].Time.Sub(began); wait != 2*time.Minute {
					r.Errorf("it came back after %s", wait)
				}
			})
		})
	}
}

func TestAOneShotDoesNotWaitOutALong503(t *testing.T) {
	story(t, sim.Config{}, func(r *rig) {
		r.transport = roundTrip(func(req *http.Request) (*http.Response, error) {
			resp := respond(req, http.StatusServiceUnavailable, "")
			resp.Header.Set("Retry-After", "120")
			return resp, nil
		})
		began := time.Now()
		if err := r.sync(); err == nil || !strings.Contains(err.Error(), "2m00s") || time.Since(began) > 0 {
			r.Errorf("after %s: %v", time.Since(began), err)
		}
	})
}

func TestADamagedBudgetFileIsReplaced(t *testing.T) {
	story(t, sim.Config{Events: 1000, RateLimit: 60}, func(r *rig) {
		path := filepath.Join(string(r.dir), archive.BudgetName)
		must(r, os.WriteFile(path, []byte(strings.Repeat("not a database. ", 100)), 0o600))
		must(r, r.sync())
		r.matchesServer()
		if notice := text.Notice(r.linkState().Notice); notice != "" {
			r.Errorf("it still says %q", notice)
		}
	})
}

func TestAProcessThatCannotShareTheBudgetSlowsDownAndSaysSo(t *testing.T) {
	story(t, sim.Config{Events: 20000, RateLimit: 60}, func(r *rig) {
		must(r, os.Mkdir(filepath.Join(string(r.dir), archive.BudgetName), 0o700))
		r.follow()
		sent := len(r.requests(func() { time.Sleep(4 * time.Minute) }))
		if notice := text.Notice(r.linkState().Notice); sent < 20 || sent > 34 || !strings.Contains(notice, archive.BudgetName) {
			r.Errorf("it sent %d requests and says %q", sent, notice)
		}
	})
}
