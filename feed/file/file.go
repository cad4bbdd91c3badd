// Package file reads events that people have saved: replay pages, rows and bare
// envelopes, on their own or inside logs and tables.
//
// Bytes are unpacked and turned into UTF-8 (source.go), and pass through a
// window that holds a few megabytes at a time (window.go, pipe.go). The reader steps
// from value to value (layout.go) and hands each object to model's decoder
// (objects.go). Any other line is searched for the events embedded in it (lines.go,
// embedded.go), and what gives none is counted (summary.go). Records leave in batches,
// in the file's order.
package file

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"loomwatch/model"
)

// batchSize is the most records in one call of emit.
const batchSize = 4096

// Read streams every event of r to emit, which may keep them. name is only for
// messages. On an error, the events before the fault have been emitted; an
// error from emit comes back as it is. A file that is merely cut off, or has
// torn or foreign lines among its events, gives a warning.
func Read(name string, r io.Reader, emit func([]model.Record) error) (Summary, error) {
	return Options{}.Read(name, r, emit)
}

// Options change what a read takes.
type Options struct {
	// SkipEmbedded only counts the events that stand inside other text or JSON.
	SkipEmbedded bool
}

// Read is the package's Read with options.
func (o Options) Read(name string, r io.Reader, emit func([]model.Record) error) (Summary, error) {
	d := &reader{Options: o, name: name, emit: emit, window: window{source: open(r)}}
	return d.run()
}

// Follow is Read for a pipe that may stay open: events are emitted as they come, and
// after them progress is given the summary so far. It returns when ctx ends, even
// while a read of r is blocked.
func (o Options) Follow(ctx context.Context, name string, r io.Reader, emit func([]model.Record) error,
	progress func(Summary)) (Summary, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	p := newPipe(ctx, r)
	d := &reader{Options: o, name: name, emit: emit, progress: progress, window: window{source: p, pipe: p}}
	return d.run()
}

type reader struct {
	Options
	window
	name     string
	emit     func([]model.Record) error
	emitErr  error
	progress func(Summary) // may be nil
	batch    []model.Record
	tally    tally

	depth     int   // of the arrays around the current value
	lineDepth int   // the same at the start of the current line
	indent    int   // of the current line
	shape     shape // of the last object, which the next most likely shares
	framer    jsontext.Decoder
}

// errCut ends the reading of a file that stops in the middle of something.
var errCut = errors.New("cut off")

func (d *reader) run() (Summary, error) {
	err := d.readAll()
	d.flush()
	if errors.Is(err, errCut) || errors.Is(d.err, io.ErrUnexpectedEOF) {
		d.tally.cutAt = d.place(len(d.buf))
	}
	switch {
	case d.emitErr != nil:
		return d.tally.summary(d.name), d.emitErr
	case err != nil && !errors.Is(err, errCut):
	case !unfinished(d.err):
		err = d.fault(len(d.buf), d.err)
	default:
		err = d.tally.whyNoEvents()
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", d.name, err)
	}
	return d.tally.summary(d.name), err
}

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
		d.tally.Records += len(d.batch)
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
	if d.progress != nil {
		d.progress(d.tally.summary(d.name))
	}
	return d.emitErr == nil && d.extend()
}

// ended reports whether the window holds all the text that there will be.
func (d *reader) ended() bool { return d.err != nil || d.emitErr != nil }

// here names the place being read.
func (d *reader) here() string { return d.place(d.at) }

func (d *reader) fault(at int, err error) error { return fmt.Errorf("%s: %w", d.place(at), err) }
