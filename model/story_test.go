package model

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pgregory.net/rapid"
)

// start is when every story begins: a few days before a leap day.
var start = time.Date(2028, 2, 24, 15, 0, 0, 0, Kolkata)

func after(seconds int) time.Time { return start.Add(time.Duration(seconds) * time.Second) }
func stamp(seconds int) Stamp     { return StampOf(after(seconds)) }

func night(date string) Night { return NightOf(must(time.Parse(time.DateOnly, date))) }

func nights(first, last string) Span { return Between(night(first), night(last)) }

// told is one event of a story. The reference implementations read these, and
// never a header, so they check the decoder and the index too.
type told struct {
	seq       int64
	kind      Type
	property  int64
	alias     string
	nights    Span
	booking   int
	cancelled bool
	price     int
	at, delay int // seconds
	status    Status
}

func (e told) envelope() []byte {
	property, window, data := "null", "null", fmt.Sprintf(`{"price":%d}`, e.price)
	if e.kind != Ping {
		property = fmt.Sprintf(`{"doorloom_id":%d,"external_id":%q,"master_property_id":902}`, e.property, e.alias)
	}
	if e.kind.Windowed() {
		var dates []string
		for n := e.nights.First; n < e.nights.End(); n++ {
			dates = append(dates, fmt.Sprintf(`{"date":"%s","price":%d}`, n, e.price))
		}
		window = fmt.Sprintf(`{"from":"%s","to":"%s"}`, e.nights.First, e.nights.Last())
		data = `{"currency":"INR","dates":[` + strings.Join(dates, ",") + `]}`
	}
	if e.kind == Booking {
		status := "confirmed"
		if e.cancelled {
			status = "cancelled"
		}
		data = fmt.Sprintf(`{"id":%d,"status":%q,"check_in":"%s","check_out":"%s","price":%d}`, e.booking, status, e.nights.First, e.nights.End(), e.price)
	}
	return fmt.Appendf(nil, `{"id":"E%d","type":%q,"version":"2026-09","sequence":%[1]d,"occurred_at":%[3]q,"property":%s,"window":%s,"data":%s}`,
		e.seq, e.kind, after(e.at).Format(time.RFC3339), property, window, data)
}

// keys spells out everything the event speaks about.
func (e told) keys() (keys []string) {
	switch {
	case e.kind == Ping:
	case e.kind == Booking:
		keys = append(keys, fmt.Sprint("booking ", e.booking))
	case e.kind.Windowed():
		for n := e.nights.First; n < e.nights.End(); n++ {
			keys = append(keys, e.keyOn(n))
		}
	default:
		keys = append(keys, fmt.Sprint(e.kind, e.property))
	}
	return keys
}

func (e told) keyOn(n Night) string { return fmt.Sprint(e.kind, e.property, int(n)) }

// story is a feed in sequence order, polled at second now.
type story struct {
	events []told
	now    int
}

// String lists the events, for a failing property test.
func (s story) String() string {
	var b strings.Builder
	for _, e := range s.events {
		fmt.Fprintf(&b, "%d at %d+%d: %s %s of %d, booking %d, %s+%d\n", e.seq, e.at, e.delay, e.status, e.kind, e.property, e.booking, e.nights.First, e.nights.Count)
	}
	return fmt.Sprintf("%snow %d\n", &b, s.now)
}

// tell numbers the events from 1, and makes them rates of VILLA-9 unless they say otherwise.
func tell(now int, events ...told) story {
	for i := range events {
		e := &events[i]
		e.seq, e.kind, e.property = int64(i+1), cmp.Or(e.kind, Rates), cmp.Or(e.property, 902)
		e.alias, e.nights = cmp.Or(e.alias, fmt.Sprint("VILLA-", e.property-893)), cmp.Or(e.nights, nights("2028-03-10", "2028-03-12"))
	}
	return story{events, now}
}

