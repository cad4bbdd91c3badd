package dbtest

import (
	"errors"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// confine has the command end with the test binary, even one that crashes, and
// run as the server's own user instead of root, which the servers refuse.
func confine(owner, dir string, command *exec.Cmd) error {
	attributes := &syscall.SysProcAttr{Pdeathsig: syscall.SIGQUIT}
	command.SysProcAttr = attributes
	if os.Geteuid() != 0 {
		return nil
	}
	account, err := user.Lookup(owner)
	if err != nil {
		return err
	}
	uid, _ := strconv.Atoi(account.Uid)
	gid, _ := strconv.Atoi(account.Gid)
	attributes.Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	return errors.Join(os.Chown(dir, uid, gid),
		os.Chown(filepath.Join(dir, certificateFile), uid, gid), os.Chown(filepath.Join(dir, keyFile), uid, gid))
}
