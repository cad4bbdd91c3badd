package file

import (
	"bytes"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// spelling is how an object is written in a line of text. It shows in the quote before
// the first name, so nothing need be known of the format around it.
type spelling int

const (
	notJSON     spelling = iota
	plainJSON            // {"id"
	backslashed          // {\"id\", in a quoted string of a log or an SQL dump
	doubled              // {""id"", in a CSV cell
)

// spellingOf looks at text that starts with a brace.
func spellingOf(text []byte) spelling {
	if text[0] != '{' {
		return notJSON
	}
	inside := bytes.TrimLeft(text[1:], space)
	endsLine := bytes.IndexByte(text[:len(text)-len(inside)], '\n') >= 0
	if len(inside) == 0 || inside[0] != '"' && inside[0] != '\\' {
		if endsLine || len(bytes.TrimLeft(inside, debris)) == 0 || inside[0] == '}' {
			return plainJSON
		}
		return notJSON
	}
	_, name, _ := bytes.Cut(inside[:min(len(inside), 64)], []byte(`"`))
	switch {
	case bytes.HasPrefix(name, []byte(`"`)) && !bytes.HasPrefix(name, []byte(`":`)):
		return doubled
	case inside[0] == '\\':
		return backslashed
	}
	return plainJSON
}

// unquote takes one level of quoting off text, up to the quote that closes it. It
// gives the result, how many bytes that took, and whether their end was seen.
func (s spelling) unquote(text []byte) (plain []byte, n int, closed bool) {
	if s == doubled {
		return unquoteCell(text)
	}
	for n < len(text) && text[n] != '"' && text[n] != '\n' {
		if text[n] == '\\' && n+1 < len(text) && text[n+1] != '\n' {
			n++
		}
		n++
	}
	quoted := `"` + string(bytes.TrimSuffix(text[:n], []byte("\r"))) + `"`
	// Go's escapes include the \x22 of web servers, and JSON's include \/ and surrogate pairs.
	if unquoted, err := strconv.Unquote(quoted); err == nil {
		return []byte(unquoted), n, n < len(text)
	}
	plain, _ = jsontext.AppendUnquote(nil, quoted) // what it leaves unfinished is then found torn
	return plain, n, n < len(text)
}

func unquoteCell(text []byte) (plain []byte, n int, closed bool) {
	for {
		run, after, found := bytes.Cut(text[n:], []byte(`"`))
		plain, n = append(plain, run...), n+len(run)
		if !found || len(after) == 0 || after[0] != '"' {
			return plain, n, len(after) > 0
		}
		plain, n = append(plain, '"'), n+2
	}
}
