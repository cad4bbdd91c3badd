package ui

import (
	"context"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/feed/monitor"
	"loomwatch/model"
	"loomwatch/model/index"
	"loomwatch/model/query"
	"loomwatch/model/state"
	"loomwatch/ui/text"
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
	// name is a word or two for the breadcrumb.
	name() string
}

// eventPointer is a screen that has one event selected. The keys that lead from an
// event to its night, booking and property come with it.
type eventPointer interface{ selectedEvent() int64 }

// eventLister is a screen whose rows show summaries, which are loaded for it.
type eventLister interface{ visibleEvents() []index.Entry }

// modal takes the keys ahead of the screen.
type modal interface {
	actions() []action
	// over draws the modal onto the screen's lines.
	over(s scene, body []string) []string
}

// typingModal is a modal with a line to type in, which gets the keys that no action took.
type typingModal interface{ typed(tea.KeyMsg) }

// loadingModal is a modal that loads something, as a screen does.
type loadingModal interface{ sync(scene) tea.Cmd }

// scene is everything that a screen may read. Each has its own copy.
type scene struct {
	preferences
	room      widget.Size
	trail     []string // the names of the screens that this one was opened from
	readOnly  bool
	kiosk     bool
	canVerify bool
	profile   string
	typing    bool     // a modal has the keys
	previewed bool     // the selected event is shown beside or below the screen
	source    []string // the flags that make a command read the same events
	applying  bool     // a run is under way

	ctx       context.Context // ends with the feed
	view      *monitor.View
	revision  revision
	summaries map[int64]summary
	outdated  map[int64]state.Since // of the bookings' events in view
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

// heading is a screen's first line: the way to it, its title and a note. The way gives
// up its start to fit.
func (s scene) heading(title, note string) string {
	if note != "" {
		note = " " + note + " "
	}
	way := func(names []string) string { return s.theme.Faint.Of(strings.Join(names, " › ") + " › ") }
	for names := s.trail; len(names) > 0; names = names[1:] {
		if line := " " + way(names) + title; text.Width(line+note) <= s.room.Width {
			return widget.Spread(line, note, s.room.Width)
		}
	}
	return widget.Spread(" "+title, note, s.room.Width)
}

// today is the date in India or, for saved files, that of their newest event.
func (s scene) today() model.Night {
	at := s.view.Now
	if s.view.Snapshot.FromFiles && s.view.AsOf != 0 {
		at = s.view.AsOf.Time()
	}
	return model.NightOf(at.In(model.Kolkata))
}

// propertyLabel is a property's alias, or else its id.
func (s scene) propertyLabel(id int64) string { return text.Safe(s.view.Catalog().Get(id).Label()) }

// propertyName is its label, short enough for a breadcrumb.
func (s scene) propertyName(id int64) string { return text.CutName(s.propertyLabel(id), 24) }

// propertyTitle is an alias and its id, short enough to share a heading.
func (s scene) propertyTitle(id model.Identity) string {
	return text.CutName(text.Property(id), max(s.room.Width/3, 32))
}

func (s scene) size() widget.Size { return s.room }
