//go:build unix

package database

import "syscall"

// mayWrite asks without opening the file, since closing it would drop SQLite's locks on it.
func mayWrite(path string) error {
	const write = 2
	return syscall.Access(path, write)
}
