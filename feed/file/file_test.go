package file

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"loomwatch/model"
)

func envelope(seq int) string {
	// The units imitate the joint between two envelopes, and the note that between two pages.
	data := fmt.Sprintf(`{"units":[{"id":1},{"id":2}],"note":"आशा \u0041\/ }{\"success\": %s"}`, strings.Repeat("x", seq%7))
	if seq%3 == 0 {
		data = "[]"
	}
	return fmt.Sprintf(`{"id":"e%d", "type":"inventory.changed","sequence":%d,"occurred_at":"2026-10-01T15:04:11+05:30","data":%s}`, seq, seq, data)
}

func row(seq int) string {
	return fmt.Sprintf(`{"sequence":%d,"status":"failed","delivered_at":null,"event":%s}`, seq, envelope(seq))
}

func page(rows string) string {
	return `{"success":true,"message":"OK","data":[` + rows + `],"cursor":{"latest_sequence":90000,"retention_days":30}}`
}

func list(n int, item func(int) string, separator string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i + 1)
	}
	return strings.Join(items, separator)
}

// pageOfThree is the n-th page.
func pageOfThree(n int) string {
	return page(list(3, func(i int) string { return row(3*(n-1) + i) }, ","))
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return packed.String()
}

func utf16(text string, order unicode.Endianness) string {
	encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func read(r io.Reader) ([]model.Record, Summary, error) {
	var records []model.Record
	summary, err := Read("saved.json", r, func(batch []model.Record) error {
		records = append(records, batch...)
		return nil
	})
	return records, summary, err
}

func readText(text string) ([]model.Record, Summary, error) { return read(strings.NewReader(text)) }

func wantEvents(t *testing.T, records []model.Record, n int) {
	t.Helper()
	if len(records) != n {
		t.Fatalf("got %d events, want %d", len(records), n)
	}
	for i, r := range records {
		if r.Sequence != int64(i+1) || string(r.Envelope) != envelope(i+1) || r.Event.Type != model.Inventory || !r.ReadAt.IsZero() {
			t.Fatalf("event %d is %d: %s", i+1, r.Sequence, r.Envelope)
		}
	}
}

func TestEveryLayoutGivesTheSameBytes(t *testing.T) {
	const n = 900 // several windows
	lines := list(n, row, "\n") + "\n"
	const headers = "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n\r\n"
	for name, text := range map[string]string{
		"rows":             lines,
		"blank lines":      "\r\n" + list(n, row, "\r\n \r\n"),
		"array of rows":    "[" + list(n, row, ",") + "]",
		"arrays of rows":   list(n, func(i int) string { return "[" + row(i) + "]" }, "\n"),
		"envelopes":        list(n, envelope, "\n"),
		"envelope array":   "[" + list(n, envelope, ",") + "]",
		"one page":         page(list(n, row, ",")),
		"curl":             list(n/3, pageOfThree, ""),
		"curl -i":          "HTTP/1.1 100 Continue\r\n\r\n" + headers + list(n/3, pageOfThree, headers),
		"jq -s":            "[\n  " + list(n/3, pageOfThree, ",\n  ") + "\n]\n",
		"cat with marks":   "\ufeff" + list(n, row, "\n\ufeff"),
		"gzip in two":      gzipped(lines[:999]) + gzipped(lines[999:]),
		"UTF-16":           utf16(row(1), unicode.LittleEndian) + utf16(lines[len(row(1)):], unicode.LittleEndian),
		"UTF-16 BE packed": gzipped(utf16(lines, unicode.BigEndian)),
		"mixed": list(n, func(i int) string {
			return []string{row(i), envelope(i), page(row(i)), envelope(i)}[i%4]
		}, "\n"),
	} {
		t.Run(name, func(t *testing.T) {
			records, summary, err := read(iotest.HalfReader(strings.NewReader(text)))
			if err != nil || summary.Records != n || summary.Warnings != nil {
				t.Fatal(summary, err)
			}
			wantEvents(t, records, n)
		})
	}
}

func TestPrettyPagesKeepTheirSpacing(t *testing.T) {
	var text bytes.Buffer
	for n := 1; n <= 3; n++ {
		if err := json.Indent(&text, []byte(pageOfThree(n)+"\n"), "", "  "); err != nil {
			t.Fatal(err)
		}
	}
	records, summary, err := readText(text.String())
	if err != nil || len(records) != 9 || summary.Head != 90000 || summary.RetentionDays != 30 {
		t.Fatal(summary, err)
	}
	if e := records[8].Envelope; !bytes.Contains(text.Bytes(), e) || !bytes.Contains(e, []byte("\n")) {
		t.Errorf("envelope changed: %s", e)
	}
}

func TestInvalidUTF8IsKept(t *testing.T) {
	want := strings.Replace(envelope(1), "आशा", "\xf0\x9f", 1)
	if records, _, err := readText("\ufeff" + want); err != nil || string(records[0].Envelope) != want {
		t.Fatal(records, err)
	}
}

func TestStatuses(t *testing.T) {
	records, _, err := readText(row(1) + envelope(2) + `{"event":` + envelope(3) + `}` + strings.Replace(row(4), "failed", "parked", 1))
	var got []string
	for _, r := range records {
		got = append(got, r.Status.String()+"/"+r.StatusText)
	}
	if want := []string{"failed/failed", "unknown/unknown", "unknown/unknown", "other/parked"}; err != nil || !slices.Equal(got, want) {
		t.Fatal(got, err)
	}
}

func TestACutAnywhereKeepsTheWholeEvents(t *testing.T) {
	for _, text := range []string{list(3, row, "\n"), "[" + list(2, pageOfThree, ",") + "]"} {
		for cut := 1; cut < len(text); cut++ {
			whole := 0
			for strings.Contains(text[:cut], row(whole+1)) {
				whole++
			}
			clean := text[0] != '[' && strings.HasSuffix(strings.TrimSpace(text[:cut]), row(whole))
			records, summary, err := readText(text[:cut] + []string{"", "\r\n", "\x00\x00"}[cut%3])
			if err != nil || !clean && !strings.Contains(fmt.Sprint(summary.Warnings), "saved.json: the file is cut off at line") {
				t.Fatalf("%q: %v, %v", text[:cut], summary, err)
			}
			wantEvents(t, records, whole)
		}
	}
}

func TestCutGzipAndUTF16(t *testing.T) {
	lines := list(500, row, "\n")
	for _, text := range []string{gzipped(lines), utf16(lines, unicode.LittleEndian)} {
		for _, cut := range []int{len(text) / 2, len(text)/2 + 1, len(text) - 3} {
			records, summary, err := readText(text[:cut])
			if err != nil || len(summary.Warnings) != 1 || len(records) < 100 {
				t.Fatal(cut, summary, err)
			}
			wantEvents(t, records, len(records))
		}
	}
}

func TestMessagesNameTheCause(t *testing.T) {
	const refusal = `{"success":false,"message":"Too Many Attempts.","data":[]}`
	damaged := []byte(gzipped(row(1)))
	damaged[len(damaged)-6] ^= 1
	for _, c := range []struct {
		text   string
		events int
		fails  bool
		want   string
	}{
		{"", 0, true, "the file is empty"},
		{"\ufeff\r\n", 0, true, "the file is empty"},
		{"[]", 0, true, "holds no events"},
		{`{"name":"left-pad"} null [1,2]`, 0, true, "holds no events"},
		{`{"sequence":1,"status":"dead"}`, 0, true, "holds no events"},
		{refusal, 0, true, `error reply, not events (line 1: "Too Many Attempts.")`},
		{"HTTP/2 401\n\n" + `{"message":"Unauthenticated."}`, 0, true, `line 3: "Unauthenticated."`},
		{"<!DOCTYPE html>", 0, true, "HTML"},
		{"sequence,status,type\n1,dead,ping", 0, true, "CSV"},
		{`"sequence";"status";"type"`, 0, true, "CSV"},
		{"PK\x03\x04", 0, true, "zip"},
		{string(damaged), 1, true, "gzip"},
		{"\x28\xb5\x2f\xfd\x04\x58" + row(1), 0, true, "not text"},
		{utf16(row(1), unicode.LittleEndian)[2:], 0, true, "not text"},
		{"10:00 hook {'id': 'e1', 'sequence': 1}\n", 0, true, "the one at line 1 is torn or not JSON"},
		{list(900, row, "\n") + "\n{oops}\n" + row(901), 901, false, "skipped 1 line or value with no event (first at line 901)"},
		{row(1) + "\n" + row(2)[:50] + "\n" + row(2) + "\n" + row(3), 3, false, "skipped 1 torn or unreadable event (first at line 2)"},
		{page(row(1) + ",\n" + row(2) + "\n" + row(3)), 3, false, "torn or unreadable event"},
		{row(1) + "\ncurl: (6) failed", 1, false, "first at line 2"},
		{page(""), 0, false, "has no events"},
		{pageOfThree(1) + "\n" + refusal + pageOfThree(2), 6, false, "skipped 1 error reply (line 2"},
		{row(1) + "\n{}\nnull\n" + row(2), 2, false, "skipped 2 lines or values with no event (first at line 2)"},
	} {
		records, summary, err := readText(c.text)
		got := strings.Join(summary.Warnings, "\n")
		if err != nil {
			got = err.Error()
		}
		if (err != nil) != c.fails || !strings.HasPrefix(got, "saved.json: ") || !strings.Contains(got, c.want) {
			t.Errorf("%.60q: got %q, want %q", c.text, got, c.want)
		}
		wantEvents(t, records, c.events)
	}
}

// endless repeats a byte for ever, so only a limit can end a read of it.
type endless byte

func (e endless) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte{byte(e)}, len(p))), nil
}

