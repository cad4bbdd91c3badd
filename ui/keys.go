package ui

import (
	"strings"

	"github.com/charmbracelet/bubbles/key"
)

// bind declares a key: how it is shown, its word in the footer, and its names.
func bind(shown, word string, names ...string) key.Binding {
	return key.NewBinding(key.WithKeys(names...), key.WithHelp(shown, word))
}

// keys declares each key once. The footer, the help and the manual come from it.
var keys = struct {
	tabs                                                   [5]key.Binding
	nextTab, previousTab, back, zone, theme, help, quit    key.Binding
	profile, suspend, repaint, reverse                     key.Binding
	up, down, left, right, pageUp, pageDown                key.Binding
	halfUp, halfDown, top, bottom, open                    key.Binding
	filter, property, kind, status, clear, follow, export  key.Binding
	period, periodBack, mark, apply                        key.Binding
	view, search, nextMatch, previousMatch, previous, next key.Binding
	copy, ticket, save, copyRedacted, redact               key.Binding
	sort, events, date, earlier, later, cluster            key.Binding
	mouse, preview                                         key.Binding
	calendar, booking, moment, before, after, layout, turn key.Binding
	ack, ackAll, undo, verify                              key.Binding
	accept, cancel, complete, older, newer, yes, no        key.Binding
	scope, target, keepFollowing, acceptGap, stop          key.Binding
}{
	tabs: [...]key.Binding{
		bind("1", "Overview", "1"), bind("2", "Events", "2"), bind("3", "Properties", "3"),
		bind("4", "At risk", "4"), bind("5", "Timeline", "5"),
	},
	nextTab: bind("tab", "next screen", "tab"), previousTab: bind("shift+tab", "previous screen", "shift+tab"),
	back: bind("esc", "back", "esc"), zone: bind("z", "zone", "z"), theme: bind("T", "theme", "T"),
	help: bind("?", "help", "?"), quit: bind("q", "quit", "q"),
	profile: bind("P", "profile", "P"), suspend: bind("ctrl+z", "suspend", "ctrl+z"), repaint: bind("ctrl+l", "repaint", "ctrl+l"),

	up: bind("↑ k", "up", "up", "k"), down: bind("↓ j", "down", "down", "j"),
	left: bind("← h", "left", "left", "h"), right: bind("→ l", "right", "right", "l"),
	pageUp: bind("pgup", "page up", "pgup", "ctrl+b"), pageDown: bind("pgdn", "page down", "pgdown", "ctrl+f"),
	halfUp: bind("ctrl+u", "half a page up", "ctrl+u"), halfDown: bind("ctrl+d", "half a page down", "ctrl+d"),
	top: bind("g", "first", "g", "home"), bottom: bind("G", "last", "G", "end"), open: bind("enter", "open", "enter"),

	filter: bind("/", "filter", "/"), property: bind("p", "property", "p"), kind: bind("t", "type", "t"),
	status: bind("s", "status", "s"), clear: bind("esc", "clear", "esc"), follow: bind("f", "follow", "f"),
	export: bind("e", "export", "e"), period: bind("r", "period", "r"), periodBack: bind("R", "shorter period", "R"),
	mark: bind("space", "mark", " "), apply: bind("a", "apply", "a"), reverse: bind("o", "order", "o"),

	view: bind("v", "view", "v", "tab"), search: bind("/", "search", "/"),
	nextMatch: bind("n", "next match", "n"), previousMatch: bind("N", "previous match", "N"),
	previous: bind("←", "previous", "left", "h", "["), next: bind("→", "next", "right", "l", "]"),
	copy: bind("y", "copy", "y"), ticket: bind("Y", "copy summary", "Y"), save: bind("w", "save", "w"),
	copyRedacted: bind("r", "copy redacted", "r"), redact: bind("tab", "redact or not", "tab"),

	sort: bind("s", "sort", "s"), events: bind("E", "events", "E"), date: bind("/", "go to date", "/"),
	earlier: bind("[", "month before", "["), later: bind("]", "month after", "]"), cluster: bind("c", "cluster", "c"),
	calendar: bind("C", "calendar", "C"), booking: bind("B", "booking", "B"), moment: bind("@", "the past", "@"),
	before: bind("<", "change before", "<", ","), after: bind(">", "change after", ">", "."),
	mouse: bind("M", "mouse", "M"), preview: bind("i", "preview", "i"),
	layout: bind("v", "view", "v"), turn: bind("o", "other way", "o"),
	ack: bind("x", "ack", "x"), ackAll: bind("X", "ack all", "X"), undo: bind("u", "undo ack", "u"), verify: bind("v", "verify", "v"),

	accept: bind("enter", "accept", "enter"), cancel: bind("esc", "cancel", "esc"), complete: bind("tab", "complete", "tab"),
	older: bind("↑", "up", "up", "ctrl+p"), newer: bind("↓", "down", "down", "ctrl+n"),
	yes: bind("y", "yes", "y"), no: bind("n", "no", "n", "esc"),
	scope: bind("tab", "other events", "tab"), target: bind("t", "other target", "t"),
	keepFollowing: bind("f", "apply and follow", "f"), acceptGap: bind("g", "accept the gap", "g"), stop: bind("c", "cancel the run", "c"),
}

