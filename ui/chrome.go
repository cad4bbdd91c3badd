package ui

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/ui/text"
	"loomwatch/ui/widget"
)

// chrome is what surrounds the screen: the header, the verdict and the footer.
type chrome struct {
	scene       // whose room is the whole terminal
	demo        bool
	tab         int
	drilledDown bool
	dismissed   model.Notice
	run         *applyRun
	flash       flash
}

func (c chrome) showing(tab int) bool { return c.tab == tab && !c.drilledDown }

// body is the scene with the room that is left for the screen.
func (c chrome) body() scene {
	s := c.scene
	s.room.Height = max(s.room.Height-len(c.above())-len(c.below(nil)), 1)
	return s
}

func (c chrome) banner() string {
	v := c.view
	switch link := v.Connection; {
	case v.Contact == health.WrongKey:
		return "Wrong key: " + text.ConnectionError(link)
	case v.Contact == health.KeyRejected:
		return "Key rejected (401). Put production's key in the --key-file, or restart with it. Browsing goes on."
	case v.Contact.Failing() && link.Online && link.RetryAt.Sub(v.Now) < time.Second:
		return "Retrying now: " + text.ConnectionError(link)
	case v.Contact.Failing() && link.Online:
		return "Retrying in " + model.Age(link.RetryAt.Sub(v.Now)) + ": " + text.ConnectionError(link)
	case v.Contact.Failing():
		return text.ConnectionError(link)
	case link.Notice != c.dismissed && link.Notice.Text != "":
		return text.Notice(link.Notice) + " (esc hides this)"
	}
	return ""
}

// above is the header, the verdict and any banner.
func (c chrome) above() []string {
	lines, banner := append([]string{c.header()}, c.verdict()...), c.banner()
	if banner != "" {
		wrapped := widget.Paragraphs(c.theme.Warn, c.room.Width-2, "▲ "+text.Safe(banner))
		for _, line := range wrapped[:min(len(wrapped), 2)] {
			lines = append(lines, " "+line)
		}
	}
	return lines
}

// headerLayout is the header's parts from left to right.
type headerLayout struct {
	brand string
	tabs  []string
	state string
}

// layHeader gives up the name, then words, then the other tabs' titles, to fit. The profile stays.
func (c chrome) layHeader() headerLayout {
	t := c.theme
	var tabs, tight, numbers []string
	for i, k := range keys.tabs {
		number, title := " "+t.Faint.Of(k.Help().Key), " "+k.Help().Desc
		forms := [...]string{number + title + " ", number + title, number + " "}
		switch active := t.ActiveTab.Of(" " + k.Help().Key + title + " "); c.tab {
		case i:
			forms = [...]string{active, active, active}
		case i + 1:
			forms[1] += " "
		}
		tabs, tight, numbers = append(tabs, forms[0]), append(tight, forms[1]), append(numbers, forms[2])
	}
	name := c.feedName()
	long, short := c.linkState()
	brand := " " + t.Heading.Of("loomwatch") + " "
	least := ""
	if c.profile != "" {
		profile := " " + t.Accent.Of(text.CutName(c.profile, 20)) + " "
		least, brand = profile, brand+profile[1:]
	}
	fullestFirst := []headerLayout{
		{brand + t.Faint.Of(name) + "  ", tabs, long}, {brand, tabs, long}, {brand, tabs, short},
		{least, tabs, short}, {least, tight, short},
	}
	for _, h := range fullestFirst {
		if text.Width(h.brand+strings.Join(h.tabs, "")+h.state) < c.room.Width {
			return h
		}
	}
	return headerLayout{least, numbers, short}
}

func (c chrome) feedName() string {
	name := text.CutName(text.Safe(c.view.Snapshot.Integration.Slug), 24)
	if c.demo {
		name += " (demo)"
	}
	return name
}

func (c chrome) header() string {
	h := c.layHeader()
	return widget.Spread(h.brand+strings.Join(h.tabs, ""), h.state, c.room.Width)
}

func (c chrome) clickHeader(column int) tea.Msg {
	h := c.layHeader()
	if tab := widget.PartAt(column-text.Width(h.brand), h.tabs...); tab >= 0 {
		return tabMsg{tab}
	}
	return nil
}

