package ui

import (
	"io"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"loomwatch/ui/text"
)

// Most loads answer within this, so that their rows appear with the key's frame.
const paintAfter = 2 * time.Millisecond

// painter sends each frame's changed lines to the terminal as soon as it is drawn.
// Bubble Tea paints on a ticker instead, which at 60 a second both delays a key by
// up to 17 ms and takes 1% of a core while nothing happens. A slow terminal gets
// fewer frames and never holds up the event loop.
type painter struct {
	frames chan frame // holds the newest
	quit   chan struct{}
	done   sync.WaitGroup
	stop   func() // returns once nothing more will be written
}

type frame struct {
	lines   []string
	resizes int // a resize spoils whatever the terminal showed
}

func newPainter(out io.Writer) *painter {
	p := &painter{frames: make(chan frame, 1), quit: make(chan struct{})}
	p.stop = sync.OnceFunc(func() {
		close(p.quit)
		p.done.Wait()
	})
	p.done.Go(func() { p.run(out) })
	return p
}

// show replaces any frame that is still waiting. Only the event loop calls it.
func (p *painter) show(f frame) {
	p.newest(f)
	p.frames <- f
}

func (p *painter) newest(f frame) frame {
	select {
	case f = <-p.frames:
	default:
	}
	return f
}

func (p *painter) run(out io.Writer) {
	var shown frame
	for {
		select {
		case <-p.quit:
			return
		case next := <-p.frames:
			time.Sleep(paintAfter)
			next = p.newest(next)
			if changes := next.over(shown); changes != "" {
				// A terminal that is gone ends the program through its input.
				_, _ = io.WriteString(out, changes)
			}
			shown = next
		}
	}
}

// over is what turns the shown frame into this one.
func (f frame) over(shown frame) string {
	var b strings.Builder
	for i, line := range f.lines {
		if f.resizes != shown.resizes || i >= len(shown.lines) || line != shown.lines[i] {
			b.WriteString(ansi.CursorPosition(1, i+1))
			b.WriteString(text.Anchor(line))
		}
	}
	return b.String()
}
