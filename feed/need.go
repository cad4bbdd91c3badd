package feed

import (
	"fmt"
	"time"

	"loomwatch/model"
	"loomwatch/model/index"
)

// Need is what a caller wants the archive to hold. Even the empty Need waits until
// the archive is proved to be this key's feed.
type Need struct {
	Range      model.Range
	Properties []int64      // nil: any
	Types      []model.Type // nil: any
	Ascending  bool         // oldest first, as a target needs it
	// Fresh also asks for a new poll, and for the open statuses in Range again.
	Fresh bool
	// Since lets what was read from then on count as fresh. Zero is the time of the call.
	Since time.Time
	// SharedPoll lets another process's poll of a few seconds ago do, if ours must wait for a turn.
	SharedPoll bool
	// Dead names dead events to be read again, which Fresh leaves alone.
	Dead model.Ranges
	// Next is the statuses that the caller may ask for after these. They only count as awaited.
	Next model.Ranges
	// Optional says that the caller will soon go on without it, so nothing counts as awaited.
	Optional bool
	// HeldOnly leaves what is unread of Range unread.
	HeldOnly bool
	// Survey asks for the samples of history that show when an outage began.
	Survey bool
	// Urgent marks a person's one-off request, which goes on while the rest of
	// the budget is left to production.
	Urgent bool
}

// readState is how far a pendingRead has come with the archive in use.
type readState uint8

const (
	readNew     readState = iota // its stale statuses are not listed yet
	readStarted                  // no poll has begun since Since
	readPolled
)

// pendingRead is a Need that someone waits for.
type pendingRead struct {
	Need
	cancelled <-chan struct{}
	done      chan struct{}

	state readState
	stale model.Ranges // statuses not read since Since
}

func (r *pendingRead) restart() { r.state, r.stale = readNew, nil }

func (r *pendingRead) awaitsPoll() bool { return r.Fresh && r.state != readPolled }

func (r *pendingRead) abandoned() bool {
	select {
	case <-r.cancelled:
		return true
	default:
		return false
	}
}

// todo is what the read still lacks, of all that is unread.
func (r *pendingRead) todo(unread model.Ranges) model.Ranges {
	if r.HeldOnly {
		return nil
	}
	return unread.Within(r.Range)
}

// start lists the statuses to be read again, less those that the recent replies brought.
func (r *pendingRead) start(s *index.Snapshot, recent []coverage) {
	r.state, r.stale = readStarted, r.Dead.Intersect(s.Held)
	if r.Fresh {
		r.stale = r.stale.Plus(s.OpenRanges(r.Range)...)
	}
	for _, c := range recent {
		r.learn(c)
	}
}

// crossOff drops the blocks that any process has settled or read again.
func (r *pendingRead) crossOff(s *index.Snapshot, now time.Time) {
	if len(r.stale) == 0 {
		return
	}
	since, present := model.StampOf(s.Clock(r.Since)), model.StampOf(s.Clock(now))
	var left []model.Range
	for _, b := range s.Troubled {
		if b.OpenReadAt <= since || b.OpenReadAt > present {
			left = append(left, b.Open)
		}
		if len(r.Dead) > 0 {
			left = append(left, deadIn(b, r.stale)...) // the block's read time says nothing of those
		}
	}
	r.stale = r.stale.Intersect(model.RangesOf(left...)).Within(model.Above(s.Expired))
}

// deadIn lists a block's dead events that are in the set.
func deadIn(b *index.Block, set model.Ranges) (dead model.Ranges) {
	for i := range b.Headers {
		if e := b.Entry(i); e.Status == model.Dead && set.Contains(e.Sequence) {
			dead = dead.Extended(e.Sequence)
		}
	}
	return dead
}

// coverage is the statuses that one merged reply brought up to date.
type coverage struct {
	sequences model.Range
	began     time.Time
	purpose   purpose
}

func coverageOf(r reply) coverage {
	if r.purpose == refresh && r.covered.Len() == 0 {
		return coverage{r.target, r.began, r.purpose} // asking again would bring no more
	}
	return coverage{r.covered, r.began, r.purpose}
}

func (r *pendingRead) learn(c coverage) {
	if c.began.Before(r.Since) || r.state == readNew {
		return
	}
	if c.purpose == poll {
		r.state = readPolled
	}
	r.stale = r.stale.Minus(model.RangesOf(c.sequences))
}

// filter is one combination of the API's filters. The zero filter is none.
type filter struct {
	property int64
	types    []model.Type
}

func (f filter) none() bool { return f.property == 0 && f.types == nil }

func (f filter) key() string { return fmt.Sprintf("%d %v", f.property, f.types) }
