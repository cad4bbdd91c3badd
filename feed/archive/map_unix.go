//go:build unix

package archive

import (
	"os"

	"golang.org/x/sys/unix"
)

// mapFile gives a file's bytes, read-only and shared with every process that maps it.
// They are never unmapped, since a snapshot may outlive its archive.
func mapFile(file *os.File, size int) ([]byte, error) {
	return unix.Mmap(int(file.Fd()), 0, size, unix.PROT_READ, unix.MAP_SHARED)
}

// releaseMapped hands the memory back. What is read again comes back from the file.
func releaseMapped(memory []byte) {
	if len(memory) > 0 {
		_ = unix.Madvise(memory, unix.MADV_DONTNEED) // only advice
	}
}
