package ui

import (
	"context"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/feed/monitor"
	"loomwatch/model/index"
	"loomwatch/model/query"
	"loomwatch/ui/widget"
)

// screen is one page of the program. It reads the scene that it was last given, and
// changes nothing but itself: for anything else it returns one of messages.go.
type screen interface {
	// sync takes the scene, and starts loading whatever the screen lacks.
	sync(scene) tea.Cmd
	draw() []string
	// actions lists what keys do now. The footer shows them in this order.
	actions() []action
}

// eventLister is a screen whose rows show summaries, which are loaded for it.
type eventLister interface{ visibleEvents() []index.Entry }

// modal takes the keys ahead of the screen.
type modal interface {
	actions() []action
	// typed gets the keys that no action took.
	typed(tea.KeyMsg)
	// over draws the modal onto the screen's lines.
	over(s scene, body []string) []string
}

// scene is everything that a screen may read. Each has its own copy.
type scene struct {
	preferences
	room     widget.Size
	readOnly bool
	typing   bool // a modal has the keys
	applying bool // a run is under way

	ctx       context.Context // ends with the feed
	view      *monitor.View
	revision  revision
	summaries map[int64]summary
	// fetch has a scope read ahead of other history.
	fetch func(context.Context, query.Scope) error
}

func (s scene) now() time.Time   { return s.view.Now.In(s.zone) }
func (s scene) zoneName() string { return s.now().Format("MST") }

// whyEmpty says why the archive has no events, and what to do.
func (s scene) whyEmpty() string {
	switch link := s.view.Connection; {
	case !link.Online:
		return "The archive holds no events. Run `loomwatch sync` with the key to fill it."
	case !link.Verified:
		return "No events yet: waiting for Doorloom's first reply."
	}
	return "No events yet. They appear here within seconds of Doorloom sending one."
}
