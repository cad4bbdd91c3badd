package file

import (
	"context"
	"io"
	"time"
)

const (
	// A pipe that is silent for this long has sent all that it has for now.
	pause = 20 * time.Millisecond
	// One that never pauses still has its events handed on this often.
	longestFill = 200 * time.Millisecond
)

// pipe reads text ahead in a goroutine, so that it can tell whether a read would
// wait, and can give up on one that does.
type pipe struct {
	ctx     context.Context
	chunks  chan chunk
	current chunk
}

type chunk struct {
	text []byte
	err  error
}

func (c chunk) empty() bool { return len(c.text) == 0 && c.err == nil }

func newPipe(ctx context.Context, r io.Reader) *pipe {
	p := &pipe{ctx: ctx, chunks: make(chan chunk, 16)}
	go func() {
		text, buf := open(r), make([]byte, firstWindow)
		for err := error(nil); err == nil; {
			var n int
			n, err = text.Read(buf)
			select {
			case p.chunks <- chunk{append([]byte(nil), buf[:n]...), err}:
			case <-ctx.Done():
				return
			}
		}
	}()
	return p
}

// await reports whether there is something to read before timeout, which may be nil.
func (p *pipe) await(timeout <-chan time.Time) bool {
	for p.current.empty() {
		select {
		case p.current = <-p.chunks:
		case <-p.ctx.Done():
			p.current.err = p.ctx.Err()
		case <-timeout:
			return false
		}
	}
	return true
}

func (p *pipe) Read(into []byte) (int, error) {
	p.await(nil)
	n := copy(into, p.current.text)
	p.current.text = p.current.text[n:]
	if len(p.current.text) > 0 {
		return n, nil
	}
	return n, p.current.err
}
