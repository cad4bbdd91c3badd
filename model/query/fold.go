package query

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// lookalikes are what phones and word processors write for the keyboard's
// characters, and the dot that folding leaves on a Turkish İ.
var lookalikes = strings.NewReplacer(
	"‘", "'", "’", "'", "“", `"`, "”", `"`, "\u00a0", " ", "\u202f", " ", "\u2011", "-", "–", "-", "i\u0307", "i",
)

// fold gives texts that differ only in case or composition the same bytes.
func fold(text string) string {
	if isASCII(text) {
		return strings.ToLower(text)
	}
	text = norm.NFD.String(strings.ToValidUTF8(text, "\ufffd"))
	return norm.NFC.String(lookalikes.Replace(cases.Fold().String(text)))
}

// unaccented are the letters whose mark Unicode does not split off.
var unaccented = strings.NewReplacer("ø", "o", "ł", "l", "đ", "d", "ı", "i", "æ", "ae", "œ", "oe")

// foldText is fold without the accents of Latin, Greek and Cyrillic, which people
// leave out when they search. The vowel signs of Indian scripts are no accents.
func foldText(text string) string {
	text = fold(text)
	if isASCII(text) {
		return text
	}
	bare := strings.Map(func(r rune) rune {
		if r >= '\u0300' && r <= '\u036f' {
			return -1
		}
		return r
	}, norm.NFD.String(text))
	return norm.NFC.String(unaccented.Replace(bare))
}

// foldsTo reports whether fold(text) is folded, without allocating for ASCII.
func foldsTo(text, folded string) bool {
	if isASCII(text) {
		return len(text) == len(folded) && strings.EqualFold(text, folded)
	}
	return fold(text) == folded
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// decoder turns envelopes into the text that needles are looked for in. Most
// are plain ASCII without escapes and need no work; in the rest only the runs
// of escapes and other scripts do.
type decoder struct {
	text []byte
	runs map[string]string // names repeat, and folding one costs more than searching an envelope
}

const (
	maxCachedRuns   = 1 << 13
	maxCachedLength = 256
)

// decode unescapes and folds an envelope, but leaves ASCII capitals. The text
// is valid until the next call.
func (d *decoder) decode(envelope []byte) (text []byte, plain bool) {
	// Each is looked for again only once passed, which keeps the work linear.
	escape, wide := nextEscape(envelope, 0), nextWide(envelope, 0)
	if min(escape, wide) == len(envelope) {
		return envelope, true
	}
	d.text = d.text[:0]
	done := 0
	for start := min(escape, wide); start < len(envelope); start = min(escape, wide) {
		end := endOfRun(envelope, start)
		// An accent at the start of the run belongs to the letter before it.
		base := max(start-1, 0)
		d.text = append(append(d.text, envelope[done:base]...), d.run(envelope[base:end], start-base)...)
		done = end
		if escape < end {
			escape = nextEscape(envelope, end)
		}
		if wide < end {
			wide = nextWide(envelope, end)
		}
	}
	d.text = append(d.text, envelope[done:]...)
	return d.text, false
}

// run unescapes and folds raw, whose first lead bytes are plain.
func (d *decoder) run(raw []byte, lead int) string {
	if folded, ok := d.runs[string(raw)]; ok {
		return folded
	}
	// The error only reports half an emoji, which comes back as U+FFFD.
	text, _ := jsontext.AppendUnquote(bytes.Clone(raw[:lead]), []byte(`"`+string(raw[lead:])+`"`))
	folded := foldText(string(text))
	if d.runs == nil || len(d.runs) == maxCachedRuns {
		d.runs = map[string]string{}
	}
	if len(raw) <= maxCachedLength {
		d.runs[string(raw)] = folded
	}
	return folded
}

func endOfRun(envelope []byte, at int) int {
	for at < len(envelope) {
		switch {
		case envelope[at] >= utf8.RuneSelf:
			at++
		case envelope[at] != '\\':
			return at
		case at+1 < len(envelope) && envelope[at+1] == 'u':
			at += len(`\u0000`)
		default:
			at += len(`\/`)
		}
	}
	return len(envelope)
}

func nextEscape(envelope []byte, at int) int {
	if skip := bytes.IndexByte(envelope[at:], '\\'); skip >= 0 {
		return at + skip
	}
	return len(envelope)
}

// nextWide finds the next byte that is not ASCII, or the end.
func nextWide(envelope []byte, at int) int {
	rest := envelope[at:]
	for len(rest) >= 64 {
		low := word(rest) | word(rest[8:]) | word(rest[16:]) | word(rest[24:])
		high := word(rest[32:]) | word(rest[40:]) | word(rest[48:]) | word(rest[56:])
		if (low|high)&highBits != 0 {
			break
		}
		rest = rest[64:]
	}
	for len(rest) >= 8 && word(rest)&highBits == 0 {
		rest = rest[8:]
	}
	for len(rest) > 0 && rest[0] < utf8.RuneSelf {
		rest = rest[1:]
	}
	return len(envelope) - len(rest)
}
