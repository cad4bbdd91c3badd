package model_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"loomwatch/model"
	"loomwatch/model/expect"
	"loomwatch/model/index"
	"loomwatch/model/storytest"
)

func page(rows ...string) []byte {
	return []byte(`{"success":true,"message":"OK","data":[` + strings.Join(rows, ",\n") +
		`],"cursor":{"after_sequence":1042,"next_after_sequence":1043,"has_more":true,"latest_sequence":1047,"retention_days":30}}`)
}

const documentedRow = `{"sequence":1043,"status":"delivered","delivered_at":"2026-10-01T15:04:12+05:30","event":  ` + documented + ` }`

func TestAPageKeepsEachEnvelopeByteForByte(t *testing.T) {
	p := expect.Must(model.DecodePage(page(documentedRow)))
	expect.Same(t, "envelope", string(p.Records[0].Envelope), documented)
	expect.Same(t, "oddities", p.Records[0].Odd(), 0)
	h := index.NewHeader(&p.Records[0], 1)
	expect.Same(t, "delivery delay", h.At.Until(h.StatusAt), time.Second)
	p.Records = nil
	expect.Same(t, "page", p, model.Page{
		Size: len(page(documentedRow)), Success: true, Message: "OK",
		HasRows: true, HasCursor: true, Next: 1043, HasMore: true, Head: 1047, RetentionDays: 30,
	})
}

func TestAnOddRowIsKeptAndNeverHidesTheNext(t *testing.T) {
	for row, want := range map[string]model.Oddities{
		`{"sequence":1043,"status":"paused","event":` + documented + `}`:                     model.OddStatus,
		`{"sequence":1043,"event":` + documented + `}`:                                       model.OddStatus,
		`{"sequence":1043,"status":"delivered","delivered_at":5,"event":` + documented + `}`: model.OddDeliveredAt,
		`{"sequence":7,"status":"dead","event":` + documented + `}`:                          model.OddSequence,
		`{"status":"dead","event":` + documented + `}`:                                       0,
		`{"sequence":7,"status":"dead","event":"lost"}`:                                      model.OddEnvelope,
		`{"sequence":7,"status":"dead"}`:                                                     model.OddEnvelope,
	} {
		p := expect.Must(model.DecodePage(page(row, documentedRow)))
		expect.Same(t, row, len(p.Records), 2)
		expect.Same(t, row, p.Records[0].Odd().List(), want.List())
	}
	p := expect.Must(model.DecodePage(page(`null`, `[]`, `{"sequence":-4}`, `{"sequence":9223372036854775808}`, documentedRow)))
	expect.Same(t, "rows without a usable sequence", []int{p.Unnumbered, len(p.Records)}, []int{4, 1})
}

func TestACutReplyIsAnErrorWhereverItEnds(t *testing.T) {
	whole := page(documentedRow)
	for n := range whole {
		if _, err := model.DecodePage(whole[:n]); err == nil {
			t.Fatalf("accepted %q", whole[:n])
		}
	}
}

func TestInputPastALimitIsRefusedBriefly(t *testing.T) {
	for name, data := range map[string]string{
		"size":    `"` + strings.Repeat("x", model.MaxEnvelope) + `"`,
		"nesting": strings.Repeat("[", model.MaxNesting) + strings.Repeat("]", model.MaxNesting),
	} {
		_, err := model.DecodePage(page(`{"sequence":1,"event":{"data":` + data + `}}`))
		if !errors.Is(err, model.ErrLimit) || len(err.Error()) > 100 {
			t.Errorf("%s: %.200v", name, err)
		}
	}
}

func TestAFinalStatusIsNeverOverwritten(t *testing.T) {
	row := func(s model.Status, second int) model.Row {
		return model.Row{Status: s, ReadAt: storytest.After(second)}
	}
	for name, c := range map[string]struct {
		read, held model.Row
		want       bool
	}{
		"a later read":           {row(model.Failed, 2), row(model.Pending, 1), true},
		"a slow reply":           {row(model.Pending, 1), row(model.Failed, 2), false},
		"a slow final reply":     {row(model.Delivered, 1), row(model.Pending, 2), true},
		"after a final status":   {row(model.Failed, 2), row(model.Delivered, 1), false},
		"a clock set back":       {row(model.Failed, 0), row(model.Pending, 3600), true},
		"a bare envelope":        {model.Row{}, row(model.Pending, 1), false},
		"an older file, if dead": {model.Row{Status: model.Failed}, model.Row{Status: model.Dead}, false},
	} {
		expect.Same(t, name, c.read.HasNewerStatus(c.held), c.want)
	}
}

func FuzzDecodePage(f *testing.F) {
	f.Add(page(documentedRow, `{"sequence":"2","event":[]}`))
	f.Add(page(`{"event":` + string(amended(`"type":"booking.changed","data":{"id":"\ud83d","check_in":"2028-02-29"}`)) + `}`))
	f.Add([]byte(`{"success":false,"errors":{"limit":["too big"]},"data":{},"data":[1,]}`))
	f.Add([]byte(`<html>`))
	f.Fuzz(func(t *testing.T, body []byte) {
		p, err := model.DecodePage(body)
		if err != nil {
			if jsontext.Value(body).IsValid(model.Lenient) && !errors.Is(err, model.ErrLimit) {
				t.Fatalf("valid JSON was refused: %v", err)
			}
			return
		}
		for _, r := range p.Records {
			if r.Sequence < 1 || !bytes.Contains(body, r.Envelope) {
				t.Fatalf("row %d has envelope %q", r.Sequence, r.Envelope)
			}
			expect.Same(t, "the stored envelope, decoded again", model.Decode(r.Envelope), r.Event)
			sameInOnePass(t, r.Envelope)
			if n, err := r.Event.Nightly(); err == nil && !jsontext.Value(n.Context).IsValid(model.Lenient) {
				t.Fatalf("context %q is not JSON", n.Context)
			}
		}
	})
}

func TestManyTinyPartsCostNoMoreThanTheLimits(t *testing.T) {
	rows, err := model.DecodePage([]byte(`{"data":[` + strings.Repeat(`{"sequence":1},`, model.MaxRows+1) + `{}]}`))
	expect.Same(t, "too many rows", errors.Is(err, model.ErrLimit), true)
	expect.Same(t, "rows kept", len(rows.Records), model.MaxRows)
	fields, _ := model.DecodePage([]byte(`{"errors":{` + strings.Repeat(`"":0,`, model.MaxEnvelope/5) + `"":0}}`))
	expect.Same(t, "fields kept", len(fields.Errors), 0)
}
