package store

// slab cuts small pieces from large allocations. A batch has a million of them, and
// marking each on its own would take the collector a sixth of a run.
type slab[T any] struct{ spare []T }

// take gives n zero values, from an allocation of at least size.
func (s *slab[T]) take(n, size int) []T {
	if n > size/4 {
		return make([]T, n) // rather than waste what is spare
	}
	if len(s.spare) < n {
		s.spare = make([]T, size)
	}
	piece := s.spare[:n:n]
	s.spare = s.spare[n:]
	return piece
}
