package feed

import (
	"maps"
	"time"

	"loomwatch/model"
	"loomwatch/model/index"
)

const statusEvery = 5 * time.Second

// turn is which goes first when both statuses and history are due.
type turn uint8

const (
	statusesFirst turn = iota
	historyFirst
)

type statuses struct {
	turn turn
	// An event that the server leaves out stays stale in the archive, so our own reads count too.
	readAt map[int64]time.Time // by block
}

func (st *statuses) launched(r request) {
	switch r.purpose {
	case refresh:
		st.turn = historyFirst
	case page:
		st.turn = statusesFirst
	default:
	}
}

func (st *statuses) learn(r reply, now time.Time) {
	if r.purpose != refresh {
		return
	}
	if st.readAt == nil {
		st.readAt = map[int64]time.Time{}
	}
	st.readAt[index.BlockOf(r.After+1)] = r.began
	maps.DeleteFunc(st.readAt, func(_ int64, at time.Time) bool { return now.Sub(at) > time.Hour })
}

// lastRead is when any process last read all of a block's open statuses, on the local clock.
func (st *statuses) lastRead(s *index.Snapshot, b *index.Block, now time.Time) time.Time {
	stored := b.OpenReadAt.Time().Add(-s.ClockOffset)
	if !model.Later(now, stored) || stored.Before(now) {
		return later(stored, st.readAt[b.Number])
	}
	return st.readAt[b.Number] // a clock was set back
}

// unwatched is a block's open events, unless a poll or a pending request reads them.
func unwatched(s *index.Snapshot, b *index.Block, taken model.Ranges) model.Range {
	open := b.Open.Intersect(model.Above(s.Expired))
	if open.Len() == 0 || open.From > s.Cursor()-nearHead || taken.Contains(open.From) {
		return model.Nothing
	}
	return open
}

// stalestStatuses reads the block whose open events have waited longest.
func (p *plan) stalestStatuses(s *index.Snapshot, at pace) (request, bool) {
	if p.role != leading {
		return request{}, false
	}
	taken := p.requests.taken(filter{})
	best, oldest := model.Nothing, at.now.Add(-statusEvery)
	for _, b := range s.Troubled {
		if open, read := unwatched(s, b, taken), p.statuses.lastRead(s, b, at.now); open.Len() > 0 && read.Before(oldest) {
			best, oldest = open, read
		}
	}
	return span(refresh, best), best.Len() > 0
}
