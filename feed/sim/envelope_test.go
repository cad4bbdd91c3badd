package sim

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"sync"
	"testing"
	"time"
)

var sampleRows = sync.OnceValue(func() []Row {
	s, _ := start(Config{Seed: 7, Events: 5000})
	return s.Rows()
})

func TestEnvelopes(t *testing.T) {
	events := decode(t, sampleRows())
	t.Run("headers", func(t *testing.T) { checkHeaders(t, events) })
	t.Run("windows", func(t *testing.T) { checkWindows(t, events) })
	t.Run("bookings", func(t *testing.T) { checkBookings(t, events) })
	t.Run("properties", func(t *testing.T) { checkProperties(t, events) })
}

func checkHeaders(t *testing.T, events []event) {
	ulid := regexp.MustCompile(`^[0-7][0-9A-HJKMNP-TV-Z]{25}$`)
	ids, types, size := map[string]bool{}, map[string]bool{}, 0
	for i, e := range events {
		_, offset := e.OccurredAt.Zone()
		if !ulid.MatchString(e.ID) || ids[e.ID] || e.Sequence != int64(i+1) || e.Type != e.row.Type || offset != 19800 ||
			(e.Property == nil) != (e.Type == "ping") || e.OccurredAt.Before(events[max(i-1, 0)].OccurredAt) {
			t.Fatalf("bad header in %s", e.row.Envelope)
		}
		if slices.ContainsFunc(e.row.Envelope, func(b byte) bool { return b > '~' }) {
			t.Fatalf("unescaped text in %s", e.row.Envelope)
		}
		ids[e.ID], types[e.Type] = true, true
		size += len(e.row.Envelope)
	}
	if average := size / len(events); len(types) != 7 || average < 1030 || average > 1170 {
		t.Errorf("%d types, averaging %d bytes", len(types), average)
	}
}

func checkWindows(t *testing.T, events []event) {
	splits := 0
	for i, e := range events {
		dated := slices.Contains([]string{"availability.changed", "rates.changed", "restrictions.changed"}, e.Type)
		if dated != (e.Window != nil) {
			t.Fatalf("wrong window in %s", e.row.Envelope)
		}
		if !dated {
			continue
		}
		night := must(time.Parse(time.DateOnly, e.Window.From))
		for _, d := range e.Data.Dates {
			if d.Date != night.Format(time.DateOnly) || d.Available < 0 || d.Available > d.Total {
				t.Fatalf("bad night %s in %s", d.Date, e.row.Envelope)
			}
			night = night.AddDate(0, 0, 1)
		}
		if e.Window.From[:7] != e.Window.To[:7] || e.Data.Dates[len(e.Data.Dates)-1].Date != e.Window.To {
			t.Fatalf("window and dates disagree in %s", e.row.Envelope)
		}
		next := events[min(i+1, len(events)-1)]
		if night.Day() == 1 && next.Type == e.Type && next.Window.From == night.Format(time.DateOnly) {
			splits++
		}
	}
	if splits < 100 {
		t.Errorf("only %d changes were split at a month's end", splits)
	}
}

func checkBookings(t *testing.T, events []event) {
	last := map[int64]payload{}
	var moved, cancelled, clustered int
	for i, e := range events[:len(events)-2] {
		b, old := e.Data, last[e.Data.ID]
		if e.Type != "booking.changed" || b.Revision == old.Revision { // equal in a redelivery
			continue
		}
		last[b.ID] = b
		if b.Revision != old.Revision+1 || b.CheckOut <= b.CheckIn || old.Status == "cancelled" {
			t.Fatalf("%+v cannot follow %+v", b, old)
		}
		switch next := events[i+1]; {
		case b.Revision == 1:
			if next.Type != "availability.changed" || next.Property.ID != e.Property.ID || next.Window.From != b.CheckIn ||
				next.Window.To >= b.CheckOut || next.Data.Dates[0].Available == next.Data.Dates[0].Total {
				t.Fatalf("booking %+v is followed by %s", b, next.row.Envelope)
			}
			if head := events[i+2]; e.Property.Master != e.Property.ID && head.row.Property == e.Property.Master {
				clustered++
				if head.Data.Dates[0].Available != 0 {
					t.Fatalf("booking %+v leaves its cluster's head open: %s", b, head.row.Envelope)
				}
			}
		case b.Status == "cancelled":
			cancelled++
		case b.CheckIn != old.CheckIn:
			moved++
		}
	}
	if moved == 0 || cancelled == 0 || clustered == 0 {
		t.Errorf("%d moved, %d cancelled, %d in clusters", moved, cancelled, clustered)
	}
}

func checkProperties(t *testing.T, events []event) {
	aliases, counts := map[int64][]string{}, map[int64]int{}
	for _, e := range events {
		if p := e.Property; p != nil {
			aliases[p.ID] = slices.Compact(append(aliases[p.ID], p.Alias))
			counts[p.ID]++
		}
	}
	for id, want := range map[int64][]string{
		902: {"VILLA-9"}, 903: {"LOFT-2"}, 904: {"COTTAGE-3", "RETREAT-3"}, 909: {"", "HOUSEBOAT-8"}, 922: {""},
	} {
		if !slices.Equal(aliases[id], want) {
			t.Errorf("property %d went by %q, want %q", id, aliases[id], want)
		}
	}
	for id, n := range counts {
		if n > counts[902] {
			t.Errorf("property %d is busier than 902", id)
		}
	}
}

func TestStringsAreEscapedAsPHPDoes(t *testing.T) {
	const text = "a/b \"é\" \\ 🎉\n\t\r\b\f\v\x00"
	got := new(phpJSON).string("", text).b
	if want := `"a\/b \"\u00e9\" \\ \ud83c\udf89\n\t\r\b\f\u000b\u0000"`; !bytes.Equal(got, []byte(want)) {
		t.Errorf("got %s, want %s", got, want)
	}
	var back string
	if err := json.Unmarshal(got, &back); err != nil || back != text {
		t.Errorf("read back %q, %v", back, err)
	}
}
