package file

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"loomwatch/model"
)

// shape is one of the things that a JSON object in a file may be.
type shape int

const (
	rowShape shape = iota
	pageShape
	envelopeShape
	numShapes
)

// take adds the events of value if it is exactly one page, row or envelope.
func (d *reader) take(value []byte) bool {
	if value[0] != '{' {
		return false
	}
	for i := range numShapes {
		taken := false
		s := (d.shape + i) % numShapes
		switch s {
		case rowShape:
			taken = d.takeRow(value)
		case pageShape:
			taken = d.takePage(value)
		case envelopeShape:
			taken = d.takeEnvelope(value)
		}
		if taken {
			d.shape = s
			return true
		}
	}
	return false
}

func (d *reader) takeRow(value []byte) bool {
	r, err := model.DecodeRow(value)
	if err != nil || r.Sequence <= 0 || r.Envelope == nil {
		return false
	}
	d.add(r)
	return true
}

func (d *reader) takeEnvelope(value []byte) bool {
	e := model.Decode(value)
	if !isEnvelope(&e) || len(value) > model.MaxEnvelope {
		return false
	}
	d.add(model.Record{Row: model.Row{Sequence: e.Sequence, Envelope: value}, Event: e})
	return true
}

// isEnvelope asks for more than a sequence, which a row has too.
func isEnvelope(e *model.Event) bool {
	return e.Sequence > 0 && (e.TypeName != "" || e.ID != "") && (e.Data != nil || e.At != 0)
}

func (d *reader) takePage(value []byte) bool {
	p, err := model.DecodePage(value)
	// An envelope's data may be an array too, so that alone makes no page.
	hasEvents := slices.ContainsFunc(p.Records, func(r model.Record) bool { return r.Envelope != nil })
	if err != nil || !p.HasRows || !hasEvents && (!p.HasCursor || !p.Success) {
		return false
	}
	for _, r := range p.Records {
		d.add(r)
	}
	d.pages++
	d.strays.add(p.Unnumbered, func() string { return "first in the page at " + d.place(d.at) })
	if p.HasCursor && p.Head >= d.summary.Head {
		d.summary.Head, d.summary.RetentionDays = p.Head, cmp.Or(p.RetentionDays, d.summary.RetentionDays)
	}
	return true
}

// explain accounts for valid JSON that take refused. Only a limit is an error:
// a loop that saves pages also saves the refusals that it retried.
func (d *reader) explain(value []byte) error {
	var page model.Page
	if value[0] == '{' {
		var pageErr error
		page, pageErr = model.DecodePage(value)
		_, rowErr := model.DecodeRow(value)
		if err := cmp.Or(pageErr, rowErr); errors.Is(err, model.ErrLimit) {
			return d.fault(d.at, err)
		}
		if e := model.Decode(value); isEnvelope(&e) {
			return d.fault(d.at, fmt.Errorf("the envelope of event %d is %w of %d MiB", e.Sequence, model.ErrLimit, model.MaxEnvelope>>20))
		}
		if !page.Success || page.Message != "" && !page.HasRows {
			d.refused.add(1, func() string { return fmt.Sprintf("%s: %.200q", d.place(d.at), cmp.Or(page.Message, "no message")) })
			return nil
		}
	}
	d.strays.add(1, func() string { return "first at " + d.place(d.at) })
	return nil
}

// salvage keeps the whole rows at the start of a page that is cut off or broken.
func (d *reader) salvage(text []byte) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(text), model.Lenient)
	enter := func(bracket jsontext.Kind) bool {
		token, err := dec.ReadToken()
		return err == nil && token.Kind() == bracket
	}
	if !enter('{') {
		return
	}
	for {
		name, err := dec.ReadValue()
		if err == nil && string(name) == `"data"` {
			break
		}
		if err != nil || dec.SkipValue() != nil {
			return
		}
	}
	for more := enter('['); more; {
		row, err := dec.ReadValue()
		if err != nil {
			return
		}
		end := int(dec.InputOffset())
		r, err := model.DecodeRow(text[end-len(row) : end])
		more = err == nil
		if more && r.Sequence > 0 && r.Envelope != nil {
			d.add(r)
		}
	}
}
