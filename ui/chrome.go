package ui

import (
	"fmt"
	"io"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"loomwatch/feed/monitor"
	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/ui/text"
	"loomwatch/ui/widget"
)

// above is the header, the verdict and any banner.
func (a *app) above() []string {
	lines := append([]string{a.header()}, a.verdict()...)
	link := a.view.Connection
	var banner string
	switch {
	case link.ErrorKind == model.KeyRejected:
		banner = "Key rejected (401). Put production's key in the --key-file, or restart with it. Browsing goes on."
	case link.ErrorKind != model.NoError && a.top() == a.tabs[overviewTab] && a.view.Verdict.Reasons[0].Cause == health.NoContact:
		// The verdict has just said it.
	case link.ErrorKind != model.NoError && link.Online:
		banner = "Retrying in " + model.Age(link.RetryAt.Sub(a.view.Now)) + ": " + link.Detail
	case link.ErrorKind != model.NoError:
		banner = link.Detail
	case link.Notice != a.dismissed && link.Notice != "":
		banner = link.Notice + " (esc hides this)"
	}
	if banner != "" {
		wrapped := widget.Paragraphs(a.theme.Warn, a.size.Width-2, "▲ "+text.Safe(banner))
		for _, line := range wrapped[:min(len(wrapped), 2)] {
			lines = append(lines, " "+line)
		}
	}
	return lines
}

// header gives up the name, then words, then the other tabs' titles, to fit.
func (a *app) header() string {
	t := a.theme
	var tabs, tight, numbers string
	for i, k := range keys.tabs {
		number, title := " "+t.Faint.Of(k.Help().Key), " "+k.Help().Desc
		if i == a.tab {
			active := t.ActiveTab.Of(" " + k.Help().Key + title + " ")
			tabs, tight, numbers = tabs+active, tight+active, numbers+active
			continue
		}
		tabs, tight, numbers = tabs+number+title+" ", tight+number+title, numbers+number+" "
		if i+1 == a.tab {
			tight += " "
		}
	}
	name := text.Cut(text.Safe(a.view.Snapshot.Integration.Slug), 24)
	if a.options.Demo {
		name += " (demo)"
	}
	long, short := a.linkState()
	brand := " " + t.Heading.Of("loomwatch") + " "
	for _, pair := range [][2]string{{brand + t.Faint.Of(name) + "  " + tabs, long}, {brand + tabs, long}, {brand + tabs, short}, {tabs, short}, {tight, short}} {
		if text.Width(pair[0])+text.Width(pair[1]) < a.size.Width {
			return widget.Spread(pair[0], pair[1], a.size.Width)
		}
	}
	return widget.Spread(numbers, short, a.size.Width)
}

// linkState tells how current the screen is, at two lengths. Only a recent good
// poll is green.
func (a *app) linkState() (long, short string) {
	t, v := a.theme, a.view
	link, age := v.Connection, "never"
	if v.Polled() {
		age = text.Ago(model.StampOf(v.Snapshot.PolledAt), v.Now)
	}
	look, word := t.Good, "● live"
	switch {
	case v.Snapshot.FromFiles:
		return t.Faint.Of("■ saved events "), t.Faint.Of("■ saved events ")
	case link.ErrorKind == model.KeyRejected:
		look, word = t.Bad, "✖ key rejected"
	case link.ErrorKind == model.RateLimited:
		look, word = t.Warn, "▲ rate limited"
	case link.ErrorKind != model.NoError:
		look, word = t.Bad, "✖ failing"
	case link.Online && !link.Verified:
		look, word = t.Faint, "○ connecting"
	case !v.Fresh && !link.Online:
		look, word = t.Warn, "▲ offline"
	case !v.Fresh || link.Online && v.PollAge > 2*link.PollEvery+2*time.Second:
		look, word = t.Warn, "▲ stale"
	case !link.Online:
		word = "● shared"
	}
	long, short = look.Of(word)+t.Faint.Of(" · polled "+age), look.Of(word)+t.Faint.Of(" "+strings.TrimSuffix(age, " ago"))
	if link.Limit > 0 {
		budget := t.Faint
		if link.Yielding {
			budget = t.Warn
		}
		api := fmt.Sprintf("API %d/%d", link.Remaining, link.Limit)
		long += t.Faint.Of(" · ") + budget.Of(api)
		if look == t.Good {
			short = look.Of("●") + t.Faint.Of(" "+strings.TrimSuffix(age, " ago")+" · ") + budget.Of(api)
		}
	}
	return long + " ", short + " "
}

