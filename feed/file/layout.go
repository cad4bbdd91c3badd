package file

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"loomwatch/model"
)

const (
	byteOrderMark = "\ufeff"
	statusLine    = "HTTP/"
	// debris is what may follow the point at which a file was cut: a line end,
	// the zeros of a crash, or half a UTF-16 character.
	debris = " \t\r\n\x00\ufffd"
)

// readAll walks the text from value to value. Arrays only group events, so their
// brackets are counted and their commas taken as spaces.
func (d *reader) readAll() error {
	for d.emitErr == nil && d.skipFiller() {
		var err error
		switch rest := d.rest(); {
		case rest[0] == '[' && d.depth == model.MaxNesting:
			err = d.fault(d.at, fmt.Errorf("JSON nesting is %w of %d levels", model.ErrLimit, model.MaxNesting))
		case rest[0] == '[':
			d.at, d.depth, d.begun = d.at+1, d.depth+1, true
		case rest[0] == ']' && d.depth > 0:
			d.at, d.depth = d.at+1, d.depth-1
		case rest[0] == '{' || d.depth > 0 || d.startsWith("null"):
			d.begun = true
			err = d.readValue()
		case d.startsWith(statusLine):
			err = d.skipHeaders()
		case d.begun && d.err != nil && len(bytes.TrimRight(rest, debris)) == 0:
			err = errCut
		default:
			err = d.notJSON()
		}
		if err != nil {
			return err
		}
	}
	if d.depth > 0 {
		return errCut
	}
	return nil
}

// skipFiller moves to the next byte that matters, and reports whether there is
// one. It leaves enough in the window to tell what that byte starts.
func (d *reader) skipFiller() bool {
	for {
		if len(d.rest()) < len(statusLine) && !d.more() && len(d.rest()) == 0 {
			return false
		}
		switch c := d.buf[d.at]; {
		case c == ' ' || c == '\n' || c == '\r' || c == '\t' || c == ',':
			d.at++
		case c == 0x1e: // jq --seq starts each value with it
			d.at++
		case d.startsWith(byteOrderMark): // cat leaves one wherever a file began
			d.at += len(byteOrderMark)
		default:
			return true
		}
	}
}

func (d *reader) startsWith(prefix string) bool { return bytes.HasPrefix(d.rest(), []byte(prefix)) }

// skipHeaders steps over what curl -i writes before a reply.
func (d *reader) skipHeaders() error {
	for {
		line, _, whole := bytes.Cut(d.rest(), []byte("\n"))
		switch {
		case whole:
			d.at += len(line) + 1
			if len(bytes.TrimSpace(line)) == 0 {
				return nil
			}
		case len(line) > firstWindow:
			return d.notJSON()
		case !d.more():
			return errCut
		}
	}
}

// readValue consumes one JSON value.
func (d *reader) readValue() error {
	if guess := d.guess(); guess != nil {
		if d.take(guess) {
			d.at += len(guess)
			d.lastEnd = d.at
			return nil
		}
		d.irregular = true
	}
	value, err := d.frame()
	if err == nil && !d.take(value) {
		err = d.explain(value)
	}
	if err != nil {
		d.salvage(value)
		return err
	}
	d.at += len(value)
	d.lastEnd = d.at
	return nil
}

// frame finds the end of the next value, extending the window as needed. With
// an error it gives all the text that it has of the value.
func (d *reader) frame() ([]byte, error) {
	for {
		rest := d.rest()
		text := rest[:min(len(rest), model.MaxReply)]
		value, err := d.firstValue(text)
		if err != nil && !unfinished(err) {
			// Debris may be all that is wrong, and then the value is only cut off.
			text = bytes.TrimRight(text, debris)
			value, err = d.firstValue(text)
		}
		switch {
		case err == nil:
			return rest[:len(value):len(value)], nil
		case !unfinished(err):
			return text, d.broken(text, err)
		case len(rest) > model.MaxReply:
			return text, d.fault(d.at, fmt.Errorf("this JSON value is %w of %d MiB; save one page or event after another",
				model.ErrLimit, model.MaxReply>>20))
		case !d.more():
			return text, errCut
		}
	}
}

func (d *reader) firstValue(text []byte) (jsontext.Value, error) {
	d.framer.Reset(bytes.NewBuffer(text), model.Lenient)
	return d.framer.ReadValue()
}

func unfinished(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) }

func (d *reader) fault(at int, err error) error { return fmt.Errorf("%s: %w", d.place(at), err) }

func (d *reader) broken(text []byte, err error) error {
	// model tells nesting that is too deep from other faults.
	if _, limit := model.DecodeRow(text); errors.Is(limit, model.ErrLimit) {
		return d.fault(d.at, limit)
	}
	at := d.at
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		at, err = at+int(syntax.ByteOffset), syntax.Err
	}
	return d.fault(at, fmt.Errorf("broken JSON: %w; mend that place or save the file again", err))
}

// notJSON names what the text is instead, where that is easy to see.
func (d *reader) notJSON() error {
	line, _, _ := bytes.Cut(d.rest()[:min(len(d.rest()), 200)], []byte("\n"))
	what := fmt.Sprintf("%.40q is not a JSON object or array", bytes.TrimSpace(line))
	switch {
	case line[0] == '<':
		what = "this is HTML or XML, perhaps an error or sign-in page (check the URL and send Accept: application/json)"
	case d.begun:
	case d.startsWith("PK\x03\x04"):
		what = "this is a zip archive or a spreadsheet"
	case max(bytes.Count(line, []byte(",")), bytes.Count(line, []byte(";")), bytes.Count(line, []byte("\t"))) >= 2 &&
		!bytes.Contains(line, []byte("{")):
		what = "this looks like CSV, which cannot be read back"
	}
	return d.fault(d.at, errors.New(what+"; "+expected))
}
