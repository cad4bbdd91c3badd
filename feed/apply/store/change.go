package store

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"loomwatch/model"
)

// disposition is what can be decided about an event without asking the store.
type disposition uint8

const (
	writable disposition = iota
	ping
	superseded
	unusable
)

// claim is the little that a batch remembers of every event, in order to count it.
type claim struct {
	model.Keys
	sequence    int64
	disposition disposition
}

// change is an event ready to be written. Its data may be slices of its block, so a
// batch copies what it keeps.
type change struct {
	claim
	id          string
	integration int64
	identity    model.Identity
	data        []model.Value // by night; the whole envelope of an unusable event
	context     model.Value
	reason      string // why it is unusable
}

// blocking oddities leave nothing that is safe to write.
const blocking = model.OddEnvelope | model.OddType | model.OddProperty | model.OddWindow | model.OddBooking |
	model.OddVersion | model.OddData | model.OddSequence

func newChange(row model.Row) *change {
	event, nightly, mismatch := model.DecodeNightly(row.Envelope)
	r := model.Record{Row: row, Event: event}
	e := &r.Event
	c := &change{id: storable(e.ID), integration: e.Integration.ID, identity: e.Identity}
	c.sequence = row.Sequence
	odd := r.Odd() & blocking
	if e.Type == model.Booking {
		odd &^= model.OddProperty // a booking's key is its id
	}
	var err error
	c.Keys, err = storedKeys(e)
	switch {
	case row.Status == model.Superseded:
		c.disposition = superseded
		return c
	case odd == model.OddVersion && e.Version == "":
		err = fmt.Errorf("it has no version (type %.80q)", e.TypeName)
	case odd != 0:
		err = fmt.Errorf("%s (type %.80q, version %.40q)", strings.Join(odd.List(), "; "), e.TypeName, e.Version)
	case e.Type == model.Ping:
		c.disposition = ping
	case err == nil:
		err = c.keep(e, nightly, mismatch)
	}
	if err != nil {
		c.disposition, c.reason = unusable, err.Error()
		c.data = []model.Value{append(model.Value{}, row.Envelope...)}
	}
	return c
}

// storedKeys is the event's keys, or why a store's columns can't hold them. There
// are none for a ping, or where they can't be told.
func storedKeys(e *model.Event) (model.Keys, error) {
	booking, err := strconv.ParseInt(e.BookingID, 10, 64)
	keys, known := model.KeysOf(e.Type, e.Odd, e.Property, uint64(booking), e.Nights)
	switch {
	case !known:
		return model.Keys{}, nil
	case e.Type == model.Booking && (err != nil || strconv.FormatInt(booking, 10) != e.BookingID):
		// Only the plain spelling, or bookings "07" and "7" would share a row.
		return model.Keys{}, fmt.Errorf("the booking's id %.80q is not a signed 64-bit integer", e.BookingID)
	case e.Type.Windowed() && e.Nights.First.Time().Year() < 1:
		// PostgreSQL has no year 0, and would refuse the whole batch for ever.
		return model.Keys{}, fmt.Errorf("the window starts on %s, before year 1", e.Nights.First)
	}
	return keys, nil
}

// subjectOf is the id of a stream's property or booking, as its column has it.
func subjectOf(s model.Stream) int64 { return int64(s.Subject) }

// keep takes the payload as one value per key. Text columns reject bytes that
// are not UTF-8, so those become U+FFFD, on every store alike.
func (c *change) keep(e *model.Event, nightly model.Nightly, mismatch error) error {
	if !utf8.Valid(e.Data) {
		e.Data = bytes.ToValidUTF8(e.Data, []byte("\uFFFD"))
		nightly, mismatch = e.Nightly()
	}
	if !e.Type.Windowed() {
		c.data = []model.Value{e.Data}
		return nil
	}
	c.data, c.context = nightly.Dates, nightly.Context
	return mismatch
}

// storable makes decoded feed text fit for PostgreSQL, which has no NUL.
func storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", `\u0000`)
}
