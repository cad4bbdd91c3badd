package feed

import (
	"fmt"
	"math"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"loomwatch/feed/sim"
	"loomwatch/model"
	"loomwatch/ui/text"
)

func TestEveryFaultBacksOffAndStoresNothing(t *testing.T) {
	for fault, says := range map[sim.Fault]string{
		sim.Status500: "HTTP 500", sim.Status503: "HTTP 503", sim.Hang: "no reply within", sim.CutBody: "cut off",
		sim.HTMLPage: "HTML page", sim.SuccessFalse: "success: false", sim.StuckCursor: "does not advance",
	} {
		t.Run(fault.String(), func(t *testing.T) {
			story(t, sim.Config{Events: 500}, func(r *rig) {
				r.server.Fail(fault, 1000)
				began := time.Now()
				err := r.sync()
				if took := time.Since(began); err == nil || !strings.Contains(err.Error(), says) || took < 30*time.Second || took > 32*time.Second {
					r.Errorf("after %s: %v", took, err)
				}
				r.follow()
				if n := len(r.requests(func() { time.Sleep(5 * time.Minute) })); n > 35 || r.snapshot().Len() > 0 || !r.snapshot().PolledAt.IsZero() {
					r.Errorf("%d requests in five minutes stored %v", n, r.snapshot().Held)
				}
				r.server.ClearFaults()
				r.within(45*time.Second, "recovery", func() bool { return r.differs() == "" })
			})
		})
	}
}

func TestAOneShotGivesUp(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, says string
		after      time.Duration
	}{
		{401, `{"message":"Unauthenticated."}`, "rejected the API key", 0},
		{422, `{"errors":{"limit":["Too big.","Far too big."]}}`, "(422): limit: Too big.; limit: Far too big.", 0},
		{429, ``, "rate limit", 5 * time.Minute},
		{500, `{"message":"bad token ` + testKey + `"}`, "bad token [key]", 30 * time.Second},
		{200, `{"data":[` + strings.Repeat("[", 20000), "nesting is over the limit", 0},
		{200, strings.Repeat(" ", model.MaxReply+1), "over the limit of 64 MiB", 0},
	} {
		story(t, sim.Config{}, func(r *rig) {
			r.transport = roundTrip(func(req *http.Request) (*http.Response, error) { return respond(req, c.status, c.body), nil })
			began := time.Now()
			if err := r.sync(); err == nil || !strings.Contains(err.Error(), c.says) || time.Since(began) > c.after+time.Second ||
				r.linkState().ErrorKind == model.NoError {
				r.Errorf("%d: after %s: %v", c.status, time.Since(began), err)
			}
		})
	}
}

func TestOneBadPageDoesNotHoldUpTheRest(t *testing.T) {
	story(t, sim.Config{Events: 3000}, func(r *rig) {
		r.rewrite(func(req *http.Request, body string) (int, string) {
			if req.URL.Query().Get("after_sequence") == "2000" {
				return 500, ""
			}
			return 200, body
		})
		r.follow()
		n := len(r.requests(func() { time.Sleep(time.Minute) }))
		if unread := r.snapshot().Unread(); unread.String() != "2001–2200" || n > 80 {
			r.Errorf("unread %v after %d requests", unread, n)
		}
	})
}

func TestAServerThatContradictsItselfIsNotChased(t *testing.T) {
	for name, change := range map[string]func(n int64, body string) string{
		"a low head on older pages": func(_ int64, body string) string {
			if strings.Contains(body, `"has_more":true`) && !strings.Contains(body, `"after_sequence":0`) {
				return strings.Replace(body, `"latest_sequence":2000`, `"latest_sequence":1`, 1)
			}
			return body
		},
		"another integration each time": func(n int64, body string) string {
			return strings.ReplaceAll(body, `"integration":{"id":12`, fmt.Sprintf(`"integration":{"id":%d`, n))
		},
		"other ids each time": func(n int64, body string) string {
			return strings.ReplaceAll(body, `{"id":"`, fmt.Sprintf(`{"id":"%d`, n))
		},
	} {
		t.Run(name, func(t *testing.T) {
			story(t, sim.Config{Events: 2000}, func(r *rig) {
				var n atomic.Int64
				r.rewrite(func(_ *http.Request, body string) (int, string) { return 200, change(n.Add(1), body) })
				r.follow()
				time.Sleep(time.Minute)
				if archives, _ := filepath.Glob(string(r.dir) + "/*.db"); n.Load() > 250 || len(archives) > 7 {
					r.Errorf("%d requests in a minute made %d archives", n.Load(), len(archives))
				}
			})
		})
	}
}

