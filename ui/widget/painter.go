package widget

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

// Painter sends each frame's changed lines to the terminal as soon as it is drawn.
// Bubble Tea paints on a ticker instead, which at 60 a second both delays a key by
// up to 17 ms and takes 1% of a core while nothing happens. A slow terminal gets
// fewer frames and never holds up the event loop.
type Painter struct {
	frames  chan Frame // holds the newest
	quit    chan struct{}
	done    sync.WaitGroup
	writing sync.Mutex
	paused  bool
	Stop    func() // returns once nothing more will be written
}

// Frame is what the terminal is to show.
type Frame struct {
	Lines    []string
	Repaints int // goes up when what the terminal showed is spoilt, as by a resize
}

// NewPainter starts painting.
func NewPainter(out io.Writer) *Painter {
	p := &Painter{frames: make(chan Frame, 1), quit: make(chan struct{})}
	p.Stop = sync.OnceFunc(func() {
		close(p.quit)
		p.done.Wait()
	})
	p.done.Go(func() { p.run(out) })
	return p
}

// Show replaces any frame that is still waiting. Only the event loop calls it.
func (p *Painter) Show(f Frame) {
	p.newest(f)
	p.frames <- f
}

func (p *Painter) newest(f Frame) Frame {
	select {
	case f = <-p.frames:
	default:
	}
	return f
}

func (p *Painter) run(out io.Writer) {
	var shown Frame
	for {
		select {
		case <-p.quit:
			return
		case next := <-p.frames:
			time.Sleep(paintAfter)
			next = p.newest(next)
			p.write(out, next.over(shown))
			shown = next
		}
	}
}

// Pause drops frames while another program has the terminal. It returns once no
// write is under way. The first frame after a pause must be a repaint.
func (p *Painter) Pause(paused bool) {
	p.writing.Lock()
	defer p.writing.Unlock()
	p.paused = paused
}

func (p *Painter) write(out io.Writer, changes string) {
	p.writing.Lock()
	defer p.writing.Unlock()
	if changes != "" && !p.paused {
		// A terminal that is gone ends the program through its input.
		_, _ = io.WriteString(out, changes)
	}
}

// over is what turns the shown frame into this one.
func (f Frame) over(shown Frame) string {
	var b strings.Builder
	for i, line := range f.Lines {
		if f.Repaints != shown.Repaints || i >= len(shown.Lines) || line != shown.Lines[i] {
			b.WriteString(ansi.CursorPosition(1, i+1))
			b.WriteString(text.Anchor(line))
		}
	}
	return b.String()
}
