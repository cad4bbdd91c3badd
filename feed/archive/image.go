package archive

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"unsafe"

	"loomwatch/model"
	"loomwatch/model/index"
)

// The image is a file beside a large archive that holds its index at one revision, laid
// out as it is in memory. A process maps it, and then loads only the blocks written since.
//
// The file has each block's headers and aliases, then an imageBlock for each, then the
// census. It says nothing about itself: the archive's index_image row describes it, down
// to its checksums. That row travels with the events into every backup and copy, so a file
// that matches it is of this very archive's past, whatever has happened to either.

// imageLayout must change with index.Header, BookingAlias, Summary and Activity, and with
// how they are worked out.
const imageLayout = "1 " + runtime.GOARCH

// imageChunk is how many bytes have a checksum of their own, so that cores can share the check.
const imageChunk = 1 << 20

// imageRecord is the archive's description of its image.
type imageRecord struct {
	revision           int64
	size               int
	blocks, identities int
	checksums          []byte
}

// imageBlock is an index.Block without its pointers.
type imageBlock struct {
	number           int64
	headers, aliases int32 // how many
	index.Summary
}

// image is the index as of a revision. The zero image is that of an empty archive.
type image struct {
	index.Counted
	revision int64
	memory   []byte
}

// imagePath follows links, as SQLite does for its log, so that an archive has only one image.
func (a *Archive) imagePath() string {
	target, _ := filepath.EvalSymlinks(a.path)
	return cmp.Or(target, a.path) + "-index"
}

// readImageRecord fails unless the archive has an image that this release can use.
func readImageRecord(q querier) (r imageRecord, err error) {
	err = q.QueryRow(`SELECT revision, size, blocks, identities, checksums FROM index_image WHERE layout = ?`, imageLayout).
		Scan(&r.revision, &r.size, &r.blocks, &r.identities, &r.checksums)
	return r, err
}

// openImage maps the file, if it is the one that r describes.
func openImage(path string, r imageRecord) (image, error) {
	file, err := os.Open(path)
	if err != nil {
		return image{}, err
	}
	defer func() { _ = file.Close() }()
	if err := r.check(file); err != nil {
		return image{}, err
	}
	memory, err := mapFile(file, r.size)
	if err != nil {
		return image{}, err
	}
	counted, err := r.layOut(memory)
	if err != nil {
		return image{}, err
	}
	return image{counted, r.revision, memory}, nil
}

var errWrongImage = errors.New("the image is damaged, or is another archive's")

// check reads the file instead of its mapping, which would bring all of it into this
// process's memory, and turn a failing disk into a crash.
func (r imageRecord) check(file io.ReaderAt) error {
	chunks := len(r.checksums) / crc32.Size
	if chunks != (r.size+imageChunk-1)/imageChunk {
		return errWrongImage
	}
	buffers := sync.Pool{New: func() any { return new([64 << 10]byte) }}
	return model.Parallel(context.Background(), chunks, func(n int) error {
		buffer := buffers.Get().(*[64 << 10]byte)
		defer buffers.Put(buffer)
		sum, length := crc32.NewIEEE(), int64(min(imageChunk, r.size-n*imageChunk))
		read, err := io.CopyBuffer(sum, io.NewSectionReader(file, int64(n)*imageChunk, length), buffer[:])
		if err != nil || read != length || sum.Sum32() != le.Uint32(r.checksums[n*crc32.Size:]) {
			return errWrongImage
		}
		return nil
	})
}

// layOut makes blocks that point into the image, without touching their headers.
func (r imageRecord) layOut(memory []byte) (index.Counted, error) {
	events := r.size - r.blocks*int(unsafe.Sizeof(imageBlock{})) - r.identities*int(unsafe.Sizeof(index.Activity{}))
	if events < 0 || events > r.size {
		return index.Counted{}, errWrongImage
	}
	body, tail := &cursor{data: memory[:events]}, &cursor{data: memory[events:]}
	listed := takeAs[imageBlock](tail, r.blocks)
	blocks := make([]index.Block, len(listed))
	counted := index.Counted{Blocks: make([]*index.Block, len(listed)), Census: takeAs[index.Activity](tail, r.identities)}
	for i := range listed {
		l, b := &listed[i], &blocks[i]
		b.Number, b.Summary = l.number, l.Summary
		b.Headers = takeAs[index.Header](body, int(l.headers))
		b.Aliases = takeAs[index.BookingAlias](body, int(l.aliases))
		counted.Blocks[i] = b
	}
	if body.bad || tail.bad || len(body.data) > 0 {
		return index.Counted{}, errWrongImage
	}
	return counted, nil
}

// takeAs gives the cursor's next bytes as n values, in place. T must have no pointers.
func takeAs[T any](c *cursor, n int) []T {
	var value T
	taken := c.take(uint64(n) * uint64(unsafe.Sizeof(value)))
	if len(taken) == 0 {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&taken[0])), n)
}

// bytesOf is the reverse of takeAs.
func bytesOf[T any](values []T) []byte {
	var value T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(value)))
}

// writeImage copies the headers table, a block at a time.
func writeImage(tx *sql.Tx, to io.Writer) (imageRecord, error) {
	var r imageRecord
	if err := tx.QueryRow(`SELECT COUNT(*) + 1 FROM identities`).Scan(&r.identities); err != nil {
		return r, err
	}
	out := &imageWriter{to: to}
	census := make(index.Census, r.identities)
	var listed []imageBlock
	err := each(tx, func(rows *sql.Rows) error {
		var number int64
		var blob stored
		if err := rows.Scan(&number, &blob); err != nil {
			return err
		}
		b, err := unpackHeaders(number, blob, r.identities)
		if err != nil || len(b.Headers) == 0 {
			return err
		}
		census.Add(b)
		listed = append(listed, imageBlock{number, int32(len(b.Headers)), int32(len(b.Aliases)), b.Summary})
		return out.write(bytesOf(b.Headers), bytesOf(b.Aliases))
	}, `SELECT block, data FROM headers ORDER BY block`)
	if err == nil {
		err = out.write(bytesOf(listed), bytesOf(census))
	}
	if err == nil {
		err = out.flush()
	}
	r.size, r.blocks, r.checksums = out.size, len(listed), out.checksums
	return r, err
}

// imageWriter writes in chunks, and notes the checksum of each.
type imageWriter struct {
	to        io.Writer
	chunk     []byte
	size      int
	checksums []byte
}

func (w *imageWriter) write(parts ...[]byte) error {
	for _, part := range parts {
		for len(part) > 0 {
			if len(w.chunk) == imageChunk {
				if err := w.flush(); err != nil {
					return err
				}
			}
			n := min(len(part), imageChunk-len(w.chunk))
			w.chunk, part = append(w.chunk, part[:n]...), part[n:]
		}
	}
	return nil
}

func (w *imageWriter) flush() error {
	w.size, w.checksums = w.size+len(w.chunk), le.AppendUint32(w.checksums, crc32.ChecksumIEEE(w.chunk))
	_, err := w.to.Write(w.chunk)
	w.chunk = w.chunk[:0]
	return err
}
