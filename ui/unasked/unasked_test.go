package unasked

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// The order is the one that Go's specification gives: again and again, the first
// package by path whose imports are all initialised.
func TestComesBeforeBubbleTea(t *testing.T) {
	for _, system := range []string{"linux", "darwin"} {
		list := exec.Command("go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "loomwatch")
		list.Env = append(os.Environ(), "GOOS="+system, "CGO_ENABLED=0")
		out, err := list.Output()
		if err != nil {
			t.Fatal(err)
		}
		waiting := slices.Sorted(strings.Lines(string(out)))
		done := map[string]bool{}
		for !done["loomwatch/ui/unasked"] {
			next := slices.IndexFunc(waiting, func(line string) bool {
				return !slices.ContainsFunc(strings.Fields(line)[1:], func(imported string) bool { return !done[imported] })
			})
			if next < 0 || done["github.com/charmbracelet/bubbletea"] {
				t.Fatalf("on %s, Bubble Tea asks the terminal before this package can prevent it", system)
			}
			done[strings.Fields(waiting[next])[0]] = true
			waiting = slices.Delete(waiting, next, next+1)
		}
	}
}
