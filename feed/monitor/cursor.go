package monitor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"loomwatch/model"
	"loomwatch/model/health"
)

// A cursor is one number, so more output than this is a mistake.
const maxCursorText = 4 << 10

// parseConsumer reads the two halves of NAME=SOURCE. Its errors leave the source
// out, since a command may hold a password.
func parseConsumer(name, source string) (*consumer, error) {
	c := &consumer{every: cursorEvery, Consumer: health.Consumer{Name: name}}
	kind, rest, _ := strings.Cut(source, ":")
	switch cursor, number := model.ParseSequence(source); {
	case name == "" || strings.ContainsAny(name, ": "):
	case number:
		c.read = func(context.Context) (int64, error) { return cursor, nil }
	case kind == "file" && rest != "":
		c.read = func(context.Context) (int64, error) { return readCursorFile(rest) }
	case kind == "cmd" && rest != "":
		c.every, c.read = commandEvery, func(ctx context.Context) (int64, error) { return runCursorCommand(ctx, rest) }
	}
	if c.read == nil {
		return nil, model.WithRemedy(errors.New("a consumer is not understood"), model.SpellConsumer)
	}
	return c, nil
}

func readCursorFile(path string) (int64, error) {
	// Opening a pipe would wait for ever.
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > maxCursorText) {
		return 0, fmt.Errorf("%s is not a small file with one number in it", path)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	return parseCursor(text, "the file holds")
}

func runCursorCommand(ctx context.Context, command string) (int64, error) {
	cmd := shell(ctx, command)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "DOORLOOM_API_KEY=") || strings.HasPrefix(v, "DOORLOOM_WEBHOOK_SECRET=")
	})
	var stdout, stderr capped
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, time.Second
	// A command that succeeded may leave a child holding its pipes, as ssh does.
	if err := cmd.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		if said, _, _ := strings.Cut(strings.TrimSpace(string(stderr)), "\n"); said != "" {
			return 0, fmt.Errorf("the command failed (%w): %.200s", err, said)
		}
		return 0, fmt.Errorf("the command failed (%w)", err)
	}
	if len(stdout) == maxCursorText {
		return 0, errors.New("the command printed far more than one whole number")
	}
	return parseCursor(stdout, "the command printed")
}

// capped is a buffer that keeps only the start of what it is given.
type capped []byte

func (c *capped) Write(p []byte) (int, error) {
	*c = append(*c, p[:min(len(p), maxCursorText-len(*c))]...)
	return len(p), nil
}

func parseCursor(raw []byte, source string) (int64, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	cursor, ok := model.ParseSequence(string(text))
	if err != nil || !ok {
		return 0, fmt.Errorf("%s %.40q, not one whole number", source, bytes.TrimSpace(text))
	}
	return cursor, nil
}
