package ui

import (
	"context"
	"errors"
	"os"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/feed/monitor"
	"loomwatch/feed/sim"
	"loomwatch/model/health"
)

func TestSwitchingProfilesReplacesTheFeed(t *testing.T) {
	story(t, setting{feed: sim.Config{Events: 50}, config: monitor.Config{Profile: "prod"}}, func(u *user) {
		staging, err := monitor.Open(u.Context(), monitor.Config{
			Profile: "staging", URL: "http://127.0.0.1:2/v1", Key: "other", Archive: u.dir, Follow: true,
			Transport: sim.New(sim.Config{Seed: 2, Events: 7, Slug: "sandbox"}).Transport(),
		})
		must(t, err)
		defer func() { must(t, staging.Close()) }()
		u.options.Profiles = Profiles{
			Names: []string{"prod", "staging", "broken"},
			Verdict: func(_ context.Context, name string) (health.Level, string) {
				return health.Critical, name + " is down."
			},
			Open: func(name string) (*monitor.Monitor, Options, error) {
				if name == "broken" {
					return nil, Options{}, errors.New("no key")
				}
				return staging, Options{ReadOnly: true}, nil
			},
		}
		u.send(tea.WindowSizeMsg{Width: 80, Height: 24})
		u.types("2", "P")
		u.sees(`\A prod `, `prod +. OK +Nothing is overdue`, `staging +. CRITICAL +staging is down`)
		u.types("G", "enter")
		u.sees(`\A prod `, `ot switched to broken: no key`)

		prod := u.monitor
		u.types("P", "j", "enter")
		u.server.Emit(3)
		u.wait(10 * time.Second)
		u.sees(`\A staging `)
		if head := u.feed.view.Snapshot.Head; head != 7 || !prod.Closed() {
			t.Errorf("the head is %d, and the first feed's being closed is %t", head, prod.Closed())
		}
		u.types("a")
		u.sees(`--read-only`)
	})
}

func TestAKioskCopiesAndDoesNothingElse(t *testing.T) {
	kiosk := setting{feed: sim.Config{Events: 50}, options: Options{Kiosk: true}, config: monitor.Config{Targets: []string{"store.db"}}}
	story(t, kiosk, func(u *user) {
		u.server.SetEndpoint(sim.Refusing)
		u.server.Emit(3)
		u.wait(3 * time.Minute)
		for _, path := range [][]string{{"2", "a"}, {"2", "e"}, {"2", "enter", "w"}, {"4", "x"}, {"4", "X"}, {"4", "e"}, {"1", "P"}} {
			u.types(path...)
			u.sees(`off in a kiosk`)
		}
		u.send(tea.KeyMsg{Type: tea.KeyCtrlZ})
		u.sees(`off in a kiosk`)
		u.send(writeFileMsg{path: "saved"})
		if files, _ := os.ReadDir(u.dir); len(files) != 1 || len(u.feed.view.Snapshot.Actions) > 0 {
			t.Errorf("it left %v and %v", files, u.feed.view.Snapshot.Actions)
		}
		u.send(tea.WindowSizeMsg{Width: 160, Height: 90})
		u.types("?")
		u.doesNotSee(`export|save the|suspend|profile|acknowledge this|apply events`)
		u.types("2", "enter", "y")
		if u.clipboard() == "" {
			t.Error("nothing was copied")
		}
	})
}
