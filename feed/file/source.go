package file

import (
	"bufio"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"loomwatch/model"
)

// Past its first FreeExpansion bytes, gzip may unpack to MaxExpansion times the
// bytes read. Real feeds reach about 20, and the format itself about 1,000.
const (
	MaxExpansion  = 200
	FreeExpansion = 64 << 20
)

const gzipMagic = "\x1f\x8b"

// open gives a file's text as UTF-8. Without a UTF-16 byte-order mark nothing
// is converted, so that envelopes keep their bytes even where those are invalid.
func open(r io.Reader) io.Reader {
	packed := &counter{Reader: r}
	buffered := bufio.NewReaderSize(packed, 64<<10)
	r = buffered
	switch magic, err := buffered.Peek(len(gzipMagic)); {
	case string(magic) == gzipMagic:
		r = &unpacker{packed: packed, buffered: buffered}
	case err != nil:
		// Peek has consumed the error, and a terminal would not repeat it.
		r = io.MultiReader(io.LimitReader(buffered, int64(len(magic))), failed{err})
	}
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

type failed struct{ err error }

func (f failed) Read([]byte) (int, error) { return 0, f.err }

type counter struct {
	io.Reader
	n int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.n += int64(n)
	return n, err
}

// unpacker reads gzip within the limit on its expansion.
type unpacker struct {
	packed   *counter
	buffered *bufio.Reader
	gzip     *gzip.Reader
	unpacked int64
}

func (u *unpacker) Read(p []byte) (n int, err error) {
	if u.gzip == nil {
		u.gzip, err = gzip.NewReader(u.buffered)
	}
	if err == nil {
		n, err = u.gzip.Read(p)
	}
	u.unpacked += int64(n)
	switch {
	case u.unpacked > FreeExpansion && u.unpacked > MaxExpansion*u.packed.n:
		err = fmt.Errorf("the gzip expansion is %w of %d times; if you trust the file, unpack it first", model.ErrLimit, MaxExpansion)
	case err != nil && !unfinished(err):
		err = fmt.Errorf("cannot unpack the gzip data (%w); copy or save the file again", err)
	}
	return n, err
}
