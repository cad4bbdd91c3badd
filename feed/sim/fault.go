package sim

// Fault is a way for a request to go wrong.
type Fault uint8

const (
	// NoFault is an honest reply.
	NoFault Fault = iota
	// Status500 is the application's JSON error.
	Status500
	// Status503 is a gateway's HTML error.
	Status503
	// Hang sends nothing until the request's context ends.
	Hang
	// CutBody breaks the connection halfway through the body.
	CutBody
	// HTMLPage is a maintenance page with status 200.
	HTMLPage
	// SuccessFalse is a 200 whose body reports failure.
	SuccessFalse
	// StuckCursor says has_more, but has no rows and does not move the cursor.
	StuckCursor
	// Throttled is a 429 with Retry-After: 1, whatever budget is left.
	Throttled
)

var faultNames = [...]string{"none", "500", "503", "hang", "cut-body", "html-page", "success-false", "stuck-cursor", "throttled"}

func (f Fault) String() string {
	if int(f) >= len(faultNames) {
		return "unknown"
	}
	return faultNames[f]
}

type plannedFault struct {
	fault Fault
	left  int
}

// Fail gives the next n requests a fault, after those that earlier calls
// planned. With NoFault it lets n requests through first.
func (s *Server) Fail(f Fault, n int) {
	s.lock()
	defer s.mu.Unlock()
	if n > 0 {
		s.faults = append(s.faults, plannedFault{f, n})
	}
}

// ClearFaults forgets the faults that Fail planned and no request has met yet.
func (s *Server) ClearFaults() {
	s.lock()
	defer s.mu.Unlock()
	s.faults = nil
}

// SetFaultRate changes the share of requests that get a random fault.
func (s *Server) SetFaultRate(share float64) {
	s.lock()
	defer s.mu.Unlock()
	s.cfg.FaultRate = share
}

func (s *Server) nextFault() Fault {
	if len(s.faults) > 0 {
		planned := &s.faults[0]
		planned.left--
		if planned.left == 0 {
			s.faults = s.faults[1:]
		}
		return planned.fault
	}
	if s.chance.Float64() < s.cfg.FaultRate {
		return Fault(1 + s.chance.IntN(len(faultNames)-1))
	}
	return NoFault
}
