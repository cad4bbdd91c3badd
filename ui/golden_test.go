package ui

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/muesli/termenv"

	"loomwatch/feed/sim"
	"loomwatch/model/health"
	"loomwatch/ui/widget"
)

var (
	update = flag.Bool("update", false, "rewrite the golden frames")
	frames = flag.String("frames", "", "also write every frame of the tour to this directory, in each theme, for a terminal to show")
)

// stop is a screen of the tour, with the keys that lead to it from the one before.
type stop struct {
	name   string
	keys   []string
	golden bool
}

var outageTour = []stop{
	{"overview", []string{"1"}, true},
	{"apply", []string{"a"}, false},
	{"events", []string{"esc", "2"}, true},
	{"status-picker", []string{"s"}, false},
	{"property-picker", []string{"esc", "p"}, false},
	{"type-picker", []string{"esc", "t"}, false},
	{"query-bar", []string{"esc", "/is:"}, false},
	{"export", []string{"esc", "e"}, false},
	{"search", []string{"esc", "/type:booking property:villa-9 sharma", "enter"}, false},
	{"card", []string{"enter"}, true},
	{"booking", []string{"B"}, true},
	{"copy", []string{"y"}, false},
	{"past", []string{"esc", "@"}, true},
	{"properties", []string{"2", "esc", "3"}, true},
	{"grid", []string{"v"}, true},
	{"grid-closed", []string{"v", "/is:closed", "enter"}, false},
	{"calendar", []string{"esc", "vv", "/v9", "enter", "/14", "enter"}, true},
	{"date", []string{"/"}, false},
	{"moment", []string{"esc", "@", "the other day", "enter"}, false},
	{"help", []string{"esc", "?"}, false},
	{"night", []string{"esc", "enter"}, true},
	{"envelope", []string{"t", "enter"}, true},
	{"exact", []string{"v"}, false},
	{"indented", []string{"v", "/price"}, false},
	{"hex", []string{"esc", "v"}, false},
	{"changes", []string{"v"}, false},
	{"save", []string{"v", "w"}, false},
	{"at-risk", []string{"esc", "4"}, true},
	{"acknowledge", []string{"X"}, false},
	{"timeline", []string{"esc", "5"}, true},
}

var failingTour = []stop{
	{"no-contact", []string{"1"}, false},
}

// driftTour starts with prices that the application has lost, and ends with them acknowledged.
var driftTour = []stop{
	{"drift-overview", []string{"1"}, true},
	{"drift-properties", []string{"3"}, true},
	{"drift-grid", []string{"v", "/is:drifted", "enter"}, false},
	{"drift-at-risk", []string{"4"}, true},
	{"drift-calendar", []string{"C"}, true},
	{"drift-envelope", []string{"esc", "enter"}, false},
	{"drift-events", []string{"E"}, false},
	{"resend", []string{"4", "a"}, false},
	{"resent", []string{"y"}, false},
	{"profiles", []string{"enter", "P"}, false},
	{"replace", []string{"esc", "2", "e", "enter"}, false},
	{"drift-acknowledged", []string{"n", "4", "X", "known", "enter"}, false},
}

var awkwardTour = []stop{
	{"long-overview", []string{"1"}, false},
	{"long-properties", []string{"3"}, false},
	{"long-grid", []string{"v", "/night:13..20 jan", "enter"}, true},
	{"double-booked", []string{"3", "/902", "enter", "/14 jan", "enter"}, true},
	{"double-booked-night", []string{"enter", "c"}, false},
	{"no-match", []string{"2", "/nobody", "enter"}, false},
	{"find", []string{"33", "/a-1"}, false},
	{"long-at-risk", []string{"esc", "4"}, false},
}

// awkward has long aliases that differ only at the end, long prices and a double booking.
func awkward() setting {
	feed := new(saved)
	for i, property := range []int{902, 903, 906} {
		for day := 13; day <= 20; day++ {
			feed.price(property, day, "08:00", "08:01", 1_249_000+1000*i)
			feed.night("availability", property, day, "08:00", "08:01", `"available_units":1,"total_units":1`)
		}
	}
	feed.booking(902, "09:00", "09:01", 7, 1, 13, 15, "Asha Rao", "confirmed")
	feed.booking(906, "10:00", "10:01", 8, 1, 14, 17, "Ravi Iyer", "confirmed")
	feed.price(902, 14, "11:00", "dead", 12_499_000).price(903, 15, "11:00", "dead", 1_300_000)
	feed.price(906, 20, "12:00", "12:00", 1_251_000)
	return setting{saved: strings.ReplaceAll(feed.rows.String(), "VILLA-", "SEAVIEW-RESIDENCY-CANDOLIM-DELUXE-VILLA-")}
}

