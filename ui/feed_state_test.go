package ui

import (
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/feed/sim"
)

func TestAResetReplacesWhatIsOnScreen(t *testing.T) {
	story(t, setting{feed: sim.Config{Events: 600, Properties: 40}}, func(u *user) {
		u.server.SetEndpoint(sim.Refusing)
		u.server.Emit(60)
		u.wait(3 * time.Minute)
		u.types("4", "down", "down")
		u.sees(`nearest stay first`)
		u.server.SetEndpoint(sim.Healthy)
		u.server.Reset(2, 700)
		u.wait(time.Minute)
		u.sees(`The feed was reset`, `WARNING +The feed was found reset .* \d+ still at risk`)
		u.doesNotSee(`nearest stay first`)
	})
}

// One event's delivery changes the events once and the number at risk by minus one.
func TestAtRiskDropsAnEventOnceItIsDelivered(t *testing.T) {
	story(t, setting{feed: sim.Config{Events: 300}}, func(u *user) {
		u.types("4")
		u.server.SetEndpoint(sim.Refusing)
		u.server.Emit(1)
		u.sees(`nearest stay first \(1\)`, `failed`)
		u.server.SetEndpoint(sim.Healthy)
		for len(u.feed.view.Risk.AtRisk) > 0 {
			u.wait(100 * time.Millisecond)
		}
		u.wait(200 * time.Millisecond)
		u.doesNotSee(`nearest stay first`)
	})
}

func TestAPanicInBackgroundWorkGivesTheTerminalBack(t *testing.T) {
	releases := 0
	term := &terminal{release: func() { releases++ }}
	term.guarded(func() tea.Msg { return nil })
	defer func() {
		if cause := recover(); cause != "broken" || releases != 1 {
			t.Errorf("recovered %v after %d releases", cause, releases)
		}
	}()
	term.guarded(func() tea.Msg { panic("broken") })
}
