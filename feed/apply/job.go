package apply

import (
	"context"
	"sync"
	"time"

	"loomwatch/model"
	"loomwatch/model/index"
)

// Job says what to apply. The zero Job catches up from the target's cursor.
type Job struct {
	Only      *index.Selection // a query or file: the cursor is left alone
	After     *int64           // start after this sequence; on a store it becomes a floor
	AcceptGap bool
	DryRun    bool
	KeepGoing bool           // pass events that a webhook handler will not accept
	Cursors   Cursors        // those of the source's feed; the handler's own may move on to another's
	Progress  func(Progress) // called from any goroutine, one call at a time, never after Apply returns
	// Retrying is told why the run is held up, and how long it pauses before the next
	// try. It may be nil.
	Retrying func(why error, pause time.Duration)
	Receiver bool // the target is the production application's

	// The rest is for a handler.
	// Needed lists the undelivered events that the receiver still lacks, after reading
	// the history of the given properties, and what it could not read. It may be nil.
	Needed func(ctx context.Context, properties []int64) (needed, unread model.Ranges, err error)
	// Accepting is called when the handler first accepts an event. It may be nil.
	Accepting func() error
}

// Progress counts a run's events. Total shrinks when a gap is accepted.
type Progress struct {
	Done, Total int64
}

// check finds the mistakes that show without asking the target.
func (j Job) check(head int64) error {
	switch {
	case j.After == nil:
		return nil
	case j.Only != nil:
		err := Errorf(ErrUsage, "a starting point moves the cursor, which a query or a saved file leaves alone")
		return model.WithRemedy(err, model.StartInQuery)
	case *j.After < 0:
		return model.WithRemedy(Errorf(ErrUsage, "no sequence is below 0"), model.CorrectStart)
	case *j.After > head:
		err := Errorf(ErrUsage, "%s is above the feed's head, %s", model.Sequence(*j.After), model.Sequence(head))
		return model.WithRemedy(err, model.CorrectStart)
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
