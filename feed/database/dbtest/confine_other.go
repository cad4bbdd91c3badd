//go:build !linux

package dbtest

import "os/exec"

// confine has nothing to offer here: the servers run as the current user.
func confine(string, string, *exec.Cmd) error { return nil }
