package ui

import (
	"context"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/feed/monitor"
	"loomwatch/model"
	"loomwatch/ui/text"
	"loomwatch/ui/widget"
)

// screen is one page of the program.
type screen interface {
	// sync takes the room it has, and starts loading whatever it lacks.
	sync(size widget.Size) tea.Cmd
	draw() []string
	// actions lists what keys do now. The footer shows them in this order.
	actions() []action
}

// modal takes the keys ahead of the screen.
type modal interface {
	actions() []action
	// typed gets the keys that no action took.
	typed(tea.KeyMsg)
	// over draws the modal onto the screen's lines.
	over(body []string, size widget.Size) []string
}

// The tabs, in the header's order.
const (
	overviewTab = iota
	eventsTab
	propertiesTab
	riskTab
	timelineTab
)

// app is the root model. It routes and composes, and holds what screens share.
type app struct {
	ctx     context.Context
	monitor *monitor.Monitor
	options Options
	out     io.Writer // the terminal, for sequences that draw nothing
	painter *widget.Painter
	writing sync.WaitGroup // work that must end before the program does

	view    *monitor.View // nil until the first one
	version int           // rises whenever the view's events change
	size    widget.Size
	resizes int
	theme   *theme
	zone    *time.Location
	period  period

	tabs      []screen
	tab       int
	stack     []screen // drill-downs over the tab
	modal     modal
	events    *eventsScreen
	summaries summaries
	applying  *applyRun
	mode      envelopeMode
	flash     flash
	dismissed string // the notice that the user has read
}

// resultMsg is a message that finishes background work on the event loop.
type resultMsg func() tea.Cmd

func newApp(ctx context.Context, m *monitor.Monitor, o Options, t *theme, out io.Writer) *app {
	a := &app{ctx: ctx, monitor: m, options: o, theme: t, out: out, zone: time.Local, period: lastHour}
	a.events = &eventsScreen{app: a, query: o.Query, following: true}
	a.tabs = []screen{&overview{app: a}, a.events, &propertiesScreen{app: a}, &riskScreen{app: a}, &timelineScreen{app: a}}
	if o.Query != "" {
		a.tab = eventsTab
	}
	switch {
	case o.Demo:
		a.period = lastMinutes
	case m.Snapshot().FromFiles:
		a.period = allTime
	}
	if warnings := m.Warnings(); len(warnings) > 0 {
		a.flash = flash{text: strings.Join(warnings, " "), bad: true}
	}
	return a
}

func (a *app) Init() tea.Cmd { return a.nextView() }

// nextView waits for the monitor off the loop. One is asked for at a time, so a
// slow terminal gets fewer views and never holds the monitor up.
func (a *app) nextView() tea.Cmd {
	last := a.view
	return func() tea.Msg {
		var v *monitor.View
		if last == nil {
			v = a.monitor.View()
		} else if v, _ = a.monitor.Next(a.ctx, last); v == nil {
			return nil
		}
		v.Catalog()
		return v
	}
}

func (a *app) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmds []tea.Cmd
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		a.size, a.resizes = widget.Size{Width: msg.Width, Height: msg.Height}, a.resizes+1
	case *monitor.View:
		cmds = append(cmds, a.show(msg), a.nextView())
	case resultMsg:
		cmds = append(cmds, msg())
	case tea.KeyMsg:
		for _, k := range split(msg) {
			cmds = append(cmds, a.press(k), a.sync())
		}
	case tea.MouseMsg:
		for _, k := range wheel(msg) {
			cmds = append(cmds, a.press(k), a.sync())
		}
	}
	return a, tea.Batch(append(cmds, a.sync())...)
}

func (a *app) show(v *monitor.View) tea.Cmd {
	last := a.view
	if a.view = v; !v.SameEvents(last) {
		a.version++
	}
	if last != nil && v.Reader() != last.Reader() {
		// Another feed: its sequences mean other events.
		a.stack, a.summaries, a.events.following = nil, summaries{}, true
		a.close()
	}
	return a.alert(last)
}

func (a *app) sync() tea.Cmd {
	if a.view == nil || a.size.TooSmall() {
		return nil
	}
	cmd := a.top().sync(a.bodySize())
	if dialog, ok := a.modal.(*applyDialog); ok {
		return tea.Batch(cmd, dialog.sync())
	}
	return cmd
}

// split undoes the merging of fast typing into one message.
func split(msg tea.KeyMsg) []tea.KeyMsg {
	if msg.Type != tea.KeyRunes || msg.Paste || msg.Alt {
		return []tea.KeyMsg{msg}
	}
	keys := make([]tea.KeyMsg, len(msg.Runes))
	for i, r := range msg.Runes {
		keys[i] = tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{r}}
	}
	return keys
}

