package archive

import (
	"errors"
	"testing"

	"loomwatch/model/index"
)

// The checksum would stop every mutation, so these blobs are packed and sealed as ours are.
func FuzzABlockIsReadOrCalledDamaged(f *testing.F) {
	f.Add([]byte("\x02\x00\x02\x05\x01{}7"))
	f.Add([]byte("\x01\x00\x04dead\x00\x02"))
	z := newCodec()
	f.Fuzz(func(t *testing.T, content []byte) {
		blob := z.pack(func(b []byte) []byte { return append(b, content...) })
		_, statusesErr := z.unpackStatuses(3, blob)
		for _, err := range []error{statusesErr, z.unpackEnvelopes(3, blob, new(index.Envelopes))} {
			if err != nil && !errors.Is(err, ErrDamaged) {
				t.Error(err)
			}
		}
	})
}
