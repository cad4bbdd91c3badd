package dbtest

import (
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"syscall"
)

// confine has the commands end with the test binary, even one that crashes, and
// run as the server's own user instead of root, which both servers refuse.
func confine(owner, dir string, commands ...*exec.Cmd) error {
	attributes := &syscall.SysProcAttr{Pdeathsig: syscall.SIGQUIT}
	for _, c := range commands {
		c.SysProcAttr = attributes
	}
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
	return os.Chown(dir, uid, gid)
}
