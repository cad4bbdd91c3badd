package target

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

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

// handler is a webhook endpoint with a target pointed at it.
type handler struct {
	*testing.T
	server  *httptest.Server
	target  *Target
	cursors cursorMap

	mu     sync.Mutex
	got    []int64
	header http.Header // of the last request
	body   []byte
}

func newHandler(t *testing.T, answer func(w http.ResponseWriter, r *http.Request, seq int64)) *handler {
	h := &handler{T: t, cursors: cursorMap{}}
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
	h.target = open(t, h.server.URL+"/hook/"+token+"?key=q"+token, Options{Secret: "whsec", Cursors: h.cursors})
	return h
}

// send runs a job and checks what arrived.
func (h *handler) send(f *feed, job Job, want ...int64) (Result, error) {
	h.Helper()
	r, err := h.target.Apply(h.Context(), f, job)
	h.mu.Lock()
	defer h.mu.Unlock()
	same(h, "received", h.got, want)
	h.got = nil
	if shown := fmt.Sprint(r, err, h.cursors); strings.Contains(shown, token) {
		h.Fatalf("the token shows in %s", shown)
	}
	return r, err
}

func after(seq int64) Job { return Job{After: &seq} }

func TestAHandlerGetsTheExactBytesSigned(t *testing.T) {
	h, f := newHandler(t, nil), newFeed(event{typ: "review", subject: 902, note: "🏝\xff"})
	_, err := h.send(f, after(0), 1)
	must(t, err)
	same(t, "body", h.body, f.rows[1].Envelope)
	same(t, "integration", h.header.Get("X-Doorloom-Integration"), "acme-pms")
	same(t, "replay", h.header.Get("X-Loomwatch-Replay"), "1")
	same(t, "authorization", h.header.Get("Authorization"), "")

	stamp, sum, _ := strings.Cut(strings.TrimPrefix(h.header.Get("X-Doorloom-Signature"), "t="), ",v1=")
	mac := hmac.New(sha256.New, []byte("whsec"))
	mac.Write([]byte(stamp + "." + string(h.body)))
	same(t, "signature", sum, hex.EncodeToString(mac.Sum(nil)))
	seconds, _ := strconv.ParseInt(stamp, 10, 64)
	same(t, "fresh", time.Since(time.Unix(seconds, 0)).Abs() < time.Minute, true)
}

func TestFeedTextInAHeaderStaysText(t *testing.T) {
	h := newHandler(t, nil)
	_, err := h.send(newFeed(event{envelope: `{"sequence":1,"integration":{"slug":"a\r\nX-Other: 1"}}`}), after(0), 1)
	must(t, err)
	same(t, "integration", h.header.Get("X-Doorloom-Integration"), "a%0D%0AX-Other:%201")
}

func TestAHandlersCursorStartsOnlyWhenTold(t *testing.T) {
	h, f := newHandler(t, nil), newFeed(rates(902, 12, 1), rates(902, 13, 1).as(model.Superseded), rates(902, 13, 1))
	_, err := h.send(f, Job{})
	failsWith(t, err, ErrFirstRun)
	failsWith(t, err, ErrUsage)

	r, _ := h.send(f, Job{After: new(int64(0)), DryRun: true})
	same(t, "dry run", []int64{r.Resent, r.Superseded, r.Accepted.Len(), int64(len(h.cursors))}, []int64{2, 1, 0, 0})

	_, err = h.send(f, after(3))
	must(t, err)
	f.publish(rates(902, 14, 1))
	_, err = h.send(f, Job{}, 4)
	must(t, err)

	r, _ = h.send(f, after(0), 1, 3, 4)
	same(t, "accepted", r.Accepted, set(1, 3, 4))
	p, _ := h.target.Position(t.Context())
	same(t, "position", p, Position{Exists: true, Cursor: 4})
}

