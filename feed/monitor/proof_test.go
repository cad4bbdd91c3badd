package monitor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"loomwatch/feed/apply"
	"loomwatch/feed/sim"
	"loomwatch/model/health"
)

// attempt applies to a store in the desk's directory, as a command of its own.
func (d *desk) attempt(c Config, store string, job Job) (err error) {
	d.once(c, func(d *desk) {
		var t *Target
		t, err = d.Target(filepath.Join(d.dir, store))
		d.ok(err)
		_, err = d.Apply(d.Context(), t, job)
	})
	return err
}

func TestAKeyWhoseEventsHaveAllExpiredMovesNoCursor(t *testing.T) {
	story(t, sim.Config{Events: 500}, func(d *desk) {
		d.ok(d.attempt(Config{}, "store.db", Job{}))
		d.doorloom = sim.New(sim.Config{IntegrationID: 13, Expired: 1500})
		for _, store := range []string{"store.db", "new.db"} {
			for _, job := range []Job{{AcceptGap: true}, {After: new(int64(900))}} {
				d.same("refused", errors.Is(d.attempt(Config{Key: "another"}, store, job), apply.ErrUnnamed), true)
			}
		}
		store, err := d.open(Config{}).Target(filepath.Join(d.dir, "store.db"))
		d.ok(err)
		d.same("cursor", d.cursorOf(store), int64(500))
	})
}

func TestAStoreAheadOfALaggingReplicaIsWaitedForOnAnEmptyArchive(t *testing.T) {
	story(t, sim.Config{Events: 300}, func(d *desk) {
		d.ok(d.attempt(Config{}, "store.db", Job{}))
		path := filepath.Join(d.dir, "store.db")
		lagging := func(c Config) *desk {
			d.dir = d.TempDir()
			d.doorloom.SetReplica(sim.Replica{Behind: 1, Share: 1})
			time.AfterFunc(4*time.Second, func() { d.doorloom.SetReplica(sim.Replica{}) })
			return d.open(c)
		}
		v, err := lagging(Config{Targets: []string{path}}).QuickStatus(d.Context())
		d.ok(err)
		d.same("a check", v.Verdict.Level, health.OK)
		lagging(Config{}).apply(path, Job{})

		follower := lagging(Config{Follow: true})
		store, err := follower.Target(path)
		d.ok(err)
		ctx, stop := context.WithTimeout(d.Context(), time.Minute)
		defer stop()
		time.AfterFunc(20*time.Second, func() { d.doorloom.Emit(5) })
		_, err = follower.Apply(ctx, store, Job{Follow: true})
		d.ok(err)
		d.same("cursor", d.cursorOf(store), int64(305))
	})
}

func TestAStoreAheadOfAFeedWithNewerEventsIsRefused(t *testing.T) {
	story(t, sim.Config{Events: 300}, func(d *desk) {
		d.ok(d.attempt(Config{}, "store.db", Job{}))
		time.Sleep(time.Hour)
		d.doorloom.Reset(2, 20)
		d.doorloom.Emit(1)
		d.same("a reset", errors.Is(d.attempt(Config{}, "store.db", Job{}), apply.ErrReset), true)
	})
}

func TestAHandlerIsNotSentTheEventsOfAResetFeedUnasked(t *testing.T) {
	for name, bound := range map[string]bool{"bound": true, "known only by its cursor": false} {
		t.Run(name, func(t *testing.T) {
			story(t, sim.Config{Events: 300}, func(d *desk) {
				posts := 0
				send := func(job Job) (err error) {
					d.once(Config{}, func(d *desk) {
						handler := d.handler(func() { posts++ })
						_, err = d.Apply(d.Context(), handler, job)
					})
					return err
				}
				d.ok(send(Job{After: new(int64(290))}))
				if !bound {
					files, err := filepath.Glob(filepath.Join(d.dir, "handler-*.json"))
					d.ok(err)
					for _, file := range files {
						d.ok(os.Remove(file))
					}
				}
				d.doorloom.Reset(2, 400)
				before := posts
				for _, job := range []Job{{}, {Query: d.query("seq:1..9")}} {
					err := send(job)
					d.same("refused", errors.Is(err, apply.ErrIntegration) && strings.Contains(err.Error(), "was reset"), true)
				}
				d.same("posts", posts, before)
				d.ok(send(Job{After: new(int64(390)), Rebind: true}))
				d.ok(send(Job{}))
			})
		})
	}
}

