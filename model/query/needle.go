package query

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"strings"
)

// needle is one piece of text to look for.
type needle struct {
	text  string // folded, and never empty
	kind  needleKind
	wide  bool   // text is not all ASCII, so no plain envelope has it
	field string // of dates[], where a summary prints its value so
}

type needleKind int

const (
	anywhere    needleKind = iota
	phoneNumber            // digits, between which separators may stand
	wholeWords             // words or numbers that must all be there, none as part of a longer one
	trueField              // a field's name in quotes, whose value must be true
)

func newNeedle(word string) needle {
	text := cmp.Or(foldText(word), word) // an accent alone finds nothing
	if digits := phoneDigits(text); digits != "" {
		return needle{text: digits, kind: phoneNumber}
	}
	return needle{text: text, wide: !isASCII(text)}
}

// implies reports whether finding n means that o is there too.
func (n needle) implies(o needle) bool {
	byContent := n.kind == anywhere && o.kind == anywhere || (n.kind == anywhere || n.kind == phoneNumber) && o.kind == phoneNumber
	return n == o || byContent && strings.Contains(n.text, o.text)
}

// in looks for the needle in text that is folded but for its ASCII capitals.
func (n needle) in(text []byte) bool {
	switch n.kind {
	case phoneNumber:
		return containsPhone(text, n.text)
	case trueField:
		return containsTrue(text, n.text)
	case wholeWords:
		for whole := range strings.FieldsSeq(n.text) {
			if !containsWhole(text, whole) {
				return false
			}
		}
		return true
	}
	return containsFolded(text, n.text)
}

// Each of these repeats one byte across a machine word.
const (
	ones     = 0x0101010101010101
	caseBits = 0x20 * ones
	highBits = 0x80 * ones
)

// containsFolded tests eight places at a time for the needle's first, middle
// and last bytes, and compares in full only where all three are present.
// Lowering the text for bytes.Index is several times slower: JSON has so few
// distinct letters that its first-byte skip hardly skips.
func containsFolded(text []byte, needle string) bool {
	const stride = 32
	middle, last := len(needle)/2, len(needle)-1
	places := len(text) - last
	if places < stride {
		return startsWithin(text, needle, 0, places)
	}
	probe := func(i int) uint64 { return uint64(needle[i])*ones | caseBits }
	a, b, c := probe(0), probe(middle), probe(last)
	for next := 0; next < places; next += stride {
		at := min(next, places-stride)
		x, y, z := (*[stride]byte)(text[at:]), (*[stride]byte)(text[at+middle:]), (*[stride]byte)(text[at+last:])
		// A byte of the difference is zero where all three probes agree.
		d0 := ((word(x[0:]) ^ a) | (word(y[0:]) ^ b) | (word(z[0:]) ^ c)) &^ caseBits
		d1 := ((word(x[8:]) ^ a) | (word(y[8:]) ^ b) | (word(z[8:]) ^ c)) &^ caseBits
		d2 := ((word(x[16:]) ^ a) | (word(y[16:]) ^ b) | (word(z[16:]) ^ c)) &^ caseBits
		d3 := ((word(x[24:]) ^ a) | (word(y[24:]) ^ b) | (word(z[24:]) ^ c)) &^ caseBits
		if ((d0-ones)&^d0|(d1-ones)&^d1|(d2-ones)&^d2|(d3-ones)&^d3)&highBits != 0 && startsWithin(text, needle, at, at+stride) {
			return true
		}
	}
	return false
}

func word(b []byte) uint64 { return binary.LittleEndian.Uint64(b) }

// startsWithin reports whether the needle starts at some place in [from, end).
func startsWithin(text []byte, needle string, from, end int) bool {
	for at := from; at < end; at++ {
		i := 0
		for i < len(needle) && lower(text[at+i]) == needle[i] {
			i++
		}
		if i == len(needle) {
			return true
		}
	}
	return false
}

func lower(c byte) byte {
	if c-'A' <= 'Z'-'A' {
		return c | 0x20
	}
	return c
}

// digitsByRarity starts with the digits that dates and prices use least.
const digitsByRarity = "7849356210"

// containsPhone jumps between occurrences of the number's rarest digit and
// reads outwards from each.
func containsPhone(text []byte, digits string) bool {
	anchor := -1
	for i := 0; anchor < 0; i++ {
		anchor = strings.IndexByte(digits, digitsByRarity[i])
	}
	for at := 0; ; at++ {
		skip := bytes.IndexByte(text[at:], digits[anchor])
		if skip < 0 {
			return false
		}
		at += skip
		if continues(text, at, digits, anchor, 1) && continues(text, at, digits, anchor, -1) {
			return true
		}
	}
}

// continues reports whether the digits beyond digits[i] lie beyond text[at] in
// the direction of step.
func continues(text []byte, at int, digits string, i, step int) bool {
	for i += step; uint(i) < uint(len(digits)); {
		at += step
		if uint(at) >= uint(len(text)) {
			return false
		}
		switch text[at] {
		case digits[i]:
			i += step
		case ' ', '-', '(', ')':
		default:
			return false
		}
	}
	return true
}