func TestOnlyTheEventPastALimitIsLeftOut(t *testing.T) {
	for _, seq := range []int64{1, 77, 600, 1000} {
		story(t, sim.Config{Events: 1000}, func(r *rig) {
			marker := fmt.Sprintf(`"sequence":%d,"occurred_at"`, seq)
			r.rewrite(func(_ *http.Request, body string) (int, string) {
				return 200, strings.Replace(body, marker, `"x":`+strings.Repeat("[", 20000)+strings.Repeat("]", 20000)+","+marker, 1)
			})
			err := r.sync()
			if seq == 1 {
				// Without the first event there is no floor, so that is an error.
				if err == nil || !strings.Contains(err.Error(), "over the limit") {
					r.Errorf("got %v", err)
				}
				return
			}
			must(r, err)
			if s := r.snapshot(); s.Unread().String() != model.Sequence(seq) || !strings.Contains(text.Notice(r.linkState().Notice), "over the limit") {
				r.Errorf("unread %v; notice %q", s.Unread(), text.Notice(r.linkState().Notice))
			}
			r.follow()
			time.Sleep(10 * time.Second)
			r.server.Emit(3)
			r.within(10*time.Second, "the events after it", func() bool { return r.snapshot().Len() == 1002 })
			if n := len(r.requests(func() { time.Sleep(time.Minute) })); n > 70 {
				r.Errorf("%d requests in a minute", n)
			}
		})
	}
}

// sparse serves the given sequences, at most pageSize to a page, under any head.
func sparse(requests *int, head int64, pageSize int, sequences ...int64) roundTrip {
	return func(req *http.Request) (*http.Response, error) {
		*requests++
		after, _ := strconv.ParseInt(req.URL.Query().Get("after_sequence"), 10, 64)
		limit, _ := strconv.Atoi(req.URL.Query().Get("limit"))
		var rows []string
		more := false
		for _, seq := range sequences {
			if more = seq > after && len(rows) == min(limit, pageSize); more {
				break
			} else if seq > after {
				rows = append(rows, fmt.Sprintf(`{"sequence":%d,"status":"delivered","event":{"id":"e%[1]d","integration":{"id":1}}}`, seq))
			}
		}
		return respond(req, 200, fmt.Sprintf(`{"data":[%s],"cursor":{"has_more":%v,"latest_sequence":%d}}`, strings.Join(rows, ","), more, head)), nil
	}
}

func TestHolesAreUnreadAndNeverGaps(t *testing.T) {
	const top = math.MaxInt64
	for _, c := range []struct {
		head      int64
		pageSize  int
		sequences []int64
	}{
		{1047, 200, []int64{1043}},
		{top, 200, []int64{1, 2, 3}},
		{top, 1, []int64{1, 2, top - 1, top}},
		{top, 2, []int64{5, 6, 900, 901, 1 << 40, 1 << 62}},
		{12, 3, []int64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}},
	} {
		story(t, sim.Config{}, func(r *rig) {
			var requests int
			var mu sync.Mutex
			serve := sparse(&requests, c.head, c.pageSize, c.sequences...)
			r.transport = roundTrip(func(req *http.Request) (*http.Response, error) {
				mu.Lock()
				defer mu.Unlock()
				if requests > 400 {
					return respond(req, 401, ""), nil
				}
				return serve(req)
			})
			must(r, r.sync())
			s := r.snapshot()
			if s.Len() != int64(len(c.sequences)) || s.Gaps().Max() != c.sequences[0]-1 || s.Unread().Len() != c.head-c.sequences[0]+1-s.Len() {
				r.Errorf("%v: held %v, gaps %v, unread %v", c.sequences, s.Held, s.Gaps(), s.Unread())
			}
			r.follow()
			time.Sleep(time.Minute)
			if r.stop(); requests > 200 {
				r.Errorf("%v: %d requests", c.sequences, requests)
			}
		})
	}
}

func TestAHoleIsAskedForAgain(t *testing.T) {
	story(t, sim.Config{}, func(r *rig) {
		var late atomic.Bool
		r.transport = roundTrip(func(req *http.Request) (*http.Response, error) {
			if late.Load() {
				return sparse(new(int), 5, 200, 1, 2, 3, 4, 5)(req)
			}
			return sparse(new(int), 5, 200, 1, 2, 4, 5)(req)
		})
		r.follow()
		r.within(time.Second, "the hole is shown", func() bool { return r.linkState().Holes.String() == "3" })
		late.Store(true)
		r.within(3*time.Second, "the hole is filled", func() bool { return r.snapshot().Complete() && len(r.linkState().Holes) == 0 })
	})
}
