package cli

import (
	"testing"
	"time"

	"loomwatch/feed/monitor"
	"loomwatch/ui"
)

func TestSomeoneWhoOnlyLooksHasNoVerifySchedule(t *testing.T) {
	config := monitor.Config{Verify: monitor.VerifyConfig{Every: time.Hour}}
	for _, c := range []struct {
		options ui.Options
		want    time.Duration
	}{{ui.Options{}, time.Hour}, {ui.Options{ReadOnly: true}, 0}, {ui.Options{Kiosk: true}, 0}} {
		if got := onScreen(config, c.options).Verify.Every; got != c.want {
			t.Errorf("%+v verifies every %s", c.options, got)
		}
	}
}
