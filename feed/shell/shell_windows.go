package shell

import (
	"context"
	"os/exec"
	"syscall"
)

// command passes the command line on untouched, since cmd.exe has its own quoting.
func command(ctx context.Context, line string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "cmd.exe")
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /S /C "` + line + `"`}
	return cmd
}
