package archive

import (
	"database/sql"
	"hash/crc32"
	"io"

	"loomwatch/model/index"
)

// writeImage copies the tables, a block at a time. It takes nothing from this process's
// snapshot, so that no fault of that can outlive it.
func writeImage(tx *sql.Tx, to io.Writer) (imageRecord, error) {
	out := &imageWriter{to: to}
	identities, err := loadIdentities(tx, index.NewSnapshot().Identities)
	if err == nil {
		err = out.write(packIdentities(identities))
	}
	if err != nil {
		return imageRecord{}, err
	}
	r := imageRecord{identities: len(identities)}
	census := make(index.Census, r.identities)
	var listed []imageBlock
	err = each(tx, func(rows *sql.Rows) error {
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
