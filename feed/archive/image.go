package archive

import (
	"cmp"
	"context"
	"encoding/binary"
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
// The file has the identities, each block's headers and aliases, an imageBlock for each, and
// the census. It says nothing about itself: the archive's index_image row describes it, down
// to its checksums. That row travels with the events into every backup and copy, so a file
// that matches it is of this very archive's past, whatever has happened to either.

// imageLayout must change with index.Header, BookingAlias, Summary and Activity, and with
// how they are worked out.
const imageLayout = "2 " + runtime.GOARCH

// imageChunk is how many bytes are written, and checked, at a time. Linux caches a larger
// write as one piece, and then maps all of it into a process that touches any.
const imageChunk = 64 << 10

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

// image is the index as of a revision. The zero image is none.
type image struct {
	index.Counted
	identities []model.Identity
	revision   int64
	memory     []byte
}

// snapshot has the image's events, and nothing else yet.
func (m image) snapshot() *index.Snapshot {
	return (&index.Snapshot{Identities: m.identities, Counted: m.Counted}).With(m.Blocks...)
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
	return r.layOut(memory)
}

var errWrongImage = errors.New("the image is damaged, or is another archive's")

// check reads the file instead of its mapping, which would bring all of it into this
// process's memory, and turn a failing disk into a crash.
func (r imageRecord) check(file io.ReaderAt) error {
	chunks := len(r.checksums) / crc32.Size
	if chunks != (r.size+imageChunk-1)/imageChunk {
		return errWrongImage
	}
	buffers := sync.Pool{New: func() any { return new([imageChunk]byte) }}
	return model.Parallel(context.Background(), chunks, func(n int) error {
		buffer := buffers.Get().(*[imageChunk]byte)
		defer buffers.Put(buffer)
		chunk := buffer[:min(imageChunk, r.size-n*imageChunk)]
		_, err := file.ReadAt(chunk, int64(n)*imageChunk)
		if err != nil || crc32.ChecksumIEEE(chunk) != le.Uint32(r.checksums[n*crc32.Size:]) {
			return errWrongImage
		}
		return nil
	})
}

// layOut makes blocks that point into the image, without touching their headers.
func (r imageRecord) layOut(memory []byte) (image, error) {
	events := r.size - r.blocks*int(unsafe.Sizeof(imageBlock{})) - r.identities*int(unsafe.Sizeof(index.Activity{}))
	if r.blocks < 0 || r.identities < 1 || events < 0 {
		return image{}, errWrongImage
	}
	body, tail := &cursor{data: memory[:events]}, &cursor{data: memory[events:]}
	identities := unpackIdentities(body, r.identities)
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
		return image{}, errWrongImage
	}
	return image{counted, identities, r.revision, memory}, nil
}

// packIdentities pads them, since the headers that follow must be aligned.
func packIdentities(identities []model.Identity) (b []byte) {
	for _, id := range identities {
		b = binary.AppendVarint(binary.AppendVarint(b, id.Property), id.Master)
		b = appendText(appendText(b, id.Alias), id.Name)
	}
	return append(b, make([]byte, padding(len(b)))...)
}

func unpackIdentities(c *cursor, n int) []model.Identity {
	identities, before := make([]model.Identity, n), len(c.data)
	for i := range identities {
		identities[i] = model.Identity{Property: c.int(), Master: c.int(), Alias: c.text(), Name: c.text()}
	}
	c.take(uint64(padding(before - len(c.data))))
	return identities
}

// padding is how many bytes take a length to a multiple of eight.
func padding(length int) int { return -length & 7 }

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
