package text

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"loomwatch/model"
	"loomwatch/model/state"
)

// Class is the part that a piece of a document plays, which gives its colour.
type Class uint8

// The classes.
const (
	Plain Class = iota
	Faint
	Name
	String
	Number
	Literal
	Heading
	Old
	New
	Drifted
	NumClasses
)

// Doc is safe text with a class for each byte.
type Doc struct {
	Text    string
	Classes []Class
}

type docBuilder struct {
	text    strings.Builder
	classes []Class
}

func (b *docBuilder) add(class Class, s string) {
	b.text.WriteString(s)
	for range len(s) {
		b.classes = append(b.classes, class)
	}
}

func (b *docBuilder) doc() Doc { return Doc{b.text.String(), b.classes} }

// Then continues a document with another, under a heading.
func (d Doc) Then(heading string, next Doc) Doc {
	var b docBuilder
	b.add(Heading, "\n"+heading+"\n")
	return Doc{d.Text + b.text.String() + next.Text, slices.Concat(d.Classes, b.classes, next.Classes)}
}

// PlainDoc makes a document of text that is safe already.
func PlainDoc(s string) Doc { return Doc{s, make([]Class, len(s))} }

// Exact shows the bytes as they are, with only control characters escaped.
func Exact(envelope []byte) Doc { return PlainDoc(SafeLines(string(envelope))) }

// Hex shows the bytes as a hex dump.
func Hex(envelope []byte) Doc {
	const offsetEnd, bytesEnd = 8, 59
	var b docBuilder
	for line := range strings.Lines(hex.Dump(envelope)) {
		b.add(Faint, line[:offsetEnd])
		b.add(Plain, line[offsetEnd:bytesEnd])
		b.add(String, line[bytesEnd:])
	}
	return b.doc()
}

// Indentation stops growing here, or deep nesting would square the output.
const deepestIndent = 16

// Pretty indents JSON. Keys keep their order and numbers their spelling, and
// escapes such as \u0930 are shown as the letters they stand for.
func Pretty(envelope []byte) Doc {
	var b docBuilder
	dec := jsontext.NewDecoder(bytes.NewBuffer(envelope), model.Lenient)
	for {
		kind, depth := dec.PeekKind(), dec.StackDepth()
		parent, before := dec.StackIndex(depth)
		isName := parent == '{' && before%2 == 0
		switch {
		case depth == 0 && before > 0 && len(bytes.TrimSpace(dec.UnreadBuffer())) == 0:
			return b.doc()
		case kind == 0 || depth == 0 && before > 0:
			return Exact(envelope) // it is not one JSON value, and none of it may be hidden
		case kind == '}' || kind == ']':
			if before > 0 {
				b.newline(depth - 1)
			}
		case parent == '{' && !isName:
			b.add(Faint, ": ")
		case depth > 0:
			if before > 0 {
				b.add(Faint, ",")
			}
			b.newline(depth)
		}
		if err := b.token(dec, kind, isName); err != nil {
			return Exact(envelope)
		}
	}
}

func (b *docBuilder) newline(depth int) { b.add(Plain, "\n"+Spaces(2*min(depth, deepestIndent))) }

func (b *docBuilder) token(dec *jsontext.Decoder, kind jsontext.Kind, isName bool) error {
	if strings.ContainsRune("{}[]", rune(kind)) {
		_, err := dec.ReadToken()
		b.add(Faint, string(rune(kind)))
		return err
	}
	raw, err := dec.ReadValue()
	switch {
	case kind == '0':
		b.add(Number, string(raw))
	case kind != '"':
		b.add(Literal, string(raw))
	case isName:
		b.add(Name, readable(raw))
	default:
		b.add(String, readable(raw))
	}
	return err
}

// readable respells a JSON string with as few escapes as is safe. One that is
// not valid Unicode keeps its spelling.
func readable(raw []byte) string {
	if plain, err := jsontext.AppendUnquote(nil, raw); err == nil {
		raw, _ = jsontext.AppendQuote(nil, plain)
	}
	return SafeJSON(string(raw))
}

// Changes shows what an event altered. Partial says that earlier events are unread.
func Changes(revisions []state.Revision, near time.Time, partial bool) Doc {
	var b docBuilder
	if partial {
		b.add(Faint, "Some earlier events are unread, so the previous one may be missing.\n")
	}
	if len(revisions) == 0 {
		b.add(Faint, "This event sets nothing, so there is nothing to compare.")
	}
	for _, r := range revisions {
		heading := "Whole record"
		if r.Nights.Count > 0 {
			heading = Nights(r.Nights, near)
		}
		b.add(Heading, heading)
		switch {
		case r.Against == 0:
			b.add(Faint, "  no earlier event is held, so the old values are unknown\n")
		case len(r.Changes) == 0:
			b.add(Faint, fmt.Sprintf("  the same as in event %d\n", r.Against))
		default:
			b.add(Faint, fmt.Sprintf("  against event %d\n", r.Against))
		}
		for _, c := range r.Changes {
			b.add(Name, "  "+Pad(Safe(c.Field), 24)+" ")
			if r.Against != 0 {
				b.add(Old, Safe(cmp.Or(c.Old, "absent")))
				b.add(Faint, " → ")
			}
			b.add(New, Safe(cmp.Or(c.New, "absent"))+"\n")
		}
	}
	return b.doc()
}
