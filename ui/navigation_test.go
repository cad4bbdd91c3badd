package ui

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/feed/sim"
	"loomwatch/ui/text"
)

// clicks clicks on the first place where the words are.
func (u *user) clicks(words string) {
	u.Helper()
	for row, line := range strings.Split(u.screen(), "\n") {
		if before, _, found := strings.Cut(line, words); found {
			u.send(tea.MouseMsg{X: text.Width(before), Y: row, Button: tea.MouseButtonLeft, Action: tea.MouseActionPress})
			return
		}
	}
	u.Fatalf("no %q to click on:\n%s", words, u.screen())
}

func TestAnEventLeadsToItsNightAndEachTabKeepsItsPlace(t *testing.T) {
	story(t, latePrice(), func(u *user) {
		u.types("2", "B")
		u.sees(`not about a booking`)
		u.types("C")
		u.sees(`Events › VILLA-9 \(902\)`, `Thursday 13 January 2000`)
		u.types("3", "enter", "/20 jan", "enter", "2")
		u.sees(`Thursday 13 January 2000`)
		u.types("3")
		u.sees(`Thursday 20 January 2000`)
		u.types("3")
		u.sees(`find by alias`)
		u.types("4", "E")
		u.sees(`/ property:902 `)
	})
}

func TestAKeyThatDoesNothingSaysWhy(t *testing.T) {
	s := latePrice()
	s.config.Targets = []string{"store.db"}
	story(t, s, func(u *user) {
		u.types("3", "x")
		u.sees(`x does nothing here. It works on: At risk`)
		u.types("4", "u")
		u.sees(`u has nothing to act on now`)
		u.types("3", "enter", "a")
		u.sees(`nothing to apply`)
		u.types("/13 jan", "enter", "a")
		u.sees(`the 1 event behind this night`)
		u.types("esc", "enter", "a")
		u.sees(`the 1 event behind this night`)
	})
}

func TestThePreviewFollowsTheSelectionAndKeepsToThePast(t *testing.T) {
	story(t, latePrice(), func(u *user) {
		u.resizes(200, 55)
		u.types("2")
		u.sees(`╭─ Event 3`, `Thu 13 Jan 2000 +₹4,500 +₹4,000`, `Doorloom gave up +│`)
		u.types("k")
		u.sees(`╭─ Event 2`, `₹4,000 +₹3,100`)
		u.types("i")
		u.doesNotSee(`╭`)
		u.types("i", "C")
		u.sees(`History 3 events`, `● ₹4,000 → ₹4,500`)
		u.types("@", "yesterday 15:00", "enter")
		u.sees(`History 2 events`)
		u.types("enter")
		u.sees(`╭─ Event 2`, `│ your endpoint had not accepted it`)
		u.doesNotSee(`(?s)THE PAST.*16:30`)
	})
}

func TestClicksChoose(t *testing.T) {
	story(t, latePrice(), func(u *user) {
		u.resizes(120, 35)
		u.clicks("Events")
		u.clicks("14:00:00")
		u.sees(`▌ +2 `)
		u.clicks("14:00:00")
		u.clicks("indented")
		u.sees(`"sequence": 2`)
		u.clicks("esc back")
		u.clicks("s status")
		u.clicks("dead        your")
		u.sees(`/ status:dead`)
		u.clicks("3 Properties")
		u.clicks("waiting")
		u.sees(`waiting↓`)
		u.clicks("waiting↓   dead")
		u.sees(`waiting↑`)
		u.clicks("price")
		u.clicks("✖₹4,500")
		u.sees(`Grid › VILLA-9`)
		u.clicks("19 ─")
		u.sees(`Wednesday 19 January`)
		u.types("M")
		u.sees(`The mouse now selects text`)
	})
}

func TestQueriesOutliveTheProgram(t *testing.T) {
	s := latePrice()
	s.options.Queries = filepath.Join(t.TempDir(), "state", "queries")
	story(t, s, func(u *user) { u.types("2", "/status:dead", "enter") })
	story(t, s, func(u *user) {
		u.types("2", "/", "up", "enter")
		u.sees(`/ status:dead`)
	})
	if info, err := os.Stat(s.options.Queries); err != nil || info.Mode().Perm()&0o077 != 0 {
		t.Errorf("the file is %v: %v", info, err)
	}
}

func TestATicketEndsWithItsCommand(t *testing.T) {
	s := movedBooking()
	s.options.Source = []string{"--file", "it's saved.jsonl"}
	story(t, s, func(u *user) {
		const source = ` --file 'it'\''s saved.jsonl'` + "\n"
		u.types("2")
		u.copies("y", "\n$ loomwatch show 6"+source)
		u.types("k", "B")
		u.copies("yr", "\n$ loomwatch events 'status:any booking:55' --redact"+source)
		u.types("@")
		u.copies("yy", "\n$ loomwatch nights property:904 night:2000-01-12 --at 1999-12-31T09:00:00Z"+source)
	})
}

func TestASearchMarksItsMatch(t *testing.T) {
	story(t, movedBooking(), func(u *user) {
		u.types("2", "/DDHAR", "enter")
		if frame := strings.Join(u.frame(), ""); strings.Count(frame, string(u.terminal.theme.Inverse)+"ddhar") != 4 {
			u.Errorf("drew %q", frame)
		}
	})
}

