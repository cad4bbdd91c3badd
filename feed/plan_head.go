package feed

import (
	"slices"
	"time"

	"loomwatch/model"
	"loomwatch/model/index"
)

const (
	// A poll also reads again the open events this close to the newest.
	nearHead = index.BlockSize / 2
	// While history is read under a tight budget, a poll gets one turn in this many.
	pollShareWhileReading = 8
	slowestPollForHistory = 20 * time.Second
	// The head may be told before its rows are served. They are asked for again
	// this often, for this long, before a read ends without them.
	lateRowsEvery = time.Second
	lateRowsFor   = 5 * time.Second
	// Well within the age at which a poll no longer tells the present.
	oldestSharedPoll = 15 * time.Second
)

// headState is how the last poll left the newest events.
type headState uint8

const (
	headRead      headState = iota
	headUnread              // more had come than the poll could bring
	headUnserved            // the server named a head and did not serve the rows up to it
	headOversized           // the poll was past a limit, so polls ask for one event
)

type head struct {
	state    headState
	polledAt time.Time // when this process last began a poll

	hadLastTurn bool // that was its last request

	oversizedAfter int64 // headOversized: the cursor at the time

	unserved      int64     // headUnserved: the first missing sequence
	unservedSince time.Time // since when that one has been missing
	stateSince    time.Time // since when every poll has missed some

	lower  int64 // the head, while the trust is lowerHead
	probes int   // the polls sent in that state
}

func (h *head) launched(r request) {
	h.hadLastTurn = r.purpose == poll
	if (r.purpose == poll || r.purpose == newestPage) && !r.catchUp {
		h.polledAt = r.began
		h.probes++
	}
}

func (h *head) learn(r reply, s *index.Snapshot, wanted model.Ranges, now time.Time) {
	before := h.state
	switch {
	case before == headOversized && h.oversizedAfter == s.Cursor():
	case wanted.Contains(s.Head) && !r.catchUp && before != headOversized:
		h.state = headUnread
	case endsShort(s, wanted):
		h.noteUnserved(s, now)
	default:
		h.state = headRead
	}
}

// endsShort reports whether the newest rows were asked for and not served.
func endsShort(s *index.Snapshot, wanted model.Ranges) bool {
	return s.Head > max(s.Cursor(), s.Expired) && !wanted.Contains(s.Head) && s.Cursor() > 0
}

func (h *head) noteUnserved(s *index.Snapshot, now time.Time) {
	if h.state != headUnserved {
		h.state, h.stateSince = headUnserved, now
	}
	if h.unserved != s.Cursor()+1 {
		h.unserved, h.unservedSince = s.Cursor()+1, now
	}
}

// sharePoll takes another process's poll for the first of our own, where a read allows that.
// Before its first request, a process has only an archive that its key has proved before.
func (p *plan) sharePoll(s *index.Snapshot, now time.Time) {
	if age := s.Clock(now).Sub(s.PolledAt); p.lastID > 0 || age < 0 || age > oldestSharedPoll || s.Cursor() < s.Head {
		return
	}
	p.updateReads(s, now)
	for _, read := range p.reads {
		if read.SharedPoll {
			p.trust, read.state = proved, readPolled
		}
	}
}

// behind reports whether the newest page is still to be read.
func (p *plan) behind(s *index.Snapshot) bool {
	return p.head.state == headUnread && p.wanted(s).Contains(s.Head)
}

// awaitsLateRows reports whether a read should go on waiting for rows below the head.
func (h *head) awaitsLateRows(read *pendingRead, s *index.Snapshot, now time.Time) bool {
	if h.state != headUnserved || len(read.todo(s.Unread()).Within(model.Above(s.Cursor()))) == 0 {
		return false
	}
	if read.Range.To > s.Head {
		// On a busy feed the head may always be ahead, and such a read would never end.
		return now.Sub(h.stateSince) < lateRowsFor
	}
	return now.Sub(h.unservedSince) < lateRowsFor
}

// nextPoll is when the head is due, whichever process read it last.
func (p *plan) nextPoll(s *index.Snapshot, at pace) time.Time {
	every := at.pollEvery
	if p.wanted(s).Len() > 2*index.BlockSize && !at.yielding && !undeliveredRun(s) {
		every = max(every, min(pollShareWhileReading*at.interval, slowestPollForHistory))
	}
	last := p.head.polledAt
	// Any reply with an unchanged head counts as a poll, but only a poll reads the statuses near it.
	heard := s.PolledAt.Add(-s.ClockOffset)
	if near := s.OpenRanges(model.Above(s.Cursor() - nearHead)); len(near) > 0 {
		heard = sooner(heard, s.Block(index.BlockOf(near.Max())).OpenReadAt.Time().Add(-s.ClockOffset))
	}
	// While yielding, it takes a request of our own to see the allowance come back.
	if !heard.After(at.now) && !at.yielding {
		last = later(last, heard)
	}
	return last.Add(every)
}

// poll reads from just below the newest held event: that overlap proves the feed
// is still the archive's, and refreshes the open events near it for free.
func (p *plan) poll(s *index.Snapshot, at pace) (request, bool) {
	if p.requests.busy(poll) {
		return request{}, false
	}
	if p.trust != proved {
		return p.pollRequest(s), true
	}
	due := (p.role == leading || p.role == oneShot && at.yielding) && !at.now.Before(p.nextPoll(s, at))
	asked := slices.ContainsFunc(p.reads, func(read *pendingRead) bool {
		late := p.head.awaitsLateRows(read, s, at.now) && at.now.Sub(p.head.polledAt) >= lateRowsEvery
		return read.awaitsPoll() || late && (read.Urgent || !at.yielding)
	})
	catchUp := p.behind(s) && (due || !at.yielding || p.urgent()) && !p.requests.busy(newestPage)
	switch {
	case catchUp && s.Head-s.Cursor() >= index.BlockSize:
		after := s.Head - index.BlockSize + index.BlockSize/10 // leaves room for what comes meanwhile
		return request{
			purpose: newestPage, Params: Params{After: after, Limit: index.BlockSize},
			target: model.Range{From: after + 1, To: s.Head}, catchUp: !due,
		}, true
	case due || asked || catchUp:
		r := p.pollRequest(s)
		r.catchUp = catchUp && !due && !asked
		return r, true
	}
	return request{}, false
}

func (p *plan) pollRequest(s *index.Snapshot) request {
	cursor := s.Cursor()
	r := request{purpose: poll, Params: Params{After: max(cursor-1, 0), Limit: index.BlockSize}}
	oversized := p.head.state == headOversized && p.head.oversizedAfter == cursor
	if oversized {
		r.Limit = 1
	}
	switch near := s.OpenRanges(model.Above(cursor - nearHead)); {
	case p.trust == lowerHead && p.head.lower < cursor:
		r.After = max(p.head.probe(s)-1, 0)
	case len(near) > 0 && !oversized:
		r.After = near[0].From - 1
	}
	r.target = model.Above(r.After).Intersect(model.Range{From: 1, To: s.Head})
	r.target.To = min(r.target.To, r.After+min(int64(r.Limit), r.target.Len()))
	return r
}

// probe is where a feed with a lower head may show that it is another feed: at the
// newest event that both have and, every other time, at its own newest.
func (h *head) probe(s *index.Snapshot) int64 {
	if shared := s.Held.Within(model.Range{From: 1, To: h.lower}).Max(); shared > 0 && h.probes%2 == 1 {
		return shared
	}
	return h.lower
}
