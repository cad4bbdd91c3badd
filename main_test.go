package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"loomwatch/feed/database/dbtest"
	"loomwatch/ui/cli/clitest"
)

func TestMain(m *testing.M) { testscript.Main(withDatabases{m}, map[string]func(){"loomwatch": main}) }

// withDatabases stops the servers that scripts started, since testscript.Main never returns.
type withDatabases struct{ *testing.M }

func (m withDatabases) Run() int {
	defer dbtest.Stop()
	return m.M.Run()
}

// TestScript runs the users' stories; -run Script/NAME runs one.
func TestScript(t *testing.T) { clitest.Run(t, "testdata/script") }
