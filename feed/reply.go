package feed

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"loomwatch/feed/archive"
	"loomwatch/model"
)

// A feed that is reset or changes its integration more often than this is a broken
// server, and must not fill the disk with new archives.
const resetsApart = 10 * time.Second

// reply is the outcome of a request.
type reply struct {
	request
	quota Quota
	err   *Error

	page        *archive.Page
	head        int64
	first       int64             // the lowest row; 0 when there is none
	integration model.Integration // zero when no row names one
	covered     model.Range       // what the server has now said all it has about
}

// fetch does all of a request's work that needs no state.
func (f *Follower) fetch(ctx context.Context, req request, into *archive.Archive) reply {
	r := reply{request: req}
	var page model.Page
	if page, r.quota, r.err = f.client.Events(ctx, req.Params); r.err != nil {
		return r
	}
	records := page.Records
	if archive.Sort(records) {
		records = slices.CompactFunc(records, func(a, b model.Record) bool { return a.Sequence == b.Sequence })
	}
	r.head = page.Head
	readAt, offset := serverTime(req.snapshot.ClockOffset, r.quota.Date, req.began, time.Now())
	for i := range records {
		records[i].MarkRead(readAt)
		r.first, r.head = records[0].Sequence, max(r.head, records[i].Sequence)
		// One odd row must not make the page look like another integration's.
		named := records[i].Event.Integration
		if named.ID != 0 && (r.integration.ID == 0 || named.ID == req.snapshot.Integration.ID) {
			r.integration = named
		}
	}
	r.covered = model.Above(req.After).Intersect(model.Range{From: 1, To: r.head})
	if page.HasMore {
		r.covered.To = min(r.covered.To, reach(page))
	}
	r.page = into.Prepare(records)
	r.page.ReadAt, r.page.Integration = readAt, r.integration
	r.page.Dated, r.page.ClockOffset = !r.quota.Date.IsZero(), offset
	// Only a poll moves the head: it brings the events up to it as well.
	r.page.Poll, r.page.Head, r.page.RetentionDays = req.purpose == poll, r.head, page.RetentionDays
	return r
}

// absorb merges the good replies of a batch in one transaction.
func (f *Follower) absorb(batch []reply, now time.Time) {
	var good []reply
	for _, r := range batch {
		f.inFlight--
		f.budget.observe(r.quota, r.err, r.began, now)
		if !f.plan.land(r.request) {
			continue
		}
		if r.err != nil {
			f.rejected(r, now)
			continue
		}
		before := f.home.archive
		belongs := f.belongs(r, now)
		if f.home.archive != before || !belongs {
			good = nil // whatever came just before is suspect too
		}
		if belongs {
			good = append(good, r)
		}
	}
	if len(good) == 0 {
		return
	}
	pages := make([]*archive.Page, len(good))
	for i, r := range good {
		r.page.Expired, r.page.Floor = f.plan.floorFrom(r, f.home.archive.Snapshot())
		pages[i] = r.page
	}
	switch err := f.home.archive.Merge(pages...); {
	case errors.Is(err, archive.ErrOtherFeed):
		f.leave(good[0], now, err)
	case err != nil:
		f.plan.doubt()
		f.fail(good[0].began, now, model.Storage, err)
	default:
		for _, r := range good {
			f.succeed(r.request)
			f.plan.learn(r, f.home.archive.Snapshot(), now)
		}
	}
}

func (f *Follower) rejected(r reply, now time.Time) {
	if errors.Is(r.err, model.ErrLimit) && f.plan.narrow(r.request) {
		if r.Limit == 1 {
			f.link.Notice = fmt.Sprintf("An event after %d was refused and stays unread: %s.", r.After, r.err)
		}
		return
	}
	f.postpone(r, now, r.err.Trouble, r.err)
	switch r.err.Trouble {
	case model.KeyRejected:
		f.plan.doubt() // the next key may be another integration's
	case model.RateLimited:
		if err := f.home.archive.Block(f.budget.blockedUntil); err != nil {
			f.fail(r.began, now, model.Storage, err)
		}
	default:
	}
}

// postpone backs off, and lets other requests go ahead of this one for a while.
func (f *Follower) postpone(r reply, now time.Time, trouble model.Trouble, err error) {
	f.fail(r.began, now, trouble, err)
	f.plan.rest(r.request, now.Add(f.budget.pace(now, 0).pollEvery))
}

// belongs reports whether a reply is from the feed that the archive holds. If
// it is not, the follower moves to the right archive.
func (f *Follower) belongs(r reply, now time.Time) bool {
	foreign := r.integration.ID != 0 && r.integration.ID != f.home.name.Integration
	behind := r.head < r.snapshot.Cursor()
	switch {
	case r.purpose != poll:
		if foreign && f.home.name.Integration != 0 || behind {
			f.plan.doubt()
			f.postpone(r, now, model.Unreachable, fmt.Errorf("the page after %d has another integration or a lower head than the last poll", r.After))
		}
		return f.plan.verified
	case foreign:
		if now.Sub(f.enteredAt) < resetsApart {
			f.fail(r.began, now, model.Unreachable, errors.New("the feed keeps changing its integration"))
			f.plan.doubt()
			return false
		}
		notice, err := f.home.enter(r.integration, r.head)
		if err != nil {
			f.plan.doubt()
			f.fail(r.began, now, model.Storage, err)
			return false
		}
		f.link.Notice, f.enteredAt = notice, now
		f.plan.restart()
		f.plan.polledAt = r.began
		// An archive with events needs a poll that overlaps them first.
		f.plan.verified = f.home.archive.Snapshot().Cursor() == 0
		return f.plan.verified
	case behind:
		err := fmt.Errorf("the feed's head is %d, below event %d in the archive", r.head, r.snapshot.Cursor())
		if f.plan.doubt(); f.plan.wasBehind {
			f.leave(r, now, err)
		} else {
			f.plan.wasBehind = true
			f.fail(r.began, now, model.Unreachable, err)
			f.retryAt = now.Add(fastestPoll)
		}
		return false
	}
	f.plan.verified, f.plan.wasBehind = true, false
	return true
}

func (f *Follower) leave(r reply, now time.Time, why error) {
	f.plan.doubt()
	if now.Sub(f.leftAt) < resetsApart {
		f.fail(r.began, now, model.Unreachable, why)
		return
	}
	if err := f.home.leave(); err != nil {
		f.fail(r.began, now, model.Storage, err)
		return
	}
	f.leftAt, f.enteredAt = now, time.Time{}
	f.plan.restart()
}
