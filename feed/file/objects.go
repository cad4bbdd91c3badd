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
	if err != nil || r.Sequence <= 0 || r.Envelope == nil || !isRow(value, r.Envelope) {
		return false
	}
	d.noteDoubled(value)
	d.addRow(r, value)
	return true
}

// isRow tells a row from a line of a log that has a field named "event".
func isRow(value, envelope []byte) bool {
	if bytes.HasPrefix(value, []byte(`{"sequence"`)) {
		return true
	}
	before, after, _ := bytes.Cut(value, envelope)
	if name := []byte(`"sequence"`); bytes.Contains(before, name) || bytes.Contains(after, name) {
		return true
	}
	return hasOnly(value, "event", "status", "delivered_at")
}

func hasOnly(object model.Value, names ...string) bool {
	return !slices.ContainsFunc(object.Object(), func(m model.Member) bool { return !slices.Contains(names, string(m.Name)) })
}

// addRow adds a row. If its event is no object, the envelope may be in text, which
// is the row or that event.
func (d *reader) addRow(r model.Record, text []byte) {
	if r.Event.Odd&model.OddEnvelope != 0 {
		if found, ok := d.ownEnvelope(text, r.Sequence); ok {
			r.Envelope, r.Event = found.Envelope, found.Event
			d.addEmbedded([]model.Record{r})
			return
		}
	}
	d.add(r)
}

// ownEnvelope finds the embedded envelope that has a sequence.
func (d *reader) ownEnvelope(value []byte, sequence int64) (model.Record, bool) {
	found := finds{framer: &d.framer}
	if bytes.Contains(value, []byte("integration")) {
		found.inValue(value, 0)
	}
	if i := slices.IndexFunc(found.records, func(r model.Record) bool { return r.Sequence == sequence }); i >= 0 {
		return found.records[i], true
	}
	return model.Record{}, false
}

func (d *reader) takeEnvelope(value []byte) bool {
	e := model.Decode(value)
	if !isEnvelope(&e) || len(value) > model.MaxEnvelope {
		return false
	}
	if e.Integration.ID == 0 {
		// A table's row may repeat enough of its event's fields to look like one.
		if found, ok := d.ownEnvelope(value, e.Sequence); ok {
			d.addEmbedded([]model.Record{found})
			return true
		}
	}
	d.noteDoubled(value)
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
		d.addRow(r, r.Envelope)
	}
	d.tally.pages++
	d.tally.foreign.add(p.Unnumbered, func() string { return "the page at " + d.here() })
	if p.HasCursor && p.Head >= d.tally.Head {
		d.tally.Head, d.tally.RetentionDays = p.Head, cmp.Or(p.RetentionDays, d.tally.RetentionDays)
	}
	return true
}

// readOther consumes valid JSON that take refused. Only a limit is an error:
// a loop that saves pages also saves the refusals that it retried.
func (d *reader) readOther(value []byte) error {
	page, pageErr := model.DecodePage(value)
	_, rowErr := model.DecodeRow(value)
	if err := cmp.Or(pageErr, rowErr); errors.Is(err, model.ErrLimit) {
		return d.fault(d.at, err)
	}
	if e := model.Decode(value); isEnvelope(&e) {
		return d.fault(d.at, fmt.Errorf("the envelope of event %d is %w of %d MiB", e.Sequence, model.ErrLimit, model.MaxEnvelope>>20))
	}
	// Lines of a log have a message too, so a refusal has nothing else but what Laravel adds.
	refusal := !page.Success || page.Message != "" && hasOnly(value, "message", "errors", "exception", "file", "line", "trace")
	if !refusal && d.depth == 0 && value[0] == '{' {
		return d.readLine() // it may be the prefix of what follows
	}
	found := finds{framer: &d.framer}
	found.inValue(value, 0)
	if refusal && len(found.records) == 0 && !found.torn {
		d.tally.refused.add(1, func() string { return fmt.Sprintf("%s: %.200q", d.here(), cmp.Or(page.Message, "no message")) })
	} else {
		d.account(found, value)
	}
	d.at += len(value)
	return nil
}

// salvage keeps the whole rows at the start of a page that is cut off or broken, and
// gives the end of the last.
func (d *reader) salvage(text []byte) (end int) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(text), model.Lenient)
	enter := func(bracket jsontext.Kind) bool {
		token, err := dec.ReadToken()
		return err == nil && token.Kind() == bracket
	}
	if !enter('{') {
		return 0
	}
	for {
		name, err := dec.ReadValue()
		if err == nil && string(name) == `"data"` {
			break
		}
		if envelope := string(name) == `"id"`; err != nil || envelope || dec.SkipValue() != nil {
			return 0
		}
	}
	for more := enter('['); more; {
		value, err := dec.ReadValue()
		if err != nil {
			break
		}
		offset := int(dec.InputOffset())
		row := text[offset-len(value) : offset]
		r, err := model.DecodeRow(row)
		more = err == nil
		if more && r.Sequence > 0 && r.Envelope != nil {
			d.addRow(r, row)
			end = offset
		}
	}
	return end
}
