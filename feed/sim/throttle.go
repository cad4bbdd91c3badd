package sim

import (
	"net/http"
	"strconv"
	"time"
)

// throttle is Laravel's limiter: a window opens at the first request after the
// last one closed, and lasts a minute.
type throttle struct {
	limit  int // 0 for none
	used   int
	closes time.Time
}

// spend counts n requests and reports whether they were all within the limit.
func (t *throttle) spend(n int, now time.Time) bool {
	if t.limit <= 0 {
		return true
	}
	if !now.Before(t.closes) {
		t.used, t.closes = 0, now.Add(time.Minute)
	}
	left := t.limit - t.used
	t.used += min(n, left)
	return n <= left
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
