package ui

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/feed/monitor"
	"loomwatch/feed/sim"
	"loomwatch/ui/text"
)

var seeds = flag.Int("seeds", 9, "how many seeds TestRandomKeysAndSizes runs")

// hostile has escape sequences, wide and joined letters and absurd values in every field.
func hostile() string {
	const evil = `\u001b]0;x\u0007\u001b[2J\u009b31m\r\n\t\u202e田中 क्षत्रिय 👨‍👩‍👧`
	rows := rates(1, "failed", evil, 1) + rates(2, evil, strings.Repeat("長", 300), 2) + rates(3, "dead", "", 3)
	for i, event := range []string{
		`{"id":"%[1]s","type":"%[1]s","version":"%[1]s","occurred_at":"%[1]s","integration":{"id":1,"slug":"%[1]s"},"data":{"%[1]s":1}}`,
		`{"id":"b","type":"booking.changed","occurred_at":"1999-12-31T11:00:00Z","property":{"doorloom_id":902,"master_property_id":7},` +
			`"data":{"id":"%[1]s","status":"%[1]s","check_in":"1999-12-30","check_out":"2000-02-02","guest":{"name":"%[1]s"}}}`,
		`{"id":"p","type":"property.changed","occurred_at":"1970-01-01T00:00:01Z","property":{"doorloom_id":7,"external_id":"%[1]s"},"data":{"name":"%[1]s"}}`,
		`{"id":"r","type":"rates.changed","occurred_at":"1999-12-31T11:00:00Z","property":{"doorloom_id":902},"window":{"from":"1999-12-31","to":"1999-12-31"},` +
			`"data":{"currency":"%[1]s","dates":[{"date":"1999-12-31","base_price":1e300,"%[1]s":"` + "\x7f\xff\u0085" + `"}]}}`,
	} {
		rows += fmt.Sprintf(`{"sequence":%d,"status":"failed","delivered_at":"%s","event":%s}`+"\n", 1<<62+i, evil, fmt.Sprintf(event, evil))
	}
	return rows
}

var colours = regexp.MustCompile("\x1b\\[[0-9;]*m")

func TestRandomKeysAndSizes(t *testing.T) {
	presses := strings.Fields(`1 2 3 4 5 enter enter enter enter esc esc esc tab shift+tab up down left right pgup pgdown ctrl+u ctrl+d backspace ` +
		`g G p t s f r R v n N y Y w e E c x X u a z T ? C B B @ < > o i M [ ] / / 9 villa type: night:today 13 田`)
	demo := sim.Demo(1)
	demo.Events = 600
	settings := []setting{{saved: hostile()}, {feed: demo, config: monitor.Config{Consumers: []string{"pms=5", "gone=file:none"}}}, {}}
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 2))
			story(t, settings[seed%3], func(u *user) {
				for range 400 {
					switch roll := random.IntN(40); roll {
					case 0:
						u.send(tea.WindowSizeMsg{Width: 1 + random.IntN(50), Height: 1 + random.IntN(16)})
						u.checkFrame()
						fallthrough
					case 1:
						u.send(tea.WindowSizeMsg{Width: 40 + random.IntN(140), Height: 12 + random.IntN(45)})
					case 2, 3:
						u.wait(time.Second)
					case 4:
						u.types(" ")
					case 6, 7, 8:
						u.send(tea.MouseMsg{X: random.IntN(u.size.Width), Y: random.IntN(u.size.Height), Button: tea.MouseButtonLeft})
					case 5:
						u.disturb(random)
					default:
						// Two at once, so that the second meets a screen that is still loading.
						u.send(keyMsg(presses[random.IntN(len(presses))]), keyMsg(presses[random.IntN(len(presses))]))
					}
					u.checkFrame()
				}
				if emitted := u.emitted.String(); strings.Contains(emitted, "\x1b[2J") || strings.Contains(emitted, "\u009b") {
					u.Errorf("feed text reached the terminal: %q", emitted)
				}
			})
		})
	}
}

// disturb changes the feed under whatever is on screen.
func (u *user) disturb(random *rand.Rand) {
	switch random.IntN(3) {
	case 0:
		u.server.Reset(random.Uint64(), random.IntN(700))
	case 1:
		u.server.SetEndpoint(sim.Refusing)
		u.server.Emit(random.IntN(30))
	case 2:
		u.server.SetEndpoint(sim.Healthy)
	}
	u.wait(5 * time.Second)
}

func (u *user) checkFrame() {
	// The frame is cut to size, which must lose neither the footer nor a screen's last rows.
	if n := len(u.compose()); u.usable() && n != u.size.Height {
		u.Fatalf("%d lines at %v", n, u.size)
	}
	if u.usable() && u.size.Width >= 80 && u.size.Height >= 24 {
		if n, room := len(u.feed.top().draw()), u.chrome().body().room; n > room.Height {
			u.Fatalf("%T drew %d lines into %v:\n%s", u.feed.top(), n, room, u.screen())
		}
	}
	lines := u.frame()
	for _, line := range lines {
		plain := colours.ReplaceAllString(line, "")
		if text.Width(plain) != u.size.Width || !utf8.ValidString(plain) || strings.ContainsFunc(plain, unicode.IsControl) || strings.Contains(plain, "\u202e") {
			u.Fatalf("at %v: %q in\n%s", u.size, plain, u.screen())
		}
	}
}
