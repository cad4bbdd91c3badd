package feed

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"loomwatch/model"
)

const maxKeyFile = 8 << 10

// ErrNoKey means that neither the environment nor a file gives a key.
var ErrNoKey = model.WithRemedy(errors.New("no API key"), model.GiveKey)

// Key is the API key. No error or method here reveals it.
type Key struct {
	file string
	mu   sync.Mutex
	text string
}

// NewKey takes the key from the file if one is named, and otherwise from text.
func NewKey(text, file string) (_ *Key, err error) {
	k := &Key{file: file}
	if file != "" {
		k.text, err = readKey(file)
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
	f, err := os.Open(path)
	if err != nil {
		// The path stays out of the message: people paste the key itself there.
		return "", model.WithRemedy(fmt.Errorf("can't open the key's file: %w", errors.Unwrap(err)), model.CheckKeyFile)
	}
	defer func() { _ = f.Close() }()
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(f, maxKeyFile+1), unicode.BOMOverride(transform.Nop)))
	switch {
	case err != nil:
		return "", fmt.Errorf("can't read the key file: %w", err)
	case len(text) > maxKeyFile:
		return "", fmt.Errorf("the key file %s is over %d KiB: it must hold only the key", path, maxKeyFile>>10)
	case strings.TrimSpace(string(text)) == "":
		return "", fmt.Errorf("the key file %s is empty: %w", path, ErrNoKey)
	}
	return cleanKey(string(text), "the key file "+path)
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
