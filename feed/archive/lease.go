package archive

import (
	"time"

	"loomwatch/model"
)

// Lease names the process that keeps an archive fresh for all the others. It
// guards nothing: two that both think they hold it only send more requests.
type Lease struct {
	Holder    string       `json:"holder"`
	RenewedAt time.Time    `json:"renewed_at"`
	Holes     model.Ranges `json:"holes"` // what the holder asked for and was not served
}

// Live reports whether the lease was renewed within term of now, on Doorloom's clock.
func (l Lease) Live(now time.Time, term time.Duration) bool {
	return l.Holder != "" && now.Sub(l.RenewedAt).Abs() < term
}

// Renewal asks for the lease, which it gets unless another holds it within Term.
type Renewal struct {
	Lease
	Term time.Duration
}

func (s *state) renew(r Renewal) {
	if s.Lease.Holder == r.Holder || !s.Lease.Live(r.RenewedAt, r.Term) {
		s.Lease = r.Lease
	}
}

// Lease is the lease as of the snapshot.
func (a *Archive) Lease() Lease { return a.current.Load().state.Lease }

// FloorReadAt is when any process last read the first retained event.
func (a *Archive) FloorReadAt() time.Time { return a.current.Load().state.FloorReadAt }

// Release gives up the lease, if holder has it, so that no one waits for it to lapse.
func (a *Archive) Release(holder string) error {
	if a.Lease().Holder != holder {
		return nil
	}
	return a.write(func(w *writer) error {
		if w.state.Lease.Holder == holder {
			w.state.Lease = Lease{}
		}
		return nil
	})
}
