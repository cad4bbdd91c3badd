package cli

import "io/fs"

// checkWriters accepts any file: on Windows a mode says nothing of other users.
func checkWriters(string, fs.FileInfo) error { return nil }
