package archive

import (
	"encoding/binary"
	"errors"

	"loomwatch/model"
	"loomwatch/model/index"
)

// errStaleHeaders means that the header cache must be rebuilt from the envelopes.
var errStaleHeaders = errors.New("its index was written by another release or is unreadable: start loomwatch again to rebuild it")

// Headers are not compressed, since loading them is most of start-up. Most take
// a short form of fixed width, with their times and nights as small steps.
const (
	shortHeader = 11
	longHeader  = 22
	longForm    = 1 << (typeBits + statusBits)
	hasBooking  = longForm << 1
)

// A header's first byte has its type in three bits and its status in the next three.
// Both are full: to add either, widen them and raise headerVersion.
const (
	typeBits   = 3
	statusBits = 3

	_ = uint(1<<typeBits - int(model.NumTypes))      // does not compile with a ninth type
	_ = uint(1<<statusBits - int(model.NumStatuses)) // nor with a ninth status
)

var le = binary.LittleEndian

// nightNear is the base that a header's first night is stored against.
func nightNear(at model.Stamp) model.Night { return model.Night(at / 86400) }

func fits16(v int64) bool { return v == int64(int16(v)) }

func packHeaders(headers []index.Header, aliases []index.BookingAlias) []byte {
	b := make([]byte, 0, 16*len(headers)+16*len(aliases))
	b = binary.AppendUvarint(b, uint64(len(headers)))
	var previous model.Stamp
	for _, h := range headers {
		step, delay := int64(h.At)-int64(previous), int64(h.StatusAt)-int64(h.At)
		ahead := int64(h.First - nightNear(h.At))
		if h.Count == 0 {
			ahead = 0
		}
		kind := byte(h.Type) | byte(h.Status)<<typeBits
		if h.Booking != 0 {
			kind |= hasBooking
		}
		if h.Odd == 0 && h.Identity <= 0xffff && h.Count <= 0xff && fits16(step) && fits16(delay) && fits16(ahead) {
			b = append(b, kind, h.Slot, byte(h.Count))
			for _, v := range [...]int64{step, delay, ahead, int64(h.Identity)} {
				b = le.AppendUint16(b, uint16(v))
			}
		} else {
			b = le.AppendUint16(le.AppendUint16(append(b, kind|longForm, h.Slot), h.Count), uint16(h.Odd))
			for _, v := range [...]uint32{uint32(h.At), uint32(h.StatusAt), uint32(h.First), h.Identity} {
				b = le.AppendUint32(b, v)
			}
		}
		if h.Booking != 0 {
			b = append(le.AppendUint64(b, h.Booking), 0)
			if h.Cancelled {
				b[len(b)-1] = 1
			}
		}
		previous = h.At
	}
	for _, a := range aliases {
		b = le.AppendUint64(le.AppendUint64(b, a.Name), a.Booking)
	}
	return seal(b)
}

// unpackHeaders trusts the layout once the checksum holds.
func unpackHeaders(number int64, blob []byte, identities int) (*index.Block, error) {
	blob, sound := unseal(blob)
	if !sound {
		return nil, errStaleHeaders
	}
	c := cursor{data: blob}
	headers := make([]index.Header, c.below(index.BlockSize+1))
	b := c.data
	var at model.Stamp
	for i := range headers {
		h := &headers[i]
		kind := b[0]
		if kind&longForm == 0 {
			f := b[:shortHeader]
			at += model.Stamp(int16(le.Uint16(f[3:])))
			h.StatusAt = at + model.Stamp(int16(le.Uint16(f[5:])))
			h.Count = uint16(f[2])
			if h.Count > 0 {
				h.First = nightNear(at) + model.Night(int16(le.Uint16(f[7:])))
			}
			h.Slot, h.Identity, b = f[1], uint32(le.Uint16(f[9:])), b[shortHeader:]
		} else {
			f := b[:longHeader]
			h.Count, h.Odd = le.Uint16(f[2:]), model.Oddities(le.Uint16(f[4:]))
			at, h.StatusAt = model.Stamp(le.Uint32(f[6:])), model.Stamp(le.Uint32(f[10:]))
			h.Slot, h.First, h.Identity, b = f[1], model.Night(le.Uint32(f[14:])), le.Uint32(f[18:]), b[longHeader:]
		}
		h.At, h.Type, h.Status = at, model.Type(kind&(1<<typeBits-1)), model.Status(kind>>typeBits&(1<<statusBits-1))
		if kind&hasBooking != 0 {
			h.Booking, h.Cancelled, b = le.Uint64(b), b[8] == 1, b[9:]
		}
		if int(h.Identity) >= identities {
			return nil, errStaleHeaders
		}
	}
	aliases := make([]index.BookingAlias, len(b)/16)
	for i := range aliases {
		aliases[i] = index.BookingAlias{Name: le.Uint64(b[16*i:]), Booking: le.Uint64(b[16*i+8:])}
	}
	return index.NewBlock(number, headers, aliases), nil
}
