package model

import (
	"crypto/sha256"
	"fmt"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"
)

// Masked stands in place of whatever a redaction took out.
const Masked = "[redacted]"

// A redacted envelope says so in a member of its own, which Doorloom never sends.
const (
	redactedMember = "loomwatch_redacted"
	originalMember = "original_sha256"
)

// fields lists those that are known to say nothing about a guest. A nil entry is a plain
// value, and any other an object.
type fields map[string]fields

// impersonal is all that a redacted envelope keeps.
var impersonal = fields{
	"id": nil, "type": nil, "version": nil, "sequence": nil, "occurred_at": nil,
	"integration": {"id": nil, "slug": nil},
	"property":    {"doorloom_id": nil, "external_id": nil, "master_property_id": nil},
	"window":      {"from": nil, "to": nil},
	"data": {
		"id": nil, "external_booking_id": nil, "origin": nil, "revision": nil, "updated_at": nil,
		BookingStatus: nil, "check_in": nil, "check_out": nil,
		"pricing": {"currency": nil, "total": nil},
	},
}

// fieldName is a name that a programmer chose. Any other may be data, as in a list keyed by e-mail address.
var fieldName = regexp.MustCompile(`^[a-z][A-Za-z_]*[0-9]{0,2}$`)

// MayNameGuests reports whether events of the type are redacted: bookings, and all those
// whose payload is not known.
func (t Type) MayNameGuests() bool { return !t.Windowed() && t != Inventory }

// Redacted is the record without guests' details, or itself if its type has none. Every
// text and number is masked unless its field is known to be impersonal, and the new
// envelope gives the SHA-256 of the old.
func (r Record) Redacted() Record {
	if !r.Event.Type.MayNameGuests() || Value(r.Envelope).Missing() {
		return r
	}
	original := r.Event.OriginalSHA256
	if !isSHA256.MatchString(original) {
		original = fmt.Sprintf("%x", sha256.Sum256(r.Envelope))
	}
	m := masker{out: fmt.Appendf(nil, `{%q:{%q:%q}`, redactedMember, originalMember, original)}
	// A stored envelope is valid JSON. One that is no object has nothing left but the mark.
	_ = scan(r.Envelope, func(s *scanner) {
		s.object(func(name []byte) {
			if string(name) == redactedMember {
				s.value()
				return
			}
			m.member(s, name, impersonal)
		})
	})
	r.Envelope = append(m.out, '}')
	return r.Decode()
}

var isSHA256 = regexp.MustCompile(`^[0-9a-f]{64}$`)

// masker writes JSON again as a scanner reads it.
type masker struct {
	out         []byte
	maskedNames int
}

func (m *masker) separate() {
	if last := m.out[len(m.out)-1]; last != '{' && last != '[' {
		m.out = append(m.out, ',')
	}
}

func (m *masker) member(s *scanner, name []byte, known fields) {
	inside, listed := known[string(name)]
	if !listed && !fieldName.Match(name) {
		m.maskedNames++
		name = fmt.Appendf(nil, "%s %d", Masked, m.maskedNames)
	}
	m.separate()
	m.out, _ = jsontext.AppendQuote(m.out, name) // it is ASCII
	m.out = append(m.out, ':')
	m.value(s, inside, listed && inside == nil)
}

// value writes the next value. keep only counts for a plain one.
func (m *masker) value(s *scanner, known fields, keep bool) {
	switch kind := s.dec.PeekKind(); {
	case kind == '{':
		m.out = append(m.out, '{')
		s.object(func(name []byte) { m.member(s, name, known) })
		m.out = append(m.out, '}')
	case kind == '[':
		m.out = append(m.out, '[')
		s.array(func() {
			m.separate()
			m.value(s, nil, false)
		})
		m.out = append(m.out, ']')
	case keep || kind != '"' && kind != '0':
		m.out = append(m.out, s.value()...)
	default:
		s.value()
		m.out = append(m.out, `"`+Masked+`"`...)
	}
}

// Redacted is the action without its note, in which a person may have named a guest.
func (a Action) Redacted() Action {
	if a.Note != "" {
		a.Note = Masked
	}
	return a
}
