package target

import (
	"sync"

	"github.com/dustin/go-humanize"

	"loomwatch/model"
)

// Job says what to apply. The zero Job catches up from the target's cursor.
type Job struct {
	Only      *model.Selection // a query or file: the cursor is left alone
	After     *int64           // start after this sequence; on a store it becomes a floor
	AcceptGap bool
	DryRun    bool
	KeepGoing bool           // pass events that a webhook handler will not accept
	Progress  func(Progress) // called from any goroutine, one call at a time, never after Apply returns
}

// Progress counts a run's events. Total shrinks when a gap is accepted.
type Progress struct {
	Done, Total int64
}

// maxExamples is how many set-aside or failed events a Result describes.
const maxExamples = 10

// Result is what a run did, or in a dry run would do. It is valid beside an
// error too, and then counts only what was committed or sent.
type Result struct {
	Target     string `json:"target"`
	DryRun     bool   `json:"dry_run"`
	Superseded int64  `json:"superseded"`

	// A store.
	Applied   int64   `json:"applied"` // newer than the store for at least one key
	Stale     int64   `json:"stale"`
	Pings     int64   `json:"pings"` // they have no keys, so they are neither
	SetAside  int64   `json:"set_aside"`
	Reasons   []Aside `json:"set_aside_reasons"` // the first few
	Recovered int64   `json:"recovered"`         // taken back out of loomwatch_unapplied

	// A webhook handler.
	Resent         int64           `json:"resent"` // accepted, not verified
	Failed         int64           `json:"failed"`
	Failures       []DeliveryError `json:"failures"`        // the first few
	Overlapping    int64           `json:"overlapping"`     // later events added to the chosen ones
	LaterDelivered int64           `json:"later_delivered"` // chosen events that a coarse handler will drop
	Unread         model.Ranges    `json:"unread"`          // later history that could not be searched for overlaps

	Gaps         model.Ranges `json:"gaps"`          // passed in this run, by AcceptGap or a store's After
	StoppedAt    *model.Range `json:"stopped_at"`    // the gap that ended the run
	CursorBefore *int64       `json:"cursor_before"` // nil while the target has none, or it can't be read
	CursorAfter  *int64       `json:"cursor_after"`
	Accepted     model.Ranges `json:"accepted"` // what the handler accepted or the store now holds; empty in a dry run
}

// Aside is why an event went into loomwatch_unapplied.
type Aside struct {
	Sequence int64  `json:"sequence"`
	Reason   string `json:"reason"`
}

func newResult(spec Spec, job Job) Result {
	// Empty lists, because null means unknown.
	return Result{
		Target: spec.String(), DryRun: job.DryRun, Reasons: []Aside{}, Failures: []DeliveryError{},
		Unread: model.Ranges{}, Gaps: model.Ranges{}, Accepted: model.Ranges{},
	}
}

func (r *Result) addGaps(gaps ...model.Range) {
	if len(gaps) > 0 {
		r.Gaps = r.Gaps.Plus(gaps...)
	}
}

// extend adds seq to a set that is being built in ascending order.
func extend(set model.Ranges, seq int64) model.Ranges {
	if n := len(set); n > 0 && set[n-1].To == seq-1 {
		set[n-1].To = seq
		return set
	}
	return append(set, model.Range{From: seq, To: seq})
}

// check finds the mistakes that show without asking the target.
func (j Job) check(head int64) error {
	switch {
	case j.After == nil:
		return nil
	case j.Only != nil:
		return errorf(ErrUsage, "--after moves the cursor, which a query or --file leaves alone; use seq:N.. in the query instead")
	case *j.After < 0:
		return errorf(ErrUsage, "--after takes a sequence, 0 or more")
	case *j.After > head:
		return errorf(ErrUsage, "--after %s is above the feed's head; give a sequence up to %s",
			humanize.Comma(*j.After), humanize.Comma(head))
	}
	return nil
}

// meter reports progress on behalf of several goroutines.
type meter struct {
	mu     sync.Mutex
	now    Progress
	report func(Progress)
}

func (m *meter) add(done, total int64) {
	if m.report == nil || done == 0 && total == 0 {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.now.Done += done
	m.now.Total += total
	m.report(m.now)
}
