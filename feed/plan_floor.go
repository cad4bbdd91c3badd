package feed

import (
	"cmp"
	"time"

	"loomwatch/model"
	"loomwatch/model/index"
)

const (
	floorEvery              = 5 * time.Minute
	floorShare              = 7 // it gets at most one request in this many
	documentedRetentionDays = 30
)

// floorState is what is known of the first event that Doorloom retains.
type floorState uint8

const (
	floorUnread    floorState = iota
	floorKnown                // as of readAt
	floorInDoubt              // a read has started later than it should have
	floorEmptyOnce            // a read from 0 was empty, which only a second one makes true
)

type floor struct {
	state     floorState
	readAt    time.Time
	emptyHead int64        // floorEmptyOnce: the head of that read
	absent    model.Ranges // sequences whose absence has already cast doubt on it
}

func (p *plan) floorKnown() bool { return p.floor.state == floorKnown }

// share takes another process's read of the floor as our own.
func (f *floor) share(readAt time.Time) {
	if age := time.Since(readAt); age >= 0 && age < floorEvery && (f.state == floorUnread || f.state == floorKnown) {
		f.state, f.readAt = floorKnown, later(f.readAt, readAt)
	}
}

func (p *plan) readFloor(_ *index.Snapshot, at pace) (request, bool) {
	due := !p.floorKnown() || p.role == leading && at.now.Sub(p.floor.readAt) >= max(floorEvery, floorShare*at.interval)
	return request{purpose: firstEvent, Params: Params{Limit: 1}, target: model.Nothing}, due && !p.requests.busy(firstEvent)
}

// floorFrom reads the floor off an unfiltered read from 0.
func (p *plan) floorFrom(r reply, s *index.Snapshot) (expired int64, known bool) {
	f := &p.floor
	switch {
	case r.After != 0 || !r.filter().none():
		return 0, false
	case r.first > 0:
		expired = r.first - 1
	case r.head == 0:
	case f.state == floorEmptyOnce:
		expired = min(f.emptyHead, r.head, oldEnough(s, r.page.ReadAt))
	default:
		f.state, f.emptyHead = floorEmptyOnce, r.head
		return 0, false
	}
	f.state, f.readAt = floorKnown, r.began
	return expired, true
}

// learn doubts the floor when a read starts late: it may have run into expiry.
func (f *floor) learn(r reply, s *index.Snapshot) {
	start := r.covered.From
	late := r.covered.Len() > 0 && r.first != start && start > s.Expired && r.After > 0
	if late && (f.state == floorKnown || f.state == floorUnread) && r.began.After(f.readAt) && !f.absent.Contains(start) {
		f.state, f.absent = floorInDoubt, f.absent.Plus(model.Range{From: start, To: start})
	}
}

// oldEnough is the last sequence that an empty reply can show to have expired. A
// broken server gives that reply too, so age must bear it out. With no event held
// there is no age to go by, except that what came after the first poll is new.
func oldEnough(s *index.Snapshot, now time.Time) int64 {
	if s.Cursor() == 0 {
		return s.FirstHead
	}
	cutoff := retentionStart(s, now)
	last := s.Expired
	for e := range s.Entries(model.Above(s.Expired)) {
		if e.At > cutoff {
			break
		}
		if e.At != 0 {
			last = e.Sequence
		}
	}
	return last
}

func retentionStart(s *index.Snapshot, now time.Time) model.Stamp {
	return model.StampOf(now.UTC().AddDate(0, 0, -cmp.Or(s.RetentionDays, documentedRetentionDays)))
}
