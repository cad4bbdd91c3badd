package feed

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"loomwatch/feed/archive"
	"loomwatch/model"
	"loomwatch/model/index"
)

// A search that has tried more archives than this goes on at the pace of failures.
const quickTrials = 8

// absorb merges the replies of a batch that prove to be the archive's, with those
// that they confirm, in one transaction.
func (f *Follower) absorb(batch []reply, now time.Time) {
	for _, r := range batch {
		f.inFlight--
		f.budget.observe(r.quota, r.err, r.began, now)
		f.room.observe(r)
		if r.crowdedOut {
			f.plan.complete(r.request) // with nothing learnt, so it is chosen again
		}
	}
	// Errors come first: one may make the plan forget the other requests.
	for _, r := range batch {
		if r.err == nil {
			continue
		}
		if current := f.plan.complete(r.request); current {
			f.rejected(r, now)
		}
	}
	var pages []reply
	for _, r := range batch {
		if current := f.plan.complete(r.request); current {
			pages = append(pages, r)
		}
	}
	for len(pages) > 0 {
		f.merge(f.sift(pages, now), now)
		pages = f.plan.overlapping(f.selector.reading)
	}
}

// sift returns the replies that may be merged, and holds those that must be confirmed.
// One that speaks against the archive's feed casts doubt on all the others.
func (f *Follower) sift(replies []reply, now time.Time) (good []reply) {
	for _, r := range replies {
		found, err := weigh(f.selector.reading, r)
		switch refusal := f.admit(r, found); {
		case err != nil:
			f.plan.markUnproved()
			f.fail(r.began, now, model.Storage, err)
			return nil
		case refusal != nil:
			f.plan.markUnproved()
			f.fail(r.began, now, model.WrongKey, refusal)
			return nil
		case found == endsEarly:
			f.waitForHead(r, now)
			return nil
		case found == otherFeed, found == unprovable && (f.selector.onTrial() || r.first > r.snapshot.Cursor()):
			return f.search(r, found, now)
		case f.plan.probing() && !r.covered.Contains(r.snapshot.Cursor()) && r.snapshot.Cursor() > 0:
			// The head is back, but this was not a read of the newest event held.
			f.plan.markUnproved()
			f.retryAt = now.Add(firstBackOff)
			return nil
		case found == misplaced, !f.plan.verified() && found == noEvidence:
			f.plan.markUnproved()
			f.postpone(r, now, model.Unreachable, fmt.Errorf("the page after %d does not agree with the last poll", r.After))
			return nil
		case found == noEvidence:
			f.plan.hold(r, now)
		default:
			good = append(append(good, f.confirm(r, now)...), r)
		}
	}
	return good
}

// admit asks about a reply that would lead to another archive, or pass an empty feed as the key's own.
func (f *Follower) admit(r reply, found evidence) error {
	blank := f.selector.reading == f.selector.blank
	if r.integration.ID != 0 && (blank || found == otherFeed) || blank && r.head == 0 {
		return f.options.Admit(r.integration)
	}
	return nil
}

func (f *Follower) confirm(witness reply, now time.Time) []reply {
	confirmed, dropped := f.plan.confirmedBy(witness)
	for _, r := range dropped {
		f.plan.postpone(r.request, now.Add(f.budget.pace(now).pollEvery))
	}
	if len(dropped) > 0 {
		f.fail(now, now, model.Unreachable, fmt.Errorf("the feed's head fell from %d to %d", dropped[0].head, witness.head))
	}
	return confirmed
}

// waitForHead deals with a head below the archive's. That proves nothing, since a
// replica may lag: the next polls look for an event that settles it.
func (f *Follower) waitForHead(r reply, now time.Time) {
	if news := f.plan.markLowerHead(r.head); news && r.purpose == poll {
		return
	}
	f.postpone(r, now, model.Unreachable, fmt.Errorf("the feed's head is %s and was %s before: waiting for it to catch up, "+
		"or for an event that shows a reset", model.Sequence(r.head), model.Sequence(r.snapshot.Head)))
	if f.selector.onTrial() {
		f.search(r, endsEarly, now) // another archive may be the feed's
	}
}

