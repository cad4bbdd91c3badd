package webhook

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"loomwatch/feed/apply"
	. "loomwatch/feed/apply/applytest"
	"loomwatch/model"
)

const token = "Xk29fLq81ZpT"

type cursorMap map[string]int64

func (c cursorMap) WebhookCursor(target string) (int64, bool, error) {
	seq, ok := c[target]
	return seq, ok, nil
}

func (c cursorMap) SetWebhookCursor(target string, seq int64) error {
	c[target] = seq
	return nil
}

func openHandler(t testing.TB, url string, o Options) *Handler {
	t.Helper()
	spec, err := apply.Parse(url)
	Must(t, err)
	o.RetryWait, o.Rate = time.Millisecond, math.Inf(1)
	w := New(spec, o)
	t.Cleanup(func() { Must(t, w.Close()) })
	return w
}

// endpoint is a webhook endpoint with a target pointed at it.
type endpoint struct {
	*testing.T
	server  *httptest.Server
	target  *Handler
	cursors cursorMap

	mu     sync.Mutex
	got    []int64
	header http.Header // of the last request
	body   []byte
}

func newEndpoint(t *testing.T, answer func(w http.ResponseWriter, r *http.Request, seq int64)) *endpoint {
	h := &endpoint{T: t, cursors: cursorMap{}}
	h.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.body, _ = io.ReadAll(r.Body)
		seq := model.Decode(h.body).Sequence
		h.got, h.header = append(h.got, seq), r.Header
		if answer != nil {
			answer(w, r, seq)
		}
	}))
	t.Cleanup(h.server.Close)
	h.target = openHandler(t, h.server.URL+"/hook/"+token+"?key=q"+token, Options{Secret: "whsec", Cursors: h.cursors})
	return h
}

// send runs a job and checks what arrived.
func (h *endpoint) send(f *Feed, job apply.Job, want ...int64) (model.ApplyResult, error) {
	h.Helper()
	r, err := h.target.Apply(h.Context(), f, job)
	h.mu.Lock()
	defer h.mu.Unlock()
	Same(h, "received", h.got, want)
	h.got = nil
	if shown := fmt.Sprint(r, err, h.cursors); strings.Contains(shown, token) {
		h.Fatalf("the token shows in %s", shown)
	}
	return r, err
}

func after(seq int64) apply.Job { return apply.Job{After: &seq} }

func TestAHandlerGetsTheExactBytesSigned(t *testing.T) {
	h, f := newEndpoint(t, nil), NewFeed(Event{Typ: "review", Subject: 902, Note: "🏝\xff"})
	_, err := h.send(f, after(0), 1)
	Must(t, err)
	Same(t, "body", h.body, f.Published[1].Envelope)
	Same(t, "integration", h.header.Get("X-Doorloom-Integration"), "acme-pms")
	Same(t, "replay", h.header.Get("X-Loomwatch-Replay"), "1")
	Same(t, "authorization", h.header.Get("Authorization"), "")

	stamp, sum, _ := strings.Cut(strings.TrimPrefix(h.header.Get("X-Doorloom-Signature"), "t="), ",v1=")
	mac := hmac.New(sha256.New, []byte("whsec"))
	mac.Write([]byte(stamp + "." + string(h.body)))
	Same(t, "signature", sum, hex.EncodeToString(mac.Sum(nil)))
	seconds, _ := strconv.ParseInt(stamp, 10, 64)
	Same(t, "fresh", time.Since(time.Unix(seconds, 0)).Abs() < time.Minute, true)
}

func TestFeedTextInAHeaderStaysText(t *testing.T) {
	h := newEndpoint(t, nil)
	_, err := h.send(NewFeed(Event{Envelope: `{"sequence":1,"integration":{"slug":"a\r\nX-Other: 1"}}`}), after(0), 1)
	Must(t, err)
	Same(t, "integration", h.header.Get("X-Doorloom-Integration"), "a%0D%0AX-Other:%201")
}

func TestAHandlersCursorStartsOnlyWhenTold(t *testing.T) {
	h, f := newEndpoint(t, nil), NewFeed(Rates(902, 12, 1), Rates(902, 13, 1).As(model.Superseded), Rates(902, 13, 1))
	_, err := h.send(f, apply.Job{})
	FailsWith(t, err, apply.ErrFirstRun)
	FailsWith(t, err, apply.ErrUsage)

	r, _ := h.send(f, apply.Job{After: new(int64(0)), DryRun: true})
	Same(t, "dry run", []int64{r.Resent, r.Superseded, r.Accepted.Len(), int64(len(h.cursors))}, []int64{2, 1, 0, 0})

	_, err = h.send(f, after(3))
	Must(t, err)
	f.Publish(Rates(902, 14, 1))
	_, err = h.send(f, apply.Job{}, 4)
	Must(t, err)

	r, _ = h.send(f, after(0), 1, 3, 4)
	Same(t, "accepted", r.Accepted, Set(1, 3, 4))
	p, _ := h.target.Position(t.Context())
	Same(t, "position", p, apply.Position{Exists: true, Cursor: 4})
}

