//go:build !unix

package database

// mayWrite can't tell here without writing.
func mayWrite(string) error { return nil }