func wheel(msg tea.MouseMsg) []tea.KeyMsg {
	const lines = 3
	switch msg.Button {
	case tea.MouseButtonWheelUp:
		return slices.Repeat([]tea.KeyMsg{{Type: tea.KeyUp}}, lines)
	case tea.MouseButtonWheelDown:
		return slices.Repeat([]tea.KeyMsg{{Type: tea.KeyDown}}, lines)
	default:
		return nil
	}
}

func (a *app) press(k tea.KeyMsg) tea.Cmd {
	if k.Type == tea.KeyCtrlC {
		return tea.Quit
	}
	if a.view == nil || a.size.TooSmall() {
		if key.Matches(k, keys.quit) {
			return tea.Quit
		}
		return nil
	}
	a.flash = flash{}
	for _, act := range a.actions() {
		if key.Matches(k, act.key) {
			return act.do()
		}
	}
	if a.modal != nil {
		a.modal.typed(k)
	}
	return nil
}

func (a *app) actions() []action {
	if a.modal != nil {
		return a.modal.actions()
	}
	return append(a.top().actions(), a.globalActions()...)
}

func (a *app) globalActions() []action {
	var actions []action
	if len(a.stack) > 0 {
		actions = append(actions, handleHidden(keys.back, func() { a.stack = a.stack[:len(a.stack)-1] }))
	}
	actions = append(actions, handleHidden(keys.back, func() { a.dismissed = a.view.Connection.Notice }))
	for i, k := range keys.tabs {
		actions = append(actions, handleHidden(k, func() { a.goTo(i) }))
	}
	return append(actions,
		handleHidden(keys.nextTab, func() { a.goTo((a.tab + 1) % len(a.tabs)) }),
		handleHidden(keys.previousTab, func() { a.goTo((a.tab + len(a.tabs) - 1) % len(a.tabs)) }),
		handleHidden(keys.zone, a.switchZone),
		handleHidden(keys.theme, func() { a.theme = newTheme(a.theme.Profile, !a.theme.Dark) }),
		handleHidden(keys.help, func() { a.push(newHelp(a)) }),
		action{key: keys.quit, do: func() tea.Cmd { return tea.Quit }, hidden: true},
	)
}

func (a *app) switchZone() {
	zones := []*time.Location{time.Local, model.Kolkata, time.UTC}
	next := (slices.Index(zones, a.zone) + 1) % len(zones)
	a.zone = zones[next]
	a.say("Times are in %s (%s).", [...]string{"your local zone", "Kolkata time", "universal time"}[next], a.zoneName())
}

func (a *app) zoneName() string { return a.now().Format("MST") }
func (a *app) now() time.Time   { return a.view.Now.In(a.zone) }
func (a *app) goTo(tab int)     { a.tab, a.stack = tab, nil }
func (a *app) push(s screen)    { a.stack = append(a.stack, s) }

// close ends the modal, and whatever it had started.
func (a *app) close() {
	if dialog, ok := a.modal.(*applyDialog); ok {
		dialog.preview.stop()
	}
	a.modal = nil
}

func (a *app) top() screen {
	if len(a.stack) > 0 {
		return a.stack[len(a.stack)-1]
	}
	return a.tabs[a.tab]
}

// bodySize must not ask the screen anything: that has yet to sync.
func (a *app) bodySize() widget.Size {
	return widget.Size{Width: a.size.Width, Height: max(a.size.Height-len(a.above())-len(a.below("")), 1)}
}

// View leaves the drawing to the painter. Bubble Tea always draws at least one
// line, so it gets the first.
func (a *app) View() string {
	lines := a.frame()
	if len(lines) == 0 {
		return ""
	}
	a.painter.Show(widget.Frame{Lines: lines, Resizes: a.resizes})
	return text.Anchor(lines[0])
}

// frame is exactly the terminal's size.
func (a *app) frame() []string {
	var lines []string
	switch {
	case a.size.TooSmall():
		lines = text.Wrap("Too small: loomwatch is laid out for 80×24.", a.size.Width)
	case a.view == nil:
		lines = []string{"", " Opening the archive…"}
	default:
		room := a.bodySize()
		body := widget.Fill(a.top().draw(), room)
		if a.modal != nil {
			body = widget.Fill(a.modal.over(body, room), room)
		}
		lines = slices.Concat(a.above(), body, a.below(a.footer()))
	}
	return widget.Fill(lines, a.size)
}
