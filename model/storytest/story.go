// Package storytest makes up feeds for tests, as plain lists of events that a naive
// reference can read.
package storytest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"pgregory.net/rapid"

	"loomwatch/model"
	"loomwatch/model/expect"
	"loomwatch/model/index"
)

// Start is when every story begins: a few days before a leap day.
var Start = time.Date(2028, 2, 24, 15, 0, 0, 0, model.Kolkata)

func After(seconds int) time.Time   { return Start.Add(time.Duration(seconds) * time.Second) }
func Stamp(seconds int) model.Stamp { return model.StampOf(After(seconds)) }

func NightOf(date string) model.Night {
	return model.NightOf(expect.Must(time.Parse(time.DateOnly, date)))
}

func NightsOf(first, last string) model.Span { return model.Between(NightOf(first), NightOf(last)) }

// Told is one event of a story. The reference implementations read these, and
// never a header, so they check the decoder and the index too.
type Told struct {
	Seq       int64
	Kind      model.Type
	Property  int64
	Alias     string
	Nights    model.Span
	Booking   int
	Cancelled bool
	Price     int
	At, Delay int // seconds
	Status    model.Status
}

func (e Told) Envelope() []byte {
	property, window, data := "null", "null", fmt.Sprintf(`{"price":%d}`, e.Price)
	if e.Kind != model.Ping {
		property = fmt.Sprintf(`{"doorloom_id":%d,"external_id":%q,"master_property_id":902}`, e.Property, e.Alias)
	}
	if e.Kind.Windowed() {
		var dates []string
		for n := e.Nights.First; n < e.Nights.End(); n++ {
			dates = append(dates, fmt.Sprintf(`{"date":"%s","price":%d}`, n, e.Price))
		}
		window = fmt.Sprintf(`{"from":"%s","to":"%s"}`, e.Nights.First, e.Nights.Last())
		data = `{"currency":"INR","dates":[` + strings.Join(dates, ",") + `]}`
	}
	if e.Kind == model.Booking {
		status := "confirmed"
		if e.Cancelled {
			status = "cancelled"
		}
		data = fmt.Sprintf(`{"id":%d,"status":%q,"check_in":"%s","check_out":"%s","price":%d}`, e.Booking, status, e.Nights.First,
			e.Nights.End(), e.Price)
	}
	return fmt.Appendf(nil,
		`{"id":"E%d","type":%q,"version":"2026-09","sequence":%[1]d,"occurred_at":%[3]q,"property":%s,"window":%s,"data":%s}`,
		e.Seq,
		e.Kind,
		After(e.At).Format(time.RFC3339),
		property,
		window,
		data,
	)
}

// Keys spells out everything the event speaks about.
func (e Told) Keys() (Keys []string) {
	switch {
	case e.Kind == model.Ping:
	case e.Kind == model.Booking:
		Keys = append(Keys, fmt.Sprint("booking ", e.Booking))
	case e.Kind.Windowed():
		for n := e.Nights.First; n < e.Nights.End(); n++ {
			Keys = append(Keys, e.KeyOn(n))
		}
	default:
		Keys = append(Keys, fmt.Sprint(e.Kind, e.Property))
	}
	return Keys
}

func (e Told) KeyOn(n model.Night) string { return fmt.Sprint(e.Kind, e.Property, int(n)) }

// Story is a feed in sequence order, polled at second now.
type Story struct {
	Events []Told
	Now    int
}

// String lists the events, for a failing property test.
func (s Story) String() string {
	var b strings.Builder
	for _, e := range s.Events {
		fmt.Fprintf(&b, "%d at %d+%d: %s %s of %d, booking %d, %s+%d\n", e.Seq, e.At, e.Delay, e.Status, e.Kind, e.Property,
			e.Booking, e.Nights.First, e.Nights.Count)
	}
	return fmt.Sprintf("%snow %d\n", &b, s.Now)
}

// Tell numbers the events from 1, and makes them rates of VILLA-9 unless they say otherwise.
func Tell(now int, events ...Told) Story {
	for i := range events {
		e := &events[i]
		e.Seq, e.Kind, e.Property = int64(i+1), cmp.Or(e.Kind, model.Rates), cmp.Or(e.Property, 902)
		e.Alias, e.Nights = cmp.Or(e.Alias, fmt.Sprint("VILLA-", e.Property-893)), cmp.Or(e.Nights, NightsOf("2028-03-10", "2028-03-12"))
	}
	return Story{events, now}
}