// search moves to the next archive that may hold the feed, and returns the reply if it belongs there.
func (f *Follower) search(r reply, found evidence, now time.Time) []reply {
	before := f.selector.reading
	belongs, err := f.selector.consider(r, found, now)
	switch {
	case f.selector.reading != before:
		f.plan.restart()
	case found != endsEarly:
		f.plan.markUnproved()
	}
	switch {
	case errors.Is(err, errKeepsChanging):
		f.fail(r.began, now, model.Unreachable, err)
	case err != nil:
		f.fail(r.began, now, model.Storage, err)
	case belongs:
		return []reply{r}
	case f.selector.trials() > quickTrials && found != endsEarly:
		f.fail(r.began, now, model.Unreachable, errKeepsChanging)
	}
	return nil
}

func (f *Follower) merge(good []reply, now time.Time) {
	if len(good) == 0 {
		return
	}
	a := f.selector.reading
	claim, err := f.selector.claim(good[0].page.ReadAt)
	good[0].page.Claim = claim
	pages := make([]*archive.Page, len(good))
	for i, r := range good {
		pages[i] = f.annotate(r, a.Snapshot(), now)
	}
	if err == nil {
		err = a.Merge(pages...)
	}
	if err == nil && claim != nil {
		var notice model.Notice
		notice, err = f.selector.settle(claim, good[0].head, now)
		f.link.Notice = cmp.Or(notice, f.link.Notice)
	}
	switch {
	case errors.Is(err, archive.ErrClaimed):
		f.plan.restart()
		if err := f.selector.abandonTrial(); err != nil {
			f.fail(good[0].began, now, model.Storage, err)
		}
	case errors.Is(err, archive.ErrOtherFeed):
		// Another process has stored the other event just now. The next poll meets it.
		f.plan.markUnproved()
		f.postpone(good[0], now, model.Unreachable, err)
	case err != nil:
		f.plan.markUnproved()
		f.fail(good[0].began, now, model.Storage, err)
	default:
		for _, r := range good {
			f.succeed(r.request)
			f.plan.learn(r, a.Snapshot(), now)
		}
	}
}

// annotate says what a reply's page is to store besides its events.
func (f *Follower) annotate(r reply, s *index.Snapshot, now time.Time) *archive.Page {
	p := r.page
	if r.integration.ID == s.Integration.ID {
		p.Integration = r.integration
	}
	// Only a poll moves the head, since it brings the events up to it as well. But any
	// reply that finds the head where it was is as good as a poll.
	p.Poll = r.purpose == poll || p.Claim != nil || r.head == s.Head
	p.Expired, p.Floor = f.plan.floorFrom(r, s)
	if f.options.Follow {
		holes := f.plan.holes()
		lease := archive.Lease{Holder: f.id, RenewedAt: p.ReadAt, Holes: holes[max(len(holes)-mostSharedHoles, 0):]}
		p.Renewal = &archive.Renewal{Lease: lease, Term: f.leaseTerm(now)}
	}
	return p
}

// Every write stores the lease, so it names only this many of the newest holes.
const mostSharedHoles = 100

func (f *Follower) rejected(r reply, now time.Time) {
	if errors.Is(r.err, model.ErrLimit) {
		if narrowed := f.plan.narrow(r.request); narrowed {
			if r.Limit == 1 {
				f.link.Notice = model.Notice{Text: fmt.Sprintf("An event after %d was refused and stays unread: %s.", r.After, r.err)}
			}
			return
		}
	}
	f.postpone(r, now, r.err.Trouble, r.err)
	if r.err.Trouble == model.KeyRejected {
		f.plan.markUnproved()
	}
}

// postpone backs off, and lets other requests go ahead of this one for a while.
func (f *Follower) postpone(r reply, now time.Time, trouble model.ErrorKind, err error) {
	f.fail(r.began, now, trouble, err)
	f.plan.postpone(r.request, now.Add(f.budget.pace(now).pollEvery))
}
