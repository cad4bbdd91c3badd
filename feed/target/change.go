package target

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"loomwatch/model"
)

// stream is a key without its night: a booking, or one type of one property.
type stream struct {
	subject int64
	typ     model.Type
}

// keys is what an event speaks about. A type without a window has the single
// nominal night 0. No nights means a ping, or keys that can't be told.
type keys struct {
	stream
	nights model.Span
}

// fate is what can be decided about an event without asking the store.
type fate uint8

const (
	writable fate = iota
	ping
	superseded
	unusable
)

// claim is the little that a batch remembers of every event, in order to count it.
type claim struct {
	keys
	sequence int64
	fate     fate
}

// change is an event ready to be written. It shares no memory with its block, so
// a batch pays only for the events that still win a key.
type change struct {
	claim
	id          string
	integration int64
	property    int64
	data        []model.Value // by night; the whole envelope of an unusable event
	context     model.Value
	reason      string // why it is unusable
	size        int    // roughly, in memory
	wins        int    // keys that it holds in its batch
}

// keyless oddities leave no key to write to; blocking ones leave nothing safe to write.
const (
	keyless  = model.OddEnvelope | model.OddType | model.OddProperty | model.OddWindow | model.OddBooking
	blocking = keyless | model.OddVersion | model.OddData | model.OddSequence
)

func newChange(row model.Row) *change {
	r := row.Decode()
	e := &r.Event
	c := &change{id: storable(e.ID), integration: e.Integration.ID, property: e.Property}
	c.sequence = row.Sequence
	odd := r.Odd() & blocking
	if e.Type == model.Booking {
		odd &^= model.OddProperty // a booking's key is its id
	}
	var err error
	if odd&keyless == 0 {
		c.keys, err = keysOf(e)
	}
	switch {
	case row.Status == model.Superseded:
		c.fate = superseded
		return c
	case odd != 0:
		err = fmt.Errorf("%s (type %.80q, version %.40q)", strings.Join(odd.List(), "; "), e.TypeName, e.Version)
	case e.Type == model.Ping:
		c.fate = ping
	case err == nil:
		err = c.split(e)
	}
	if err != nil {
		c.fate, c.reason = unusable, err.Error()
		c.data = []model.Value{append(model.Value{}, row.Envelope...)}
	}
	const overhead, perNight = 200, 24
	c.size = overhead + len(row.Envelope) + len(c.context) + perNight*len(c.data)
	return c
}

func keysOf(e *model.Event) (keys, error) {
	whole := model.Span{Count: 1}
	switch {
	case e.Type == model.Ping:
		return keys{}, nil
	case e.Type.Windowed() && e.Nights.First.Time().Year() < 1:
		// PostgreSQL has no year 0, and would refuse the whole batch for ever.
		return keys{}, fmt.Errorf("the window starts on %s, before year 1", e.Nights.First)
	case e.Type.Windowed():
		return keys{stream{e.Property, e.Type}, e.Nights}, nil
	case e.Type != model.Booking:
		return keys{stream{e.Property, e.Type}, whole}, nil
	}
	// Only the plain spelling, or bookings "07" and "7" would share a row.
	id, err := strconv.ParseInt(e.BookingID, 10, 64)
	if err != nil || strconv.FormatInt(id, 10) != e.BookingID {
		return keys{}, fmt.Errorf("the booking's id %.80q is not a signed 64-bit integer", e.BookingID)
	}
	return keys{stream{id, e.Type}, whole}, nil
}

// split copies the payload into one value per key. Text columns reject bytes that
// are not UTF-8, so those become U+FFFD, on every store alike.
func (c *change) split(e *model.Event) error {
	if utf8.Valid(e.Data) {
		e.Data = bytes.Clone(e.Data)
	} else {
		e.Data = bytes.ToValidUTF8(e.Data, []byte("\uFFFD"))
	}
	if !e.Type.Windowed() {
		c.data = []model.Value{e.Data}
		return nil
	}
	nightly, err := e.Nightly()
	c.data, c.context = nightly.Dates, nightly.Context
	return err
}

// storable makes decoded feed text fit for PostgreSQL, which has no NUL.
func storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", `\u0000`)
}
