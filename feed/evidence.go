package feed

import (
	"time"

	"loomwatch/feed/archive"
	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/model/index"
)

const (
	// occurred_at may run against the sequence by this much.
	disorder = 5 * time.Minute
	// A head that falls, but not below an event held, is believed after this long.
	// The higher one may have been the mistake.
	lowerHeadFor = time.Minute
	// No disorder makes the events after a gap this much older than those before it.
	farOlder = 24 * time.Hour
)

// evidence is what a reply shows about whose feed it is.
type evidence uint8

const (
	noEvidence evidence = iota // it overlaps nothing held
	sameFeed                   // it has a held event
	otherFeed                  // it has another event at a held sequence, or is another integration's
	endsEarly                  // its head is lower, and nothing else is amiss
	unprovable                 // it asked for the newest event held, which is no longer served
	misplaced                  // it names another integration, and was not asked where that would be proof
)

// weigh sets a reply against the archive that its request was made for.
func weigh(a *archive.Archive, r reply) (evidence, error) {
	likeness, err := a.Compare(r.page)
	s := r.snapshot
	named := r.integration.ID != 0 && r.integration.ID != s.Integration.ID
	foreign := named && likeness == archive.NoOverlap // beside a held event, it is only an odd row
	atCursor := r.purpose == poll || r.purpose == check
	switch {
	case err != nil:
		return noEvidence, err
	case likeness == archive.OtherEvent || foreign && atCursor || named && s.Integration.ID == 0:
		return otherFeed, nil
	case r.head < s.Cursor() && likeness == archive.NoOverlap && tooNew(s, r):
		return otherFeed, nil
	case r.head < s.Cursor() || r.head < s.Head && r.page.ReadAt.Sub(s.PolledAt).Abs() < lowerHeadFor:
		return endsEarly, nil
	case likeness == archive.SameEvent || s.Cursor() == 0:
		return sameFeed, nil
	case foreign:
		return misplaced, nil
	case atCursor && r.first > s.Cursor() && tooOld(s, r):
		return otherFeed, nil
	case atCursor && r.covered.Contains(s.Cursor()):
		return unprovable, nil
	}
	return noEvidence, nil
}

// tooNew reports whether a feed that ends below the archive, and has no sequence in
// common with it, serves what no lagging copy could: an event that the archive saw
// expire as its newest, or one that came after those held above it.
func tooNew(s *index.Snapshot, r reply) bool {
	if r.first == 0 {
		return false
	}
	limit := s.PolledAt
	for above := range s.Entries(model.Above(r.head)) {
		if above.At != 0 {
			limit = sooner(limit, above.At.Time())
			break
		}
	}
	return r.head <= s.Expired || r.newest != 0 && r.newest.Time().Sub(limit) > disorder
}

// tooOld reports whether a feed that starts above the archive has events from long
// before the newest one held, as the same feed after a gap could not.
func tooOld(s *index.Snapshot, r reply) bool {
	newest := health.LastEventTime(s, model.StampOf(s.PolledAt))
	return r.opening != 0 && r.opening.Until(newest) > farOlder
}