// verdict takes several lines where the user has come to read it, and one elsewhere.
func (a *app) verdict() []string {
	v := a.view.Verdict
	badge := " " + a.theme.badge[v.Level].Of(" "+levelMarks[v.Level]+" "+strings.ToUpper(v.Level.String())+" ") + " "
	indent := text.Width(badge)
	width, most := a.size.Width-indent-1, 1
	switch a.top() {
	case a.tabs[overviewTab]:
		most = min(a.size.Height/8, 3)
	case a.tabs[riskTab]:
		most = a.size.Height / 4
	}
	lines := text.Wrap(text.Reasons(v), width)
	if len(lines) > most {
		lines = append(lines[:most-1], text.Cut(strings.Join(lines[most-1:], " "), width))
	}
	for i := range lines {
		lines[i], badge = badge+lines[i], text.Spaces(indent)
	}
	// A spare line keeps the panels still when the reasons come and go.
	return widget.Fill(lines, widget.Size{Width: a.size.Width, Height: max(len(lines), min(most, 2))})
}

// below is the apply run's progress, and a message or else the footer.
func (a *app) below(footer string) []string {
	var lines []string
	if run := a.applying; run != nil && !run.finished && a.modal == nil {
		lines = append(lines, " "+run.progressLine(a.theme)+a.theme.Faint.Of("  a shows it"))
	}
	if a.flash.text == "" || !a.flash.until.IsZero() && time.Now().After(a.flash.until) {
		return append(lines, footer)
	}
	look := a.theme.Good
	if a.flash.bad {
		look = a.theme.Bad
	}
	wrapped := widget.Paragraphs(look, a.size.Width-2, text.Safe(a.flash.text))
	for _, line := range wrapped[:min(len(wrapped), 3)] {
		lines = append(lines, " "+line)
	}
	return lines
}

func (a *app) footer() string {
	hint := func(act action) string {
		return " " + a.theme.Accent.Of(act.key.Help().Key) + " " + a.theme.Faint.Of(act.key.Help().Desc) + " "
	}
	var left, right string
	if a.modal == nil {
		right = hint(action{key: keys.help}) + hint(action{key: keys.quit})
		if len(a.stack) > 0 {
			right = hint(action{key: keys.back}) + hint(action{key: keys.help})
		}
	}
	for _, act := range a.actions() {
		if !act.hidden && text.Width(left+hint(act)+right) <= a.size.Width {
			left += hint(act)
		}
	}
	return widget.Spread(left, right, a.size.Width)
}

// flash is a message in place of the footer. The next key ends it; good news
// also ends by itself.
type flash struct {
	text  string
	bad   bool
	until time.Time
}

func (a *app) say(format string, args ...any) {
	a.flash = flash{text: fmt.Sprintf(format, args...), until: time.Now().Add(6 * time.Second)}
}

func (a *app) complain(err error) { a.flash = flash{text: err.Error(), bad: true} }

// alert keeps the verdict in the window's title, and rings when it worsens.
func (a *app) alert(last *monitor.View) tea.Cmd {
	v := a.view
	if last != nil && last.Verdict.Level == v.Verdict.Level && last.Snapshot.Integration == v.Snapshot.Integration {
		return nil
	}
	title := strings.TrimSpace(strings.ToUpper(v.Verdict.Level.String()) + " · loomwatch " + text.Cut(text.Safe(v.Snapshot.Integration.Slug), 40))
	sequence := ansi.SetWindowTitle(title)
	// A burst leaves history incomplete for a moment, which is not worth a bell.
	routine := v.Verdict.Level == health.Unknown && v.Verdict.Reasons[0].Cause == health.PartialHistory
	if last != nil && v.Verdict.Level > last.Verdict.Level && !routine {
		sequence += "\a"
	}
	return func() tea.Msg {
		a.emit(sequence)
		return nil
	}
}

// emit sends a sequence that draws nothing. A terminal that is gone ends the
// program through its input, so the error adds nothing.
func (a *app) emit(sequence string) { _, _ = io.WriteString(a.out, sequence) }
