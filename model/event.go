package model

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// Integration names the account that a feed belongs to.
type Integration struct {
	ID   int64  `json:"id"`
	Slug string `json:"slug"`
}

// Identity is how one event describes its property.
type Identity struct {
	Property int64 // Doorloom's id; 0 when the event names none
	Alias    string
	Master   int64  // the head of its cluster
	Name     string // only property events give one
}

// Event is what loomwatch understands of an envelope.
type Event struct {
	ID          string
	Type        Type
	TypeName    string
	Version     string
	Sequence    int64
	At          Stamp
	Integration Integration
	Identity
	Nights     Span   // the window, or a booking's stay
	BookingID  string // data.id of a booking
	ExternalID string // its external_booking_id
	Cancelled  bool   // its status says so, in either spelling
	Data       Value  // a slice of the envelope
	Odd        Oddities
	// OriginalSHA256 is set in an envelope that loomwatch has redacted.
	OriginalSHA256 string
}

// Decode reads an envelope. It never fails: what is wrong is listed in Odd.
func Decode(envelope []byte) Event { return decode(envelope, nil) }

// DecodeNightly is Decode and, for a windowed type, Nightly. Where the window comes
// before the data, as Doorloom writes it, that takes one pass.
func DecodeNightly(envelope []byte) (Event, Nightly, error) {
	var split splitter
	e := decode(envelope, &split)
	if !e.Type.Windowed() {
		return e, Nightly{}, nil
	}
	nightly, err := split.nightlyOf(&e)
	return e, nightly, err
}

func decode(envelope []byte, split *splitter) Event {
	var e Event
	if scan(envelope, func(s *scanner) { e, _ = s.event(split) }) != nil {
		return Event{Odd: OddEnvelope}
	}
	return e
}

// event is the one envelope decoder. It also returns the exact bytes it read.
// Of two members with one name the last wins whole, as in PHP. A splitter, if there
// is one, gets the data with the window that has been read by then.
func (s *scanner) event(split *splitter) (e Event, envelope Value) {
	var from, to Value
	envelope = s.object(func(name []byte) {
		switch string(name) {
		case "id":
			e.ID = s.value().Text()
		case "type":
			e.TypeName = s.value().Text()
		case "version":
			e.Version = s.value().Text()
		case "sequence":
			e.Sequence = s.value().Int()
		case "occurred_at":
			e.At = ParseStamp(s.value().Text())
		case "integration":
			e.Integration = Integration{}
			s.object(func(name []byte) {
				switch v := s.value(); string(name) {
				case "id":
					e.Integration.ID = v.Int()
				case "slug":
					e.Integration.Slug = v.Text()
				}
			})
		case "property":
			e.Identity = Identity{}
			s.object(func(name []byte) {
				switch v := s.value(); string(name) {
				case "doorloom_id":
					e.Property = v.Int()
				case "external_id":
					e.Alias = v.Text()
				case "master_property_id":
					e.Master = v.Int()
				}
			})
		case "window":
			from, to = nil, nil
			s.object(func(name []byte) {
				switch v := s.value(); string(name) {
				case "from":
					from = v
				case "to":
					to = v
				}
			})
		case "data":
			if split == nil {
				e.Data = s.value()
			} else {
				e.Data = split.data(s, parseSpan(from, to, 0))
			}
		case redactedMember:
			e.OriginalSHA256 = cmp.Or(s.value().Object().Get(originalMember).Text(), "unknown")
		default:
			s.value()
		}
	})
	if envelope.Kind() != '{' {
		return Event{Odd: OddEnvelope}, envelope
	}
	e.interpret(from, to)
	return e, envelope
}

// interpret fills in what depends on the type, which may come after the data.
func (e *Event) interpret(from, to Value) {
	e.Type = ParseType(e.TypeName)
	e.mark(OddType, e.Type == OtherType)
	e.mark(OddVersion, e.Version != Version)
	e.mark(OddTime, e.At == 0)
	e.mark(OddProperty, e.Property == 0 && e.Type != Ping && e.Type != OtherType)
	// PHP writes an empty object as [].
	e.mark(OddData, e.Data.Kind() != '{' && string(e.Data) != "[]" && e.Type != Ping)

	switch e.Type {
	case Booking:
		data := e.Data.Object()
		if id := data.Get("id"); id.Kind() == '"' || id.Kind() == '0' {
			e.BookingID = id.Text()
		}
		e.ExternalID = data.Get("external_booking_id").Text()
		status := strings.ToLower(data.Get(BookingStatus).Text())
		e.Cancelled = strings.Contains(status, "cancelled") || strings.Contains(status, "canceled")
		e.mark(OddBooking, e.BookingID == "")
		in, out := data.Get("check_in"), data.Get("check_out")
		e.Nights = parseSpan(in, out, -1)
		e.mark(OddStay, e.Nights.Count == 0 && (!in.Missing() || !out.Missing()))
	case PropertyChanged:
		if name := e.Data.Object().Get("name"); name.Kind() == '"' {
			e.Name = name.Text()
		}
	case Availability, Rates, Restrictions, OtherType:
		e.Nights = parseSpan(from, to, 0)
		e.mark(OddWindow, e.Nights.Count == 0 && e.Type.Windowed())
	}
}

func (e *Event) mark(o Oddities, odd bool) {
	if odd {
		e.Odd |= o
	}
}

// parseSpan reads two dates; shift is -1 where the second is not a night.
func parseSpan(from, to Value, shift Night) Span {
	first, okFirst := ParseNight(string(from.unquoted()))
	last, okLast := ParseNight(string(to.unquoted()))
	if span := Between(first, last+shift); okFirst && okLast && span.Count <= MaxNights {
		return span
	}
	return Span{}
}

// Label is what people call the property: its alias, or else its id.
func (id Identity) Label() string {
	switch {
	case id.Alias != "":
		return id.Alias
	case id.Property == 0:
		return ""
	}
	return "#" + strconv.FormatInt(id.Property, 10)
}

// String names the integration by slug and id.
func (i Integration) String() string {
	if i.Slug == "" {
		return fmt.Sprintf("integration %d", i.ID)
	}
	return fmt.Sprintf("%s (integration %d)", i.Slug, i.ID)
}
