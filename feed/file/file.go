// Package file reads events that people have saved: replay pages, rows and bare
// envelopes, one after another or in arrays.
//
// Bytes are unpacked and turned into UTF-8 (source.go), and pass through a
// window that holds a few megabytes at a time (window.go). The reader steps over
// whatever stands between JSON objects (layout.go) and hands each object to
// model's decoder (objects.go). Records leave in batches, in the file's order.
package file

import (
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"loomwatch/model"
)

// batchSize is the most records in one call of emit.
const batchSize = 4096

// Summary is what a file held besides its events.
type Summary struct {
	Records       int      // duplicates included
	Head          int64    // the highest latest_sequence of any page; 0 without one
	RetentionDays int      // 0 when unknown
	Warnings      []string // each names the file
}

// Read streams the events of r to emit, which may keep them. name is only for
// messages. On an error, the events before the fault have been emitted; an
// error from emit comes back as it is. A file that is merely cut off gives a
// warning.
func Read(name string, r io.Reader, emit func([]model.Record) error) (Summary, error) {
	d := &reader{name: name, emit: emit, window: window{source: open(r)}}
	err := d.readAll()
	d.flush()
	if d.emitErr != nil {
		return d.summary, d.emitErr
	}
	if err = d.conclude(err); err != nil {
		err = fmt.Errorf("%s: %w", name, err)
	}
	return d.summary, err
}

type reader struct {
	window
	name    string
	emit    func([]model.Record) error
	emitErr error
	batch   []model.Record
	summary Summary

	depth   int   // of the arrays around the current value
	shape   shape // of the last object, which the next most likely shares
	framer  jsontext.Decoder
	begun   bool // some JSON has been seen
	pages   int
	refused oddity // error replies
	strays  oddity // values that are not events
}

// oddity counts things that were stepped over, and describes the first.
type oddity struct {
	count int
	first string
}

func (o *oddity) add(n int, describe func() string) {
	if o.count == 0 && n > 0 {
		o.first = describe()
	}
	o.count += n
}

// errCut ends the reading of a file that stops in the middle of something.
var errCut = errors.New("cut off")

func (d *reader) add(r model.Record) {
	if r.StatusText == "" {
		r.Status, r.StatusText = model.NoStatus, model.NoStatus.String()
	}
	if d.batch == nil {
		d.batch = make([]model.Record, 0, min(batchSize, len(d.buf)/1024+1))
	}
	d.batch = append(d.batch, r)
	if len(d.batch) == batchSize {
		d.flush()
	}
}

func (d *reader) flush() {
	if len(d.batch) > 0 && d.emitErr == nil {
		d.summary.Records += len(d.batch)
		d.emitErr = d.emit(d.batch)
	}
	d.batch = nil
}

// more extends the window. The batch goes first, since it keeps the old one alive.
func (d *reader) more() bool {
	if d.err != nil {
		return false
	}
	d.flush()
	return d.emitErr == nil && d.extend()
}

// conclude turns the way that reading ended into warnings or an error.
func (d *reader) conclude(err error) error {
	warn := func(format string, args ...any) {
		d.summary.Warnings = append(d.summary.Warnings, d.name+": "+fmt.Sprintf(format, args...))
	}
	cut := errors.Is(err, errCut) || errors.Is(d.err, io.ErrUnexpectedEOF)
	switch empty := d.summary.Records == 0 && d.pages == 0; {
	case err != nil && !errors.Is(err, errCut):
		return err
	case !unfinished(d.err):
		return fmt.Errorf("%s: %w", d.place(len(d.buf)), d.err)
	case empty && d.refused.count > 0:
		return fmt.Errorf("this is an error reply, not events (%s); mend the request and save it again", d.refused.first)
	case cut:
		warn("the file is cut off at %s; the whole events before that were read", d.place(len(d.buf)))
	case empty && d.begun:
		return errors.New("this JSON holds no events with a whole-number sequence; " + expected)
	case empty:
		return errors.New("the file is empty; " + expected)
	case d.summary.Records == 0:
		warn("the saved page has no events")
	}
	if d.refused.count > 0 {
		warn("skipped %s (%s); events may be missing there", plural(d.refused.count, "error reply", "error replies"), d.refused.first)
	}
	if d.strays.count > 0 {
		warn("skipped %s (%s)", plural(d.strays.count, "value that is not an event with a sequence",
			"values that are not events with a sequence"), d.strays.first)
	}
	return nil
}

const expected = "save replay pages, their rows or bare envelopes as JSON or JSON Lines"

func plural(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
