package webhook

import (
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"loomwatch/feed/apply"
	. "loomwatch/feed/apply/applytest"
	"loomwatch/feed/web"
	"loomwatch/model"
)

// timed is a handler with the default pauses, in a bubble's time. It notes when each
// request came.
type timed struct {
	*Handler
	answer   http.HandlerFunc
	began    time.Time
	arrivals []time.Duration
	notes    []time.Duration // the pauses that the user was told of
}

func newTimed(t *testing.T, o Options, answer http.HandlerFunc) *timed {
	spec, err := apply.Parse("http://127.0.0.1/hook")
	Must(t, err)
	h := &timed{answer: answer, began: time.Now()}
	o.Cursors, o.Transport = cursorMap{}, h
	h.Handler = New(spec, o)
	return h
}

func (h *timed) RoundTrip(r *http.Request) (*http.Response, error) {
	h.arrivals = append(h.arrivals, time.Since(h.began))
	reply := httptest.NewRecorder()
	h.answer(reply, r)
	return reply.Result(), r.Context().Err()
}

func (h *timed) run(t *testing.T, events int, keepGoing bool) (model.ApplyResult, error) {
	job := after(0)
	job.KeepGoing = keepGoing
	job.Retrying = func(_ error, pause time.Duration) { h.notes = append(h.notes, pause) }
	return h.Apply(t.Context(), NewFeed(slices.Repeat([]Event{Rates(902, 12, 1)}, events)...), job)
}

func answering(status int, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
	}
}

func seconds(all ...float64) (durations []time.Duration) {
	for _, s := range all {
		durations = append(durations, time.Duration(s*float64(time.Second)))
	}
	return durations
}

func TestRequestsKeepToTheRateAcrossRuns(t *testing.T) {
	for rate, want := range map[float64][]time.Duration{0: seconds(0, 0.1, 0.2, 0.3), 0.5: seconds(0, 2, 4, 6)} {
		synctest.Test(t, func(t *testing.T) {
			h := newTimed(t, Options{Rate: rate}, answering(200))
			for range 2 {
				_, err := h.run(t, 2, false)
				Must(t, err)
			}
			Same(t, "arrivals", h.arrivals, want)
		})
	}
}

func TestEachAnswerGetsItsOwnPausesAndRemedy(t *testing.T) {
	// The handler's clock is years from ours.
	const date, later = "Sun, 08 Mar 2026 12:00:00 GMT", "Sun, 08 Mar 2026 12:03:00 GMT"
	usual, once := seconds(0, 0.25, 0.75, 1.75, 3.75), seconds(0)
	for name, c := range map[string]struct {
		answer   http.HandlerFunc
		arrivals []time.Duration
		notes    int
		remedy   model.Remedy
	}{
		"500":                    {answering(500), usual, 0, model.FixHandler},
		"500 with limit headers": {answering(500, "X-RateLimit-Reset", "1999999999"), usual, 0, model.FixHandler},
		"503 for seconds":        {answering(503, "Retry-After", "7"), seconds(0, 7, 14, 21, 28), 4, model.FixHandler},
		"429 until a date":       {answering(429, "Date", date, "Retry-After", later), seconds(0, 180, 360, 540, 720), 4, model.SendSlower},
		"429 for no time":        {answering(429, "Retry-After", "0"), usual, 0, model.SendSlower},
		"bare 429":               {answering(429), seconds(0, 5, 15, 35, 75), 4, model.SendSlower},
		"400":                    {answering(400), once, 0, model.FixHandler},
		"404 with Retry-After":   {answering(404, "Retry-After", "1"), once, 0, model.FixHandler},
		"422":                    {answering(422), once, 0, model.FixHandler},
		"401":                    {answering(401), once, 0, model.CheckSecret},
		"403":                    {answering(403), once, 0, model.CheckSecret},
		"silence": {
			func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
			seconds(0, 8.25, 16.75, 25.75, 35.75), 4, model.WaitLonger,
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			h := newTimed(t, Options{Secret: "whsec", Timeout: 8 * time.Second}, c.answer)
			_, err := h.run(t, 2, false)
			Same(t, name+": arrivals", h.arrivals, c.arrivals)
			Same(t, name+": notes", len(h.notes), c.notes)
			Same(t, name+": remedy", model.RemedyFor(err), c.remedy)
			Same(t, name+": following goes on", apply.Retryable(err), len(c.arrivals) > 1)
		})
	}
}

func TestTheLastRetryAfterHoldsForTheNextRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newTimed(t, Options{}, answering(429, "Retry-After", "100"))
		_, _ = h.run(t, 1, false)
		h.answer = answering(200)
		_, err := h.run(t, 1, false)
		Must(t, err)
		Same(t, "arrivals", h.arrivals, seconds(0, 100, 200, 300, 400, 500))
	})
}

func TestOnlyAnEventsOwnFailureIsPassed(t *testing.T) {
	for status, cursor := range map[int]int64{400: 3, 500: 3, 401: 0, 403: 0, 429: 0} {
		synctest.Test(t, func(t *testing.T) {
			r, err := newTimed(t, Options{}, answering(status)).run(t, 3, true)
			Same(t, http.StatusText(status), []any{*r.CursorAfter, err == nil}, []any{cursor, cursor == 3})
		})
	}
}

func TestARefusedSignatureShowsAWrongClock(t *testing.T) {
	for off, want := range map[time.Duration]string{
		0: `with 401 ""`, 7 * time.Minute: "its clock is 7m ahead of the signature's", -time.Hour: "its clock is 1h behind the signature's",
	} {
		synctest.Test(t, func(t *testing.T) {
			refuse := answering(401, "Date", time.Now().Add(off).UTC().Format(http.TimeFormat))
			_, err := newTimed(t, Options{Secret: "whsec"}, refuse).run(t, 1, false)
			if !strings.HasSuffix(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		})
	}
}

func TestAnUnknownAuthorityFailsAtOnce(t *testing.T) {
	server := httptest.NewUnstartedServer(answering(200))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	connections := make(chan bool, 2*postTries)
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections <- true
		}
	}
	server.StartTLS()
	defer server.Close()
	job := after(0)
	job.KeepGoing = true
	f := NewFeed(Rates(902, 12, 1), Rates(902, 13, 1))
	_, err := openHandler(t, server.URL, Options{Cursors: cursorMap{}}).Apply(t.Context(), f, job)
	FailsWith(t, err, apply.ErrRefused)
	Same(t, "advice", strings.HasSuffix(err.Error(), web.TrustAdvice()), true)
	Same(t, "connections", len(connections), 1)
}

func TestANameUnderLocalhostIsThisMachine(t *testing.T) {
	h := newEndpoint(t, nil)
	h.target = openHandler(t, strings.Replace(h.server.URL, "127.0.0.1", "app.localhost", 1), Options{Cursors: h.cursors})
	_, err := h.send(NewFeed(Rates(902, 12, 1)), after(0), 1)
	Must(t, err)
}
