// Package unasked keeps Bubble Tea from asking the terminal for its background as
// the process starts. That question waits 5 seconds on a terminal that answers none,
// and swallows what was typed ahead, whatever the command.
//
// A dumb terminal is never asked, so TERM says dumb while Bubble Tea is initialised.
// Go initialises the first package, by path, whose imports are done. This one comes in
// time only because it imports nothing but os: with Lip Gloss, Bubble Tea would be first.
package unasked

import "os"

var term, hasTerm = os.LookupEnv("TERM")

// Should this fail, the terminal is merely asked.
func init() { _ = os.Setenv("TERM", "dumb") }

// Restore puts TERM back. Call it from the init of a package that imports Bubble Tea.
func Restore() {
	if hasTerm {
		_ = os.Setenv("TERM", term) // it came from the environment, so it is valid
	} else {
		_ = os.Unsetenv("TERM")
	}
}
