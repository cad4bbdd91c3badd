// Package applytest has a feed in memory, and the checks that the tests of stores
// and handlers share.
package applytest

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

// Event is a test's own idea of an event. The reference works from this, and
// never from the envelope.
type Event struct {
	Typ      string // without ".changed"
	Subject  int64  // the property, or the booking
	First    int    // day of October 2026
	Nights   int
	Status   model.Status
	Note     string // JSON text inside the payload
	Version  string
	Alias    string
	Envelope string // replaces all of the above but the status
}

func Rates(property int64, first, nights int) Event {
	return Event{Typ: "rates", Subject: property, First: first, Nights: nights}
}

func (e Event) As(s model.Status) Event { e.Status = s; return e }

func Date(day int) string {
	return time.Date(2026, 10, day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
}

func (e Event) Entry(seq int64, day int) string {
	return fmt.Sprintf(`{"date":"%s", "base_price":%d.50,"note":"%s"}`, Date(day), seq, e.Note)
}

func (e Event) Context(seq int64) string { return fmt.Sprintf(`{"currency":"INR","rev":%d}`, seq) }

func (e Event) Data(seq int64) string {
	if e.Nights == 0 {
		return fmt.Sprintf(`{"id":%d, "rev":%d,"note":"%s"}`, e.Subject, seq, e.Note)
	}
	var entries []string
	for day := e.First; day < e.First+e.Nights; day++ {
		entries = append(entries, e.Entry(seq, day))
	}
	return fmt.Sprintf(`{"currency":"INR","dates":[%s],"rev":%d}`, strings.Join(entries, ","), seq)
}

// Feed is a Source in memory. Its rows start out unread.
type Feed struct {
	mu        sync.Mutex
	Era       string // starts every event id
	Published map[int64]model.Row
	Snap      *index.Snapshot
	Offline   bool
	OnAwait   func(seq int64)
}

var Polled = time.Date(2026, 10, 1, 12, 0, 0, 0, time.UTC)

func UnreadFeed(events ...Event) *Feed {
	f := &Feed{Era: "ev", Published: map[int64]model.Row{}, Snap: index.NewSnapshot()}
	f.Snap.Integration, f.Snap.PolledAt = model.Integration{ID: 12, Slug: "acme-pms"}, Polled
	f.Publish(events...)
	return f
}

func NewFeed(events ...Event) *Feed { return UnreadFeed().Add(events...) }

func (f *Feed) Add(events ...Event) *Feed {
	f.Publish(events...)
	f.Read(model.Everything)
	return f
}

func (f *Feed) Change(edit func(*index.Snapshot)) *Feed {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.Snap = f.Snap.With()
	edit(f.Snap)
	return f
}

// Skip moves the head past events that the archive never gets.
func (f *Feed) Skip(n int64, expired bool) *Feed {
	return f.Change(func(s *index.Snapshot) {
		if s.Head += n; expired {
			s.Expired = s.Head
		}
	})
}

func (f *Feed) Publish(events ...Event) {
	f.Change(func(s *index.Snapshot) {
		for _, e := range events {
			s.Head++
			row := model.Row{Sequence: s.Head, Status: e.Status, Envelope: []byte(f.Render(e, s.Head))}
			if e.Status == model.NoStatus {
				row.Status = model.Delivered
			}
			f.Published[s.Head] = row
		}
	})
}

func (f *Feed) Render(e Event, seq int64) string {
	if e.Envelope != "" {
		return e.Envelope
	}
	typ, property, window, version := e.Typ+".changed", fmt.Sprintf(`{"doorloom_id":%d}`, e.Subject), "null", model.Version
	switch {
	case e.Typ == "ping":
		typ, property = "ping", "null"
	case e.Typ == "booking":
		property = `{"doorloom_id":902}`
	case e.Nights > 0:
		window = fmt.Sprintf(`{"from":"%s","to":"%s"}`, Date(e.First), Date(e.First+e.Nights-1))
	}
	if e.Alias != "" && e.Typ != "ping" {
		property = strings.TrimSuffix(property, "}") + `,"external_id":"` + e.Alias + `"}`
	}
	if e.Version != "" {
		version = e.Version
	}
	return fmt.Sprintf(`{"id":"%s%d","type":"%s","version":"%s","sequence":%d,"occurred_at":"2026-10-01T15:04:11+05:30",
		"integration":{"id":%d,"slug":"acme-pms"},"property":%s,"window":%s,"data":%s}`,
		f.Era, seq, typ, version, seq, f.Snap.Integration.ID, property, window, e.Data(seq))
}

// Read indexes the rows of r, as the archive would.
func (f *Feed) Read(r model.Range) {
	f.mu.Lock()
	defer f.mu.Unlock()
	snap := f.Snap.With()
	identities := map[model.Identity]int{}
	headers := map[int64][]index.Header{}
	for _, seq := range slices.Sorted(maps.Keys(f.Published)) {
		if (!r.Contains(seq) || seq <= snap.Expired) && !snap.Held.Contains(seq) {
			continue
		}
		record := f.Published[seq].Decode()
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
	f.Snap = snap.With(blocks...)
}

func (f *Feed) Only(sequences ...int64) *index.Selection {
	return new(f.Snapshot().Only(Set(sequences...)))
}

func Set(sequences ...int64) (s model.Ranges) {
	for _, seq := range sequences {
		s = s.Plus(model.Range{From: seq, To: seq})
	}
	return s
}

func (f *Feed) Snapshot() *index.Snapshot {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.Snap
}

// Await reads three events, so that a run has to come back for more.
func (f *Feed) Await(ctx context.Context, seq int64) (*index.Snapshot, error) {
	if f.OnAwait != nil {
		f.OnAwait(seq)
	}
	if !f.Offline {
		f.Read(model.Range{From: seq, To: seq + 2})
	}
	return f.Snapshot(), ctx.Err()
}

func (f *Feed) Rows(block int64) ([]model.Row, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	rows := make([]model.Row, 0, index.BlockSize)
	for seq := index.BlockRange(block).From; seq <= index.BlockRange(block).To; seq++ {
		if row, ok := f.Published[seq]; ok {
			rows = append(rows, row)
		}
	}
	return rows, nil
}

func (f *Feed) Envelopes(int64, *index.Envelopes) error { panic("targets read rows") }
