package file

import (
	"bytes"
	"fmt"
	"io"
	"time"

	"loomwatch/model"
)

// The window starts small, for the many files of one page, and doubles.
const (
	firstWindow = 64 << 10
	fullWindow  = 4 << 20
)

// window is the part of the text being read. Records are slices of it, so a
// buffer is never written twice.
type window struct {
	source io.Reader
	pipe   *pipe // source again, if it is being followed
	paused bool  // the pipe had no more when buf was filled
	err    error // why source gives no more; io.EOF at a clean end
	buf    []byte
	at     int // the first byte not yet consumed

	lines, column int64 // what came before buf: whole lines, and bytes of the next

	lastEnd   int  // where the last object ended in buf; 0 if none has
	irregular bool // a guess at an object's end has failed in buf
}

func (w *window) rest() []byte { return w.buf[w.at:] }

// extend moves the unconsumed bytes to a new buffer and fills it, to at most one
// byte more than a value may have. It reports whether any were added.
func (w *window) extend() bool {
	rest := w.rest()
	w.lines, w.column = w.position(w.at)
	size := max(firstWindow, min(2*len(w.buf), fullWindow), min(4*len(rest), model.MaxReply+1))
	buf := make([]byte, size)
	filled := copy(buf, rest)
	filled += w.fill(buf[filled:])
	w.buf, w.at, w.lastEnd, w.irregular = buf[:filled], 0, 0, false
	return filled > len(rest)
}

// fill reads until buf is full or the source ends. From a pipe it takes what has come.
func (w *window) fill(buf []byte) (filled int) {
	for began := time.Now(); filled < len(buf) && w.err == nil; {
		if w.pipe != nil && filled > 0 {
			w.paused = !w.pipe.await(time.After(pause))
			if w.paused || time.Since(began) > longestFill {
				break
			}
		}
		var n int
		n, w.err = w.source.Read(buf[filled:])
		filled += n
	}
	return filled
}

// position counts from 0.
func (w *window) position(at int) (line, column int64) {
	before := w.buf[:at]
	lines := bytes.Count(before, []byte("\n"))
	if lines == 0 {
		return w.lines, w.column + int64(at)
	}
	return w.lines + int64(lines), int64(at - bytes.LastIndexByte(before, '\n') - 1)
}

// place names a position in the buffer. The byte matters when a file is one long line.
func (w *window) place(at int) string {
	line, column := w.position(at)
	if column == 0 {
		return fmt.Sprintf("line %d", line+1)
	}
	return fmt.Sprintf("line %d, byte %d", line+1, column+1)
}

// guess gives the next object's likely bytes without parsing it, or nil. Files
// repeat themselves: what joined the last object to this one, from its closing
// brace to our first colon, most likely joins this one to the next. The decoder
// refuses a wrong guess, and a right one saves a whole pass over the text.
func (w *window) guess() []byte {
	rest := w.rest()
	colon := bytes.IndexByte(rest[:min(len(rest), 128)], ':')
	if w.lastEnd == 0 || w.irregular || colon < 0 {
		return nil
	}
	end := bytes.Index(rest, w.buf[w.lastEnd-1:w.at+colon]) + 1
	if end == 0 || end > model.MaxReply {
		w.irregular = true
		return nil
	}
	return rest[:end:end]
}