func TestLimits(t *testing.T) {
	huge := strings.Replace(envelope(2), "आशा", strings.Repeat("x", model.MaxEnvelope), 1)
	after := func(text string, more ...io.Reader) io.Reader {
		return io.MultiReader(append([]io.Reader{strings.NewReader(row(1) + "\n" + text)}, more...)...)
	}
	for want, r := range map[string]io.Reader{
		"line 2: the envelope of event 2": after(huge),
		"4 MiB":                           after(page(`{"event":` + huge + `}`)),
		"10000 levels":                    after("", endless('[')),
		"line 2: JSON nesting":            after(`{"a":`, endless('[')),
		"64 MiB":                          after(`{"a":"`, endless('x')),
		"gzip expansion":                  strings.NewReader(gzipped(row(1)) + strings.Repeat(gzipped(strings.Repeat(" ", 1<<20)), 1000)),
	} {
		records, _, err := read(r)
		if !errors.Is(err, model.ErrLimit) || !strings.Contains(err.Error(), want) || len(records) != 1 {
			t.Errorf("%s: %d events, %v", want, len(records), err)
		}
	}
}

func TestFailuresOfTheSourceAndOfEmit(t *testing.T) {
	failure := errors.New("disk trouble")
	records, _, err := read(io.MultiReader(strings.NewReader(row(1)+row(2)[:9]), iotest.ErrReader(failure)))
	if !errors.Is(err, failure) || len(records) != 1 {
		t.Error(len(records), err)
	}
	calls := 0
	_, err = Read("-", strings.NewReader(list(2000, row, "\n")), func([]model.Record) error { calls++; return failure })
	if !errors.Is(err, failure) || calls != 1 {
		t.Error(calls, err)
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{list(3, row, "\n"), "[" + list(3, envelope, ",") + "]", "HTTP/2 200\n\n" + list(2, pageOfThree, ""), gzipped(row(1)), utf16(row(1), unicode.LittleEndian)} {
		f.Add(seed)
	}
	for _, wrap := range wrappings {
		f.Add(wrap(hook(1)) + "\n" + wrap(hook(2))[:90] + "\n" + wrap(hook(3)))
	}
	f.Fuzz(func(t *testing.T, text string) {
		records, summary, err := readText(text)
		if summary.Records != len(records) || err == nil && len(records) == 0 && summary.Warnings == nil {
			t.Fatal(summary, err)
		}
		for _, r := range records {
			if r.Sequence <= 0 || r.Envelope != nil && !json.Valid(r.Envelope) {
				t.Fatalf("event %d: %q", r.Sequence, r.Envelope)
			}
		}
		direct, _ := Options{SkipEmbedded: true}.Read("-", strings.NewReader(text), func([]model.Record) error { return nil })
		if direct.Records != summary.Records-summary.Embedded {
			t.Fatal(direct, summary)
		}
	})
}
