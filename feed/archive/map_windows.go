package archive

import "os"

// mapFile reads the file instead: Windows would let no prune remove one that is mapped.
func mapFile(file *os.File, size int) ([]byte, error) {
	memory := make([]byte, size)
	_, err := file.ReadAt(memory, 0)
	return memory, err
}

// releaseMapped leaves the memory to the collector.
func releaseMapped([]byte) {}
