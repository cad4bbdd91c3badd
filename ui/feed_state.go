package ui

import (
	"context"

	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/feed/monitor"
	"loomwatch/model"
	"loomwatch/ui/widget"
)

// The tabs, in the header's order.
const (
	overviewTab = iota
	eventsTab
	propertiesTab
	riskTab
	timelineTab
)

// feedState is all that is on screen about one feed. In another feed the same
// sequences are other events, so it is then replaced whole.
type feedState struct {
	ctx       context.Context
	stop      context.CancelFunc
	view      *monitor.View
	revision  revision
	summaries summaries
	preview   previewPane

	tabs      [][]screen // each tab's own screen, and the drill-downs over it
	events    *eventsScreen
	tab       int
	modal     modal
	dismissed model.Notice // the notice that the user has read
}

func newFeedState(ctx context.Context, v *monitor.View, tab int, query string) *feedState {
	f := &feedState{view: v, tab: tab, events: newEventsScreen(query)}
	f.ctx, f.stop = context.WithCancel(ctx)
	f.tabs = [][]screen{{new(overview)}, {f.events}, {newPropertiesScreen()}, {new(riskScreen)}, {new(timelineScreen)}}
	return f
}

// show takes a later view of the same feed.
func (f *feedState) show(v *monitor.View) {
	if !v.SameEvents(f.view) {
		f.revision.events++
	}
	if !v.SameAlarms(f.view.Assessment) {
		f.revision.alarms++
	}
	f.view = v
}

func (f *feedState) top() screen { return f.tabs[f.tab][len(f.tabs[f.tab])-1] }

func (f *feedState) drilledDown() bool { return len(f.tabs[f.tab]) > 1 }

// trail names the screens under the top one.
func (f *feedState) trail() (names []string) {
	stack := f.tabs[f.tab]
	for _, s := range stack[:len(stack)-1] {
		names = append(names, s.name())
	}
	return names
}

func (f *feedState) sync(s scene) tea.Cmd {
	own := s
	f.preview.size = widget.Size{}
	list, previews := f.top().(previewer)
	if previews && !s.noPreview {
		own.room, f.preview.size = splitForPreview(s.room)
		own.previewed = f.preview.size.Height > 0
	}
	cmds := []tea.Cmd{f.top().sync(own)}
	if own.previewed {
		cmds = append(cmds, f.preview.sync(s, list.preview()))
	}
	if lister, ok := f.top().(eventLister); ok {
		cmds = append(cmds, f.summaries.load(s, lister.visibleEvents()))
	}
	if modal, ok := f.modal.(loadingModal); ok {
		cmds = append(cmds, modal.sync(s))
	}
	return tea.Batch(cmds...)
}

// draw gives the top screen, with any preview, at the size of the scene's room.
func (f *feedState) draw(s scene) []string {
	room, pane := s.room, f.preview.size
	switch {
	case pane.Height == 0:
		return widget.Fill(f.top().draw(), room)
	case pane.Width < room.Width:
		room.Width -= pane.Width
		pane.Height = room.Height
		return widget.Beside(widget.Fill(f.top().draw(), room), widget.Fill(f.preview.draw(s), pane))
	}
	room.Height -= pane.Height
	return widget.Fill(append(widget.Fill(f.top().draw(), room), f.preview.draw(s)...), s.room)
}

// navigate acts on the messages that change what is shown.
func (f *feedState) navigate(msg tea.Msg, s scene) {
	switch msg := msg.(type) {
	case openMsg:
		f.tabs[f.tab] = append(f.tabs[f.tab], msg.screen)
	case backMsg:
		f.back()
	case tabMsg:
		f.switchTo(msg.tab)
	case showModalMsg:
		f.modal = msg.modal
	case closeModalMsg:
		f.modal = nil
	case setQueryMsg:
		f.showEvents().setQuery(msg.query)
	case listPeriodMsg:
		f.navigate(openMsg{newEventsScreen(narrowed(f.events.query, msg.from, msg.to))}, s)
	case editQueryMsg:
		f.modal = f.showEvents().editor(s, msg.field)
	}
}

// showEvents gives the list of events on screen. With none, it goes to the Events tab.
func (f *feedState) showEvents() *eventsScreen {
	if list, shown := f.top().(*eventsScreen); shown {
		return list
	}
	f.goTo(eventsTab)
	return f.events
}

// goTo shows a tab's own screen.
func (f *feedState) goTo(tab int) { f.tab, f.tabs[tab] = tab, f.tabs[tab][:1] }

// switchTo shows a tab as it was left or, if it is showing already, its own screen.
func (f *feedState) switchTo(tab int) {
	if _, help := f.top().(*helpScreen); help {
		f.back()
	}
	if tab == f.tab {
		f.goTo(tab)
	}
	f.tab = tab
}

// back leaves a drill-down or, with none, hides the notice.
func (f *feedState) back() {
	if !f.drilledDown() {
		f.dismissed = f.view.Connection.Notice
		return
	}
	f.tabs[f.tab] = f.tabs[f.tab][:len(f.tabs[f.tab])-1]
}

func (f *feedState) navigationActions(s scene) []action {
	actions := []action{ask(keys.back, backMsg{}).hide()}
	for i, k := range keys.tabs {
		actions = append(actions, ask(k, tabMsg{i}).hide())
	}
	n := len(f.tabs)
	return append(actions,
		ask(keys.nextTab, tabMsg{(f.tab + 1) % n}).hide(),
		ask(keys.previousTab, tabMsg{(f.tab + n - 1) % n}).hide(),
		ask(keys.help, openMsg{&helpScreen{about: f.top()}}).hide(),
		f.previewAction(s),
		s.applyAction(everything).hide(),
	)
}

func (f *feedState) previewAction(s scene) action {
	if _, previews := f.top().(previewer); !previews {
		return unavailable(keys.preview, "Only a list of events has a preview.")
	}
	if f.preview.size.Height == 0 && !s.noPreview {
		return unavailable(keys.preview, "A preview needs a taller or wider window.")
	}
	return ask(keys.preview, togglePreviewMsg{}).hide()
}
