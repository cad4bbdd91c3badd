// Package shell runs the user's own commands.
package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// secrets are the variables that a command never needs.
var secrets = []string{"DOORLOOM_API_KEY", "DOORLOOM_WEBHOOK_SECRET"}

// Run runs a command line until ctx ends, without our secrets in its environment.
// stdin and stdout may be nil. Its error quotes the first line of standard error, and
// never the command, which may hold a password.
func Run(ctx context.Context, line string, stdin io.Reader, stdout io.Writer) error {
	cmd := command(ctx, line)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(secrets, name)
	})
	var stderr opening
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = stdin, stdout, &stderr, time.Second
	// A command that succeeded may leave a child holding its pipes, as ssh does.
	err := cmd.Run()
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	said, _, _ := strings.Cut(strings.TrimSpace(string(stderr)), "\n")
	return &failure{err, said}
}

// failure is how a command ended, and what it said.
type failure struct {
	exit error
	said string
}

func (f *failure) Unwrap() error { return f.exit }

func (f *failure) Error() string {
	if f.said == "" {
		return fmt.Sprintf("the command failed (%s)", f.exit)
	}
	return fmt.Sprintf("the command failed (%s): %.200s", f.exit, f.said)
}

// WithoutOutput is err for others to read: what a command said may hold a password or a
// guest's name. Any other error is returned as it is.
func WithoutOutput(err error) error {
	f, ok := errors.AsType[*failure](err)
	if !ok {
		return err
	}
	return errors.New(strings.ReplaceAll(err.Error(), f.Error(), (&failure{exit: f.exit}).Error()))
}

// opening keeps only the start of what it is given.
type opening []byte

func (o *opening) Write(p []byte) (int, error) {
	const most = 4 << 10
	*o = append(*o, p[:min(len(p), most-len(*o))]...)
	return len(p), nil
}
