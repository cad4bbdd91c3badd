//go:build !windows

package shell

import (
	"context"
	"os/exec"
	"syscall"
)

// command runs a command in a session of its own: it can't prompt on our terminal,
// and a time-out ends its whole pipeline.
func command(ctx context.Context, line string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "sh", "-c", line)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}