var (
	trailingSpace = regexp.MustCompile(`(?m) +$`)
	// Ages count to a poll, which may come just before a view or just after it.
	pollAge, minutesAge = regexp.MustCompile(`(polled|live|verified|checked|drifted +) \ds`), regexp.MustCompile(`(\dm)\d\ds`)
)

const cutNumber = `\d[,.:–]?…`

var someProfiles = Profiles{
	Names: []string{"prod", "staging", "sandbox"},
	Verdict: func(_ context.Context, name string) (health.Level, string) {
		if name == "sandbox" {
			return health.OK, "Nothing is overdue. Last event 3m10s ago."
		}
		return health.Critical, "Your endpoint is refusing deliveries: nothing accepted for 22m00s, 140 waiting."
	},
}

func TestGoldenFrames(t *testing.T) {
	dir, err := filepath.Abs("testdata")
	must(t, err)
	for _, size := range []widget.Size{{Width: 80, Height: 24}, {Width: 120, Height: 35}, {Width: 200, Height: 55}} {
		name := fmt.Sprintf("%dx%d", size.Width, size.Height)
		feed := sim.Config{Seed: 1, Events: 3000, Span: 20 * time.Hour, Properties: 24}
		take := func(u *user, tour []stop) {
			for _, stop := range tour {
				u.types(stop.keys...)
				u.wait(time.Second)
				u.terminal.flash = flash{}
				u.send(struct{}{})
				u.doesNotSee(cutNumber)
				u.writeFrames(name + "-" + stop.name)
				if stop.golden {
					u.matchesGolden(filepath.Join(dir, name, stop.name+".txt"))
				}
			}
		}
		t.Run(name, func(t *testing.T) {
			story(t, setting{feed: feed}, func(u *user) {
				u.resizes(size.Width, size.Height)
				u.sees(`history 100%`)
				u.server.SetEndpoint(sim.Refusing)
				u.server.Emit(30)
				u.wait(4*time.Minute + 10*time.Second)
				take(u, outageTour)
				u.server.Fail(sim.Status503, 1000)
				u.sees(`HTTP 503`)
				take(u, failingTour)
			})
			story(t, setting{feed: feed, config: verifying()}, func(u *user) {
				u.resizes(size.Width, size.Height)
				u.options.Profiles = someProfiles
				must(u, os.WriteFile("events.jsonl", nil, 0o600))
				u.losesPrices()
				take(u, driftTour)
			})
			story(t, awkward(), func(u *user) {
				u.resizes(size.Width, size.Height)
				take(u, awkwardTour)
			})
		})
	}
}

func (u *user) matchesGolden(path string) {
	got := trailingSpace.ReplaceAllString(u.inTheme(termenv.Ascii, true, u.screen), "") + "\n"
	got = minutesAge.ReplaceAllString(pollAge.ReplaceAllString(got, "$1 0s"), "${1}00s")
	if *update {
		must(u, os.MkdirAll(filepath.Dir(path), 0o750))
		must(u, os.WriteFile(path, []byte(got), 0o600))
	}
	if want := u.file(path); got != want {
		u.Errorf("%s differs; -update rewrites it. Got:\n%s\nWant:\n%s", path, got, want)
	}
}

func (u *user) inTheme(profile termenv.Profile, dark bool, draw func() string) string {
	u.terminal.theme = newTheme(profile, dark)
	u.send(struct{}{})
	return draw()
}

func (u *user) writeFrames(name string) {
	if *frames == "" {
		return
	}
	for look, profile := range map[string]termenv.Profile{"dark": termenv.TrueColor, "light": termenv.TrueColor, "plain": termenv.Ascii} {
		frame := u.inTheme(profile, look != "light", func() string { return strings.Join(u.frame(), "\n") })
		must(u, os.WriteFile(filepath.Join(*frames, look+"-"+name+".ansi"), []byte(frame), 0o600))
	}
}
