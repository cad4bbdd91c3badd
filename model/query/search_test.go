package query

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"loomwatch/model/index"
)

func TestFreeText(t *testing.T) {
	var events []event
	for _, note := range []string{
		`ASHA Rao`, `\u0906\u0936\u093e`, `आशा`, `Jos\u00C9`, `Jose\u0301`, `A\/B https:\/\/x.in`, `\ud83d\ude00 Straße`, `half \ud83d`,
		`+91 98765-43210`, `9876543210`, `\\u0906`, `O’Brien İpek`, `ΟΔΟΣ \u212aim`, `3100 at 15:04`,
	} {
		events = append(events, event{note: note})
	}
	a := newArchive(events...)
	for text, want := range map[string][]int64{
		"asha": {1}, "“asha rao”": {1}, "'asha rao'": {1}, `"asha r`: {1}, `"rao asha"`: nil, "rao asha": {1},
		"आशा": {2, 3}, "josé": {4, 5}, "JOSE\u0301": {4, 5}, "jose": {4, 5}, "आश": {2, 3}, "आशी": nil, "asha,josé": {1, 4, 5},
		"a/b": {6}, "https://x": {6}, "😀": {7}, "STRASSE": {7}, "half": {8},
		"0936": nil, "d83d": nil, "0906": {11}, `\u0906`: {11},
		"9876543210": {9, 10}, `"98765 43210"`: {9, 10}, "+91 987 654 3210": {9, 10}, "09876-543210": {9, 10}, "9876543211": nil,
		"o'brien ipek": {12}, "οδος kim": {13}, "3,100": {14}, "15:04": {14}, `"note":"half`: {8}, "seq:..3 -आशा": {1},
	} {
		if got := sequences(a.search(t, text, nil).Selection); !slices.Equal(got, want) {
			t.Errorf("%s finds %v, want %v", text, got, want)
		}
	}
}

func TestANumberThatIsAnIDAndAnAlias(t *testing.T) {
	a := newArchive(event{property: 902}, event{property: 17}, event{property: 17, alias: "902"}, event{property: 5, alias: "5"})
	q, _ := Parse("property:902", now)
	_, err := q.Bind(a.Snapshot, nil)
	if e, ok := errors.AsType[*Error](err); !ok || e.Suggestion != "property:id=902" || !strings.Contains(e.Message, "property:alias=902") {
		t.Fatal(err)
	}
	for text, want := range map[string][]int64{
		"property:" + PropertyValue(a.Snapshot, 902): {1}, "property:ALIAS=902": {2, 3}, "property:5": {4},
	} {
		if got := sequences(a.search(t, text, nil).Selection); !slices.Equal(got, want) {
			t.Errorf("%s finds %v, want %v", text, got, want)
		}
	}
}

func TestNotesAndScope(t *testing.T) {
	a := newArchive(
		event{seq: 100, property: 902, alias: "VILLA-9", at: now.Add(-5 * time.Hour)},
		event{seq: 300, property: 902, status: "superseded", at: now.Add(-3 * time.Hour)},
		event{seq: 500, property: 7, typ: "booking.changed", booking: "55", at: now.Add(-time.Hour)})
	const all = "1..9223372036854775807"
	for _, c := range [][3]string{
		{"property:villa-9 type:rates,ping", "", "[902] [rates.changed ping] " + all},
		{"property:villa-9", "Superseded events are hidden", "[902] [] " + all},
		{"property:vila-9 seq:5", "nearest known is property:VILLA-9. Its Doorloom id", "[] [] " + all},
		{"property:4 seq:5..9", "No event of property 4", "[4] [] 5..9"},
		{"cluster:7 -type:ping", "", "[] [] " + all},
		{"booking:55 seq:..600", "", "[] [booking.changed] 1..600"},
		{"booking:56 seq:..600", `"56" has been seen`, "[] [booking.changed] " + all},
		{"since:4h until:2h status:any", "", "[] [] 101..499"},
		{"is:at-risk property:7 type:rates seq:..9", "", "[7] [rates.changed] " + all},
		{"status:failed status:dead", "write status:failed,dead", "[] [] 1..0"},
		{"since:1h until:2h", "ends before it starts", "[] [] 1..0"},
		{"seq:48,101", "write seq:48101", "[] [] 48..101"},
	} {
		f := a.bind(t, c[0])
		if notes := strings.Join(f.Notes(), " "); !strings.Contains(notes, c[1]) || c[1] == "" && notes != "" {
			t.Errorf("%s: notes %q, want %q", c[0], notes, c[1])
		}
		s := f.Scope()
		if got := fmt.Sprintf("%v %v %d..%d", s.Properties, s.Types, s.Range.From, s.Range.To); got != c[2] {
			t.Errorf("%s: scope %s, want %s", c[0], got, c[2])
		}
		if f.Unresolved() != strings.Contains(c[0], "vila") {
			t.Errorf("%s: Unresolved is %v", c[0], f.Unresolved())
		}
	}
}

// tenBlocks has one guest a block, and Asha Rao only in the last.
func tenBlocks() *archive {
	var events []event
	for block := range int64(10) {
		events = append(events, event{seq: block*index.BlockSize + 1, at: now, note: []string{"Ravi", "Asha Das", "Ravi", "Ravi", "Ravi", "Ravi", "Ravi", "Ravi", "Ravi", "Asha Rao"}[block]})
	}
	return newArchive(events...)
}

func TestOnlyWhatIsUnknownIsRead(t *testing.T) {
	a := tenBlocks()
	var previous *Result
	step := func(text string, want int64) {
		t.Helper()
		if previous = a.search(t, text, previous); a.reads.Swap(0) != want {
			t.Errorf("%s did not read %d blocks", text, want)
		}
	}
	step("since:2h", 0)
	step("as", 10)
	step("asha", 10) // every envelope has master_property_id
	step("asha rao", 2)
	step("asha rao since:3h", 0)
	a.put(event{seq: 2, at: now}.record())
	step("asha rao since:3h", 1)
	step("seq:..200 ravi", 1)
}

// stalled serves the newest block, and the others once released.
type stalled struct {
	*archive
	release <-chan struct{}
	err     error
}

func (s stalled) Envelopes(block int64, into *index.Envelopes) error {
	if block == 9 {
		return s.archive.Envelopes(block, into)
	}
	<-s.release
	return s.err
}

func TestFirstHitsArriveEarlyAndCancellingStops(t *testing.T) {
	a := tenBlocks()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var first []int64
	_, err := a.bind(t, "asha").Search(ctx, stalled{a, ctx.Done(), nil}, nil, func(s index.Selection) {
		first = sequences(s)
		cancel()
	})
	if !errors.Is(err, context.Canceled) || !slices.Equal(first, []int64{1801}) {
		t.Error(first, err)
	}
	failure := errors.New("damaged")
	if _, err = a.bind(t, "asha").Search(t.Context(), stalled{a, ctx.Done(), failure}, nil, nil); !errors.Is(err, failure) {
		t.Error(err)
	}
}
