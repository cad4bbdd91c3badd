//go:build !windows

package cli

import (
	"io/fs"
	"os"
	"syscall"
)

// checkWriters refuses a file that anyone but this user and root can change. Whoever
// can write only its directory can put another there, but that one is then theirs.
func checkWriters(path string, info fs.FileInfo) error {
	const why = "and it can run commands"
	if path == os.DevNull {
		return nil
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); ok && stat.Uid != 0 && int(stat.Uid) != os.Geteuid() {
		return usage("%s belongs to another user, %s: make it yours or root's", path, why)
	}
	if info.Mode().Perm()&0o022 != 0 {
		return usage("other users can write %s, %s: run chmod go-w %s", path, why, shellWord(path))
	}
	return nil
}
