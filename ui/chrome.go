package ui

import (
	"fmt"
	"strings"

	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/ui/text"
	"loomwatch/ui/widget"
)

// chrome is what surrounds the screen: the header, the verdict and the footer.
type chrome struct {
	scene       // whose room is the whole terminal
	profile     string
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
	case v.Contact == health.KeyRejected:
		return "Key rejected (401). Put production's key in the --key-file, or restart with it. Browsing goes on."
	case v.Contact.Failing() && c.showing(overviewTab) && v.Verdict.Reasons[0].Cause == health.NoContact:
		return "" // the verdict has just said it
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

// header gives up the name, then words, then the other tabs' titles, to fit. The profile stays.
func (c chrome) header() string {
	t := c.theme
	var tabs, tight, numbers string
	for i, k := range keys.tabs {
		number, title := " "+t.Faint.Of(k.Help().Key), " "+k.Help().Desc
		if i == c.tab {
			active := t.ActiveTab.Of(" " + k.Help().Key + title + " ")
			tabs, tight, numbers = tabs+active, tight+active, numbers+active
			continue
		}
		tabs, tight, numbers = tabs+number+title+" ", tight+number+title, numbers+number+" "
		if i+1 == c.tab {
			tight += " "
		}
	}
	name := text.Cut(text.Safe(c.view.Snapshot.Integration.Slug), 24)
	if c.demo {
		name += " (demo)"
	}
	long, short := c.linkState()
	brand := " " + t.Heading.Of("loomwatch") + " "
	least := ""
	if c.profile != "" {
		profile := " " + t.Accent.Of(text.Cut(c.profile, 20)) + " "
		least, brand = profile, brand+profile[1:]
	}
	fullestFirst := [][2]string{
		{brand + t.Faint.Of(name) + "  " + tabs, long}, {brand + tabs, long}, {brand + tabs, short},
		{least + tabs, short}, {least + tight, short},
	}
	for _, pair := range fullestFirst {
		if text.Width(pair[0])+text.Width(pair[1]) < c.room.Width {
			return widget.Spread(pair[0], pair[1], c.room.Width)
		}
	}
	return widget.Spread(least+numbers, short, c.room.Width)
}

// linkState tells how current the screen is, at two lengths. Only a recent good
// poll is green.
func (c chrome) linkState() (long, short string) {
	t, v := c.theme, c.view
	link, age, ago := v.Connection, "never", "never"
	if v.Polled() {
		polled := model.StampOf(v.Snapshot.PolledAt)
		age, ago = model.RoughAge(polled.Until(model.StampOf(v.Now))), text.Ago(polled, v.Now)
	}
	look, word := t.Good, "● live"
	switch v.Contact {
	case health.FromFiles:
		if link.PipeOpen {
			return t.Faint.Of("● reading a pipe "), t.Faint.Of("● pipe ")
		}
		return t.Faint.Of("■ saved events "), t.Faint.Of("■ saved events ")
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
		look, word = t.Warn, "▲ stale"
	case health.Shared:
		word = "● shared"
	}
	long, short = look.Of(word)+t.Faint.Of(" · polled "+ago), look.Of(word)+t.Faint.Of(" "+age)
	if link.Limit > 0 {
		budget := t.Faint
		if link.Yielding {
			budget = t.Warn
		}
		api := fmt.Sprintf("API %d/%d", link.Remaining, link.Limit)
		long += t.Faint.Of(" · ") + budget.Of(api)
		if look == t.Good {
			short = look.Of("●") + t.Faint.Of(" "+age+" · ") + budget.Of(api)
		}
	}
	return long + " ", short + " "
}

// verdict takes several lines where the user has come to read it, and one elsewhere.
func (c chrome) verdict() []string {
	v := c.view.Verdict
	badge := " " + c.theme.badge[v.Level].Of(" "+levelMarks[v.Level]+" "+strings.ToUpper(v.Level.String())+" ") + " "
	indent := text.Width(badge)
	width, most := c.room.Width-indent-1, 1
	switch {
	case c.showing(overviewTab):
		most = min(c.room.Height/8, 3)
	case c.showing(riskTab):
		most = c.room.Height / 4
	}
	lines := text.Wrap(text.Reasons(v), width)
	if len(lines) > most {
		lines = append(lines[:most-1], text.Cut(strings.Join(lines[most-1:], " "), width))
	}
	for i := range lines {
		lines[i], badge = badge+lines[i], text.Spaces(indent)
	}
	// A spare line keeps the panels still when the reasons come and go.
	return widget.Fill(lines, widget.Size{Width: c.room.Width, Height: max(len(lines), min(most, 2))})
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

func (c chrome) footer(actions []action) string {
	hint := func(act action) string {
		return " " + c.theme.Accent.Of(act.key.Help().Key) + " " + c.theme.Faint.Of(act.key.Help().Desc) + " "
	}
	var left, right string
	if !c.typing {
		right = hint(action{key: keys.help}) + hint(action{key: keys.quit})
		if c.drilledDown {
			right = hint(action{key: keys.back}) + hint(action{key: keys.help})
		}
	}
	for _, act := range actions {
		if !act.hidden && text.Width(left+hint(act)+right) <= c.room.Width {
			left += hint(act)
		}
	}
	return widget.Spread(left, right, c.room.Width)
}
