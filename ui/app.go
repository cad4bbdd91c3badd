package ui

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/feed/monitor"
	"loomwatch/model"
	"loomwatch/ui/text"
	"loomwatch/ui/widget"
)

// app is the root model. It routes messages and composes the frame.
type app struct {
	monitor  *monitor.Monitor
	options  Options
	terminal *terminal
	feed     *feedState // nil until the first view
	applying *applyRun  // the latest run

	painter  *widget.Painter
	size     widget.Size
	repaints int
}

func newApp(ctx context.Context, m *monitor.Monitor, o Options, t *theme, out io.Writer) *app {
	term := &terminal{ctx: ctx, out: out, release: func() {}}
	term.preferences = preferences{theme: t, zone: time.Local, period: lastHour}
	term.noMouse = o.NoMouse
	if !o.Kiosk { // whose users share an account
		term.queries, term.history = o.Queries, readQueries(o.Queries)
	}
	switch {
	case o.Demo:
		term.period = lastMinutes
	case m.Snapshot().FromFiles:
		term.period = allTime
	}
	term.say(sayMsg{text: strings.TrimSpace(o.Warning + " " + strings.Join(m.Warnings(), " ")), bad: true})
	return &app{monitor: m, options: o, terminal: term}
}

func (a *app) Init() tea.Cmd {
	firstView := func() tea.Msg { return prepared(a.monitor.View()) }
	if a.options.Theme != "auto" {
		return firstView
	}
	return tea.Batch(firstView, a.terminal.askBackground())
}

// nextView waits for the monitor off the loop. One is asked for at a time, so a
// slow terminal gets fewer views and never holds the monitor up.
func (a *app) nextView(last *monitor.View) tea.Cmd {
	m, onBurst := a.monitor, a.options.OnBurst
	return func() tea.Msg {
		v, err := m.Next(a.terminal.ctx, last)
		if err != nil {
			return nil
		}
		if onBurst != nil && v.Snapshot.Len()-last.Snapshot.Len() >= model.PageSize {
			onBurst()
		}
		return prepared(v)
	}
}

// prepared makes the view's catalogue and sorts its differences, which is too slow for the event loop.
func prepared(v *monitor.View) *monitor.View {
	v.Catalog()
	v.Snapshot.Verification.Of(0)
	return v
}

func (a *app) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmds []tea.Cmd
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		// A serial line, or a container that was given no size, reports 0×0.
		a.size = widget.Size{Width: cmp.Or(msg.Width, 80), Height: cmp.Or(msg.Height, 24)}
		a.repaints++
	case tea.SuspendMsg:
		// Bubble Tea passes this on once the shell has given the terminal back. It forgets the mouse.
		a.painter.Pause(false)
		a.repaints++
		cmds = append(cmds, a.terminal.takeMouse())
	case *monitor.View:
		if msg.From(a.monitor) { // and not from the profile that was left
			cmds = append(cmds, a.show(msg), a.nextView(msg))
		}
	case tea.KeyMsg:
		for _, k := range split(msg) {
			answer := a.terminal.hearBackground(k)
			if !answer {
				cmds = append(cmds, a.press(k), a.sync())
			}
		}
	case tea.MouseMsg:
		cmds = append(cmds, a.mouse(msg))
	default:
		cmds = append(cmds, a.handle(msg))
	}
	return a, tea.Batch(append(cmds, a.sync())...)
}

func (a *app) show(v *monitor.View) tea.Cmd {
	if a.feed == nil {
		tab := overviewTab
		if a.options.Query != "" {
			tab = eventsTab
		}
		a.feed = newFeedState(a.terminal.ctx, v, tab, a.options.Query)
		return a.terminal.alert(nil, v)
	}
	last := a.feed.view
	if v.Reader() == last.Reader() {
		a.feed.show(v)
	} else {
		a.feed.stop()
		a.feed = newFeedState(a.terminal.ctx, v, a.feed.tab, a.feed.events.query)
	}
	return a.terminal.alert(last, v)
}