func TestAFailingEventStopsTheRunOrIsPassed(t *testing.T) {
	flaky := true
	h := newEndpoint(t, func(w http.ResponseWriter, r *http.Request, seq int64) {
		if seq == 2 || flaky {
			http.Error(w, "\x1b[2Jno room at "+r.URL.String(), http.StatusInternalServerError)
		}
		flaky = false
	})
	f := NewFeed(slices.Repeat([]Event{Rates(902, 12, 1)}, 3)...)
	r, err := h.send(f, after(0), 1, 1, 2, 2, 2, 2, 2)
	if _, ok := errors.AsType[*DeliveryError](err); !ok || !strings.Contains(err.Error(), `500 "\x1b[2Jno room at /hook/***?***"`) {
		t.Fatalf("got %v", err)
	}
	Same(t, "stopped", []int64{r.Resent, r.Failed, *r.CursorAfter}, []int64{1, 1, 1})

	r, err = h.send(f, apply.Job{KeepGoing: true}, 2, 2, 2, 2, 2, 3)
	Must(t, err)
	Same(t, "passed", []int64{r.Resent, r.Failed, r.Failures[0].Sequence, *r.CursorAfter}, []int64{1, 1, 2, 3})
	Same(t, "accepted", r.Accepted, Set(3))

	h.server.Close()
	r, _ = h.send(f, after(0))
	Same(t, "status with no reply", r.Failures[0].Status, nil)
}

func TestARedirectIsAFailure(t *testing.T) {
	elsewhere := newEndpoint(t, nil)
	h := newEndpoint(t, func(w http.ResponseWriter, r *http.Request, _ int64) {
		http.Redirect(w, r, elsewhere.server.URL, http.StatusTemporaryRedirect)
	})
	r, _ := h.send(NewFeed(Rates(902, 12, 1)), after(0), 1)
	Same(t, "status", *r.Failures[0].Status, http.StatusTemporaryRedirect)
	Same(t, "followed", elsewhere.got, nil)
}

func TestAQueryAlsoSendsLaterOverlaps(t *testing.T) {
	h, f := newEndpoint(t, nil), NewFeed(Rates(902, 12, 2).As(model.Dead))
	f.Publish(Rates(903, 12, 2), Rates(902, 25, 1), Rates(902, 13, 1).As(model.Superseded), Rates(902, 13, 2), Rates(902, 14, 1))

	f.Offline = true
	r, _ := h.send(f, apply.Job{Only: f.Only(1), DryRun: true})
	Same(t, "unread", r.Unread, Set(2, 3, 4, 5, 6))

	f.Offline = false
	r, err := h.send(f, apply.Job{Only: f.Only(1)}, 1, 5, 6)
	Must(t, err)
	Same(t, "counts", []int64{r.Resent, r.Overlapping, r.LaterDelivered, r.Unread.Len()}, []int64{3, 2, 1, 0})
	Same(t, "cursors", h.cursors, cursorMap{})
}

func TestAHandlerIsNotTakenPastAGap(t *testing.T) {
	h, f := newEndpoint(t, nil), NewFeed(Rates(902, 12, 1)).Skip(2, true).Add(Rates(902, 13, 1))
	r, _ := h.send(f, after(0), 1)
	Same(t, "gap", r.StoppedAt, &model.Range{From: 2, To: 3})
	r, _ = h.send(f, apply.Job{AcceptGap: true}, 4)
	Same(t, "gaps", r.Gaps, Set(2, 3))
}

func TestCancellingKeepsWhatWasSent(t *testing.T) {
	h, f := newEndpoint(t, nil), NewFeed(slices.Repeat([]Event{Rates(902, 12, 1)}, 4)...)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r, err := h.target.Apply(ctx, f, apply.Job{After: new(int64(0)), KeepGoing: true, Progress: func(p apply.Progress) {
		if p.Done == 2 {
			cancel()
		}
	}})
	FailsWith(t, err, context.Canceled)
	Same(t, "result", []int64{r.Resent, r.Failed, *r.CursorAfter}, []int64{2, 0, 2})
}

func TestRepliesAreTalliedWithinABound(t *testing.T) {
	h := newEndpoint(t, func(w http.ResponseWriter, _ *http.Request, seq int64) {
		if seq%2 == 0 {
			_, _ = fmt.Fprint(w, "duplicate ", token)
		} else {
			_, _ = fmt.Fprint(w, "applied ", seq)
		}
	})
	r, err := h.target.Apply(t.Context(), NewFeed(slices.Repeat([]Event{Rates(902, 12, 1)}, 100)...), after(0))
	Must(t, err)
	Same(t, "the commonest", r.Replies[:3], model.HandlerReplies{{Status: 200, Body: "duplicate ***", Count: 50}, {Status: 200, Body: model.OtherBodies, Count: 31}, {Status: 200, Body: "applied 1", Count: 1}})
	Same(t, "rows", len(r.Replies), model.MaxDistinctReplies+1)
}

func TestAHandlersLoginIsScrubbedFromItsReplies(t *testing.T) {
	spec, err := apply.Parse("https://t0ken:pa55word@pms.test/hook")
	Must(t, err)
	req := http.Request{Header: http.Header{}}
	req.SetBasicAuth("t0ken", "pa55word")
	Same(t, "reply", New(spec, Options{}).scrub("t0ken sent "+req.Header.Get("Authorization")), "*** sent Basic ***")
}

func TestPlainHTTPNeverGoesThroughAProxy(t *testing.T) {
	for text, proxied := range map[string]bool{"http://LocalHost/hook": false, "https://pms.test/hook": true} {
		spec, err := apply.Parse(text)
		Must(t, err)
		Same(t, text, newClient(spec, nil).Transport.(*http.Transport).Proxy != nil, proxied)
	}
}
