package monitor

import (
	"context"
	"os/exec"
	"syscall"
)

// shell passes the command line on untouched, since cmd.exe has its own quoting.
func shell(ctx context.Context, command string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "cmd.exe")
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /S /C "` + command + `"`}
	return cmd
}