// The titles of the key reference's tables.
const (
	everywhereKeys = "Everywhere"
	eventKeys      = "From any event"
	periodKeys     = "Overview and Timeline"
	eventsKeys     = "Events"
	envelopeKeys   = "Envelope"
	propertiesKeys = "Properties"
	gridKeys       = "Grid"
	calendarKeys   = "Calendar"
	nightKeys      = "Night history"
	bookingKeys    = "Booking"
	riskKeys       = "At risk"
)

// KeyGroup is one table of the key reference.
type KeyGroup struct {
	Title string
	Keys  []KeyHelp
}

// KeyHelp is one row of it.
type KeyHelp struct {
	Keys, Does string
	bindings   []key.Binding
	writes     bool // --read-only takes it away
	outside    bool // --kiosk takes it away too
}

// Keys is the reference behind the help screen and the manual.
func Keys() []KeyGroup {
	row := func(does string, bindings ...key.Binding) KeyHelp {
		shown := make([]string, len(bindings))
		for i, b := range bindings {
			shown[i] = b.Help().Key
		}
		return KeyHelp{Keys: strings.Join(shown, " "), Does: does, bindings: bindings}
	}
	writing := func(h KeyHelp) KeyHelp {
		h.writes = true
		return h
	}
	outside := func(h KeyHelp) KeyHelp {
		h.outside = true
		return h
	}
	k := &keys
	return []KeyGroup{
		{everywhereKeys, []KeyHelp{
			row("go to a screen; again, to its start", k.tabs[:]...),
			row("next or previous screen", k.nextTab, k.previousTab),
			row("move; so does the mouse wheel", k.up, k.down),
			row("move by a page", k.pageUp, k.pageDown),
			row("move by half a page", k.halfUp, k.halfDown),
			row("first or last", k.top, k.bottom),
			row("open, or go back", k.open, k.back),
			row("local, Kolkata or UTC times", k.zone),
			row("dark or light theme", k.theme),
			row("let the mouse select text, or click", k.mouse),
			writing(row("apply events, after a preview", k.apply)),
			row("repaint", k.repaint),
			outside(row("switch profile, or suspend", k.profile, k.suspend)),
			row("help, or quit", k.help, k.quit),
		}},
		{eventKeys, []KeyHelp{
			row("its night in the calendar", k.calendar),
			row("its booking's story", k.booking),
			row("its property's events", k.events),
			row("hide or show a list's preview", k.preview),
		}},
		{periodKeys, []KeyHelp{
			row("longer or shorter period", k.period, k.periodBack),
			row("move along the timeline", k.left, k.right),
			row("mark one end of a stretch", k.mark),
			row("list the events of the stretch", k.open),
		}},
		{eventsKeys, []KeyHelp{
			row("type a query; ↑ recalls earlier ones", k.filter),
			row("pick a property, type or status", k.property, k.kind, k.status),
			row("clear the query", k.clear),
			row("follow or hold; moving back holds", k.follow, k.bottom),
			row("newest at the bottom or at the top", k.reverse),
			row("copy a summary for a ticket", k.copy),
			outside(row("export the list as JSONL or CSV", k.export)),
		}},
		{envelopeKeys, []KeyHelp{
			row("readable, exact, indented, hex, changes", k.view),
			row("previous or next event", k.previous, k.next),
			row("search; next or previous match", k.search, k.nextMatch, k.previousMatch),
			row("copy the bytes, or a summary", k.copy, k.ticket),
			outside(row("save the exact bytes", k.save)),
		}},
		{propertiesKeys, []KeyHelp{
			row("find a property", k.search),
			row("sort by the next column; other way", k.sort, k.turn),
			row("the grid: price, free, restrictions", k.layout),
			row("list the property's events", k.events),
		}},
		{gridKeys, []KeyHelp{
			row("type a query, such as is:closed", k.filter),
			row("next or previous night that matches", k.nextMatch, k.previousMatch),
			row("a week earlier or later", k.earlier, k.later),
			row("show a past moment", k.moment),
			row("the night's previous or next change", k.before, k.after),
			outside(row("export the nights as CSV or JSONL", k.export)),
		}},
		{calendarKeys, []KeyHelp{
			row("go to a date", k.date),
			row("month before or after", k.earlier, k.later),
			row("show a past moment", k.moment),
			row("the night's previous or next change", k.before, k.after),
			row("its booking; the property's events", k.booking, k.events),
			row("copy the night for a ticket", k.copy),
		}},
		{nightKeys, []KeyHelp{
			row("one type only", k.kind),
			row("the whole cluster", k.cluster),
			row("copy a summary", k.copy),
			outside(row("export the list", k.export)),
		}},
		{bookingKeys, []KeyHelp{
			row("the calendar when it was made", k.moment),
			row("copy its story for a ticket", k.copy),
		}},
		{riskKeys, []KeyHelp{
			writing(row("acknowledge this one, or all", k.ack, k.ackAll)),
			writing(row("verify your application now", k.verify)),
			writing(row("take an acknowledgement back", k.undo)),
			row("copy a summary", k.copy),
			outside(row("export the list", k.export)),
		}},
	}
}