// Stories draws feeds crowded onto a few keys, around tonight, the leap day and
// the end of February, with sequences that straddle a block.
func Stories(t *rapid.T) Story {
	var s Story
	seq := int64(rapid.SampledFrom([]int{0, 190}).Draw(t, "first"))
	for range rapid.IntRange(1, 40).Draw(t, "events") {
		seq++
		s.Now += rapid.SampledFrom([]int{0, 1, 20, 130}).Draw(t, "pause")
		e := Told{
			Seq: seq,
			At:  s.Now,
			Kind: rapid.SampledFrom([]model.Type{model.Rates, model.Rates, model.Rates, model.Availability, model.Booking,
				model.Booking, model.Inventory, model.Ping}).Draw(t, "type"),
			Status: rapid.SampledFrom([]model.Status{model.Delivered, model.Delivered, model.Dead, model.Superseded, model.Failed,
				model.Pending}).Draw(t, "status"),
			Property: rapid.SampledFrom([]int64{902, 902, 903}).Draw(t, "property"),
			Alias:    rapid.SampledFrom([]string{"VILLA-9", "SEA-VIEW", ""}).Draw(t, "alias"),
			Price:    rapid.IntRange(1, 3).Draw(t, "price"),
			Delay:    rapid.SampledFrom([]int{0, 2, 200}).Draw(t, "delay"),
		}
		if e.Kind.Windowed() || e.Kind == model.Booking {
			first := NightOf("2028-02-21") + model.Night(rapid.IntRange(0, 12).Draw(t, "first night"))
			e.Nights = model.Span{First: first, Count: rapid.IntRange(1, 6).Draw(t, "nights")}
		}
		if e.Kind == model.Booking {
			e.Booking, e.Cancelled = rapid.IntRange(1, 3).Draw(t, "booking"), rapid.IntRange(0, 3).Draw(t, "fate") == 3
		} else if e.Kind.Windowed() {
			e.Nights = e.Nights.Intersect(e.Nights.First.Month())
		}
		s.Events = append(s.Events, e)
	}
	s.Now += rapid.SampledFrom([]int{0, 30, 300}).Draw(t, "silence")
	return s
}

// Spread is the story with gaps between its sequences, so that it fills many blocks.
func (s Story) Spread(t *rapid.T) Story {
	s.Events = slices.Clone(s.Events)
	var seq int64
	for i := range s.Events {
		seq += rapid.SampledFrom([]int64{1, 1, 1, index.BlockSize}).Draw(t, "step")
		s.Events[i].Seq = seq
	}
	return s
}

// Some draws a few of the story's sequences.
func (s Story) Some(t *rapid.T, label string) (set model.Ranges) {
	for _, e := range rapid.SliceOfN(rapid.SampledFrom(s.Events), 0, 4).Draw(t, label) {
		set = set.Plus(model.Range{From: e.Seq, To: e.Seq})
	}
	return set
}

func (s Story) Without(dropped model.Ranges) Story {
	s.Events = slices.DeleteFunc(slices.Clone(s.Events), func(e Told) bool { return dropped.Contains(e.Seq) })
	return s
}

func (s Story) row(e Told) model.Row {
	row := model.Row{Sequence: e.Seq, Status: e.Status, ReadAt: After(s.Now), Envelope: e.Envelope()}
	if e.Status == model.Delivered {
		row.DeliveredAt = After(e.At + e.Delay).Format(time.RFC3339)
	}
	return row
}

func (s Story) Rows(block int64) (rows []model.Row, _ error) {
	for _, e := range s.Events {
		if index.BlockOf(e.Seq) == block {
			rows = append(rows, s.row(e))
		}
	}
	return rows, nil
}

func (s Story) Envelopes(block int64, into *index.Envelopes) error {
	rows, err := s.Rows(block)
	for _, row := range rows {
		into.BySlot[index.SlotOf(row.Sequence)] = row.Envelope
	}
	return err
}

func (s Story) Snapshot() *index.Snapshot {
	var rows []model.Row
	for _, e := range s.Events {
		rows = append(rows, s.row(e))
	}
	snapshot := IndexOf(rows)
	snapshot.Feed = model.Feed{Head: snapshot.Cursor(), HeadKnown: true, PolledAt: After(s.Now), RetentionDays: 30}
	return snapshot
}

func IndexOf(rows []model.Row) *index.Snapshot {
	s := index.NewSnapshot()
	headers := map[int64][]index.Header{}
	for _, row := range rows {
		r := row.Decode()
		if !slices.Contains(s.Identities, r.Event.Identity) {
			s.Identities = append(s.Identities, r.Event.Identity)
		}
		block := index.BlockOf(row.Sequence)
		headers[block] = append(headers[block], index.NewHeader(&r, uint32(slices.Index(s.Identities, r.Event.Identity))))
	}
	for number, list := range headers {
		s = s.With(index.NewBlock(number, list, nil))
	}
	return s
}

// Last is the newest event that matches, or the zero event.
func (s Story) Last(match func(Told) bool) Told {
	for _, e := range slices.Backward(s.Events) {
		if match(e) {
			return e
		}
	}
	return Told{}
}
