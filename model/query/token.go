package query

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Chat and mail programs curl the quotes of a pasted query.
const (
	doubleQuotes = `"“”„`
	singleQuotes = `'‘’`
)

// token is one term as typed. Any text splits into tokens, valid or not.
type token struct {
	start, end int
	negated    bool
	field      string // in lower case; "" for free text
	operator   string // of a comparison, which has it in place of the colon
	values     []value
}

// value is one of a term's comma-separated alternatives. It may be empty.
type value struct {
	text     string
	start    int
	quoted   bool
	unclosed bool
	spaced   bool // a space came before it
}

// fieldName leaves 15:04 alone; readToken also spares URLs.
var fieldName = newPattern(`^[A-Za-z][A-Za-z_]*:`)

func tokenize(text string) []token {
	var words []token
	for at := skipSpace(text, 0); at < len(text); {
		t := readToken(text, at)
		words, at = append(words, t), skipSpace(text, t.end)
	}
	var tokens []token
	for len(words) > 0 {
		t, used := gather(words)
		tokens, words = append(tokens, t), words[used:]
	}
	return tokens
}

func (t token) last() value { return t.values[len(t.values)-1] }

// texts lists the values that are not empty.
func (t token) texts() []string {
	var texts []string
	for _, v := range t.values {
		if v.text != "" {
			texts = append(texts, v.text)
		}
	}
	return texts
}

// plain reports whether the token is one unquoted word of free text.
func (t token) plain() bool { return t.field == "" && len(t.values) == 1 && !t.values[0].quoted }

// with spells the term with another field or other values.
func (t token) with(field string, values ...string) string {
	if t.negated {
		return "-" + spell(field, values...)
	}
	return spell(field, values...)
}

func readToken(text string, at int) token {
	t := token{start: at}
	if text[at] == '-' && !endsValue(text[at+1:]) {
		t.negated = true
		at++
	}
	if name := fieldName().FindString(text[at:]); name != "" && !strings.HasPrefix(text[at+len(name):], "//") {
		t.field = strings.ToLower(name[:len(name)-1])
		at += len(name)
	} else if m := comparisonStart().FindStringSubmatch(text[at:]); m != nil {
		t.field, t.operator = strings.ToLower(m[1]), cmp.Or(operators[m[2]], m[2])
		if fieldName().MatchString(text[at+len(m[0]):]) {
			m[0] = strings.TrimRight(m[0], " ") // the next term is not its value
		}
		at += len(m[0])
	}
	for {
		v, end := readValue(text, at)
		t.values, t.end = append(t.values, v), end
		if end == len(text) || text[end] != ',' {
			return t
		}
		at = end + 1
	}
}

func readValue(text string, at int) (v value, end int) {
	if v, end, ok := readQuoted(text, at); ok {
		return v, end
	}
	for end = at; !endsValue(text[end:]); {
		_, size := utf8.DecodeRuneInString(text[end:])
		end += size
	}
	return value{text: text[at:end], start: at}, end
}

// readQuoted reads a phrase. Quotes that do not wrap a whole value are ordinary
// characters, so O'Brien and "stop_sell":true are found as typed. A double quote
// that is still open runs to the end, since its phrase is being typed.
func readQuoted(text string, at int) (v value, end int, ok bool) {
	opening, size := utf8.DecodeRuneInString(text[at:])
	double := strings.ContainsRune(doubleQuotes, opening)
	if !double && !strings.ContainsRune(singleQuotes, opening) {
		return value{}, 0, false
	}
	var content strings.Builder
	for end = at + size; end < len(text); end += size {
		var r rune
		r, size = utf8.DecodeRuneInString(text[end:])
		rest := text[end+size:]
		switch next, nextSize := utf8.DecodeRuneInString(rest); {
		case r == '\\' && strings.ContainsRune(doubleQuotes+`\`, next):
			end, size = end+1, nextSize
		case !double && strings.ContainsRune(doubleQuotes, r):
			return value{}, 0, false // a stray apostrophe must not reach into a later phrase
		case double && strings.ContainsRune(doubleQuotes, r),
			!double && strings.ContainsRune(singleQuotes, r) && endsValue(rest):
			return value{text: content.String(), start: at, quoted: true}, end + size, endsValue(rest)
		}
		content.WriteString(text[end : end+size])
	}
	return value{text: content.String(), start: at, quoted: true, unclosed: true}, end, double
}

func endsValue(rest string) bool {
	r, _ := utf8.DecodeRuneInString(rest)
	return rest == "" || separates(r)
}

func separates(r rune) bool { return r == ',' || unicode.IsSpace(r) }

func skipSpace(text string, at int) int {
	return len(text) - len(strings.TrimLeftFunc(text[at:], unicode.IsSpace))
}

var escaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `“`, `\“`, `”`, `\”`, `„`, `\„`)

func phrase(text string) string { return `"` + escaper.Replace(text) + `"` }

// quote spells a field's value so that it reads back the same.
func quote(text string) string {
	if strings.ContainsFunc(text, separates) || strings.ContainsAny(text, doubleQuotes+singleQuotes) || strings.HasPrefix(text, "//") {
		return phrase(text)
	}
	return text
}

func spell(field string, values ...string) string {
	quoted := make([]string, len(values))
	for i, v := range values {
		quoted[i] = quote(v)
	}
	return field + ":" + strings.Join(quoted, ",")
}
