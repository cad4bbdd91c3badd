package target

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"loomwatch/model"
	"loomwatch/model/index"
)

// event is a test's own idea of an event. The reference works from this, and
// never from the envelope.
type event struct {
	typ      string // without ".changed"
	subject  int64  // the property, or the booking
	first    int    // day of October 2026
	nights   int
	status   model.Status
	note     string // JSON text inside the payload
	version  string
	envelope string // replaces all of the above but the status
}

func rates(property int64, first, nights int) event {
	return event{typ: "rates", subject: property, first: first, nights: nights}
}

func (e event) as(s model.Status) event { e.status = s; return e }

func date(day int) string {
	return time.Date(2026, 10, day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
}

func (e event) entry(seq int64, day int) string {
	return fmt.Sprintf(`{"date":"%s", "base_price":%d.50,"note":"%s"}`, date(day), seq, e.note)
}

func (e event) context(seq int64) string { return fmt.Sprintf(`{"currency":"INR","rev":%d}`, seq) }

func (e event) data(seq int64) string {
	if e.nights == 0 {
		return fmt.Sprintf(`{"id":%d, "rev":%d,"note":"%s"}`, e.subject, seq, e.note)
	}
	var entries []string
	for day := e.first; day < e.first+e.nights; day++ {
		entries = append(entries, e.entry(seq, day))
	}
	return fmt.Sprintf(`{"currency":"INR","dates":[%s],"rev":%d}`, strings.Join(entries, ","), seq)
}

// feed is a Source in memory. Its rows start out unread.
type feed struct {
	mu      sync.Mutex
	era     string // starts every event id
	rows    map[int64]model.Row
	snap    *index.Snapshot
	offline bool
	onAwait func(seq int64)
}

var polled = time.Date(2026, 10, 1, 12, 0, 0, 0, time.UTC)

func unreadFeed(events ...event) *feed {
	f := &feed{era: "ev", rows: map[int64]model.Row{}, snap: index.NewSnapshot()}
	f.snap.Integration, f.snap.PolledAt = model.Integration{ID: 12, Slug: "acme-pms"}, polled
	f.publish(events...)
	return f
}

func newFeed(events ...event) *feed { return unreadFeed().add(events...) }

func (f *feed) add(events ...event) *feed {
	f.publish(events...)
	f.read(model.Everything)
	return f
}

func (f *feed) change(edit func(*index.Snapshot)) *feed {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.snap = f.snap.With()
	edit(f.snap)
	return f
}

// skip moves the head past events that the archive never gets.
func (f *feed) skip(n int64, expired bool) *feed {
	return f.change(func(s *index.Snapshot) {
		if s.Head += n; expired {
			s.Expired = s.Head
		}
	})
}

func (f *feed) publish(events ...event) {
	f.change(func(s *index.Snapshot) {
		for _, e := range events {
			s.Head++
			row := model.Row{Sequence: s.Head, Status: e.status, Envelope: []byte(f.render(e, s.Head))}
			if e.status == model.NoStatus {
				row.Status = model.Delivered
			}
			f.rows[s.Head] = row
		}
	})
}

func (f *feed) render(e event, seq int64) string {
	if e.envelope != "" {
		return e.envelope
	}
	typ, property, window, version := e.typ+".changed", fmt.Sprintf(`{"doorloom_id":%d}`, e.subject), "null", model.Version
	switch {
	case e.typ == "ping":
		typ, property = "ping", "null"
	case e.typ == "booking":
		property = `{"doorloom_id":902}`
	case e.nights > 0:
		window = fmt.Sprintf(`{"from":"%s","to":"%s"}`, date(e.first), date(e.first+e.nights-1))
	}
	if e.version != "" {
		version = e.version
	}
	return fmt.Sprintf(`{"id":"%s%d","type":"%s","version":"%s","sequence":%d,"occurred_at":"2026-10-01T15:04:11+05:30",
		"integration":{"id":%d,"slug":"acme-pms"},"property":%s,"window":%s,"data":%s}`,
		f.era, seq, typ, version, seq, f.snap.Integration.ID, property, window, e.data(seq))
}

// read indexes the rows of r, as the archive would.
func (f *feed) read(r model.Range) {
	f.mu.Lock()
	defer f.mu.Unlock()
	snap := f.snap.With()
	identities := map[model.Identity]int{}
	headers := map[int64][]index.Header{}
	for _, seq := range slices.Sorted(maps.Keys(f.rows)) {
		if !r.Contains(seq) && !snap.Held.Contains(seq) {
			continue
		}
		record := f.rows[seq].Decode()
		if identities[record.Event.Identity] == 0 {
			identities[record.Event.Identity] = len(snap.Identities)
			snap.Identities = append(slices.Clip(snap.Identities), record.Event.Identity)
		}
		number := index.BlockOf(seq)
		headers[number] = append(headers[number], index.NewHeader(&record, uint32(identities[record.Event.Identity])))
	}
	var blocks []*index.Block
	for _, number := range slices.Sorted(maps.Keys(headers)) {
		blocks = append(blocks, index.NewBlock(number, headers[number], nil))
	}
	f.snap = snap.With(blocks...)
}

func (f *feed) only(sequences ...int64) *index.Selection {
	return new(f.Snapshot().Only(set(sequences...)))
}

func set(sequences ...int64) (s model.Ranges) {
	for _, seq := range sequences {
		s = s.Plus(model.Range{From: seq, To: seq})
	}
	return s
}

func (f *feed) Snapshot() *index.Snapshot {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.snap
}

// Await reads three events, so that a run has to come back for more.
func (f *feed) Await(ctx context.Context, seq int64) (*index.Snapshot, error) {
	if f.onAwait != nil {
		f.onAwait(seq)
	}
	if !f.offline {
		f.read(model.Range{From: seq, To: seq + 2})
	}
	return f.Snapshot(), ctx.Err()
}

func (f *feed) Rows(block int64) ([]model.Row, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	rows := make([]model.Row, 0, index.BlockSize)
	for seq := index.BlockRange(block).From; seq <= index.BlockRange(block).To; seq++ {
		if row, ok := f.rows[seq]; ok {
			rows = append(rows, row)
		}
	}
	return rows, nil
}

func (f *feed) Envelopes(int64, *index.Envelopes) error { panic("targets read rows") }
