// Package ui is the Bubble Tea program.
//
// The monitor hands over one immutable View at a time. The root model (app.go)
// routes keys to a modal or the top screen, and after every message hands that
// screen a scene to sync with: it states what it needs, and loaders fetch that off
// the event loop. Drawing reads only what is in memory, and only the visible rows.
//
// State has two owners: the terminal (terminal.go) and one feed (feed_state.go).
// Screens reach neither. They ask, with the messages of messages.go.
package ui

import (
	"context"
	"os"
	"runtime"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"

	"loomwatch/feed/monitor"
	"loomwatch/ui/widget"
)

const spareThreads = 4

// Options are the user's choices for the screen.
type Options struct {
	Query    string // opens on the Events screen
	Theme    string // dark, light or auto
	ReadOnly bool
	Kiosk    bool // read-only, and with no file, suspend or other profile
	Profiles Profiles
	Demo     bool
	NoMouse  bool
	Queries  string   // the file that keeps the history of queries, or ""
	Source   []string // the flags that make a command read the same events
	Warning  string   // shown until the first key
	OnBurst  func()   // if set, is called whenever a page of events or more has arrived at once
}

// Run shows the monitor until the user quits or ctx ends.
func Run(ctx context.Context, m *monitor.Monitor, o Options) error {
	dark := o.Theme == "dark" || o.Theme == "auto" && guessDark()
	// With spare threads, a key gets a core from the kernel at once, instead of
	// waiting for Go to preempt a search or a download.
	runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + spareThreads)
	work, stop := context.WithCancel(ctx)
	a := newApp(work, m, o, newTheme(lipgloss.ColorProfile(), dark), os.Stdout)
	a.painter = widget.NewPainter(os.Stdout)
	// The painter must be done before Bubble Tea gives the terminal back.
	stopPainting := func(_ tea.Model, msg tea.Msg) tea.Msg {
		switch msg.(type) {
		case tea.QuitMsg:
			a.painter.Stop()
		case tea.SuspendMsg:
			a.painter.Pause(true)
		}
		return msg
	}
	options := []tea.ProgramOption{tea.WithAltScreen(), tea.WithoutSignalHandler(), tea.WithFPS(1), tea.WithFilter(stopPainting)}
	if !o.NoMouse {
		options = append(options, tea.WithMouseCellMotion())
	}
	program := tea.NewProgram(a, options...)
	defer context.AfterFunc(ctx, program.Quit)()
	a.terminal.release = func() {
		a.painter.Stop()
		_ = program.ReleaseTerminal()
	}
	m.OnPanic(a.terminal.release)
	_, err := program.Run()
	a.painter.Stop()
	// An apply that is cut short still has to record what it did, and an export to clean up.
	stop()
	a.terminal.writing.Wait()
	a.terminal.emit(ansi.SetWindowTitle(""))
	return err
}
