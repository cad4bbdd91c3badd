package widget

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/charmbracelet/x/ansi"

	"loomwatch/ui/text"
)

// slowTerminal takes each write only when the test does.
type slowTerminal chan string

func (t slowTerminal) Write(p []byte) (int, error) {
	t <- string(p)
	return len(p), nil
}

func at(row int, line string) string { return ansi.CursorPosition(1, row) + text.Anchor(line) }

func TestThePainterSendsOnlyWhatChanged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := make(slowTerminal)
		p := NewPainter(out)
		defer p.Stop()
		for _, step := range []struct {
			frame Frame
			want  string
		}{
			{Frame{Lines: []string{"a", "b"}}, at(1, "a") + at(2, "b")},
			{Frame{Lines: []string{"a", "c", "d"}}, at(2, "c") + at(3, "d")},
			{Frame{Lines: []string{"a", "c"}, Repaints: 1}, at(1, "a") + at(2, "c")},
		} {
			p.Show(step.frame)
			if got := <-out; got != step.want {
				t.Errorf("%v: got %q, want %q", step.frame, got, step.want)
			}
		}
	})
}

func TestASlowTerminalGetsTheNewestFrameAndHoldsNothingUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := make(slowTerminal)
		p := NewPainter(out)
		p.Show(Frame{Lines: []string{"first"}})
		time.Sleep(time.Second)
		for _, line := range []string{"second", "third", "fourth"} {
			p.Show(Frame{Lines: []string{line}})
		}
		if got := <-out + <-out; got != at(1, "first")+at(1, "fourth") {
			t.Errorf("got %q", got)
		}
		p.Stop()
		p.Show(Frame{Lines: []string{"too late"}})
		select {
		case got := <-out:
			t.Errorf("painted %q after it had stopped", got)
		case <-time.After(time.Second):
		}
	})
}
