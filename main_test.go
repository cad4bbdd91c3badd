package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"loomwatch/ui/cli/clitest"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"loomwatch": main}) }

// TestScript runs the users' stories; -run Script/NAME runs one.
func TestScript(t *testing.T) { clitest.Run(t, "testdata/script") }
