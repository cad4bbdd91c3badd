package feed

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"loomwatch/feed/web"
	"loomwatch/model"
)

// ErrNoKey means that neither the environment nor a file gives a key.
var ErrNoKey = model.WithRemedy(errors.New("no API key"), model.GiveKey)

// Key is the API key. No error or method here reveals it.
type Key struct {
	file    string
	mu      sync.Mutex
	text    string
	problem error // why there is no text yet
}

// NewKey takes the key from the file if one is named, and otherwise from text. A key whose
// file can't be read is valid beside that error: it fails each request until the file is mended.
func NewKey(text, file string) (_ *Key, err error) {
	k := &Key{file: file}
	if file != "" {
		k.text, err = readKey(file)
		k.problem = err
	} else {
		k.text, err = cleanKey(text, "DOORLOOM_API_KEY")
	}
	return k, err
}

func (k *Key) value() string {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.text
}

// reload reads the file again and reports whether it holds a new key.
func (k *Key) reload() bool {
	// A pipe, as from process substitution, can't be read twice and may block.
	if info, err := os.Stat(k.file); err != nil || !info.Mode().IsRegular() {
		return false
	}
	text, err := readKey(k.file)
	k.mu.Lock()
	defer k.mu.Unlock()
	if err != nil || text == k.text {
		return false
	}
	k.text = text
	return true
}

func readKey(path string) (string, error) {
	text, err := web.ReadSecretFile(path)
	switch {
	case err != nil:
		return "", model.WithRemedy(fmt.Errorf("can't read the key's file: %w", err), model.CheckKeyFile)
	case text == "":
		return "", fmt.Errorf("the key file %s is empty: %w", path, ErrNoKey)
	}
	return cleanKey(text, "the key file "+path)
}

func cleanKey(text, source string) (string, error) {
	text = strings.TrimSpace(text)
	notKeyish := func(r rune) bool { return r <= ' ' || r > '~' || r == '"' || r == '\'' }
	switch {
	case text == "":
		return "", ErrNoKey
	case strings.ContainsFunc(text, notKeyish) || strings.HasPrefix(text, "DOORLOOM_API_KEY="):
		return "", fmt.Errorf(`%s must hold only the key: one line with no spaces, quotes, "Bearer" or "NAME="`, source)
	}
	return text, nil
}
