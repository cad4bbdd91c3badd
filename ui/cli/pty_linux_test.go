package cli

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/sys/unix"

	"loomwatch/ui/cli/clitest"
)

// bareTerminal is a terminal of 0×0 that answers nothing by itself.
type bareTerminal struct {
	*testing.T
	keyboard, device *os.File

	mu    sync.Mutex
	shown strings.Builder
}

func newBareTerminal(t *testing.T) *bareTerminal {
	b := &bareTerminal{T: t, keyboard: must(os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0))(t)}
	if err := unix.IoctlSetPointerInt(int(b.keyboard.Fd()), unix.TIOCSPTLCK, 0); err != nil {
		t.Fatal(err)
	}
	number := must(unix.IoctlGetInt(int(b.keyboard.Fd()), unix.TIOCGPTN))(t)
	b.device = must(os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0))(t)
	go func() { _, _ = io.Copy(b, b.keyboard) }() // ends when the device is closed
	t.Cleanup(func() { _, _ = b.device.Close(), b.keyboard.Close() })
	return b
}

func (b *bareTerminal) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.shown.Write(p)
}

func (b *bareTerminal) output() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.shown.String()
}

func (b *bareTerminal) types(keys string) { must(b.keyboard.WriteString(keys))(b.T) }

func (b *bareTerminal) sees(text string) {
	b.Helper()
	if !clitest.Eventually(func() bool { return strings.Contains(b.output(), text) }) {
		b.Fatalf("no %q in %q", text, b.output())
	}
}

// run starts a shell's command, in which $0 is loomwatch.
func (b *bareTerminal) run(command string) {
	cmd := exec.Command("/bin/sh", "-c", command, must(binary())(b.T))
	cmd.Env = []string{"TERM=xterm-256color", "HOME=" + b.TempDir()}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = b.device, b.device, b.device
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
}

const outageFile = " --file ../../testdata/outage.jsonl "

func TestACommandAsksTheTerminalNothingAndLeavesWhatWasTypedAhead(t *testing.T) {
	b := newBareTerminal(t)
	b.types("ahead\n")
	b.run(`"$0" --version; "$0" status --check` + outageFile + `; read -r line; echo "kept $line"`)
	b.sees("kept ahead")
	if strings.Contains(b.output(), "\x1b]") || strings.Contains(b.output(), "\x1b[6n") {
		t.Errorf("the terminal was asked: %q", b.output())
	}
}

func TestTheMonitorDrawsWithoutAnAnswerAndTakesALateOne(t *testing.T) {
	colouredHint := func(b *bareTerminal) string {
		b.sees("all events but")
		before, _, _ := strings.Cut(b.output(), "all events but")
		return before[strings.LastIndex(before, "\x1b["):] + "all events but"
	}
	light := newBareTerminal(t)
	light.run(`exec "$0" --theme light` + outageFile)
	light.sees("Overview")
	light.types("2")
	inLight := colouredHint(light)
	if strings.Contains(light.output(), ansi.RequestBackgroundColor) {
		t.Error("the terminal was asked although the theme was given")
	}

	for _, end := range []string{"\a", "\x1b\\"} {
		b := newBareTerminal(t)
		b.run(`exec "$0"` + outageFile)
		b.sees(ansi.RequestBackgroundColor)
		b.sees("Overview")
		b.types("2")
		b.sees(ansi.CursorPosition(1, 24))
		if colouredHint(b) == inLight {
			t.Fatalf("the theme starts light, or has no colours: %q", inLight)
		}
		// As keys, the answer would leave this screen and open the query bar.
		b.types("\x1b]11;rgb:ffff/ffff/dddd" + end)
		b.sees(inLight)
	}
}
