package feed

import (
	"context"
	"errors"
	"slices"
	"time"

	"loomwatch/feed/archive"
	"loomwatch/model"
)

const openingRows = 3

// reply is the outcome of a request.
type reply struct {
	request
	quota      Quota
	err        *Error
	crowdedOut bool // it was larger than its room, and says nothing but its quota

	page        *archive.Page
	size        int
	head        int64
	first       int64             // the lowest row; 0 when there is none
	newest      model.Stamp       // the latest occurred_at
	opening     model.Stamp       // the latest of the first few rows, since any one may be misdated
	integration model.Integration // zero when no row names one
	undelivered bool              // it has many rows, and no delivery among them
	covered     model.Range       // what the server has now said all it has about
}

// fetch does all of a request's work that needs no state.
func (f *Follower) fetch(ctx context.Context, req request, into *archive.Archive) reply {
	r := reply{request: req}
	page, quota, err := f.client.Events(ctx, req.Params, req.room)
	r.quota, r.size = quota, page.Size
	switch {
	case err != nil && errors.Is(err, errNoRoom):
		r.crowdedOut = true
		return r
	case err != nil:
		r.err = err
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
		r.newest = max(r.newest, records[i].Event.At)
		if i < openingRows {
			r.opening = r.newest
		}
		// One odd row must not make the page look like another integration's.
		named := records[i].Event.Integration
		if named.ID != 0 && (r.integration.ID == 0 || named.ID == req.snapshot.Integration.ID) {
			r.integration = named
		}
	}
	delivered := func(record model.Record) bool { return record.Status == model.Delivered }
	r.undelivered = len(records) >= outageRun && !slices.ContainsFunc(records, delivered)
	r.covered = model.Above(req.After).Intersect(model.Range{From: 1, To: r.head})
	if page.HasMore {
		r.covered.To = min(r.covered.To, reach(page))
	}
	f.client.cores.run(func() { r.page = into.Prepare(records) })
	r.page.Dated, r.page.ClockOffset = !r.quota.Date.IsZero(), offset
	r.page.ReadAt, r.page.Head, r.page.RetentionDays = readAt, r.head, page.RetentionDays
	return r
}
