package archive

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"

	"loomwatch/model"
	"loomwatch/model/index"
)

// codec turns a block's rows into blobs and back. It is safe for concurrent use.
type codec struct {
	encoder *zstd.Encoder
	decoder *zstd.Decoder
	scratch sync.Pool
}

func newCodec() *codec {
	z := &codec{scratch: sync.Pool{New: func() any { return new([]byte) }}}
	// The options are constant and valid, so neither constructor can fail.
	z.encoder, _ = zstd.NewWriter(nil, zstd.WithWindowSize(1<<19), zstd.WithEncoderCRC(false))
	z.decoder, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecoderMaxMemory(index.BlockSize*(model.MaxEnvelope+16)))
	return z
}

// pack compresses whatever fill appends.
func (z *codec) pack(fill func([]byte) []byte) []byte {
	const largestKept = 4 << 20 // an ordinary block has a twentieth of that
	buf := z.scratch.Get().(*[]byte)
	*buf = fill((*buf)[:0])
	if cap(*buf) <= largestKept {
		defer z.scratch.Put(buf)
	}
	return seal(z.encoder.EncodeAll(*buf, make([]byte, 0, len(*buf)/8)))
}

func (z *codec) unpack(blob, into []byte) (cursor, bool) {
	blob, sound := unseal(blob)
	if !sound {
		return cursor{}, false
	}
	data, err := z.decoder.DecodeAll(blob, into)
	return cursor{data: data}, err == nil
}

// seal adds a checksum. Over the stored bytes it costs a tenth of zstd's own,
// which covers the unpacked ones.
func seal(blob []byte) []byte { return le.AppendUint32(blob, crc32.ChecksumIEEE(blob)) }

func unseal(blob []byte) ([]byte, bool) {
	end := len(blob) - crc32.Size
	if end < 1 {
		return nil, false
	}
	return blob[:end], crc32.ChecksumIEEE(blob[:end]) == le.Uint32(blob[end:])
}

// cursor reads a blob. Past its end it gives zeros and remembers the overrun.
type cursor struct {
	data []byte
	bad  bool
}

func (c *cursor) take(n uint64) []byte {
	if n > uint64(len(c.data)) {
		c.data, c.bad = nil, true
		return nil
	}
	taken := c.data[:n:n]
	c.data = c.data[n:]
	return taken
}

func (c *cursor) uint() uint64 {
	v, n := binary.Uvarint(c.data)
	c.bad = c.bad || n <= 0
	c.data = c.data[max(n, 0):]
	return v
}

func (c *cursor) int() int64 {
	v := c.uint()
	return int64(v>>1) ^ -int64(v&1)
}

// below reads a count or a slot, which must be less than limit.
func (c *cursor) below(limit uint64) int {
	v := c.uint()
	c.bad = c.bad || v >= limit
	return int(v % limit)
}

func (c *cursor) text() string { return string(c.take(c.uint())) }

func appendText(b []byte, s string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

func damagedBlock(block int64) error {
	return fmt.Errorf("%w (events %s are unreadable)", ErrDamaged, index.BlockRange(block))
}

// packEnvelopes writes the count, each slot and length, then all the bytes.
func (z *codec) packEnvelopes(rows []model.Row) []byte {
	return z.pack(func(b []byte) []byte {
		b = binary.AppendUvarint(b, uint64(len(rows)))
		size := 0
		for i := range rows {
			b = binary.AppendUvarint(b, uint64(index.SlotOf(rows[i].Sequence)))
			b = binary.AppendUvarint(b, uint64(len(rows[i].Envelope)))
			size += len(rows[i].Envelope)
		}
		b = slices.Grow(b, size)
		for i := range rows {
			b = append(b, rows[i].Envelope...)
		}
		return b
	})
}

func (z *codec) unpackEnvelopes(block int64, blob []byte, into *index.Envelopes) error {
	c, sound := z.unpack(blob, into.Data[:0])
	buf := c.data
	var slots, lengths [index.BlockSize]uint64
	n := c.below(index.BlockSize + 1)
	for i := range n {
		slots[i], lengths[i] = uint64(c.below(index.BlockSize)), c.uint()
	}
	*into = index.Envelopes{Data: buf}
	for i := range n {
		into.BySlot[slots[i]] = c.take(lengths[i])
	}
	if !sound || c.bad {
		return damagedBlock(block)
	}
	return nil
}

// packStatuses writes the count, then each row's slot, status, delivered_at and
// read time (Unix milliseconds, as the step from the row before).
func (z *codec) packStatuses(rows []model.Row) []byte {
	return z.pack(func(b []byte) []byte {
		b = binary.AppendUvarint(b, uint64(len(rows)))
		var previous int64
		for i := range rows {
			r := &rows[i]
			var readAt int64
			if !r.ReadAt.IsZero() {
				readAt = r.ReadAt.UnixMilli()
			}
			b = binary.AppendUvarint(b, uint64(index.SlotOf(r.Sequence)))
			b = binary.AppendVarint(appendText(appendText(b, r.StatusText), r.DeliveredAt), readAt-previous)
			previous = readAt
		}
		return b
	})
}

func (z *codec) unpackStatuses(block int64, blob []byte) ([]model.Row, error) {
	c, sound := z.unpack(blob, nil)
	rows := make([]model.Row, c.below(index.BlockSize+1))
	var readAt int64
	for i := range rows {
		r := &rows[i]
		r.Sequence = index.BlockRange(block).From + int64(c.below(index.BlockSize))
		r.StatusText, r.DeliveredAt = c.text(), c.text()
		r.Status = model.ParseStatus(r.StatusText)
		readAt += c.int()
		if readAt != 0 {
			r.MarkRead(time.UnixMilli(readAt))
		}
	}
	if !sound || c.bad {
		return nil, damagedBlock(block)
	}
	return rows, nil
}
