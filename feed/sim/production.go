package sim

import "time"

// Production is the user's own integration, which spends the same rate limit.
// It never retries, and its requests are not in Requests.
type Production struct {
	PerMinute int
	// Burst sends each minute's requests at its start. Otherwise they are evenly spaced.
	Burst bool
}

// productionClient needs no goroutine: whoever next asks the throttle first has
// it count the requests that fell due since.
type productionClient struct {
	Production
	next          time.Time
	sent, refused int
}

func (t *throttle) runProduction(now time.Time) {
	p := &t.production
	if p.PerMinute <= 0 {
		return
	}
	n, apart := 1, max(time.Minute/time.Duration(p.PerMinute), 1)
	if p.Burst {
		n, apart = p.PerMinute, time.Minute
	}
	for ; !p.next.After(now); p.next = p.next.Add(apart) {
		p.sent += n
		p.refused += n - t.admit(n, p.next)
	}
}

// SetProduction starts production's first minute now. The zero value stops it.
func (s *Server) SetProduction(p Production) {
	now := s.lock()
	defer s.mu.Unlock()
	s.throttle.runProduction(now)
	s.throttle.production.Production, s.throttle.production.next = p, now
}

// ProductionRequests is how many requests production has sent so far, and how
// many of those got a 429.
func (s *Server) ProductionRequests() (sent, refused int) {
	now := s.lock()
	defer s.mu.Unlock()
	s.throttle.runProduction(now)
	return s.throttle.production.sent, s.throttle.production.refused
}
