package archive

import (
	"cmp"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
)

// WriteFile replaces a small file beside the archives, whole, with their permissions.
func (d Dir) WriteFile(name string, content []byte) error {
	return d.withDraft(func(draft string) error {
		file, err := os.OpenFile(draft, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		_, err = file.Write(content)
		if err = cmp.Or(err, file.Sync(), file.Close()); err != nil {
			return err
		}
		return os.Rename(draft, filepath.Join(string(d), name))
	})
}

// createFile has fill build a new file. If another process is faster, its file stays.
func (d Dir) createFile(path string, fill func(draft string) error) error {
	return d.withDraft(func(draft string) error {
		if err := fill(draft); err != nil {
			return err
		}
		// Unlike a rename, a link never replaces a file.
		if err := os.Link(draft, path); !errors.Is(err, fs.ErrExist) {
			return err
		}
		return nil
	})
}

// withDraft lends an empty file with the directory's permissions. Whoever fills it
// then gives it its own name, so that it is never seen half made.
func (d Dir) withDraft(use func(draft string) error) error {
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
	if mode := modeIn(dir); mode != private {
		err = draft.Chmod(mode)
	}
	if err = errors.Join(err, draft.Close()); err != nil {
		return err
	}
	return use(draft.Name())
}

const private fs.FileMode = 0o600

// modeIn is the permissions of a new file in a directory. Only a setgid one shows that
// its owner means to share with the group.
func modeIn(dir fs.FileInfo) fs.FileMode {
	if dir.Mode()&fs.ModeSetgid == 0 {
		return private
	}
	return private | dir.Mode()&0o060
}

func fileURI(path string) string {
	return "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()
}
