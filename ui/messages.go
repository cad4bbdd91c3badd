package ui

import (
	"fmt"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/feed/monitor"
	"loomwatch/model"
	"loomwatch/ui/text"
)

// What a key or a finished load asks for. The root model acts on a key's message at
// once, not by way of a command, so that keys typed ahead meet the screen it leads to.

// inOrder is several messages.
type inOrder []tea.Msg

// resultMsg finishes background work on the event loop, and may ask for more.
type resultMsg func() tea.Msg

// offerModalMsg shows a modal that background work has come to need. It never takes
// the keys from another: then the user is told instead.
type offerModalMsg struct {
	modal   modal
	instead sayMsg
}

// openSelectedMsg does what the key that opens does.
type openSelectedMsg struct{}

// Navigation, which the feed's state handles.
type (
	openMsg       struct{ screen screen }
	backMsg       struct{}
	tabMsg        struct{ tab int }
	showModalMsg  struct{ modal modal }
	closeModalMsg struct{}
	// setQueryMsg gives the list of events on screen another query.
	setQueryMsg struct{ query string }
	// listPeriodMsg opens a list with the Events tab's query narrowed to a period, both ends included.
	listPeriodMsg struct{ from, to time.Time }
	// editQueryMsg picks a field's values or, for no field, lets the user type. It is about
	// the list of events on screen, or else goes to the Events tab.
	editQueryMsg struct{ field string }
)

// The user's choices and belongings, which the terminal handles.
type (
	periodMsg        struct{ period period }
	envelopeModeMsg  struct{ mode envelopeMode }
	togglePreviewMsg struct{}
	rememberQueryMsg struct{ query string }
	copyMsg          struct{ what, content string }
	// sayMsg takes the footer's place.
	sayMsg struct {
		text string
		bad  bool
	}
	writeFileMsg struct {
		path    string
		replace bool
		write   contents
	}
)

// What writes through the monitor, which the root model handles.
type (
	// applyMsg offers to apply one of the scopes.
	applyMsg struct{ scopes []scope }
	// startApplyMsg starts the run that the dialog has previewed.
	startApplyMsg struct {
		dialog *applyDialog
		follow bool
	}
	verifyMsg struct{}
	ackMsg    struct {
		view      *monitor.View
		sequences model.Ranges
		note      string
		undo      bool
	}
)

func say(format string, args ...any) sayMsg { return sayMsg{text: fmt.Sprintf(format, args...)} }

func complaint(err error) sayMsg { return sayMsg{text: text.Error(err), bad: true} }