// handle passes one of messages.go to whoever acts on it.
func (a *app) handle(msg tea.Msg) tea.Cmd {
	if a.options.Kiosk && kioskForbids(msg) {
		msg = say(offInKiosk)
	}
	switch msg := msg.(type) {
	case nil:
		return nil
	case tea.Cmd:
		return msg
	case resultMsg:
		return a.handle(msg())
	case inOrder:
		var cmds []tea.Cmd
		for _, each := range msg {
			cmds = append(cmds, a.handle(each))
		}
		return tea.Batch(cmds...)
	case offerModalMsg:
		if a.feed.modal != nil {
			return a.handle(msg.instead)
		}
		return a.handle(inOrder{sayMsg{}, showModalMsg{msg.modal}})
	case openSelectedMsg:
		return a.press(tea.KeyMsg{Type: tea.KeyEnter})
	case applyMsg:
		return a.handle(a.offerApply(msg))
	case startApplyMsg:
		return a.startApply(msg)
	case verifyMsg:
		return a.handle(a.verifyNow())
	case ackMsg:
		m := a.monitor
		return a.terminal.runBeforeExit(func() tea.Msg { return recordAck(m, msg) })
	case pickProfileMsg:
		return a.handle(a.pickProfile())
	case switchProfileMsg:
		return a.openProfile(msg.name)
	}
	if a.feed != nil {
		a.feed.navigate(msg, a.scene())
	}
	return a.terminal.handle(msg)
}

func (a *app) usable() bool { return a.feed != nil && !a.size.TooSmall() }

// scene is what screens read now. Its room is the whole terminal.
func (a *app) scene() scene {
	f := a.feed
	return scene{
		preferences: a.terminal.preferences, room: a.size, readOnly: a.options.ReadOnly || a.options.Kiosk, kiosk: a.options.Kiosk,
		source: a.options.Source, profile: a.monitor.Profile(), typing: f.modal != nil, applying: a.applying.underWay(),
		ctx: f.ctx, view: f.view, revision: f.revision, fetch: a.monitor.Fetch,
		canVerify: a.monitor.CanVerify(),
		trail:     f.trail(), summaries: f.summaries.known, outdated: f.summaries.outdated.value,
	}
}

func (a *app) chrome() chrome {
	f := a.feed
	return chrome{
		scene: a.scene(), demo: a.options.Demo, tab: f.tab, drilledDown: f.drilledDown(),
		dismissed: f.dismissed, run: a.applying, flash: a.terminal.flash,
	}
}

func (a *app) sync() tea.Cmd {
	if !a.usable() {
		return nil
	}
	s := a.chrome().body()
	cmd := a.feed.sync(s)
	if dialog, ok := a.feed.modal.(*applyDialog); ok {
		return tea.Batch(cmd, dialog.sync(s, a.applying))
	}
	return cmd
}

func (a *app) press(k tea.KeyMsg) tea.Cmd {
	switch {
	case k.Type == tea.KeyCtrlC || !a.usable() && key.Matches(k, keys.quit):
		return tea.Quit
	case key.Matches(k, keys.suspend):
		return a.suspend()
	case key.Matches(k, keys.repaint):
		a.repaints++
		return nil
	case !a.usable():
		return nil
	}
	a.terminal.flash = flash{}
	for _, act := range a.actions() {
		if key.Matches(k, act.key) {
			return a.handle(act.do())
		}
	}
	switch modal := a.feed.modal.(type) {
	case nil:
		return a.handle(whyUnbound(k, a.feed.top()))
	case typingModal:
		modal.typed(k)
		return nil
	default:
		return a.handle(whichKeys(modal.actions()))
	}
}

func (a *app) suspend() tea.Cmd {
	switch {
	case a.options.Kiosk:
		return a.handle(say(offInKiosk))
	case !canSuspend():
		return a.handle(complaint(errors.New("there is no shell here to suspend to")))
	case a.applying.underWay():
		return a.handle(complaint(errors.New("not suspended: the apply that is under way would keep its target locked")))
	}
	return tea.Suspend
}

func (a *app) actions() []action {
	if a.feed.modal != nil {
		return a.feed.modal.actions()
	}
	s := a.scene()
	actions := slices.Concat(a.feed.top().actions(), a.feed.linkActions(s), a.feed.navigationActions(s), a.terminal.actions())
	if a.options.Kiosk {
		return kioskActions(actions)
	}
	return actions
}

// View leaves the drawing to the painter. Bubble Tea always draws at least one
// line, so it gets the first.
func (a *app) View() string {
	lines := a.frame()
	if len(lines) == 0 {
		return ""
	}
	a.painter.Show(widget.Frame{Lines: lines, Repaints: a.repaints})
	return text.Anchor(lines[0])
}

// frame is exactly the terminal's size.
func (a *app) frame() []string { return widget.Fill(a.compose(), a.size) }

func (a *app) compose() []string {
	switch {
	case a.size.TooSmall():
		return text.Wrap("Too small: loomwatch is laid out for 80×24.", a.size.Width)
	case a.feed == nil:
		return []string{"", " Opening the archive…"}
	}
	c := a.chrome()
	s := c.body()
	body := a.feed.draw(s)
	if a.feed.modal != nil {
		body = widget.Fill(a.feed.modal.over(s, body), s.room)
	}
	return slices.Concat(c.above(), body, c.below(a.actions()))
}
