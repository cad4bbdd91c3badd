package ui

import (
	"context"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"loomwatch/feed/monitor"
	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/ui/text"
)

// preferences is what the user has chosen. It outlasts a feed.
type preferences struct {
	theme     *theme
	zone      *time.Location
	period    period
	mode      envelopeMode
	noPreview bool
	history   []string // queries, the latest first
}

// terminal is what belongs to the terminal and its user, whatever the feed.
type terminal struct {
	preferences
	ctx     context.Context
	out     io.Writer // for sequences that draw nothing
	flash   flash
	noMouse bool   // the terminal has the mouse, for selecting text
	queries string // the file that keeps the history, or ""
	answer  backgroundAnswer
	writing sync.WaitGroup // work that must end before the program does
	release func()         // gives the terminal back before a panic ends the program
}

// flash is a message in place of the footer. The next key ends it; good news
// also ends by itself.
type flash struct {
	sayMsg
	until time.Time
}

func (f flash) showing() bool { return f.text != "" && (f.bad || time.Now().Before(f.until)) }

// handle acts on the messages about the user's choices, the clipboard and files.
func (t *terminal) handle(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case periodMsg:
		t.period = msg.period
	case envelopeModeMsg:
		t.mode = msg.mode
	case rememberQueryMsg:
		return t.remember(msg.query)
	case togglePreviewMsg:
		t.noPreview = !t.noPreview
	case sayMsg:
		t.say(msg)
	case copyMsg:
		return t.copy(msg)
	case writeFileMsg:
		return t.writeFile(msg)
	}
	return nil
}

func (t *terminal) say(msg sayMsg) { t.flash = flash{msg, time.Now().Add(6 * time.Second)} }

func (t *terminal) actions() []action {
	return []action{
		handleHidden(keys.zone, t.switchZone),
		handleHidden(keys.theme, func() { t.theme = newTheme(t.theme.Profile, !t.theme.Dark) }),
		ask(keys.profile, pickProfileMsg{}).hide(),
		{key: keys.mouse, do: t.toggleMouse, hidden: true},
		ask(keys.quit, tea.Cmd(tea.Quit)).hide(),
	}
}

func (t *terminal) switchZone() {
	zones := []*time.Location{time.Local, model.Kolkata, time.UTC}
	names := []string{"your local zone", "Kolkata time", "universal time"}
	next := (slices.Index(zones, t.zone) + 1) % len(zones)
	t.zone = zones[next]
	t.say(say("Times are in %s (%s).", names[next], time.Now().In(t.zone).Format("MST")))
}

// runBeforeExit runs work that changes something outside the program, which then
// waits for it before it exits. Bubble Tea waits for no command, and so guards no
// such goroutine against a panic.
func (t *terminal) runBeforeExit(work func() tea.Msg) tea.Cmd {
	done := make(chan tea.Msg, 1)
	t.writing.Go(func() { done <- t.guarded(work) })
	return func() tea.Msg { return <-done }
}

func (t *terminal) guarded(work func() tea.Msg) tea.Msg {
	finished := false
	defer func() {
		if !finished {
			t.release()
		}
	}()
	msg := work()
	finished = true
	return msg
}

// alert keeps the verdict in the window's title, and rings when it worsens.
func (t *terminal) alert(last, v *monitor.View) tea.Cmd {
	if last != nil && last.Verdict.Level == v.Verdict.Level && last.Snapshot.Integration == v.Snapshot.Integration {
		return nil
	}
	name := text.Cut(text.Safe(v.Snapshot.Integration.Slug), 40)
	sequence := ansi.SetWindowTitle(strings.TrimSpace(strings.ToUpper(v.Verdict.Level.String()) + " · loomwatch " + name))
	// A burst leaves history incomplete for a moment, which is not worth a bell.
	routine := v.Verdict.Level == health.Unknown && v.Verdict.Reasons[0].Cause == health.PartialHistory
	if last != nil && v.Verdict.Level > last.Verdict.Level && !routine {
		sequence += "\a"
	}
	return t.emitLater(sequence)
}

// emitLater is emit, off the event loop.
func (t *terminal) emitLater(sequence string) tea.Cmd {
	return func() tea.Msg {
		t.emit(sequence)
		return nil
	}
}

// emit sends a sequence that draws nothing. A terminal that is gone ends the
// program through its input, so the error adds nothing.
func (t *terminal) emit(sequence string) { _, _ = io.WriteString(t.out, sequence) }
