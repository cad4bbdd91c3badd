package file

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"

	"loomwatch/model"
)

// hook is an envelope with all that an embedded one needs.
func hook(seq int) string {
	return strings.Replace(envelope(seq), `"data"`, `"integration":{"id":12},"data"`, 1)
}

func quoted(text string) string {
	encoded, _ := json.Marshal(text)
	return string(encoded)
}

func cell(text string) string { return `"` + strings.ReplaceAll(text, `"`, `""`) + `"` }

func pretty(text string) string {
	var indented bytes.Buffer
	_ = json.Indent(&indented, []byte(text), "", "  ")
	return indented.String()
}

func between(before string, write func(string) string, after string) func(string) string {
	return func(text string) string { return before + write(text) + after }
}

func asIs(text string) string { return text }

var wrappings = map[string]func(string) string{
	"prefix":            between("[2026-10-01 15:04:11] app.INFO: got ", asIs, " [] []"),
	"process id":        between("[812] ", asIs, ""),
	"braces in prefix":  between(`{main} {"try":1} "POST /hook" `, asIs, ""),
	"JSON prefix":       between(`{"level":"warn"} `, asIs, ""),
	"suffix":            between("", asIs, " rejected"),
	"columns":           between("", asIs, "\tf\t401"),
	"colours":           between("\x1b[32mINFO\x1b[0m ", asIs, "\r"),
	"nested":            between(`{"message":"hook","context":{"request":[`, asIs, `]},"level":200}`),
	"field named event": between(`{"msg":"bad signature","event":`, asIs, `}`),
	"beside a failure":  between(`{"success":false,"body":`, asIs, `}`),
	"tagged array":      between(`["hooks",1790847251,`, asIs, `]`),
	"string":            between(`{"log":`, quoted, `,"stream":"stdout"}`),
	"string alone":      quoted,
	"string in text":    between(`level=info body=`, strconv.Quote, ` took=3ms`),
	"web server":        between(`10.0.0.1 "POST" "`, strings.NewReplacer(`"`, `\x22`, `\`, `\x5C`).Replace, `" 200`),
	"string in string":  func(text string) string { return `{"log":` + quoted(`INFO {"body":`+quoted(text)+"}\n") + `}` },
	"cell":              between(`7,"it's ""fine""",`, cell, ",2026-10-01\r"),
	"cell, semicolons":  between(`7;`, cell, ""),
	"string in cell":    func(text string) string { return "7," + cell(quoted(text)) },
}

func sequences(records []model.Record) (all []int64) {
	for _, r := range records {
		all = append(all, r.Sequence)
	}
	return all
}

func TestEmbeddedEventsKeepTheirBytes(t *testing.T) {
	const n = 400 // several windows
	for name, wrap := range wrappings {
		for _, spell := range []func(string) string{asIs, pretty} {
			if name == "web server" && spell("{\"a\":1}") != `{"a":1}` {
				continue // it would escape the line ends too
			}
			text := list(n, func(i int) string { return wrap(spell(hook(i))) }, "\n")
			records, summary, err := readText(text)
			if err != nil || len(records) != n || summary.Embedded != n || summary.Warnings != nil {
				t.Fatalf("%s: %+v, %v", name, summary, err)
			}
			for i, r := range records {
				if string(r.Envelope) != spell(hook(i+1)) || r.Status != model.NoStatus {
					t.Fatalf("%s: event %d is %s", name, i+1, r.Envelope)
				}
			}
			summary, err = Options{SkipEmbedded: true}.Read("-", strings.NewReader(text), nil)
			if err != nil || summary.Records != 0 || summary.Embedded != n {
				t.Fatalf("%s, skipping: %+v, %v", name, summary, err)
			}
		}
	}
}

func TestEmbeddedRowsKeepTheirStatus(t *testing.T) {
	rowOf := func(event string) string { return `{"sequence":1,"status":"dead","event":` + event + `}` }
	for _, text := range []string{
		rowOf(quoted(hook(1))), page(rowOf(quoted(hook(1)))), "got " + rowOf(hook(1)), "1," + cell(page(rowOf(hook(1)))),
		`{"sequence":1,"status":"dead","event":"inventory.changed","payload":` + hook(1) + `}`,
	} {
		records, summary, err := readText(text)
		if err != nil || summary.Embedded != 1 || len(records) != 1 || records[0].Status != model.Dead || string(records[0].Envelope) != hook(1) {
			t.Errorf("%s: %+v, %v", text, summary, err)
		}
	}
}

func TestATablesRowIsNotTakenForItsEvent(t *testing.T) {
	records, summary, err := readText(`{"id":55,"type":"inventory.changed","sequence":1,"data":` + quoted(hook(1)) + `}`)
	if err != nil || summary.Embedded != 1 || string(records[0].Envelope) != hook(1) {
		t.Fatal(summary, err)
	}
}

func TestAnEmbeddedEventNeedsAllFourFields(t *testing.T) {
	for _, field := range []string{`"id":"e1"`, `"type"`, `"sequence"`, `"id":12`} {
		lacking := strings.Replace(hook(1), field, `"x`+field[1:], 1)
		for name, wrap := range wrappings {
			if records, _, err := readText(wrap(lacking) + "\n"); !errors.Is(err, ErrNoEvents) {
				t.Errorf("%s without %s: %v, %v", name, field, sequences(records), err)
			}
		}
	}
}

func TestNothingIsSoughtInsideAnEvent(t *testing.T) {
	host := strings.Replace(hook(1), `"units"`, `"typed":`+quoted(hook(9))+`,"copy":`+hook(9)+`,"units"`, 1)
	for name, wrap := range wrappings {
		for _, event := range []string{host, strings.Replace(host, `"integration"`, `"other"`, 1), host[:len(host)-30]} {
			if records, _, _ := readText(wrap(event) + "\n" + hook(2)); slices.Contains(sequences(records), 9) {
				t.Errorf("%s: %v", name, sequences(records))
			}
		}
	}
	for _, text := range []string{host, pretty(host)[:len(pretty(host))-30], host[20:]} {
		if records, _, _ := readText(text + "\n" + hook(2)); slices.Contains(sequences(records), 9) {
			t.Errorf("%s: %v", text, sequences(records))
		}
	}
}

func TestATearAnywhereCostsOneEvent(t *testing.T) {
	layouts := map[string]func(string) string{"bare": asIs, "pretty": pretty, "pretty cell": func(e string) string { return "7," + cell(pretty(e)) }}
	for _, name := range []string{"prefix", "nested", "string", "string in text", "cell"} {
		layouts[name] = wrappings[name]
	}
	for name, wrap := range layouts {
		line := wrap(hook(2))
		for cut := 1; cut < strings.LastIndexByte(line, '}'); cut++ {
			for _, after := range []int64{1, 2} {
				text, want := wrap(hook(1))+"\n"+line[:cut]+"\n", []int64{1}
				for seq := int64(3); seq < 3+after; seq++ {
					text, want = text+wrap(hook(int(seq)))+"\n", append(want, seq)
				}
				records, summary, err := readText(text)
				got := slices.DeleteFunc(sequences(records), func(seq int64) bool { return seq == 2 })
				begun := strings.Contains(line[:cut], "e2")
				if err != nil || !slices.Equal(got, want) || len(summary.Warnings) != 1 || begun && summary.Torn == 0 {
					t.Fatalf("%s torn after %q: %v, %+v, %v", name, line[:cut], got, summary, err)
				}
			}
		}
	}
}

func TestAnEventWithNoUsableSequenceIsALoss(t *testing.T) {
	records, summary, err := readText(hook(1) + "\n" + strings.Replace(hook(2), `"sequence":2`, `"sequence":"n/a"`, 1))
	if err != nil || len(records) != 1 || summary.Torn != 1 {
		t.Fatal(summary, err)
	}
}

func TestForeignLinesAreNotLosses(t *testing.T) {
	for _, foreign := range []string{
		"id,payload", "==> hooks.log <==", `{"message":"worker started","level":200}`, "[INFO] started", "[[main]] }",
		`ERROR {"exception":"boom` + "\n#0 {main}\n" + `"}`, "HTTP/1.1 200 OK\nretrying", "nullable",
	} {
		records, summary, err := readText(hook(1) + "\n" + foreign + "\n" + hook(2) + "\n" + foreign + "\n" + hook(3))
		if err != nil || len(records) != 3 || summary.Torn+summary.Embedded != 0 || len(summary.Warnings) != 1 {
			t.Errorf("%q: %+v, %v", foreign, summary, err)
		}
	}
}

func TestZerosAreALossExceptAtTheStart(t *testing.T) {
	zeros := strings.Repeat("\x00", 3*firstWindow)
	records, summary, err := readText(zeros + hook(1) + "\n" + zeros + hook(2))
	if err != nil || len(records) != 2 || summary.Torn != 1 || summary.Embedded != 0 {
		t.Fatal(summary, err)
	}
}

func TestFollowEmitsAsEventsCome(t *testing.T) {
	r, w := io.Pipe()
	defer func() { _ = w.Close() }()
	ctx, cancel := context.WithCancel(t.Context())
	emitted, ended := make(chan int64), make(chan error)
	go func() {
		_, err := Options{}.Follow(ctx, "-", r, func(records []model.Record) error {
			for _, seq := range sequences(records) {
				emitted <- seq
			}
			return nil
		}, func(Summary) {})
		ended <- err
	}()
	// Each event must come out before the next is written, with or without a line end.
	for i, text := range []string{hook(1) + "\n", "got " + hook(2) + "\n", hook(9)[:30] + "\n" + hook(3), page(row(4)), pretty(hook(5))} {
		_, _ = fmt.Fprint(w, text[:40])
		_, _ = fmt.Fprint(w, text[40:])
		if seq := <-emitted; seq != int64(i+1) {
			t.Fatalf("got event %d after %s", seq, text)
		}
	}
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
}
