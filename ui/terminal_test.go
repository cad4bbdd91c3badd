package ui

import (
	"encoding/base64"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/feed/sim"
)

func TestTheOrderKeyPutsTheNewestOnTop(t *testing.T) {
	story(t, setting{feed: sim.Config{Seed: 1, Events: 100, Properties: 3}, options: Options{Query: "status:any seq:..100"}}, func(u *user) {
		u.types("o")
		u.sees(`newest first · following`, `▌ *100 .*\n +99 `)
		u.types("j")
		u.sees(`held`, ` 100 .*\n▌ *99 `)
		u.types("G")
		u.sees(` 2 .*\n▌ *1 `)
		u.types("g")
		u.sees(`following`, `▌ *100 `)
		u.types("j", "o")
		u.sees(`▌ *99 .*\n +100 `)
	})
}

func TestAnAltKeyThatIsNoAnswerSwallowsNothing(t *testing.T) {
	story(t, setting{feed: sim.Config{Seed: 1, Events: 10, Properties: 3}}, func(u *user) {
		u.send(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune("]"), Alt: true})
		u.types("2")
		u.sees(`all events but the superseded`)
	})
}

func TestACopyUnderGNUScreenComesInShortPieces(t *testing.T) {
	content := strings.Repeat("envelope ", 500)
	for _, env := range [][3]string{{"1.pts-0.host", "", "xterm"}, {"", "", "screen.xterm-256color"}, {"1.pts-0.host", "/tmp/tmux", "screen"}} {
		t.Setenv("STY", env[0])
		t.Setenv("TMUX", env[1])
		t.Setenv("TERM", env[2])
		passedOn := ""
		for piece := range strings.SplitSeq(strings.TrimSuffix(clipboardSequence(content), "\x1b\\"), "\x1b\\") {
			inside, wrapped := strings.CutPrefix(piece, "\x1bP")
			if !wrapped || len(piece) > 256 {
				t.Fatalf("with %q, screen would print some of %q", env, piece)
			}
			passedOn += inside
		}
		if passedOn != "\x1b]52;c;"+base64.StdEncoding.EncodeToString([]byte(content))+"\a" {
			t.Errorf("with %q, the terminal gets %q", env, passedOn)
		}
	}
}
