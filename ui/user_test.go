package ui

import (
	"context"
	"encoding/base64"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"

	"loomwatch/feed/monitor"
	"loomwatch/feed/sim"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// user sits at the program on a fake clock, and plays Bubble Tea's part.
type user struct {
	*testing.T
	*app
	server *sim.Server
	dir    string

	mu      sync.Mutex
	inbox   []tea.Msg
	emitted strings.Builder
}

// setting is the feed and the flags of a story.
type setting struct {
	feed    sim.Config
	saved   string // rows to open instead
	options Options
	config  monitor.Config
}

func story(t *testing.T, s setting, tell func(*user)) {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("STY", "")
	t.Setenv("TERM", "xterm")
	synctest.Test(t, func(t *testing.T) {
		u := &user{T: t, server: sim.New(s.feed), dir: dir}
		c := s.config
		c.URL, c.Key, c.Transport, c.Archive, c.Follow, c.Who = "http://127.0.0.1:1/v1", "test-key", u.server.Transport(), filepath.Join(dir, "archive"), true, "ops"
		if s.saved != "" {
			c.Files, c.Stdin = []string{"-"}, strings.NewReader(s.saved)
		}
		ctx, stop := context.WithCancel(t.Context())
		m, err := monitor.Open(ctx, c)
		must(t, err)
		defer func() {
			stop()
			u.terminal.writing.Wait()
			time.Sleep(time.Second) // lets pending redraws end
			must(t, m.Close())
		}()
		u.app = newApp(ctx, m, s.options, newTheme(termenv.TrueColor, true), u)
		u.terminal.zone = time.UTC
		u.run(u.Init())
		u.send(tea.WindowSizeMsg{Width: 120, Height: 30})
		u.wait(time.Second)
		tell(u)
	})
}

func (u *user) Write(p []byte) (int, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.emitted.Write(p)
}

func (u *user) run(cmd tea.Cmd) {
	if cmd == nil {
		return
	}
	go func() {
		msg := cmd()
		u.mu.Lock()
		defer u.mu.Unlock()
		u.inbox = append(u.inbox, msg)
	}()
}

// send delivers messages, then all that follows from them without time passing.
func (u *user) send(msgs ...tea.Msg) {
	for {
		for _, msg := range msgs {
			if batch, ok := msg.(tea.BatchMsg); ok {
				for _, cmd := range batch {
					u.run(cmd)
				}
			} else if msg != nil {
				_, cmd := u.Update(msg)
				u.run(cmd)
				u.frame() // as Bubble Tea does, before any load has answered
			}
		}
		synctest.Wait()
		u.mu.Lock()
		msgs, u.inbox = u.inbox, nil
		u.mu.Unlock()
		if len(msgs) == 0 {
			return
		}
	}
}

func (u *user) wait(d time.Duration) {
	for end := time.Now().Add(d); time.Now().Before(end); u.send() {
		time.Sleep(max(d/50, 100*time.Millisecond))
	}
}

var namedKeys = map[string]tea.KeyType{
	"enter": tea.KeyEnter, "esc": tea.KeyEsc, "tab": tea.KeyTab, "shift+tab": tea.KeyShiftTab, "up": tea.KeyUp, "down": tea.KeyDown,
	"left": tea.KeyLeft, "right": tea.KeyRight, "pgup": tea.KeyPgUp, "pgdown": tea.KeyPgDown, "backspace": tea.KeyBackspace,
	"ctrl+u": tea.KeyCtrlU, "ctrl+d": tea.KeyCtrlD,
}

func keyMsg(name string) tea.KeyMsg {
	if kind, ok := namedKeys[name]; ok {
		return tea.KeyMsg{Type: kind}
	}
	return tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(name)}
}

// types presses named keys, and types anything else as one fast burst.
func (u *user) types(names ...string) {
	for _, name := range names {
		u.send(keyMsg(name))
	}
}

func (u *user) screen() string { return ansi.Strip(strings.Join(u.frame(), "\n")) }

// sees waits up to ten seconds for every pattern to be on screen.
func (u *user) sees(patterns ...string) {
	u.Helper()
	for _, pattern := range patterns {
		for deadline := time.Now().Add(10 * time.Second); !regexp.MustCompile(pattern).MatchString(u.screen()); u.wait(time.Millisecond) {
			if time.Now().After(deadline) {
				u.Fatalf("no %q on:\n%s", pattern, u.screen())
			}
		}
	}
}

func (u *user) doesNotSee(pattern string) {
	u.Helper()
	if regexp.MustCompile(pattern).MatchString(u.screen()) {
		u.Fatalf("%q is on:\n%s", pattern, u.screen())
	}
}

func (u *user) clipboard() string {
	copies := regexp.MustCompile("\x1b]52;c;([^\a]*)\a").FindAllStringSubmatch(u.emitted.String(), -1)
	if len(copies) == 0 {
		u.Fatal("nothing was copied")
	}
	content, err := base64.StdEncoding.DecodeString(copies[len(copies)-1][1])
	must(u, err)
	return string(content)
}

func (u *user) file(name string) string {
	content, err := os.ReadFile(name)
	must(u, err)
	return string(content)
}
