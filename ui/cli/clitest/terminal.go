package clitest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// tmux runs a command on the script's own server, and gives what it printed.
func tmux(ts *testscript.TestScript, args ...string) string {
	said, err := exec.Command("tmux", append([]string{"-u", "-S", ts.Getenv("TMUX_SOCKET")}, args...)...).CombinedOutput()
	if err != nil {
		ts.Fatalf("tmux %s: %v: %s", args[0], err, said)
	}
	return string(said)
}

// terminal starts a shell in tmux, with the built binary first on its PATH.
func terminal(built func() (string, error)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, neg bool, args []string) {
		need(ts, !neg && len(args) == 2, "terminal COLUMNS ROWS")
		if _, err := exec.LookPath("tmux"); err != nil {
			if os.Getenv("CI") == "true" {
				ts.Fatalf("tmux is not installed, and CI must not skip the terminal tests")
			}
			ts.Value(testKey{}).(testscript.T).Skip("tmux is not installed, so the terminal tests are skipped")
		}
		binary, err := built()
		ts.Check(err)
		// A socket's path must be short, and the script's directory may not be.
		dir, err := os.MkdirTemp("", "tmux")
		ts.Check(err)
		socket := filepath.Join(dir, "socket")
		ts.Setenv("TMUX_SOCKET", socket)
		ts.Setenv("PATH", filepath.Dir(binary)+string(filepath.ListSeparator)+ts.Getenv("PATH"))
		ts.Defer(func() {
			_ = exec.Command("tmux", "-S", socket, "kill-server").Run() // it may never have started
			_ = os.RemoveAll(dir)
		})
		ts.Check(ts.Exec("tmux", "-u", "-S", socket, "-f", os.DevNull, "new-session", "-d", "-x", args[0], "-y", args[1], "env",
			"PS1=ready> ", "sh"))
		see(ts, false, []string{"^ready>"})
	}
}

// keys types its arguments: tmux's names, such as Enter, or else plain text.
func keys(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, !neg && len(args) > 0, "keys KEY...")
	tmux(ts, append([]string{"send-keys", "--"}, args...)...)
}

// see waits until the screen matches or, negated, no longer does. That screen
// becomes stdout.
func see(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, len(args) == 1, "see PATTERN")
	re := pattern(ts, args[0])
	var screen string
	seen := Eventually(func() bool {
		screen = tmux(ts, "capture-pane", "-p")
		return re.MatchString(screen) != neg
	})
	_, err := ts.Stdout().Write([]byte(screen))
	ts.Check(err)
	if !seen {
		ts.Fatalf("gave up waiting for the screen")
	}
}

// aligned checks that texts start in one column. It asks tmux where they are, so
// that our own idea of widths plays no part.
func aligned(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, !neg && len(args) > 1, "aligned TEXT TEXT...")
	var first string
	for i, text := range args {
		column := strings.TrimSpace(tmux(ts, "copy-mode", ";", "send-keys", "-X", "history-top", ";",
			"send-keys", "-X", "search-backward-text", text, ";", "display-message", "-p", "#{copy_cursor_x}", ";", "send-keys", "-X", "cancel"))
		if i == 0 {
			first = column
		}
		if column == "0" || column != first {
			ts.Fatalf("%q starts in column %s and %q in column %s; 0 means not found", args[0], first, text, column)
		}
	}
}
