// Package clitest runs the stories in testdata/script against loomwatch.
//
// Each script gets two loopback servers, an API and a webhook handler, and an
// environment that points at them and at an archive of its own. To testscript's
// commands it adds those for processes (process.go), the two servers
// (servers.go) and a real terminal (terminal.go).
package clitest

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// Key is the API key that tests use. No output may contain it.
const Key = "dl_test_7Hq2Zx9PvK"

const secret = "whsec_4Tn8Lm1Qy"

type testKey struct{}

// Only a failing test waits this long.
const patience = time.Minute

// Run runs every script in dir, whose parent they know as $TESTDATA. The caller
// puts loomwatch on the PATH, with testscript.Main.
func Run(t *testing.T, dir string) {
	testdata, err := filepath.Abs(filepath.Dir(dir))
	if err != nil {
		t.Fatal(err)
	}
	bin := t.TempDir()
	built := sync.OnceValues(func() (string, error) { return Build(bin) })
	testscript.Run(t, testscript.Params{
		Dir: dir, RequireExplicitExec: true, RequireUniqueNames: true,
		Setup: func(env *testscript.Env) error {
			s := startServers(env)
			env.Values[testKey{}] = env.T()
			env.Vars = append(env.Vars, "TESTDATA="+testdata, "TZ=UTC", "USER=asha", "LC_ALL=C.UTF-8",
				"DOORLOOM_API_KEY="+Key, "DOORLOOM_API_URL="+s.api.URL+"/v1", "DOORLOOM_WEBHOOK_SECRET="+secret,
				"LOOMWATCH_ARCHIVE="+filepath.Join(env.WorkDir, "archive"),
				"API_ADDR="+s.api.Listener.Addr().String(), "HANDLER="+s.handler.URL+"/hook",
				"GORACE=atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "await": await, "retry": retry, "sigterm": sigterm, "sql": query, "fetch": fetch,
			"api": api, "sim": steer, "handler": handler, "application": application,
			"terminal": terminal(built), "keys": keys, "see": see, "aligned": aligned,
		},
	})
}

// Build compiles loomwatch into dir as a release does, and gives its path.
func Build(dir string) (string, error) {
	path := filepath.Join(dir, "loomwatch")
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", path, "loomwatch")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if said, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building loomwatch: %w\n%s", err, bytes.TrimSpace(said))
	}
	return path, nil
}

// Eventually reports whether done came true before patience ran out.
func Eventually(done func() bool) bool {
	for deadline := time.Now().Add(patience); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}
