package ui

import (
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

var tour = []stop{
	{"overview", []string{"1"}, true},
	{"apply", []string{"a"}, false},
	{"events", []string{"esc", "2"}, true},
	{"status-picker", []string{"s"}, false},
	{"property-picker", []string{"esc", "p"}, false},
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
	{"at-risk", []string{"4"}, true},
	{"acknowledge", []string{"X"}, false},
	{"timeline", []string{"esc", "5"}, true},
}

var (
	trailingSpace = regexp.MustCompile(`(?m) +$`)
	// Ages count to a poll, which may come just before a view or just after it.
	pollAge, minutesAge = regexp.MustCompile(`(polled|live) \ds`), regexp.MustCompile(`(\dm)\d\ds`)
)

func TestGoldenFrames(t *testing.T) {
	dir, err := filepath.Abs("testdata")
	must(t, err)
	for _, size := range []widget.Size{{Width: 80, Height: 24}, {Width: 120, Height: 35}, {Width: 200, Height: 55}} {
		name := fmt.Sprintf("%dx%d", size.Width, size.Height)
		feed := sim.Config{Seed: 1, Events: 3000, Span: 20 * time.Hour, Properties: 24}
		t.Run(name, func(t *testing.T) {
			story(t, setting{feed: feed}, func(u *user) {
				u.resizes(size.Width, size.Height)
				u.sees(`history 100%`)
				u.server.SetEndpoint(sim.Refusing)
				u.server.Emit(30)
				u.wait(4*time.Minute + 10*time.Second)
				for _, stop := range tour {
					u.types(stop.keys...)
					u.wait(time.Second)
					u.terminal.flash = flash{}
					u.send(struct{}{})
					u.writeFrames(name + "-" + stop.name)
					if stop.golden {
						u.matchesGolden(filepath.Join(dir, name, stop.name+".txt"))
					}
				}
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
