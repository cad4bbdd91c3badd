package sim

import (
	"strconv"
	"unicode/utf16"
)

// phpJSON builds JSON spelled as PHP's json_encode spells it. Each method takes
// the literal text that leads up to its value, so that a chain of calls reads
// like the document it makes.
type phpJSON struct{ b []byte }

func (j *phpJSON) raw(text string) *phpJSON {
	j.b = append(j.b, text...)
	return j
}

// comma goes before every element of a list but the first.
func (j *phpJSON) comma(index int) *phpJSON {
	if index > 0 {
		j.b = append(j.b, ',')
	}
	return j
}

func (j *phpJSON) int(lead string, n int64) *phpJSON {
	j.b = strconv.AppendInt(append(j.b, lead...), n, 10)
	return j
}

func (j *phpJSON) bool(lead string, v bool) *phpJSON {
	j.b = strconv.AppendBool(append(j.b, lead...), v)
	return j
}

func (j *phpJSON) rupees(lead string, paise int64) *phpJSON {
	j.b = strconv.AppendFloat(append(j.b, lead...), float64(paise)/100, 'f', -1, 64)
	return j
}

func (j *phpJSON) date(lead string, d date) *phpJSON {
	j.b = d.appendTo(append(append(j.b, lead...), '"'))
	return j.raw(`"`)
}

func (j *phpJSON) time(lead string, t instant) *phpJSON {
	j.b = t.appendTo(append(append(j.b, lead...), '"'))
	return j.raw(`"`)
}

// nullable writes null for an empty string.
func (j *phpJSON) nullable(lead, s string) *phpJSON {
	if s == "" {
		return j.raw(lead).raw("null")
	}
	return j.string(lead, s)
}

func (j *phpJSON) string(lead, s string) *phpJSON {
	b := append(append(j.b, lead...), '"')
	for _, r := range s {
		switch {
		case r == '"' || r == '\\' || r == '/':
			b = append(b, '\\', byte(r))
		case r >= ' ' && r < 0x80:
			b = append(b, byte(r))
		case r >= '\b' && r <= '\r' && r != '\v':
			b = append(b, '\\', "btn fr"[r-'\b'])
		case r > 0xffff:
			high, low := utf16.EncodeRune(r)
			b = appendEscape(appendEscape(b, high), low)
		default:
			b = appendEscape(b, r)
		}
	}
	j.b = append(b, '"')
	return j
}

func appendEscape(b []byte, r rune) []byte {
	const hex = "0123456789abcdef"
	return append(b, '\\', 'u', hex[r>>12&15], hex[r>>8&15], hex[r>>4&15], hex[r&15])
}
