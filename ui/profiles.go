package ui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/feed/monitor"
	"loomwatch/model/health"
	"loomwatch/ui/text"
	"loomwatch/ui/widget"
)

// Profiles is the feeds that the user can switch to. Its functions may take seconds.
type Profiles struct {
	Names []string
	// Open starts following a profile's feed, and says what that profile allows.
	Open func(name string) (*monitor.Monitor, Options, error)
	// Verdict gives its reasons as safe text.
	Verdict func(ctx context.Context, name string) (level health.Level, reasons string)
}

type (
	pickProfileMsg   struct{}
	switchProfileMsg struct{ name string }
)

// profilePicker lists the profiles with their verdicts, each as it comes.
type profilePicker struct {
	Profiles
	current  string
	at       widget.Cursor
	verdicts []loader[string, profileVerdict]
}

type profileVerdict struct {
	level   health.Level
	reasons string
}

func (a *app) pickProfile() tea.Msg {
	profiles := a.options.Profiles
	if len(profiles.Names) == 0 {
		return say("There are no profiles to switch to. `loomwatch config init` writes a start.")
	}
	p := &profilePicker{Profiles: profiles, current: a.monitor.Profile()}
	p.verdicts, p.at.At = make([]loader[string, profileVerdict], len(p.Names)), max(slices.Index(p.Names, p.current), 0)
	return showModalMsg{p}
}

func (p *profilePicker) sync(s scene) tea.Cmd {
	var cmds []tea.Cmd
	for i, name := range p.Names {
		if name == p.current {
			continue
		}
		cmds = append(cmds, p.verdicts[i].load(s.ctx, name, revision{}, func(ctx context.Context) (profileVerdict, error) {
			level, reasons := p.Verdict(ctx, name)
			return profileVerdict{level, reasons}, nil
		}))
	}
	return tea.Batch(cmds...)
}

func (p *profilePicker) actions() []action {
	choose := inOrder{closeModalMsg{}}
	if name := p.Names[p.at.At]; name != p.current {
		choose = append(choose, switchProfileMsg{name})
	}
	move := func(by int) {
		p.at.At += by
		p.at.Settle(len(p.Names), pickerRows)
	}
	return append(moves(pickerRows, move), ask(relabel(keys.accept, "switch"), choose), ask(keys.cancel, closeModalMsg{}))
}

func (p *profilePicker) over(s scene, body []string) []string {
	t, width, nameWidth := s.theme, widget.DialogWidth(s.room), 0
	for _, name := range p.Names {
		nameWidth = max(nameWidth, min(len(name), 20))
	}
	rows, at := max(min(pickerRows, len(p.Names), s.room.Height-2), 1), p.at
	at.Settle(len(p.Names), rows)
	var lines []string
	for i := at.Top; i < at.End(len(p.Names), rows); i++ {
		verdict, known := p.verdicts[i].value, p.verdicts[i].good()
		if p.Names[i] == p.current {
			verdict, known = profileVerdict{s.view.Verdict.Level, text.Reasons(s.view.Verdict)}, true
		}
		said := t.Faint.Of("checking…")
		if known {
			badge := t.badge[verdict.level].Of(" " + levelMarks[verdict.level] + " " + strings.ToUpper(verdict.level.String()) + " ")
			said = text.Pad(badge, 13) + verdict.reasons
		}
		lines = append(lines, t.Row(text.Cut(text.FitName(p.Names[i], nameWidth)+"  "+said, width-1), i == at.At, width))
	}
	return t.Dialog(body, s.room, "Switch profile", lines)
}

// openProfile leaves the feed on screen until the other has opened.
func (a *app) openProfile(name string) tea.Cmd {
	if a.applying.underWay() {
		return a.handle(complaint(errors.New("not switched: an apply is under way")))
	}
	a.terminal.say(say("Opening %s…", name))
	open := a.options.Profiles.Open
	return func() tea.Msg {
		m, allowed, err := open(name)
		if err != nil {
			return complaint(fmt.Errorf("not switched to %s: %s", name, text.Error(err)))
		}
		first := prepared(m.View())
		return resultMsg(func() tea.Msg { return a.switchTo(m, first, allowed) })
	}
}

// switchTo replaces the monitor, and with it all that was on screen about its feed.
func (a *app) switchTo(m *monitor.Monitor, first *monitor.View, allowed Options) tea.Cmd {
	// Keys typed meanwhile were meant for the feed on screen, and so will the next be.
	if a.applying.underWay() || a.feed.modal != nil {
		return tea.Batch(a.closeLater(m), a.handle(complaint(errors.New("not switched: something else was begun meanwhile"))))
	}
	left := a.monitor
	m.OnPanic(a.terminal.release)
	a.monitor, a.applying = m, nil
	a.options.ReadOnly, a.options.Kiosk = allowed.ReadOnly, allowed.Kiosk
	a.options.Source = nil // it was about the other feed
	if allowed.Kiosk {
		a.terminal.queries = ""
	}
	a.feed.stop()
	a.feed = newFeedState(a.terminal.ctx, first, a.feed.tab, "")
	a.terminal.say(say("This is %s now.", m.Profile()))
	return tea.Batch(a.terminal.alert(nil, first), a.nextView(first), a.closeLater(left))
}

func (a *app) closeLater(m *monitor.Monitor) tea.Cmd {
	return a.terminal.runBeforeExit(func() tea.Msg {
		if err := m.Close(); err != nil {
			return complaint(err)
		}
		return nil
	})
}
