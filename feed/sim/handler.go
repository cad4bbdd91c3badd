package sim

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// ServeHTTP answers GET /events under any prefix.
func (s *Server) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	r := s.answer(req)
	defer r.release()
	if r.wait(req.Context()) != nil {
		// The client has left, unless it is the server that is shutting down.
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	for name, values := range r.header {
		w.Header()[name] = values
	}
	w.WriteHeader(r.status)
	// net/http drops the connection after a body shorter than its
	// Content-Length, which is all that CutBody needs.
	_, _ = w.Write(r.sent())
}

func (s *Server) answer(req *http.Request) *reply {
	r := newReply()
	switch {
	case !strings.HasSuffix(req.URL.Path, "/events"):
		r.writeError(http.StatusNotFound, "NOT_FOUND", "No such route.")
	case req.Method != http.MethodGet && req.Method != "":
		r.header.Set("Allow", http.MethodGet)
		r.writeError(http.StatusMethodNotAllowed, "METHOD_NOT_ALLOWED", "This route takes only GET.")
	default:
		s.decide(r, bearerKey(req), parseQuery(req.URL.RawQuery))
		if r.page.ready {
			r.writePage()
		}
	}
	r.header.Set("Date", s.now().UTC().Format(http.TimeFormat))
	r.header.Set("Content-Length", strconv.Itoa(len(r.body.b)))
	return r
}

func bearerKey(req *http.Request) string {
	scheme, key, _ := strings.Cut(req.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(key)
}

// decide does the part of a request that needs the lock. Its checks run in
// Laravel's order: the key, the throttle, the parameters. So a 401 costs no
// budget and reports none, while a 422 does both.
func (s *Server) decide(r *reply, key string, q query) {
	now := s.lock()
	defer s.mu.Unlock()

	r.fault, r.delay = s.nextFault(), s.cfg.Latency
	if s.cfg.Jitter > 0 {
		r.delay += time.Duration(s.chance.Int64N(int64(s.cfg.Jitter)))
	}
	known := key != "" && (s.cfg.Key == "" || key == s.cfg.Key)
	overLimit := false
	if known {
		overLimit = !s.throttle.spend(1, now)
		s.throttle.describe(r.header)
	}

	switch {
	case r.fault == Hang:
		r.status = 0
	case r.fault == Status500:
		r.writeError(http.StatusInternalServerError, "SERVER_ERROR", "Server Error")
	case r.fault == Status503:
		r.writeHTML(http.StatusServiceUnavailable, "503 Service Unavailable")
	case r.fault == HTMLPage:
		r.writeHTML(http.StatusOK, "Back soon")
	case r.fault == SuccessFalse:
		r.writeError(http.StatusOK, "SERVER_ERROR", "Something went wrong.")
	case r.fault == Throttled:
		s.refuse(r, now, now.Add(time.Second))
	case !known:
		r.writeError(http.StatusUnauthorized, "UNAUTHENTICATED", "Unauthenticated.")
	case overLimit:
		s.refuse(r, now, s.throttle.closes)
	case len(q.problems) > 0:
		r.writeError(http.StatusUnprocessableEntity, "VALIDATION_FAILED", "The given data was invalid.", q.problems...)
	default:
		p := &r.page
		p.ready, p.after, p.latest, p.retentionDays = true, q.after, s.servedHead(), s.cfg.RetentionDays
		if r.fault == StuckCursor {
			p.hasMore = true
		} else {
			p.fill(s.world.ledger, q)
		}
	}
	s.record(r, q, now)
}

func (s *Server) refuse(r *reply, now, until time.Time) {
	s.throttle.describeRefusal(r.header, now, until)
	r.writeError(http.StatusTooManyRequests, "RATE_LIMITED", "Too Many Attempts.")
}

func (s *Server) record(r *reply, q query, now time.Time) {
	rows := len(r.page.rows)
	if r.fault == CutBody {
		rows = 0
	}
	s.requests.add(Request{
		Time: now, After: q.after, Limit: q.limit, Property: q.property, Types: q.types,
		IncludeSuperseded: q.includeSuperseded, Status: r.status, Rows: rows, Fault: r.fault,
	})
}

// wait holds the reply for its latency, or for ever if it hangs.
func (r *reply) wait(ctx context.Context) error {
	var elapsed <-chan time.Time
	if r.fault != Hang {
		if r.delay <= 0 {
			return nil
		}
		elapsed = time.After(r.delay)
	}
	select {
	case <-elapsed:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// sent is as much of the body as reaches the client.
func (r *reply) sent() []byte {
	if r.fault == CutBody {
		return r.body.b[:len(r.body.b)/2]
	}
	return r.body.b
}
