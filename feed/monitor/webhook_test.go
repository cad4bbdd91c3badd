package monitor

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"loomwatch/feed/sim"
	"loomwatch/model"
)

// hook is a webhook handler. It is on a real socket, so its tests run on the real clock.
type hook struct {
	*desk
	url      string
	mu       sync.Mutex
	received map[string]bool // by event id
}

// withHook follows a feed beside a handler, which calls each before it answers.
func withHook(t *testing.T, events int, each func(*hook, model.Event)) *hook {
	t.Parallel()
	h := &hook{received: map[string]bool{}}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		e := model.Decode(body)
		each(h, e)
		h.mu.Lock()
		defer h.mu.Unlock()
		h.received[e.ID] = true
	}))
	t.Cleanup(server.Close)
	d := &desk{T: t, doorloom: sim.New(sim.Config{Seed: 1, Events: events, Span: time.Minute}), dir: t.TempDir()}
	h.desk, h.url = d.open(Config{Follow: true}), server.URL
	return h
}

// eventually waits for a condition. The handler's goroutine may call it too.
func (h *hook) eventually(what string, met func() bool) {
	h.Helper()
	for deadline := time.Now().Add(30 * time.Second); !met(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			h.Errorf("gave up waiting for %s", what)
			return
		}
	}
}

func (h *hook) hasEverything() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.served(func(r sim.Row) bool { return r.Status != "superseded" && !h.received[model.Decode(r.Envelope).ID] })) == 0
}

// keepSending follows the feed into the handler until the test ends, and returns
// after the first pass.
func (h *hook) keepSending(job Job) {
	to, err := h.Target(h.url)
	h.ok(err)
	passed, pass := context.WithCancel(context.Background())
	job.Follow, job.Round = true, func(Result, error) { pass() }
	var run sync.WaitGroup
	run.Go(func() {
		defer pass()
		if _, err := h.Apply(h.Context(), to, job); err != nil {
			h.Error(err)
		}
	})
	h.Cleanup(run.Wait)
	<-passed.Done()
}

func TestAHandlerFollowedFromAnEmptyFeedGetsTheFirstEvents(t *testing.T) {
	h := withHook(t, 0, func(*hook, model.Event) {})
	h.keepSending(Job{After: new(int64(0))})
	h.doorloom.Emit(3)
	h.eventually("the first events", h.hasEverything)
}

func TestAFollowedQueryStopsAtAResetFeed(t *testing.T) {
	h := withHook(t, 20, func(*hook, model.Event) {})
	to, err := h.Target(h.url)
	h.ok(err)
	reset := sync.OnceFunc(func() { h.doorloom.Reset(2, 25) })
	ctx, cancel := context.WithTimeout(h.Context(), 30*time.Second)
	defer cancel()
	_, err = h.Apply(ctx, to, Job{Query: h.query("seq:1..100"), Follow: true, Round: func(Result, error) { reset() }})
	if _, refused := errors.AsType[*OtherFeedError](err); !refused || h.hasEverything() {
		t.Errorf("it ended with %v", err)
	}
}

func TestARunThatOutlivesItsFeedLeavesNothingInTheNextArchive(t *testing.T) {
	h := withHook(t, 20, func(h *hook, e model.Event) {
		if e.Sequence == 20 {
			h.doorloom.Reset(2, 25)
			for seq := range int64(25) {
				h.doorloom.SetStatus(seq+1, "dead")
			}
			h.eventually("the new archive", func() bool { return h.Snapshot().Len() == 25 })
		}
	})
	h.apply(h.url, Job{After: new(int64(0))})
	to, err := h.Target(h.url)
	h.ok(err)
	position, err := to.Position(t.Context())
	h.ok(err)
	h.same("has a cursor in the new feed", position.Exists, false)
	h.same("the new feed's events marked as re-sent", len(h.Snapshot().Actions), 0)
}
