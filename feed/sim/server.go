package sim

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

// Server is a simulated Doorloom integration. It is an http.Handler, and is
// safe for concurrent use.
type Server struct {
	mu         sync.Mutex
	cfg        Config // as amended by the setters
	world      *world
	generation uint64
	chance     *rand.Rand // for faults and jitter, apart from the world's stream
	throttle   throttle
	replica    Replica
	faults     []plannedFault
	requests   requestLog
}

// New builds the feed's history up to cfg.Now and starts its script.
func New(cfg Config) *Server {
	cfg = cfg.withDefaults()
	return &Server{
		cfg:      cfg,
		world:    newWorld(cfg, 0, instantOf(cfg.Now())),
		chance:   rand.New(rand.NewPCG(cfg.Seed, math.MaxUint64)),
		throttle: throttle{limit: cfg.RateLimit},
	}
}

// lock takes the lock and brings the world up to the time it returns.
func (s *Server) lock() time.Time {
	s.mu.Lock()
	now := s.cfg.Now()
	s.world.advance(instantOf(now))
	return now
}

func (s *Server) now() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.cfg.Now()
}

// Row is a retained event as the feed would serve it.
type Row struct {
	Sequence    int64
	Status      string
	DeliveredAt string // empty where the feed says null
	Envelope    []byte // shared with the server: do not modify
	Type        string
	Property    int64 // 0 for a ping
}

// Rows returns every retained row, superseded ones too, in sequence order.
func (s *Server) Rows() []Row {
	s.lock()
	defer s.mu.Unlock()
	l := s.world.ledger
	rows := make([]Row, len(l.entries))
	for i := range l.entries {
		e := &l.entries[i]
		rows[i] = Row{
			Sequence: l.floor + int64(i),
			Status:   l.statusNames[e.status],
			Envelope: l.envelope(e),
			Type:     typeNames[e.typ],
			Property: int64(e.property),
		}
		if e.status == delivered {
			rows[i].DeliveredAt = string(e.deliveredAt.appendTo(make([]byte, 0, 32)))
		}
	}
	return rows
}

// Head returns the newest sequence issued, even if it has expired.
func (s *Server) Head() int64 {
	s.lock()
	defer s.mu.Unlock()
	return s.world.ledger.head()
}

// Floor returns the first retained sequence, or Head()+1 if there is none.
func (s *Server) Floor() int64 {
	s.lock()
	defer s.mu.Unlock()
	return s.world.ledger.floor
}

// Emit publishes exactly n events now. They start out pending, and later ones
// among them may supersede earlier ones.
func (s *Server) Emit(n int) {
	s.lock()
	defer s.mu.Unlock()
	for n > 0 {
		n -= s.world.publishAction(n)
	}
}

// SetRate changes the number of live events a second.
func (s *Server) SetRate(rate float64) {
	s.lock()
	defer s.mu.Unlock()
	s.cfg.Rate = rate
	s.world.setRate(rate)
}

// SetEndpoint replaces the script with one endless phase. Failed events keep
// their place in the retry schedule, so they may take 15 minutes to notice a
// recovery, and those that die from now on are not redelivered.
func (s *Server) SetEndpoint(e Endpoint) {
	s.lock()
	defer s.mu.Unlock()
	s.cfg.Script = []Phase{{Endpoint: e}}
	s.world.play(s.cfg.Script)
}

// SetStatus pins a retained row to a status, which need not be one that
// Doorloom documents. Only another SetStatus changes it.
func (s *Server) SetStatus(seq int64, status string) {
	s.lock()
	defer s.mu.Unlock()
	s.world.ledger.pin(seq, status, s.world.now)
}

// Expire drops every event up to and including a sequence.
func (s *Server) Expire(through int64) {
	s.lock()
	defer s.mu.Unlock()
	s.world.ledger.expireThrough(through)
}

// RotateKey makes key the only one accepted.
func (s *Server) RotateKey(key string) {
	s.lock()
	defer s.mu.Unlock()
	s.cfg.Key = key
}

// Reset replaces the feed with a new history for the same integration, with
// sequences from 1 and other event ids. The script starts over; the key, the
// rates, the request budget and the request log carry on.
func (s *Server) Reset(seed uint64, events int) {
	now := s.lock()
	defer s.mu.Unlock()
	s.cfg.Seed, s.cfg.Events, s.cfg.Expired = seed, max(events, 0), 0
	s.generation++
	s.world = newWorld(s.cfg, s.generation, instantOf(now))
}

// Request records one request for events and how it was answered.
type Request struct {
	Time              time.Time // on arrival
	After             int64
	Limit             int
	Property          int64 // 0 if not filtered
	Types             []string
	IncludeSuperseded bool
	Status            int   // 0 for a request left hanging
	Rows              int   // in a whole reply; 0 if it was cut
	Fault             Fault // NoFault for an honest reply
}

// Requests returns the last 100,000 requests, oldest first.
func (s *Server) Requests() []Request {
	s.lock()
	defer s.mu.Unlock()
	return slices.Concat(s.requests.ring[s.requests.oldest:], s.requests.ring[:s.requests.oldest])
}

const requestLogSize = 100_000

type requestLog struct {
	ring   []Request
	oldest int
}

func (l *requestLog) add(r Request) {
	if len(l.ring) < requestLogSize {
		l.ring = append(l.ring, r)
		return
	}
	l.ring[l.oldest] = r
	l.oldest = (l.oldest + 1) % requestLogSize
}
