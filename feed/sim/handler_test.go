package sim

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestPagingReturnsExactlyTheMatchingRows(t *testing.T) {
	s, _ := start(Config{Seed: 1, Events: 600, Expired: 50})
	s.Emit(20)
	s.Expire(70)
	live := func(r Row) bool { return r.Status != "superseded" }
	for query, match := range map[string]func(Row) bool{
		"include_superseded=1":                   func(Row) bool { return true },
		"include_superseded=0":                   live,
		"property_id=902":                        func(r Row) bool { return live(r) && r.Property == 902 },
		"property_id=1":                          func(Row) bool { return false },
		"types[]=ping&types[]=booking.changed":   func(r Row) bool { return live(r) && (r.Type == "ping" || r.Type == "booking.changed") },
		"property_id=902&types[0]=rates.changed": func(r Row) bool { return live(r) && r.Property == 902 && r.Type == "rates.changed" },
	} {
		want := slices.DeleteFunc(s.Rows(), func(r Row) bool { return !match(r) })
		for after, more := int64(0), true; more; {
			page := get(t, s, fmt.Sprintf("after_sequence=%d&limit=37&%s", after, query))
			if len(page.Data) != min(37, len(want)) || page.Cursor.After != after || page.Cursor.Latest != 670 {
				t.Fatalf("%s: %d rows of %d left, cursor %+v", query, len(page.Data), len(want), page.Cursor)
			}
			for _, got := range page.Data {
				deliveredAt := ""
				if got.DeliveredAt != nil {
					deliveredAt = *got.DeliveredAt
				}
				if w := want[0]; got.Sequence != w.Sequence || got.Status != w.Status || deliveredAt != w.DeliveredAt || !bytes.Equal(got.Event, w.Envelope) {
					t.Fatalf("%s: got row %d (%s), want %d (%s)", query, got.Sequence, got.Status, w.Sequence, w.Status)
				}
				want, after = want[1:], got.Sequence
			}
			if more = page.Cursor.HasMore; more != (len(want) > 0) || page.Cursor.Next != after {
				t.Fatalf("%s: cursor %+v with %d rows left", query, page.Cursor, len(want))
			}
		}
	}
}

func TestPageEdges(t *testing.T) {
	s, _ := start(Config{Events: 200})
	if page := get(t, s, ""); !page.Success || len(page.Data) != 100 || page.Cursor.Retention != 30 {
		t.Errorf("defaults gave %d rows, cursor %+v", len(page.Data), page.Cursor)
	}
	if page := get(t, s, "limit=200&include_superseded=1"); len(page.Data) != 200 || page.Cursor.HasMore {
		t.Errorf("a full last page gave %d rows, cursor %+v", len(page.Data), page.Cursor)
	}
	if page := get(t, s, "after_sequence=9223372036854775807"); page.Data == nil || len(page.Data) > 0 || page.Cursor.Next != 1<<63-1 {
		t.Errorf("past the head gave %v, cursor %+v", page.Data, page.Cursor)
	}
}

func TestBadParametersGetAFieldBag(t *testing.T) {
	s, _ := start(Config{})
	for query, fields := range map[string][]string{
		"limit=0":                       {"limit"},
		"limit=201":                     {"limit"},
		"limit[]=5":                     {"limit"},
		"after_sequence=-1":             {"after_sequence"},
		"after_sequence=%zz":            {"after_sequence"},
		"include_superseded=true":       {"include_superseded"},
		"types=ping":                    {"types"},
		"types[]=ping&types[]=rates":    {"types.1"},
		"property_id=VILLA-9&limit=1.5": {"property_id", "limit"},
	} {
		r := get(t, s, query)
		if r.status != 422 || r.Success || r.Code != "VALIDATION_FAILED" || len(r.Errors) != len(fields) {
			t.Errorf("%s: %d %s %v", query, r.status, r.Code, r.Errors)
		}
		for _, field := range fields {
			if len(r.Errors[field]) == 0 {
				t.Errorf("%s: no message for %s in %v", query, field, r.Errors)
			}
		}
	}
}

func TestKeys(t *testing.T) {
	s, _ := start(Config{})
	expect := func(key string, status int) {
		t.Helper()
		if r := getWithKey(t, s, "", key); r.status != status || (r.Code == "UNAUTHENTICATED") != (status == 401) {
			t.Errorf("key %q: %d %s, want %d", key, r.status, r.Code, status)
		}
	}
	expect("", 401)
	expect("anything", 200)
	s.RotateKey("new")
	expect("anything", 401)
	expect("new", 200)
}

