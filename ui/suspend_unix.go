//go:build unix

package ui

import (
	"os/signal"

	"golang.org/x/sys/unix"
)

// canSuspend reports whether a shell is there to take over. When loomwatch is the
// session's own command, as under `ssh -t HOST loomwatch`, the kernel drops the stop
// signal, and Bubble Tea would wait for ever to be continued.
func canSuspend() bool {
	session, errSession := unix.Getsid(0)
	group, errGroup := unix.Getpgid(0)
	return errSession == nil && errGroup == nil && session != group && !signal.Ignored(unix.SIGTSTP)
}
