package model

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strconv"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Lenient is how all feed JSON is read: a repeated name or an emoji cut in half
// must not block the feed.
var Lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// scanner walks JSON in one pass and hands out slices of its source. It takes
// any shape, so only broken syntax is an error, and the first error sticks.
type scanner struct {
	dec jsontext.Decoder
	buf bytes.Buffer
	src []byte
	err error
}

var scanners = sync.Pool{New: func() any { return new(scanner) }}

// scan lets read consume src, which must hold one value.
func scan(src []byte, read func(*scanner)) error {
	s := scanners.Get().(*scanner)
	defer s.release()
	s.buf, s.src, s.err = *bytes.NewBuffer(src), src, nil
	s.dec.Reset(&s.buf, Lenient)
	read(s)
	switch {
	case errors.Is(s.err, io.EOF):
		return io.ErrUnexpectedEOF
	case s.err == nil && len(bytes.TrimSpace(src[s.dec.InputOffset():])) > 0:
		return errors.New("text follows the JSON value")
	}
	return s.err
}

// release lets go of the source, or the pool would pin a whole reply.
func (s *scanner) release() {
	s.buf, s.src = bytes.Buffer{}, nil
	s.dec.Reset(&s.buf, Lenient)
	scanners.Put(s)
}

func (s *scanner) value() Value {
	if s.err != nil {
		return nil
	}
	v, err := s.dec.ReadValue()
	s.err = err
	end := int(s.dec.InputOffset())
	return s.src[end-len(v) : end : end]
}

// each calls item for every part of a container that opens with the given
// bracket, and returns the container's exact bytes. It skips any other value.
func (s *scanner) each(opening, closing jsontext.Kind, item func()) Value {
	if s.err != nil || s.dec.PeekKind() != opening {
		return s.value()
	}
	if _, s.err = s.dec.ReadToken(); s.err != nil {
		return nil
	}
	start := s.dec.InputOffset() - 1
	for s.err == nil && s.dec.PeekKind() != closing {
		item()
	}
	if s.err == nil {
		_, s.err = s.dec.ReadToken()
	}
	end := s.dec.InputOffset()
	return s.src[start:end:end]
}

// object calls member for each name; member must consume the value.
func (s *scanner) object(member func(name []byte)) Value {
	return s.each('{', '}', func() { member(s.value().unquoted()) })
}

// array calls item for each element; item must consume it.
func (s *scanner) array(item func()) Value { return s.each('[', ']', item) }

// Value is one JSON value exactly as Doorloom wrote it. Nil means absent.
type Value []byte

// Kind is the value's first byte, normalised as jsontext does it.
func (v Value) Kind() jsontext.Kind { return jsontext.Value(v).Kind() }

// Missing reports whether the value is absent or null.
func (v Value) Missing() bool { return len(v) == 0 || v[0] == 'n' }

// Text is a string's content, any other value's spelling, or "" when missing.
func (v Value) Text() string {
	if v.Missing() {
		return ""
	}
	return string(v.unquoted())
}

// Int reads an integer, also one that PHP wrote as a string. Anything else is 0.
func (v Value) Int() int64 {
	n, _ := v.integer()
	return n
}

// True reports whether the value is true, or 1 as PHP sometimes writes it.
func (v Value) True() bool {
	return string(v) == "true" || v != nil && string(v) != "false" && v.Int() == 1
}

func (v Value) integer() (int64, bool) {
	n, err := strconv.ParseInt(string(v.unquoted()), 10, 64)
	if err != nil {
		return 0, false
	}
	return n, true
}

func (v Value) unquoted() []byte {
	if len(v) < 2 || v[0] != '"' {
		return v
	}
	if v.plain() {
		return v[1 : len(v)-1]
	}
	// The error only reports broken UTF-8, which comes back as U+FFFD.
	text, _ := jsontext.AppendUnquote(nil, v)
	return text
}

// plain reports whether a string needs no unescaping or repair. Most are short
// names in ASCII, for which one loop is quicker than two calls.
func (v Value) plain() bool {
	for _, b := range v {
		if b == '\\' || b >= utf8.RuneSelf {
			return bytes.IndexByte(v, '\\') < 0 && utf8.Valid(v)
		}
	}
	return true
}

// Member is one name and value of an object.
type Member struct {
	Name  []byte // unescaped
	Value Value
}

// Object is a JSON object's members in their original order.
type Object []Member

// usualMembers is as many as an entry of dates[] has.
const usualMembers = 8

// Object splits an object one level deep. Any other value gives nil, and so does
// one larger than any envelope, whose members could take many times its size.
func (v Value) Object() Object { return v.ObjectIn(nil) }

// ObjectIn is Object in the memory of one that is no longer needed.
func (v Value) ObjectIn(spare Object) Object {
	members := spare[:0]
	if len(v) == 0 || len(v) > MaxEnvelope {
		return members
	}
	_ = scan(v, func(s *scanner) {
		s.object(func(name []byte) {
			if members == nil {
				members = make(Object, 0, usualMembers)
			}
			members = append(members, Member{name, s.value()})
		})
	})
	return members
}

// AppendWith spells an object of those members in which Path finds one of the paths.
func (o Object) AppendWith(b []byte, paths []string) Value {
	b = append(b, '{')
	empty := len(b)
	for i, m := range o {
		if !slices.ContainsFunc(paths, func(path string) bool { return o[i:i+1].Path(path) != nil }) {
			continue
		}
		if len(b) > empty {
			b = append(b, ',')
		}
		b = m.appendTo(b)
	}
	return append(b, '}')
}

func (m Member) appendTo(b []byte) []byte {
	b, _ = jsontext.AppendQuote(b, m.Name) // an unquoted name is valid UTF-8
	return append(append(b, ':'), m.Value...)
}

// Array splits an array one level deep. Any other value gives nil.
func (v Value) Array() []Value {
	var items []Value
	_ = scan(v, func(s *scanner) { s.array(func() { items = append(items, s.value()) }) })
	return items
}

// Get finds a member. Of two with one name the last wins, as in PHP.
func (o Object) Get(name string) Value {
	for i := len(o) - 1; i >= 0; i-- {
		if string(o[i].Name) == name {
			return o[i].Value
		}
	}
	return nil
}

// Field is Object().Get(name), without the memory for the other members.
func (v Value) Field(name string) (found Value) {
	if len(v) == 0 {
		return nil
	}
	_ = scan(v, func(s *scanner) {
		s.object(func(member []byte) {
			wanted := string(member) == name
			if value := s.value(); wanted {
				found = value
			}
		})
	})
	return found
}

// Path finds a member, or one inside another as in pricing.total, whatever the letter
// case. An underscore may stand for the dot, which a column's name can't easily have.
func (o Object) Path(path string) Value {
	if found := o.Get(path); found != nil {
		return found
	}
	for _, m := range o {
		n := len(m.Name)
		if n > len(path) || !bytes.EqualFold(m.Name, []byte(path[:n])) {
			continue
		}
		if n == len(path) {
			return m.Value
		}
		if path[n] != '.' && path[n] != '_' {
			continue
		}
		if found := m.Value.Object().Path(path[n+1:]); found != nil {
			return found
		}
	}
	return nil
}

// EachPath names an object's members, and those of the objects directly inside it.
func (v Value) EachPath(use func(path string)) {
	for _, m := range v.Object() {
		use(string(m.Name))
		for _, inner := range m.Value.Object() {
			use(string(m.Name) + "." + string(inner.Name))
			use(string(m.Name) + "_" + string(inner.Name))
		}
	}
}