func TestRateLimitIsAFixedWindowSharedWithProduction(t *testing.T) {
	s, clock := start(Config{RateLimit: 60})
	reset := strconv.FormatInt(clock.now.Unix()+60, 10)
	expect := func(want string) {
		t.Helper()
		r := get(t, s, "")
		got := fmt.Sprintf("%d %s/%s retry=%s reset=%s", r.status, r.header.Get("X-RateLimit-Remaining"),
			r.header.Get("X-RateLimit-Limit"), r.header.Get("Retry-After"), r.header.Get("X-RateLimit-Reset"))
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	expect("200 59/60 retry= reset=")
	clock.pass(20500 * time.Millisecond)
	s.Spend(58)
	expect("200 0/60 retry= reset=")
	expect("429 0/60 retry=40 reset=" + reset)
	clock.pass(40 * time.Second)
	expect("200 59/60 retry= reset=")

	s, _ = start(Config{})
	expect("200 / retry= reset=")
}

func TestFaultsLookTheSameOverBothTransports(t *testing.T) {
	s, _ := start(Config{Events: 20})
	socket := httptest.NewServer(s)
	defer socket.Close()
	for name, transport := range map[string]http.RoundTripper{"socket": socket.Client().Transport, "in process": s.Transport()} {
		for _, c := range []struct {
			fault  Fault
			status int
			text   string
			err    error
		}{
			{Status500, 500, `"success":false`, nil},
			{Status503, 503, "<html>", nil},
			{HTMLPage, 200, "<html>", nil},
			{SuccessFalse, 200, `"success":false`, nil},
			{StuckCursor, 200, `"data":[],"cursor":{"after_sequence":3,"next_after_sequence":3,"has_more":true`, nil},
			{Throttled, 429, "RATE_LIMITED", nil},
			{CutBody, 200, `"sequence":4`, io.ErrUnexpectedEOF},
			{Hang, 0, "", context.DeadlineExceeded},
			{NoFault, 200, `"has_more":false`, nil},
		} {
			client := &http.Client{Transport: transport}
			if c.fault == Hang {
				client.Timeout = 30 * time.Millisecond
			}
			s.ClearFaults()
			s.Fail(c.fault, 1)
			resp, body, err := fetch(t, client, socket.URL+"/events?after_sequence=3", "key")
			if !errors.Is(err, c.err) || !bytes.Contains(body, []byte(c.text)) || resp != nil && resp.StatusCode != c.status {
				t.Errorf("%s, %v: error %v, response %v, body %.80s", name, c.fault, err, resp, body)
			}
		}
	}
}

func TestRequestsAreLogged(t *testing.T) {
	s, clock := start(Config{Events: 99})
	s.Fail(Throttled, 1)
	if r := get(t, s, ""); r.header.Get("Retry-After") != "1" {
		t.Errorf("headers %v", r.header)
	}
	get(t, s, "after_sequence=2&limit=3&property_id=902&types[]=rates.changed")
	want := []Request{
		{Time: clock.now, Limit: 100, Status: 429, Fault: Throttled},
		{Time: clock.now, After: 2, Limit: 3, Property: 902, Types: []string{"rates.changed"}, Status: 200, Rows: 3},
	}
	if got := s.Requests(); fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %v, want %v", got, want)
	}

	for i := range requestLogSize + 1 {
		s.requests.add(Request{After: int64(i)})
	}
	if got := s.Requests(); len(got) != requestLogSize || got[0].After != 1 || got[len(got)-1].After != requestLogSize {
		t.Errorf("a full log holds %d requests, from %d", len(got), got[0].After)
	}
}

func TestConcurrentReadersInsideSynctest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New(Config{Events: 100, Rate: 200, Latency: time.Second, Jitter: time.Second})
		began := time.Now()
		var readers sync.WaitGroup
		for range 8 {
			readers.Go(func() {
				for range 5 {
					if page := get(t, s, fmt.Sprintf("limit=10&include_superseded=1&after_sequence=%d", s.Head()-10)); len(page.Data) != 10 {
						t.Errorf("got %d rows", len(page.Data))
					}
				}
			})
		}
		readers.Wait()
		if took := time.Since(began); took <= 5*time.Second || took >= 10*time.Second {
			t.Errorf("five requests took %v", took)
		}
	})
}
