package cli

import (
	"bytes"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"sync"
	"testing"

	"loomwatch/feed/database/dbtest"
	"loomwatch/feed/sim"
	"loomwatch/ui/cli/clitest"
)

// binary is the real program, built when first asked for.
var binary func() (string, error)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "loomwatch-test-")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	defer dbtest.Stop()
	binary = sync.OnceValues(func() (string, error) { return clitest.Build(dir) })
	m.Run()
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// operator runs the binary against one simulated feed and one archive.
type operator struct {
	*testing.T
	feed         *sim.Server
	url, archive string
}

func newOperator(t *testing.T, config sim.Config) operator {
	feed := sim.New(config)
	server := httptest.NewServer(feed)
	t.Cleanup(server.Close)
	return operator{t, feed, server.URL + "/v1", t.TempDir()}
}

// elsewhere is the same feed with an empty archive.
func (u operator) elsewhere() operator {
	u.archive = u.TempDir()
	return u
}

// process is a command that has started.
type process struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
	ended          chan struct{}
}

func (u operator) start(args ...string) *process {
	u.Helper()
	p := &process{Cmd: exec.Command(must(binary())(u.T), args...), ended: make(chan struct{})}
	p.Env = []string{envKey + "=" + clitest.Key, envURL + "=" + u.url, envArchive + "=" + u.archive, "PATH=" + os.Getenv("PATH")}
	p.Stdout, p.Stderr = &p.stdout, &p.stderr
	if err := p.Start(); err != nil {
		u.Fatal(err)
	}
	go func() {
		defer close(p.ended)
		_ = p.Wait() // ProcessState tells
	}()
	u.Cleanup(p.kill)
	return p
}

func (p *process) kill() {
	_ = p.Process.Kill() // it may have ended
	<-p.ended
}

// finish waits for a process that must succeed, and gives its stdout.
func (u operator) finish(p *process) string {
	u.Helper()
	if <-p.ended; !p.ProcessState.Success() {
		u.Fatalf("%v: %v\n%s", p.Args[1:], p.ProcessState, &p.stderr)
	}
	return p.stdout.String()
}

func (u operator) run(args ...string) string {
	u.Helper()
	return u.finish(u.start(args...))
}

// held is every row in the archive.
func (u operator) held() string {
	return u.run("events", "--offline", "status:any", "--format", "jsonl")
}
