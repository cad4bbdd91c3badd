package archive

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"loomwatch/model"
	"loomwatch/model/index"
)

// ErrOtherFeed means that a page gives a held sequence to a different event.
var ErrOtherFeed = errors.New("two different events have one sequence")

// Page is what one reply, or one batch of a saved file, adds to the archive.
type Page struct {
	ReadAt        time.Time // when the request began, on Doorloom's clock
	Dated         bool      // ClockOffset is to be stored
	ClockOffset   time.Duration
	Poll          bool // Head and RetentionDays are to be stored
	Head          int64
	RetentionDays int
	Floor         bool // Expired is to be stored
	Expired       int64
	Integration   model.Integration // stored if it has an id
	Claim         *Claim            // made before anything is stored
	Renewal       *Renewal

	blocks []incoming
}

// incoming is a page's records of one block, in sequence order.
type incoming struct {
	number  int64
	records []model.Record
	packed  packed // set when the block is expected to be new
}

// Prepare sorts records into blocks and compresses those that are new.
// That is most of a merge's work, and it needs no lock.
func (a *Archive) Prepare(records []model.Record) *Page {
	s := a.Snapshot()
	Sort(records)
	p := new(Page)
	for len(records) > 0 {
		in := incoming{number: index.BlockOf(records[0].Sequence)}
		n := 1
		for n < len(records) && index.BlockOf(records[n].Sequence) == in.number {
			n++
		}
		in.records, records = records[:n], records[n:]
		if s.Block(in.number) == nil && ascending(in.records) {
			rows := make([]model.Row, n)
			for i := range rows {
				rows[i] = in.records[i].Row
			}
			in.packed = a.packRows(rows)
		}
		p.blocks = append(p.blocks, in)
	}
	return p
}

// Sort puts records in sequence order, keeping duplicates in theirs. It reports
// whether they were out of order or had a sequence twice.
func Sort(records []model.Record) (disordered bool) {
	disordered = !ascending(records)
	if disordered {
		slices.SortStableFunc(records, func(a, b model.Record) int { return cmp.Compare(a.Sequence, b.Sequence) })
	}
	return disordered
}

// ascending reports whether the records are in order with no sequence twice.
func ascending(records []model.Record) bool {
	for i := 1; i < len(records); i++ {
		if records[i-1].Sequence >= records[i].Sequence {
			return false
		}
	}
	return true
}

// Merge stores pages in one transaction: all of them or none. Merging a page
// again changes nothing.
func (a *Archive) Merge(pages ...*Page) error {
	return a.write(func(w *writer) error {
		for _, p := range pages {
			if p.Claim != nil {
				if err := w.claim(*p.Claim); err != nil {
					return err
				}
			}
			for _, in := range p.blocks {
				if err := w.merge(in); err != nil {
					return err
				}
			}
			w.state.note(p)
		}
		return nil
	})
}

func (s *state) note(p *Page) {
	if p.Integration.ID != 0 {
		s.Integration = p.Integration
	}
	if s.Saved {
		s.Head = max(s.Head, p.Head)
	}
	if p.Renewal != nil {
		s.renew(*p.Renewal)
	}
	if n := len(p.blocks); n > 0 {
		records := p.blocks[n-1].records
		if last := &records[len(records)-1]; last.Sequence > s.Newest.Sequence && len(last.Event.ID) <= longestLandmark {
			s.Newest = landmark{last.Sequence, last.Event.ID}
		}
	}
	if p.Dated && p.ClockOffset.Milliseconds() != s.ClockOffsetMS {
		// A clock that was set back must not make the next reads look older than the last.
		s.ClockOffsetMS = p.ClockOffset.Milliseconds()
		s.PolledAt, s.FloorReadAt = notAfter(s.PolledAt, p.ReadAt), notAfter(s.FloorReadAt, p.ReadAt)
	}
	if p.Poll && model.Later(p.ReadAt, s.PolledAt) {
		if s.PolledAt.IsZero() {
			s.FirstHead = p.Head
		}
		s.Head, s.PolledAt, s.RetentionDays = p.Head, p.ReadAt, p.RetentionDays
	}
	if p.Floor && model.Later(p.ReadAt, s.FloorReadAt) {
		s.Expired, s.FloorReadAt = p.Expired, p.ReadAt
	}
}

func notAfter(t, limit time.Time) time.Time {
	if t.After(limit) {
		return limit
	}
	return t
}

// merge brings one block up to date with a page's records.
//
// Say the block holds 201 (delivered) and 202 (pending), 203 was pruned,
// and the page has 201 (failed, from a slow reply), 202 (delivered), 203 and 204. 201
// must be the held event, or the page is another feed's; its final status stays. 202
// takes the new status and keeps its stored bytes. 203 is left out for good, and 204
// is inserted. Only because of 204 are the envelopes packed again, besides the statuses.
func (w *writer) merge(in incoming) error {
	held := w.block(in.number)
	pruned := w.state.Pruned.Within(index.BlockRange(in.number))
	if held == nil && in.packed.envelopes != nil && len(pruned) == 0 {
		return w.put(in.number, in.packed, in.records, nil)
	}
	rows, err := w.readRows(w.tx, in.number)
	if err != nil {
		return err
	}
	before := len(rows)
	var changed []model.Record
	for _, r := range in.records {
		i, found := slices.BinarySearchFunc(rows, r.Sequence, func(row model.Row, seq int64) int {
			return cmp.Compare(row.Sequence, seq)
		})
		switch {
		case pruned.Contains(r.Sequence):
			continue
		case !found:
			rows = slices.Insert(rows, i, r.Row)
		default:
			if r, err = withHeldBytes(r, rows[i]); err != nil {
				return err
			}
			if !r.HasNewerStatus(rows[i]) {
				continue
			}
			rows[i] = r.Row
		}
		if n := len(changed); n > 0 && changed[n-1].Sequence == r.Sequence {
			changed = changed[:n-1]
		}
		changed = append(changed, r)
	}
	if len(changed) == 0 {
		return nil
	}
	p := packed{statuses: w.packStatuses(rows)}
	if len(rows) > before {
		p.envelopes = w.packEnvelopes(rows)
	}
	return w.put(in.number, p, changed, held)
}

// withHeldBytes checks that r is the held event, and keeps the bytes first stored.
func withHeldBytes(r model.Record, held model.Row) (model.Record, error) {
	if bytes.Equal(r.Envelope, held.Envelope) {
		return r, nil
	}
	event := model.Decode(held.Envelope)
	if likeness(event, r.Event) == OtherEvent {
		return r, fmt.Errorf("%w: %d was %.40q and is now %.40q", ErrOtherFeed, r.Sequence, event.ID, r.Event.ID)
	}
	r.Envelope, r.Event = held.Envelope, event
	return r, nil
}
