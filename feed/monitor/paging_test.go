package monitor

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"loomwatch/feed/sim"
	"loomwatch/model/health"
	"loomwatch/ui/text"
)

// pager collects what services on one directory decide to send. Its notifier is a command
// that is never run, so that no real time passes.
type pager struct {
	mu    sync.Mutex
	pages []string
}

func (p *pager) compose(page health.Page, a *health.Assessment, _ string) Message {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pages = append(p.pages, fmt.Sprintf("%s %s", page.Event, text.Page(page, a, "prod").Summary))
	return Message{Event: page.Event, ID: page.ID}
}

// paged fails unless the pages since the last call match, one pattern each. A * is any text.
func (d *desk) paged(p *pager, patterns ...string) {
	d.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	matches := func(page, pattern string) (found bool) {
		for part := range strings.SplitSeq(pattern, "*") {
			if _, page, found = strings.Cut(page, part); !found {
				break
			}
		}
		return found
	}
	if !slices.EqualFunc(p.pages, patterns, matches) {
		d.Fatalf("the pages are %q, want %q", p.pages, patterns)
	}
	p.pages = nil
}

// serve starts a service of the profile prod, whose pages go to p. A nil p has no notifier.
func (d *desk) serve(p *pager, c Config) (running *desk, stop func()) {
	d.Helper()
	c.Follow, c.Service = true, true
	config := PagingConfig{Rules: health.PageRules{Hold: time.Minute}}
	if p != nil {
		c.Profile, c.Watcher = "prod", "prod"
		config.Notify, config.Compose = []string{"cmd:true"}, p.compose
	}
	paging, err := NewPaging(config)
	d.ok(err)
	running = d.open(c)
	s := running.NewService("sync "+c.Profile, paging)
	ctx, cancel := context.WithCancel(d.Context())
	var loop sync.WaitGroup
	loop.Go(func() {
		for s.publish(false); sleep(ctx, pageEvery) == nil; s.publish(false) {
			s.page()
		}
	})
	stop = sync.OnceFunc(func() {
		cancel()
		loop.Wait()
		s.publish(true)
		d.ok(s.ledger.Close())
		d.ok(running.Close())
	})
	d.Cleanup(stop)
	return running, stop
}

// withOther serves another feed to the key "other".
func (d *desk) withOther(feed sim.Config) http.RoundTripper {
	feed.IntegrationID, feed.Slug = 13, "acme-staging"
	other := sim.New(feed)
	return roundTrip(func(r *http.Request) (*http.Response, error) {
		if r.Header.Get("Authorization") == "Bearer other" {
			return other.Transport().RoundTrip(r)
		}
		return d.doorloom.Transport().RoundTrip(r)
	})
}

var wrongKey = verdict(health.Unknown, health.WrongIntegration)

func TestAServiceGivenAnotherIntegrationsKeyPagesAndResolvesNothingUntilThatIsAccepted(t *testing.T) {
	for name, stopped := range map[string]bool{"while it runs": false, "while it is stopped": true} {
		t.Run(name, func(t *testing.T) {
			story(t, quiet, func(d *desk) {
				var p pager
				c := Config{KeyFile: d.write("key", "secret"), Transport: d.withOther(quiet)}
				service, stop := d.serve(&p, c)
				service.until(time.Minute, "calm", healthy)
				service.lose()
				time.Sleep(5 * time.Second)
				d.paged(&p, "trigger WARNING")

				d.write("key", "other")
				d.doorloom.RotateKey("new")
				if stopped {
					stop()
					service, _ = d.serve(&p, c)
				}
				service.until(time.Minute, "the refusal", wrongKey)
				service.stays(3*time.Minute, "unknown", wrongKey)
				d.paged(&p, "trigger UNKNOWN*acme-pms (integration 12) was watched before*acme-staging*--integration")

				c.Watcher, c.Integration = "prod", "acme-staging"
				d.once(c, func(d *desk) { d.ok(d.Sync(d.Context())) })
				service.until(time.Minute, "the new feed", healthy)
				time.Sleep(2 * time.Minute)
				d.paged(&p, "update*acme-pms is no longer watched", "resolve CLOSED*may not be over", "resolve*can tell again")
			})
		})
	}
}

func TestTheRightKeyIsTakenBackWithoutARestart(t *testing.T) {
	story(t, quiet, func(d *desk) {
		service, _ := d.serve(nil, Config{KeyFile: d.write("key", "other"), Integration: "acme-pms", Transport: d.withOther(quiet)})
		d.says(service.until(time.Minute, "the refusal", wrongKey), "acme-pms is named")
		d.write("key", "secret")
		d.same("integration", service.until(time.Minute, "calm", healthy).Snapshot.Integration.Slug, "acme-pms")
	})
}