// stories draws feeds crowded onto a few keys, around tonight, the leap day and
// the end of February, with sequences that straddle a block.
func stories(t *rapid.T) story {
	var s story
	seq := int64(rapid.SampledFrom([]int{0, 190}).Draw(t, "first"))
	for range rapid.IntRange(1, 40).Draw(t, "events") {
		seq++
		s.now += rapid.SampledFrom([]int{0, 1, 20, 130}).Draw(t, "pause")
		e := told{
			seq: seq, at: s.now,
			kind:     rapid.SampledFrom([]Type{Rates, Rates, Rates, Availability, Booking, Booking, Inventory, Ping}).Draw(t, "type"),
			status:   rapid.SampledFrom([]Status{Delivered, Delivered, Dead, Superseded, Failed, Pending}).Draw(t, "status"),
			property: rapid.SampledFrom([]int64{902, 902, 903}).Draw(t, "property"),
			alias:    rapid.SampledFrom([]string{"VILLA-9", "SEA-VIEW", ""}).Draw(t, "alias"),
			price:    rapid.IntRange(1, 3).Draw(t, "price"),
			delay:    rapid.SampledFrom([]int{0, 2, 200}).Draw(t, "delay"),
		}
		if e.kind.Windowed() || e.kind == Booking {
			first := night("2028-02-21") + Night(rapid.IntRange(0, 12).Draw(t, "first night"))
			e.nights = Span{first, rapid.IntRange(1, 6).Draw(t, "nights")}
		}
		if e.kind == Booking {
			e.booking, e.cancelled = rapid.IntRange(1, 3).Draw(t, "booking"), rapid.IntRange(0, 3).Draw(t, "fate") == 3
		} else if e.kind.Windowed() {
			e.nights = e.nights.Intersect(e.nights.First.Month())
		}
		s.events = append(s.events, e)
	}
	s.now += rapid.SampledFrom([]int{0, 30, 300}).Draw(t, "silence")
	return s
}

// some draws a few of the story's sequences.
func (s story) some(t *rapid.T, label string) (set Ranges) {
	for _, e := range rapid.SliceOfN(rapid.SampledFrom(s.events), 0, 4).Draw(t, label) {
		set = set.Plus(Range{e.seq, e.seq})
	}
	return set
}

func (s story) without(dropped Ranges) story {
	s.events = slices.DeleteFunc(slices.Clone(s.events), func(e told) bool { return dropped.Contains(e.seq) })
	return s
}

func (s story) row(e told) Row {
	row := Row{Sequence: e.seq, Status: e.status, ReadAt: after(s.now), Envelope: e.envelope()}
	if e.status == Delivered {
		row.DeliveredAt = after(e.at + e.delay).Format(time.RFC3339)
	}
	return row
}

func (s story) Rows(block int64) (rows []Row, _ error) {
	for _, e := range s.events {
		if BlockOf(e.seq) == block {
			rows = append(rows, s.row(e))
		}
	}
	return rows, nil
}

func (story) Envelopes(int64, *Envelopes) error { return errors.ErrUnsupported }

func (s story) snapshot() *Snapshot {
	var rows []Row
	for _, e := range s.events {
		rows = append(rows, s.row(e))
	}
	snapshot := index(rows)
	snapshot.Feed = Feed{Head: snapshot.Cursor(), HeadKnown: true, PolledAt: after(s.now), RetentionDays: 30}
	return snapshot
}

func index(rows []Row) *Snapshot {
	s := NewSnapshot()
	headers := map[int64][]Header{}
	for _, row := range rows {
		r := row.Decode()
		if !slices.Contains(s.Identities, r.Event.Identity) {
			s.Identities = append(s.Identities, r.Event.Identity)
		}
		block := BlockOf(row.Sequence)
		headers[block] = append(headers[block], r.Header(uint32(slices.Index(s.Identities, r.Event.Identity))))
	}
	for number, list := range headers {
		s = s.With(NewBlock(number, list, nil))
	}
	return s
}

// assess judges a snapshot at the moment of its poll, on a healthy link.
func assess(s *Snapshot, consumers ...Consumer) *Assessment {
	return Assess(Facts{
		Snapshot: s, Findings: Examine(s, EvidenceFrom(s.Actions), s.PolledAt, DefaultThresholds), Consumers: consumers,
		Connection: Connection{Online: true, Verified: true}, Limits: DefaultThresholds, Now: s.PolledAt.In(Kolkata),
	})
}

func members(set Ranges) (sequences []int64) {
	for _, r := range set {
		for i := range r.Len() {
			sequences = append(sequences, r.From+i)
		}
	}
	return sequences
}
