//go:build !windows

package monitor

import (
	"context"
	"os/exec"
	"syscall"
)

// shell runs a command in a session of its own: it can't prompt on our terminal,
// and a time-out ends its whole pipeline.
func shell(ctx context.Context, command string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "sh", "-c", command)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}
