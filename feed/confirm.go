package feed

import (
	"slices"
	"time"

	"loomwatch/feed/archive"
	"loomwatch/model"
	"loomwatch/model/index"
)

const (
	// A check goes out once this many replies wait for one, or one has waited this many turns.
	checkAfter      = 6
	shortestWait    = 500 * time.Millisecond
	mostUnconfirmed = 32
)

// unconfirmed is a reply that overlaps no held event, so it could be any feed's.
// It waits in memory until it does overlap one, or a request that was sent after it
// arrived has shown that the feed is still the archive's.
type unconfirmed struct {
	reply
	arrived time.Time
	lastID  int // of the requests sent by then
}

func (p *plan) hold(r reply, now time.Time) {
	if r.covered.Len() > 0 {
		r.target = r.covered
	}
	p.requests.unconfirmed = append(p.requests.unconfirmed, unconfirmed{r, now, p.lastID})
}

// confirmedBy removes and returns the replies that a matching one vouches for. It
// drops those with a higher head than the witness: a feed's head does not fall.
func (p *plan) confirmedBy(witness reply) (confirmed, dropped []reply) {
	p.requests.unconfirmed = slices.DeleteFunc(p.requests.unconfirmed, func(u unconfirmed) bool {
		switch {
		case witness.id <= u.lastID:
			return false
		case witness.head >= u.head:
			confirmed = append(confirmed, u.reply)
		default:
			dropped = append(dropped, u.reply)
		}
		return true
	})
	return confirmed, dropped
}

// overlapping removes and returns the replies that now overlap a held event, for
// their neighbours have been merged.
func (p *plan) overlapping(a *archive.Archive) (found []reply) {
	p.requests.unconfirmed = slices.DeleteFunc(p.requests.unconfirmed, func(u unconfirmed) bool {
		likeness, err := a.Compare(u.page)
		if err == nil && likeness == archive.NoOverlap {
			return false
		}
		found = append(found, u.reply)
		return true
	})
	return found
}

func (q *requests) tooMuchUnconfirmed() bool {
	size := 0
	for i := range q.unconfirmed {
		size += q.unconfirmed[i].size
	}
	return len(q.unconfirmed) >= mostUnconfirmed || size >= mostUnconfirmedBytes
}

// unchecked lists the replies that no poll or check in flight will confirm.
func (q *requests) unchecked() []unconfirmed {
	return slices.DeleteFunc(slices.Clone(q.unconfirmed), func(u unconfirmed) bool {
		return slices.ContainsFunc(q.inFlight, func(r request) bool {
			return r.id > u.lastID && (r.purpose == poll || r.purpose == check)
		})
	})
}

func checkRequest(s *index.Snapshot) request {
	return request{purpose: check, Params: Params{After: max(s.Cursor()-1, 0), Limit: 1}, target: model.Nothing}
}

// dueCheck confirms at once the newest page and a sample that makes an outage older, and
// other replies before they pile up.
func (p *plan) dueCheck(s *index.Snapshot, at pace) (request, bool) {
	waiting := p.requests.unchecked()
	due := len(waiting) >= checkAfter || slices.ContainsFunc(waiting, func(u unconfirmed) bool {
		return u.purpose == newestPage || u.purpose == sample && u.undelivered ||
			at.now.Sub(u.arrived) >= max(shortestWait, checkAfter*at.interval)
	})
	return checkRequest(s), due
}

// checkForReads confirms what someone waits for ahead of other history.
func (p *plan) checkForReads(s *index.Snapshot, at pace) (request, bool) {
	r, due := p.anyCheck(s, at)
	return r, due && len(p.reads) > 0
}

// anyCheck waits for the requests in flight, so that one check serves them all.
func (p *plan) anyCheck(s *index.Snapshot, _ pace) (request, bool) {
	return checkRequest(s), len(p.requests.unconfirmed) > 0 && len(p.requests.inFlight) == 0
}