func TestTheVerdictHasThreePartsAndStaysProvisional(t *testing.T) {
	story(t, setting{feed: sim.Config{Events: 60000, RateLimit: 20}}, func(u *user) {
		u.server.SetEndpoint(sim.Refusing)
		u.server.Emit(20)
		u.wait(3 * time.Minute)
		u.sees(`provisional Your endpoint is refusing`, `\n +affected +\d+ properties are at risk. \S+, .*\n +to do +Mend your endpoint`)
		u.types("2")
		for width := 60; width < 120; width++ {
			u.resizes(width, 24)
			line := strings.TrimSpace(strings.Split(u.screen(), "\n")[1])
			_, shown, provisional := strings.Cut(strings.TrimSuffix(line, " …"), "provisional ")
			if whole := u.feed.view.Verdict.Reasons[0].Finding + " "; !provisional || !strings.HasPrefix(whole, shown+" ") && !strings.HasPrefix(shown, whole) {
				u.Fatalf("at %d columns: %q", width, line)
			}
		}
	})
}

func TestTheOverviewOwnsUpToEventsBeforeItsPeriod(t *testing.T) {
	story(t, new(saved).price(902, 13, "09:00", "dead", 900).price(903, 13, "20:00", "20:00", 900).setting(), func(u *user) {
		u.types("r", "r")
		u.sees(`gave up on 1 event`, `built in the last hour`, `dead 0`, `at risk from earlier: 1 dead`)
	})
}

func TestAConnectionsErrorIsToldOnce(t *testing.T) {
	story(t, setting{feed: sim.Config{Events: 300}}, func(u *user) {
		u.sees(`✓ OK`)
		u.server.Fail(sim.Status503, 1000)
		for _, tab := range []string{"1", "2", "4"} {
			u.types(tab)
			u.sees(`UNKNOWN`, `HTTP 503`)
			u.doesNotSee(`(?s)503.*HTTP 503`)
		}
	})
}

func TestHelpStartsWithTheScreenInHand(t *testing.T) {
	story(t, latePrice(), func(u *user) {
		u.resizes(80, 24)
		u.types("3", "enter", "/soonish", "enter")
		u.sees(`is not a`)
		u.doesNotSee(`(?s)soonish.*soonish`)
		u.types("esc", "@", "soonish", "enter")
		u.sees(`is not a`)
		u.doesNotSee(`(?s)soonish.*soonish`)
		u.types("esc", "?")
		u.sees(`Help.*\n Calendar `, `Legend`, `double-booked`)
	})
}

func TestALinkToEventsLeavesTheQueryAlone(t *testing.T) {
	story(t, latePrice(), func(u *user) {
		u.types("2", "/status:dead", "enter", "E")
		u.sees(`Events › / property:902 `)
		u.types("t", "rates", "enter")
		u.sees(`Events › / property:902 type:rates`)
		u.types("esc")
		u.sees(`\n / status:dead `)
		u.types("5", "enter")
		u.sees(`Timeline › / status:dead since:`)
		u.types("esc")
		u.sees(`Arrivals`)
		u.types("2")
		u.sees(`\n / status:dead  `)
	})
}

func TestADialogAnswersAKeyThatItHasNoUseFor(t *testing.T) {
	s := movedBooking()
	s.config.Targets = []string{"store.db"}
	story(t, s, func(u *user) {
		must(t, os.WriteFile("events.jsonl", nil, 0o600))
		u.types("2", "k", "y", "enter")
		u.sees(`Press y \(copy as it is\) or r \(copy redacted\)`)
		u.types("esc", "e", "enter", "enter")
		u.sees(`Replace the file`, `Press y \(yes\) or n \(no\)`)
		u.types("n", "a")
		u.sees(`until you press y`)
		u.types("enter")
		u.sees(`Press y \(apply\)`)
	})
}

func TestLongAliasesAndPricesStayReadable(t *testing.T) {
	story(t, awkward(), func(u *user) {
		for width := 80; width <= 200; width += 15 {
			u.resizes(width, 30)
			for _, path := range [][]string{{"1"}, {"2"}, {"p"}, {"esc", "4"}, {"3"}, {"v"}} {
				u.types(path...)
				u.sees(`A-9\b`, `A-10\b`)
				u.doesNotSee(cutNumber)
			}
			u.sees(`✖₹12,499,000`, `₹1,250,000`)
			u.types("esc", "/a-1")
			u.sees(`/ a-1 +(\d properties · best match first +)?list`)
			u.types("esc", "1")
			u.sees(`affected +2 properties are at risk: SEAV\S+-9, SEAV\S+-10\.`)
		}
	})
}

func TestAConsumersSparklineOpensFilled(t *testing.T) {
	s := setting{feed: sim.Config{Events: 300, Span: time.Hour}}
	s.config.Consumers = []string{"pms=100"}
	story(t, s, func(u *user) {
		u.sees(`pms +200 behind +oldest \S+ +▁+▂+▃+▄+▅+▆+▇+█+ `, `history 100% +▁{10,}\S* `)
	})
}

func TestALongDialogScrolls(t *testing.T) {
	s := latePrice()
	s.config.Targets = []string{"store.db"}
	story(t, s, func(u *user) {
		u.resizes(60, 12)
		u.types("2", "a")
		u.sees(`↓ \d+ more`)
		u.doesNotSee(`until you press y`)
		u.types("G")
		u.sees(`until you press y`)
		u.doesNotSee(`↓ \d+ more`)
	})
}