func TestAFailingEventStopsTheRunOrIsPassed(t *testing.T) {
	flaky := true
	h := newHandler(t, func(w http.ResponseWriter, r *http.Request, seq int64) {
		if seq == 2 || flaky {
			http.Error(w, "\x1b[2Jno room at "+r.URL.String(), http.StatusInternalServerError)
		}
		flaky = false
	})
	f := newFeed(slices.Repeat([]event{rates(902, 12, 1)}, 3)...)
	r, err := h.send(f, after(0), 1, 1, 2, 2, 2, 2, 2)
	if _, ok := errors.AsType[*DeliveryError](err); !ok || !strings.Contains(err.Error(), `500 "\x1b[2Jno room at /hook/***?***"`) {
		t.Fatalf("got %v", err)
	}
	same(t, "stopped", []int64{r.Resent, r.Failed, *r.CursorAfter}, []int64{1, 1, 1})

	r, err = h.send(f, Job{KeepGoing: true}, 2, 2, 2, 2, 2, 3)
	must(t, err)
	same(t, "passed", []int64{r.Resent, r.Failed, r.Failures[0].Sequence, *r.CursorAfter}, []int64{1, 1, 2, 3})
	same(t, "accepted", r.Accepted, set(3))

	h.server.Close()
	r, _ = h.send(f, after(0))
	same(t, "status with no reply", r.Failures[0].Status, nil)
}

func TestARedirectIsAFailure(t *testing.T) {
	elsewhere := newHandler(t, nil)
	h := newHandler(t, func(w http.ResponseWriter, r *http.Request, _ int64) {
		http.Redirect(w, r, elsewhere.server.URL, http.StatusTemporaryRedirect)
	})
	r, _ := h.send(newFeed(rates(902, 12, 1)), after(0), 1, 1, 1, 1, 1)
	same(t, "status", *r.Failures[0].Status, http.StatusTemporaryRedirect)
	same(t, "followed", elsewhere.got, nil)
}

func TestAQueryAlsoSendsLaterOverlaps(t *testing.T) {
	h, f := newHandler(t, nil), newFeed(rates(902, 12, 2).as(model.Dead))
	f.publish(rates(903, 12, 2), rates(902, 25, 1), rates(902, 13, 1).as(model.Superseded), rates(902, 13, 2), rates(902, 14, 1))

	f.offline = true
	r, _ := h.send(f, Job{Only: f.only(1), DryRun: true})
	same(t, "unread", r.Unread, set(2, 3, 4, 5, 6))

	f.offline = false
	r, err := h.send(f, Job{Only: f.only(1)}, 1, 5, 6)
	must(t, err)
	same(t, "counts", []int64{r.Resent, r.Overlapping, r.LaterDelivered, r.Unread.Len()}, []int64{3, 2, 1, 0})
	same(t, "cursors", h.cursors, cursorMap{})
}

func TestAHandlerIsNotTakenPastAGap(t *testing.T) {
	h, f := newHandler(t, nil), newFeed(rates(902, 12, 1)).skip(2, true).add(rates(902, 13, 1))
	r, _ := h.send(f, after(0), 1)
	same(t, "gap", r.StoppedAt, &model.Range{From: 2, To: 3})
	r, _ = h.send(f, Job{AcceptGap: true}, 4)
	same(t, "gaps", r.Gaps, set(2, 3))
}

func TestCancellingKeepsWhatWasSent(t *testing.T) {
	h, f := newHandler(t, nil), newFeed(slices.Repeat([]event{rates(902, 12, 1)}, 4)...)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r, err := h.target.Apply(ctx, f, Job{After: new(int64(0)), KeepGoing: true, Progress: func(p Progress) {
		if p.Done == 2 {
			cancel()
		}
	}})
	failsWith(t, err, context.Canceled)
	same(t, "result", []int64{r.Resent, r.Failed, *r.CursorAfter}, []int64{2, 0, 2})
}

func TestRepliesAreTalliedWithinABound(t *testing.T) {
	h := newHandler(t, func(w http.ResponseWriter, _ *http.Request, seq int64) {
		if seq%2 == 0 {
			_, _ = fmt.Fprint(w, "duplicate ", token)
		} else {
			_, _ = fmt.Fprint(w, "applied ", seq)
		}
	})
	r, err := h.target.Apply(t.Context(), newFeed(slices.Repeat([]event{rates(902, 12, 1)}, 100)...), after(0))
	must(t, err)
	same(t, "the commonest", r.Replies[:3], Replies{{200, "duplicate ***", 50}, {200, OtherBodies, 31}, {200, "applied 1", 1}})
	same(t, "rows", len(r.Replies), maxDistinctReplies+1)
}
