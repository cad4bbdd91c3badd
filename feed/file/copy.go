package file

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// PostgreSQL's COPY and the mysql client write rows as cells between tabs. They double
// each backslash and leave quotes alone, so the JSON in a cell often stays valid, and
// says "Jos\\u00e9" where the event had "Jos\u00e9".

// What may follow a backslash in such a cell, and what each stands for.
const (
	copyEscapes = `\bfnrtv`
	copyEscaped = "\\\b\f\n\r\t\v"
)

// uncopied takes COPY's escapes off text. It is not ok unless there are some, all are
// COPY's, and one JSON value is left.
func uncopied(framer *jsontext.Decoder, text []byte) (plain []byte, ok bool) {
	for {
		run, after, found := bytes.Cut(text, []byte(`\`))
		if !found {
			break
		}
		if len(after) == 0 || strings.IndexByte(copyEscapes, after[0]) < 0 {
			return nil, false
		}
		plain, text = append(append(plain, run...), copyEscaped[strings.IndexByte(copyEscapes, after[0])]), after[1:]
	}
	if plain == nil {
		return nil, false
	}
	plain = bytes.TrimRight(append(plain, text...), space)
	value, err := firstValue(framer, plain)
	return value, err == nil && len(value) == len(plain)
}

// copiedCell gives the object that fills a cell of COPY text from an offset in a line,
// and the cell's end. The object is nil if there is no such cell.
func (f *finds) copiedCell(line []byte, at int) (object []byte, end int) {
	if line[at] != '{' || at > 0 && line[at-1] != '\t' {
		return nil, 0
	}
	cell, _, more := bytes.Cut(line[at:], []byte("\t"))
	if at == 0 && !more {
		return nil, 0
	}
	if object, ok := uncopied(f.framer, cell); ok {
		return object, at + len(cell)
	}
	return nil, 0
}

// startsCopiedRow reports whether the next object is the first cell of a row of COPY text.
func (d *reader) startsCopiedRow() bool {
	line, _, _ := bytes.Cut(d.rest(), []byte("\n"))
	object, _ := (&finds{framer: &d.framer}).copiedCell(line, 0)
	return object != nil
}

// noteDoubled counts an envelope that may be a row of COPY text with one column. No tab
// shows that it is, so it is taken as it stands.
func (d *reader) noteDoubled(envelope []byte) {
	if !bytes.Contains(envelope, []byte(`\\`)) {
		return
	}
	if _, ok := uncopied(&d.framer, envelope); ok {
		d.tally.doubled.add(1, d.here)
	}
}
