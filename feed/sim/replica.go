package sim

// Replica is a copy of the feed that lags, and answers some of the requests.
type Replica struct {
	Behind int64   // how many of the newest events it lacks
	Share  float64 // of the requests; 1 is all
}

// SetReplica puts a replica in service. The zero value takes it out.
func (s *Server) SetReplica(r Replica) {
	s.lock()
	defer s.mu.Unlock()
	s.replica = r
}

// servedHead is the head as whoever answers this request knows it.
func (s *Server) servedHead() int64 {
	head := s.world.ledger.head()
	if s.replica.Share > 0 && s.chance.Float64() < s.replica.Share {
		return max(head-s.replica.Behind, 0)
	}
	return head
}