// linkState tells how current the screen is, at two lengths. Only a recent good
// poll is green.
func (c chrome) linkState() (long, short string) {
	t, v := c.theme, c.view
	link, age, ago := v.Connection, "", ""
	if v.Polled() {
		polled := model.StampOf(v.Snapshot.PolledAt)
		age, ago = " "+model.RoughAge(polled.Until(model.StampOf(v.Now))), " · polled "+text.Ago(polled, v.Now)
	}
	look, word := t.Good, "● live"
	switch v.Contact {
	case health.FromFiles:
		if link.PipeOpen {
			return t.Faint.Of("● reading a pipe "), t.Faint.Of("● pipe ")
		}
		return t.Faint.Of("■ saved events "), t.Faint.Of("■ saved events ")
	case health.WrongKey:
		look, word = t.Bad, "✖ wrong key"
	case health.KeyRejected:
		look, word = t.Bad, "✖ key rejected"
	case health.RateLimited:
		look, word = t.Warn, "▲ rate limited"
	case health.Unreachable, health.ArchiveUnusable:
		look, word = t.Bad, "✖ failing"
	case health.Connecting:
		look, word = t.Faint, "○ connecting"
	case health.Abandoned:
		look, word = t.Warn, "▲ offline"
	case health.Silent, health.Delayed:
		look, word = t.Warn, "▲ no reply"
	case health.Shared:
		word = "● shared"
	}
	long, short = look.Of(word)+t.Faint.Of(ago), look.Of(word)+t.Faint.Of(age)
	if link.Limit > 0 {
		budget := t.Faint
		if link.Yielding {
			budget = t.Warn
		}
		api := fmt.Sprintf("API %d/%d", link.Remaining, link.Limit)
		long += t.Faint.Of(" · ") + budget.Of(api)
		if look == t.Good {
			short = look.Of("●") + t.Faint.Of(age+" · ") + budget.Of(api)
		}
	}
	return long + " ", short + " "
}

// below is the apply run's progress, and a message or else the footer.
func (c chrome) below(actions []action) []string {
	var lines []string
	if c.applying && !c.typing {
		lines = append(lines, " "+c.run.progressLine(c.theme)+c.theme.Faint.Of("  a shows it"))
	}
	if !c.flash.showing() {
		return append(lines, c.footer(actions))
	}
	look := c.theme.Good
	if c.flash.bad {
		look = c.theme.Bad
	}
	wrapped := widget.Paragraphs(look, c.room.Width-2, text.Safe(c.flash.text))
	for _, line := range wrapped[:min(len(wrapped), 3)] {
		lines = append(lines, " "+line)
	}
	return lines
}

func (t *theme) hint(k key.Binding) string {
	return " " + t.Accent.Of(k.Help().Key) + " " + t.Faint.Of(k.Help().Desc) + " "
}

// layFooter gives the keys that fit, and their hints. The gap between the two ends has no key.
func (c chrome) layFooter(actions []action) (shown []key.Binding, hints []string) {
	var right []key.Binding
	switch {
	case c.typing:
	case c.drilledDown && !escapeIsTaken(actions):
		right = []key.Binding{keys.back, keys.help}
	case c.drilledDown:
		right = []key.Binding{keys.help}
	default:
		right = []key.Binding{keys.help, keys.quit}
	}
	rest := c.room.Width
	for _, k := range right {
		rest -= text.Width(c.theme.hint(k))
	}
	for _, act := range actions {
		if hint := c.theme.hint(act.key); !act.hidden && text.Width(hint) <= rest {
			shown, hints, rest = append(shown, act.key), append(hints, hint), rest-text.Width(hint)
		}
	}
	shown, hints = append(shown, key.Binding{}), append(hints, text.Spaces(rest))
	for _, k := range right {
		shown, hints = append(shown, k), append(hints, c.theme.hint(k))
	}
	return shown, hints
}

// escapeIsTaken reports whether a screen has its own use for the key that goes back.
func escapeIsTaken(actions []action) bool {
	return slices.ContainsFunc(actions, func(act action) bool { return !act.hidden && act.key.Help().Key == keys.back.Help().Key })
}

func (c chrome) footer(actions []action) string {
	_, hints := c.layFooter(actions)
	return strings.Join(hints, "")
}

func (c chrome) clickFooter(actions []action, column int) tea.Msg {
	shown, hints := c.layFooter(actions)
	at := widget.PartAt(column, hints...)
	for _, act := range actions {
		if at >= 0 && act.key.Help().Key == shown[at].Help().Key {
			return act.do()
		}
	}
	return nil
}
