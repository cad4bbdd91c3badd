package sim

import (
	"fmt"
	"net/http"
	"sync"
	"time"
)

// reply is an answer ready to send, over a socket or in process.
type reply struct {
	status int
	header http.Header
	body   phpJSON
	fault  Fault
	delay  time.Duration
	page   page
}

// page is what the lock must be held to read. Copying its envelopes into the
// body, which is most of the work, happens afterwards.
type page struct {
	ready         bool
	rows          []pageRow
	after, latest int64
	hasMore       bool
	retentionDays int
}

type pageRow struct {
	seq         int64
	status      string
	deliveredAt instant // never, unless delivered
	envelope    []byte
}

var replies = sync.Pool{New: func() any { return new(reply) }}

func newReply() *reply {
	r := replies.Get().(*reply)
	r.status = http.StatusOK
	r.header = http.Header{"Content-Type": {"application/json"}, "Cache-Control": {"no-cache, private"}}
	return r
}

// release keeps the buffers for another reply.
func (r *reply) release() {
	clear(r.page.rows)
	*r = reply{body: phpJSON{r.body.b[:0]}, page: page{rows: r.page.rows[:0]}}
	replies.Put(r)
}

func (p *page) fill(l *ledger, q query) {
	l.scan(q, func(seq int64, e *entry) bool {
		if seq > p.latest {
			return false
		}
		if len(p.rows) == q.limit {
			p.hasMore = true
			return false
		}
		row := pageRow{seq, l.statusNames[e.status], never, l.envelope(e)}
		if e.status == delivered {
			row.deliveredAt = e.deliveredAt
		}
		p.rows = append(p.rows, row)
		return true
	})
}

func (r *reply) writePage() {
	j, p := &r.body, &r.page
	next := p.after
	j.raw(`{"success":true,"message":"OK","data":[`)
	for i, row := range p.rows {
		j.comma(i).int(`{"sequence":`, row.seq).string(`,"status":`, row.status)
		if row.deliveredAt == never {
			j.raw(`,"delivered_at":null`)
		} else {
			j.time(`,"delivered_at":`, row.deliveredAt)
		}
		j.b = append(j.raw(`,"event":`).b, row.envelope...)
		j.raw(`}`)
		next = row.seq
	}
	j.int(`],"cursor":{"after_sequence":`, p.after).int(`,"next_after_sequence":`, next).
		bool(`,"has_more":`, p.hasMore).int(`,"latest_sequence":`, p.latest).
		int(`,"retention_days":`, int64(p.retentionDays)).raw(`}}`)
}

// writeError guesses at the body's shape: Doorloom names only the codes and the
// errors bag.
func (r *reply) writeError(status int, code, message string, problems ...problem) {
	r.status = status
	j := r.body.string(`{"success":false,"message":`, message).string(`,"code":`, code)
	if len(problems) > 0 {
		j.raw(`,"errors":{`)
		for i, p := range problems {
			j.comma(i).string(``, p.field).string(`:[`, p.message).raw(`]`)
		}
		j.raw(`}`)
	}
	j.raw(`}`)
}

// writeHTML speaks for a gateway, which knows nothing of the application's headers.
func (r *reply) writeHTML(status int, title string) {
	r.status = status
	r.header = http.Header{"Content-Type": {"text/html; charset=UTF-8"}}
	r.body.b = fmt.Appendf(r.body.b, "<!DOCTYPE html>\n<html><head><title>%s</title></head><body><h1>%[1]s</h1></body></html>\n", title)
}
