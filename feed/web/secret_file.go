package web

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxSecretFile = 8 << 10

// ReadSecretFile reads a small file as editors leave it: in UTF-8 or UTF-16, with a
// byte-order mark or a last newline. Its errors leave the path out, since people
// paste the secret itself there.
func ReadSecretFile(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", withoutPath(err)
	}
	defer func() { _ = f.Close() }()
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(f, maxSecretFile+1), unicode.BOMOverride(transform.Nop)))
	switch {
	case err != nil:
		return "", withoutPath(err)
	case len(text) > maxSecretFile:
		return "", fmt.Errorf("it is over %d KiB, so it holds something else", maxSecretFile>>10)
	}
	return strings.TrimSpace(string(text)), nil
}

func withoutPath(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}