func TestAnotherIntegrationsEventsAreNotSentToAProfilesHandler(t *testing.T) {
	story(t, quiet, func(d *desk) {
		both := d.withOther(quiet)
		send := func(c Config) (posts int, err error) {
			c.Transport = both
			d.once(c, func(d *desk) {
				_, err = d.Apply(d.Context(), d.handler(func() { posts++ }), Job{Query: d.query("seq:40..")})
			})
			return posts, err
		}
		// The other key has an archive here, as when its own profile shares the directory.
		for key, watcher := range map[string]string{"secret": "prod", "other": "staging"} {
			d.once(Config{Key: key, Watcher: watcher, Transport: both}, func(d *desk) { d.ok(d.Sync(d.Context())) })
		}
		borrowed := Config{Key: "other", Watcher: "prod", BorrowedKey: true, Integration: "13", Transport: both}
		d.once(borrowed, func(d *desk) { d.ok(d.Sync(d.Context())) })
		for _, c := range []Config{{Watcher: "prod"}, {Integration: "acme-pms"}, {Integration: "12"}, {Integration: "127.0.0.1_12.db"}} {
			c.Key = "other"
			if posts, err := send(c); posts > 0 || err == nil || !strings.Contains(err.Error(), "are of acme-staging") {
				d.Fatalf("%+v: %d posts, %v", c, posts, err)
			}
		}
		_, err := Open(d.Context(), Config{
			Offline: true, Profile: "prod", Watcher: "prod", Archive: d.dir, URL: "http://127.0.0.1/v1", KeyFile: d.write("key", "other"),
		})
		d.same("refused offline", err != nil && strings.Contains(err.Error(), "was watched before"), true)
		posts, err := send(Config{Watcher: "prod"})
		d.ok(err)
		d.same("its own are sent", posts > 0, true)
	})
}

func TestAnEmptyFeedIsOKOnlyWhereNoIntegrationIsExpected(t *testing.T) {
	story(t, quiet, func(d *desk) {
		both := d.withOther(sim.Config{})
		d.once(Config{Watcher: "prod"}, func(d *desk) { d.ok(d.Sync(d.Context())) })
		for _, c := range []Config{{Watcher: "prod"}, {Integration: "acme-pms"}} {
			c.Key, c.Transport = "other", both
			v, err := d.open(c).QuickStatus(d.Context())
			d.same("refused", err != nil && wrongKey(v), true)
			d.says(v, "acme-pms", "no event to show whose it is")
		}
		v, err := d.open(Config{Watcher: "new", Key: "other", Transport: both}).QuickStatus(d.Context())
		d.ok(err)
		d.same("a new user", healthy(v), true)
		d.says(v, "has no events yet")
	})
}

func TestRestartsDoNotPutOffThePageAboutNotKnowing(t *testing.T) {
	story(t, quiet, func(d *desk) {
		var p pager
		live := func(c Config, runs, stopped time.Duration) {
			c.Limits = health.Thresholds{Critical: 2 * time.Minute, Quiet: health.NeverQuiet}
			_, stop := d.serve(&p, c)
			time.Sleep(runs)
			stop()
			time.Sleep(stopped)
		}
		down := Config{Transport: roundTrip(func(*http.Request) (*http.Response, error) { return nil, errors.New("refused") })}
		slow := Config{Transport: roundTrip(func(r *http.Request) (*http.Response, error) {
			time.Sleep(2 * time.Second)
			return d.doorloom.Transport().RoundTrip(r)
		})}
		live(Config{}, 10*time.Second, 24*time.Hour)
		live(down, 10*time.Second, 24*time.Hour)
		live(slow, 30*time.Second, 0)
		d.paged(&p)
		for range 2 {
			live(down, 5*time.Second, 45*time.Second)
		}
		d.paged(&p)
		for range 3 {
			live(down, 5*time.Second, 45*time.Second)
		}
		d.paged(&p, "trigger UNKNOWN*Can't read the feed")
	})
}

func TestAConsumerThatIsNoLongerWatchedIsNotSaidToBeWell(t *testing.T) {
	story(t, quiet, func(d *desk) {
		var p pager
		watching := Config{Consumers: []string{"pms=file:" + d.write("cursor", 10)}}
		_, stop := d.serve(&p, watching)
		time.Sleep(10 * time.Second)
		d.write("cursor", 50)
		time.Sleep(2 * time.Minute)
		d.paged(&p, "trigger*pms", "resolve RESOLVED*Nothing is overdue")

		d.write("cursor", 10)
		time.Sleep(10 * time.Second)
		stop()
		time.Sleep(time.Second)
		d.serve(&p, Config{})
		time.Sleep(2 * time.Minute)
		d.paged(&p, "trigger*pms", "update UNKNOWN*pms*no longer watched", "resolve CLOSED*pms*may not be over")
	})
}

func TestAServiceThatWakesNobodyChangesNobodysPages(t *testing.T) {
	for name, warn := range map[string]time.Duration{"stricter": 3 * time.Second, "laxer": time.Hour} {
		t.Run(name, func(t *testing.T) {
			story(t, quiet, func(d *desk) {
				var p pager
				service, _ := d.serve(&p, Config{})
				service.until(time.Minute, "calm", healthy)
				byHand, _ := d.serve(nil, Config{Limits: health.Thresholds{Warn: warn}})
				d.doorloom.SetEndpoint(sim.Refusing)
				d.doorloom.Emit(5)
				time.Sleep(time.Minute)
				d.paged(&p)
				d.same("its own threshold", byHand.View().Limits.Warn, warn)
				time.Sleep(90 * time.Second)
				d.paged(&p, "trigger WARNING")
			})
		})
	}
}
