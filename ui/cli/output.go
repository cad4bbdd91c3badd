package cli

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/term"

	"loomwatch/feed/web"
	"loomwatch/model"
	"loomwatch/ui/text"
)

// note writes one line to stderr. Its arguments may quote the feed.
func note(format string, args ...any) { notes(fmt.Sprintf(format, args...)) }

// notes writes a line each. A break inside one is escaped like any other control
// character, so that feed text can't pass for a line of ours.
func notes(lines ...string) {
	for _, line := range lines {
		fmt.Fprintln(os.Stderr, text.Safe(line))
	}
}

// output writes data that is safe already.
func output(s string) error {
	_, err := io.WriteString(os.Stdout, s)
	return err
}

func printJSON(value any) error {
	encoded, err := json.Marshal(value, jsontext.WithIndent("  "), json.Deterministic(true), model.Lenient)
	if err != nil {
		return err
	}
	return output(text.SafeJSON(string(encoded)) + "\n")
}

func terminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// drawable reports whether f is a terminal whose cursor can be moved.
func drawable(f *os.File) bool { return terminal(f) && os.Getenv("TERM") != "dumb" }

// advice is an error that quotes no feed text, so its line breaks are its own.
type advice struct{ error }

func (a advice) Unwrap() error { return a.error }

// A shorter secret is a placeholder, and masking it would garble our own sentences.
const shortestSecret = 8

// describe words an error, without any secret that was typed in the wrong place.
func describe(err error) []string {
	message := web.HidePasswords(text.Error(err))
	for _, name := range []string{envKey, envSecret} {
		if secret := strings.TrimSpace(os.Getenv(name)); len(secret) >= shortestSecret {
			message = web.Scrub(message, web.Hidden, secret)
		}
	}
	if _, ours := err.(advice); ours { //nolint:errorlint // what wraps it may add feed text
		return strings.Split(message, "\n")
	}
	// Database drivers list their attempts on indented lines.
	return []string{strings.ReplaceAll(message, "\n\t", " ")}
}
