package sim

import (
	"cmp"
	"net/http"
	"strconv"
	"time"
)

// throttle is Laravel's limiter: a window opens at the first request after the
// last one closed, and lasts a minute unless SetRateWindow says otherwise.
type throttle struct {
	limit      int // 0 for none
	window     time.Duration
	used       int
	closes     time.Time
	production productionClient
}

// spend counts n requests and reports whether they were all within the limit.
func (t *throttle) spend(n int, now time.Time) bool {
	t.runProduction(now)
	return t.admit(n, now) == n
}

// admit counts n requests and returns how many of them were within the limit.
func (t *throttle) admit(n int, now time.Time) int {
	if t.limit <= 0 {
		return n
	}
	if !now.Before(t.closes) {
		t.used, t.closes = 0, now.Add(cmp.Or(t.window, time.Minute))
	}
	admitted := min(n, t.limit-t.used)
	t.used += admitted
	return admitted
}

func (t *throttle) describe(h http.Header) {
	if t.limit > 0 {
		h.Set("X-RateLimit-Limit", strconv.Itoa(t.limit))
		h.Set("X-RateLimit-Remaining", strconv.Itoa(t.limit-t.used))
	}
}

// describeRefusal adds the headers that only a 429 has. It rounds up, so that
// a client that waits as told is let in.
func (t *throttle) describeRefusal(h http.Header, now, until time.Time) {
	const almostSecond = time.Second - 1
	h.Set("Retry-After", strconv.Itoa(int((until.Sub(now)+almostSecond)/time.Second)))
	if t.limit > 0 {
		h.Set("X-RateLimit-Remaining", "0")
		h.Set("X-RateLimit-Reset", strconv.FormatInt(until.Add(almostSecond).Unix(), 10))
	}
}

// Spend has production use n of the current window's requests.
func (s *Server) Spend(n int) {
	now := s.lock()
	defer s.mu.Unlock()
	if n > 0 {
		s.throttle.spend(n, now)
	}
}

// SetRateWindow makes Config.RateLimit count over d, from the next window on.
func (s *Server) SetRateWindow(d time.Duration) {
	now := s.lock()
	defer s.mu.Unlock()
	s.throttle.runProduction(now)
	s.throttle.window = max(d, 0)
}
