package model

import (
	"bytes"
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

func page(rows ...string) []byte {
	return []byte(`{"success":true,"message":"OK","data":[` + strings.Join(rows, ",\n") +
		`],"cursor":{"after_sequence":1042,"next_after_sequence":1043,"has_more":true,"latest_sequence":1047,"retention_days":30}}`)
}

const documentedRow = `{"sequence":1043,"status":"delivered","delivered_at":"2026-10-01T15:04:12+05:30","event":  ` + documented + ` }`

func TestAPageKeepsEachEnvelopeByteForByte(t *testing.T) {
	p := must(DecodePage(page(documentedRow)))
	same(t, "envelope", string(p.Records[0].Envelope), documented)
	same(t, "oddities", p.Records[0].Odd(), 0)
	h := p.Records[0].Header(1)
	same(t, "delivery delay", h.At.Until(h.StatusAt), time.Second)
	p.Records = nil
	same(t, "page", p, Page{Success: true, Message: "OK", HasRows: true, HasCursor: true, Next: 1043, HasMore: true, Head: 1047, RetentionDays: 30})
}

func TestAnOddRowIsKeptAndNeverHidesTheNext(t *testing.T) {
	for row, want := range map[string]Oddities{
		`{"sequence":1043,"status":"paused","event":` + documented + `}`:                     OddStatus,
		`{"sequence":1043,"event":` + documented + `}`:                                       OddStatus,
		`{"sequence":1043,"status":"delivered","delivered_at":5,"event":` + documented + `}`: OddDeliveredAt,
		`{"sequence":7,"status":"dead","event":` + documented + `}`:                          OddSequence,
		`{"status":"dead","event":` + documented + `}`:                                       0,
		`{"sequence":7,"status":"dead","event":"lost"}`:                                      OddEnvelope,
		`{"sequence":7,"status":"dead"}`:                                                     OddEnvelope,
	} {
		p := must(DecodePage(page(row, documentedRow)))
		same(t, row, len(p.Records), 2)
		same(t, row, p.Records[0].Odd().List(), want.List())
	}
	p := must(DecodePage(page(`null`, `[]`, `{"sequence":-4}`, `{"sequence":9223372036854775808}`, documentedRow)))
	same(t, "rows without a usable sequence", []int{p.Unnumbered, len(p.Records)}, []int{4, 1})
}

func TestACutReplyIsAnErrorWhereverItEnds(t *testing.T) {
	whole := page(documentedRow)
	for n := range whole {
		if _, err := DecodePage(whole[:n]); err == nil {
			t.Fatalf("accepted %q", whole[:n])
		}
	}
}

func TestInputPastALimitIsRefusedBriefly(t *testing.T) {
	for name, data := range map[string]string{
		"size":    `"` + strings.Repeat("x", MaxEnvelope) + `"`,
		"nesting": strings.Repeat("[", MaxNesting) + strings.Repeat("]", MaxNesting),
	} {
		_, err := DecodePage(page(`{"sequence":1,"event":{"data":` + data + `}}`))
		if !errors.Is(err, ErrLimit) || len(err.Error()) > 100 {
			t.Errorf("%s: %.200v", name, err)
		}
	}
}

func TestTheLargestSequenceCostsNoMoreThanAnyOther(t *testing.T) {
	const top = math.MaxInt64
	r := must(DecodeRow([]byte(`{"sequence":9223372036854775807,"status":"dead","event":` + documented + `}`)))
	s := index([]Row{r.Row})
	s.Head, s.PolledAt = top, r.Event.At.Time()
	a := assess(s, Consumer{Name: "pms"}.Observe(s.PolledAt, 0, s))
	same(t, "unread", a.Unread, Ranges{{1, top - 1}})
	same(t, "at risk", a.Risk.Sequences, Ranges{{top, top}})
	same(t, "consumer lag", *a.Lags[0].Lag, top)
	same(t, "history read", a.History(), 0)
	same(t, "selected", s.WithLaterOverlaps(s.Only(a.Risk.Sequences)).At(0).Sequence, top)
	same(t, "prunable", s.PlanPrune(s.PolledAt.Add(time.Hour), s.PolledAt, true).Drop, Ranges{Everything})
}

func TestAFinalStatusIsNeverOverwritten(t *testing.T) {
	row := func(s Status, second int) Row { return Row{Status: s, ReadAt: after(second)} }
	for name, c := range map[string]struct {
		read, held Row
		want       bool
	}{
		"a later read":           {row(Failed, 2), row(Pending, 1), true},
		"a slow reply":           {row(Pending, 1), row(Failed, 2), false},
		"a slow final reply":     {row(Delivered, 1), row(Pending, 2), true},
		"after a final status":   {row(Failed, 2), row(Delivered, 1), false},
		"a clock set back":       {row(Failed, 0), row(Pending, 3600), true},
		"a bare envelope":        {Row{}, row(Pending, 1), false},
		"an older file, if dead": {Row{Status: Failed}, Row{Status: Dead}, false},
	} {
		same(t, name, c.read.HasNewerStatus(c.held), c.want)
	}
}

func FuzzDecodePage(f *testing.F) {
	f.Add(page(documentedRow, `{"sequence":"2","event":[]}`))
	f.Add(page(`{"event":` + string(amended(`"type":"booking.changed","data":{"id":"\ud83d","check_in":"2028-02-29"}`)) + `}`))
	f.Add([]byte(`{"success":false,"errors":{"limit":["too big"]},"data":{},"data":[1,]}`))
	f.Add([]byte(`<html>`))
	f.Fuzz(func(t *testing.T, body []byte) {
		p, err := DecodePage(body)
		if err != nil {
			if jsontext.Value(body).IsValid(Lenient) && !errors.Is(err, ErrLimit) {
				t.Fatalf("valid JSON was refused: %v", err)
			}
			return
		}
		for _, r := range p.Records {
			if r.Sequence < 1 || !bytes.Contains(body, r.Envelope) {
				t.Fatalf("row %d has envelope %q", r.Sequence, r.Envelope)
			}
			same(t, "the stored envelope, decoded again", Decode(r.Envelope), r.Event)
			if n, err := r.Event.Nightly(); err == nil && !jsontext.Value(n.Context).IsValid(Lenient) {
				t.Fatalf("context %q is not JSON", n.Context)
			}
		}
	})
}

func TestManyTinyPartsCostNoMoreThanTheLimits(t *testing.T) {
	rows, err := DecodePage([]byte(`{"data":[` + strings.Repeat(`{"sequence":1},`, MaxRows+1) + `{}]}`))
	same(t, "too many rows", errors.Is(err, ErrLimit), true)
	same(t, "rows kept", len(rows.Records), MaxRows)
	fields, _ := DecodePage([]byte(`{"errors":{` + strings.Repeat(`"":0,`, MaxEnvelope/5) + `"":0}}`))
	same(t, "fields kept", len(fields.Errors), 0)
}