func TestFollowingAppliesOutlastALaggingReplica(t *testing.T) {
	story(t, sim.Config{Events: 450}, func(d *desk) {
		first, second := d.follow(Config{}), d.follow(Config{})
		store, stopFirst := first.keepApplying(Job{})
		_, stopSecond := second.keepApplying(Job{})
		first.until(time.Minute, "history", func(*View) bool { return d.cursorOf(store) == 450 })
		path := first.View().Path()

		d.doorloom.SetReplica(sim.Replica{Behind: 1, Share: 1})
		for _, p := range []*desk{first, second} {
			p.says(p.until(20*time.Second, "doubt", verdict(health.Unknown, health.NoContact)), "head is 449 and was 450")
		}
		d.doorloom.SetReplica(sim.Replica{})
		d.doorloom.Emit(20)
		v := first.until(time.Minute, "the new events", func(*View) bool { return d.cursorOf(store) == 470 })
		d.same("archive", v.Path(), path)
		stopFirst()
		stopSecond()
	})
}

func TestAFollowingApplyOutlastsANewKey(t *testing.T) {
	story(t, sim.Config{Events: 450, Latency: 300 * time.Millisecond}, func(d *desk) {
		d = d.follow(Config{KeyFile: d.write("key", "old")})
		store, stop := d.keepApplying(Job{})
		d.until(time.Minute, "history", func(*View) bool { return d.cursorOf(store) == 450 })
		d.doorloom.RotateKey("new")
		d.doorloom.Emit(20)
		d.write("key", "new")
		d.until(time.Minute, "the new events", func(*View) bool { return d.cursorOf(store) == 470 })
		r := stop()
		d.same("counted", r.Applied+r.Stale+r.Superseded+r.Pings, int64(470))
	})
}

// headAhead says that the head is at least the given one, whatever rows there are.
func (d *desk) headAhead(head int64) http.RoundTripper {
	return roundTrip(func(r *http.Request) (*http.Response, error) {
		resp, err := d.doorloom.Transport().RoundTrip(r)
		if err != nil {
			return nil, err
		}
		body, err := io.ReadAll(resp.Body)
		d.ok(resp.Body.Close())
		latest := func(n int64) []byte { return fmt.Appendf(nil, `"latest_sequence":%d`, n) }
		resp.Body = io.NopCloser(bytes.NewReader(bytes.Replace(body, latest(head-1), latest(head), 1)))
		return resp, err
	})
}

func TestAHeadAheadOfTheRowsIsAskedForAgain(t *testing.T) {
	commands := map[string]func(*desk) error{
		"apply": func(d *desk) error {
			store, err := d.Target(filepath.Join(d.dir, "store.db"))
			d.ok(err)
			_, err = d.Apply(d.Context(), store, Job{})
			return err
		},
		"show": func(d *desk) error {
			_, err := d.Lookup(d.Context(), fmt.Sprint(d.doorloom.Head()+1))
			return err
		},
		"sync": func(d *desk) error {
			d.ok(d.Sync(d.Context()))
			if unread := d.Snapshot().Unread(); len(unread) > 0 {
				return fmt.Errorf("%v is unread", unread)
			}
			return nil
		},
	}
	for name, command := range commands {
		t.Run(name, func(t *testing.T) {
			story(t, sim.Config{Events: 300, RateLimit: 60, Latency: 100 * time.Millisecond}, func(d *desk) {
				began := time.Now()
				d.once(Config{Transport: d.headAhead(301)}, func(d *desk) { d.same("a row that never comes", command(d) != nil, true) })
				d.inTime("giving up", began, 10*time.Second)
				time.Sleep(2 * time.Minute)
				time.AfterFunc(3*time.Second, func() { d.doorloom.Emit(1) })
				d.once(Config{Transport: d.headAhead(301)}, func(d *desk) { d.ok(command(d)) })
			})
		})
		t.Run(name+" on an empty archive", func(t *testing.T) {
			story(t, sim.Config{Events: 1000, Latency: 100 * time.Millisecond}, func(d *desk) {
				time.AfterFunc(3*time.Second, func() { d.doorloom.Emit(1) })
				d.ok(command(d.open(Config{Transport: d.headAhead(1001)})))
			})
		})
	}
}
