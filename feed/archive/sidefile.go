package archive

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
)

// WriteFile replaces a small file beside the archives, whole, with their permissions.
func (d Dir) WriteFile(name string, content []byte) error {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return err
	}
	dir, err := os.Stat(string(d))
	if err != nil {
		return err
	}
	draft, err := os.CreateTemp(string(d), ".new-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	_, err = draft.Write(content)
	if err == nil && dir.Mode()&fs.ModeSetgid != 0 {
		err = draft.Chmod(0o600 | dir.Mode()&0o060)
	}
	if err = cmp.Or(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), filepath.Join(string(d), name))
}
