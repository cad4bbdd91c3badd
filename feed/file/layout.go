package file

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"

	"loomwatch/model"
)

const (
	byteOrderMark = "\ufeff"
	statusLine    = "HTTP/"
	space         = " \t\r\n"
	// debris is what may follow the point at which a file was cut: a line end,
	// the zeros of a crash, or half a UTF-16 character.
	debris = space + "\x00\ufffd"
)

// readAll walks the text from value to value. Arrays only group events, so their
// brackets are counted and their commas taken as spaces.
func (d *reader) readAll() error {
	for d.emitErr == nil && d.skipFiller() {
		var err error
		switch rest := d.rest(); {
		case rest[0] == '{' && spellingOf(rest) == plainJSON, d.startsWith("null"):
			err = d.readValue()
		case rest[0] == '[' && d.depth == model.MaxNesting:
			err = d.fault(d.at, fmt.Errorf("JSON nesting is %w of %d levels", model.ErrLimit, model.MaxNesting))
		case rest[0] == '[' && opensArray(rest):
			d.at, d.depth = d.at+1, d.depth+1
		case rest[0] == ']' && d.depth > 0:
			d.at, d.depth = d.at+1, d.depth-1
		case d.startsWith(statusLine):
			err = d.skipHeaders()
		case d.tally.begun && d.ended() && len(bytes.TrimLeft(rest, debris)) == 0:
			err = errCut
		case rest[0] == 0:
			d.skipZeros()
			continue
		default:
			err = d.readLine()
		}
		d.tally.begun = true
		if err != nil {
			return err
		}
	}
	if d.depth > 0 {
		return errCut
	}
	return nil
}

// opensArray tells an array of events from a log's "[2026-10-01 15:04:11]" or "[812]".
func opensArray(text []byte) bool {
	inside := bytes.TrimLeft(text[1:], debris)
	return len(inside) == 0 || bytes.ContainsAny(inside[:1], "{[]") || bytes.HasPrefix(inside, []byte("null"))
}

// skipFiller moves to the next byte that matters, and reports whether there is
// one. It leaves enough in the window to tell what that byte starts.
func (d *reader) skipFiller() bool {
	for indenting := d.at == 0 || d.buf[d.at-1] == '\n'; ; {
		if len(d.rest()) < len(statusLine) && !d.more() && len(d.rest()) == 0 {
			return false
		}
		switch c := d.buf[d.at]; {
		case c == '\n':
			d.at, d.lineDepth, d.indent, indenting = d.at+1, d.depth, 0, true
		case indenting && (c == ' ' || c == '\t'):
			d.at, d.indent = d.at+1, d.indent+1
		case c == ' ' || c == '\r' || c == '\t' || c == ',':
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

// skipZeros steps over what a crash leaves in place of lost text. At the start of a
// file nothing was lost: logrotate's copytruncate leaves them there.
func (d *reader) skipZeros() {
	if d.tally.begun {
		d.tally.torn.add(1, d.here)
	}
	for more := true; more; more = len(d.rest()) == 0 && d.more() {
		d.at, d.lastEnd = len(d.buf)-len(bytes.TrimLeft(d.rest(), "\x00")), 0
	}
}

var headerLine = regexp.MustCompile(`^(HTTP/|[\w-]+:)`)

// skipHeaders steps over what curl -i writes before a reply, and over nothing else:
// in a log, no blank line need follow a status line.
func (d *reader) skipHeaders() error {
	for first := true; ; {
		line, _, whole := bytes.Cut(d.rest(), []byte("\n"))
		switch {
		case !whole && len(line) <= firstWindow && (len(line) == 0 || headerLine.Match(line)) && d.more():
		case whole && headerLine.Match(line) && !bytes.Contains(line, sequenceName):
			d.at, first = d.at+len(line)+1, false
		case len(line) == 0 && !whole:
			return errCut
		case first:
			return d.readLine()
		default:
			return nil
		}
	}
}

// readValue consumes one JSON value, or the line that it turns out to be part of.
func (d *reader) readValue() error {
	if guess := d.guess(); guess != nil {
		if d.take(guess) {
			d.at += len(guess)
			d.lastEnd = d.at
			return nil
		}
		d.irregular = true
	}
	d.lastEnd = 0
	value, err := d.frame()
	switch {
	case errors.Is(err, model.ErrLimit):
		d.salvage(value)
		return err
	case err != nil && d.startsCopiedRow():
		return d.readLine()
	case err != nil:
		return d.skipBroken(d.salvage(value), unfinished(err))
	case !d.standsAlone(len(value)):
		return d.readLine()
	case d.take(value):
		d.at += len(value)
		d.lastEnd = d.at
		return nil
	}
	return d.readOther(value)
}

// standsAlone reports whether only more JSON follows the next n bytes on their line.
// Anything else, such as "rejected" or a table's next column, makes it a line of a log.
func (d *reader) standsAlone(n int) bool {
	after := func() []byte { return bytes.TrimLeft(d.rest()[n:], " \t,") }
	if len(after()) < len(statusLine) && !d.paused {
		d.more()
	}
	next := after()
	if len(next) == 0 || bytes.IndexByte([]byte("\r\n{[]\x00\x1e"), next[0]) >= 0 {
		return true
	}
	for _, start := range []string{statusLine, byteOrderMark, "\ufffd", "null"} {
		if bytes.HasPrefix(next, []byte(start)) {
			return true
		}
	}
	return false
}

// frame finds the end of the next value, extending the window as needed. With
// an error it gives all the text that it has of the value.
func (d *reader) frame() ([]byte, error) {
	for {
		rest := d.rest()
		text := rest[:min(len(rest), model.MaxReply)]
		value, err := firstValue(&d.framer, text)
		if err != nil && !unfinished(err) && d.ended() {
			// Debris may be all that is wrong, and then the value is only cut off.
			text = bytes.TrimRight(text, debris)
			value, err = firstValue(&d.framer, text)
		}
		switch {
		case err == nil:
			return value, nil
		case !unfinished(err):
			// model tells nesting that is too deep from other faults.
			if _, limit := model.DecodeRow(text); errors.Is(limit, model.ErrLimit) {
				err = d.fault(d.at, limit)
			}
			return text, err
		case len(rest) > model.MaxReply:
			return text, d.tooLong("JSON value")
		case d.ended():
			return text, err
		}
		d.more()
	}
}

// firstValue is the JSON value that text starts with, as a slice of it.
func firstValue(dec *jsontext.Decoder, text []byte) ([]byte, error) {
	dec.Reset(bytes.NewBuffer(text), model.Lenient)
	value, err := dec.ReadValue()
	return text[:len(value):len(value)], err
}

func unfinished(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) }

func (d *reader) tooLong(what string) error {
	return d.fault(d.at, fmt.Errorf("this %s is %w of %d MiB; save one page or event on each line",
		what, model.ErrLimit, model.MaxReply>>20))
}
