package query

import (
	"slices"
	"strings"
)

// Join makes one query of command-line arguments. A lone argument is the query.
// Among several, one with spaces in it had quotes that the shell removed, and
// gets them back unless it is a list of terms.
func Join(args []string) string {
	if len(args) == 1 {
		return args[0]
	}
	parts := make([]string, len(args))
	for i, arg := range args {
		parts[i] = requote(strings.TrimSpace(arg))
	}
	return strings.Join(parts, " ")
}

func requote(arg string) string {
	tokens := tokenize(arg)
	if len(tokens) < 2 {
		return arg
	}
	for i, t := range tokens {
		if i > 0 && (t.field != "" || t.negated || t.isPrintedID()) || slices.ContainsFunc(t.values, func(v value) bool { return v.quoted }) {
			return arg
		}
	}
	first := tokens[0]
	start := first.values[0].start
	if _, isID := parseID(first.last().text); first.field == "" || takesNames(first.field) && !isID && len(first.values) == 1 {
		return arg[:start] + phrase(arg[start:])
	}
	return arg
}

// Values lists the values of a field's positive terms, as typed but unquoted.
func Values(text, field string) []string {
	var values []string
	for _, t := range tokenize(text) {
		if t.asksFor(field) {
			values = append(values, t.texts()...)
		}
	}
	return values
}

// Set replaces a field's positive terms with one that has the given values, or
// removes them if there are none. The rest of the text stays as typed.
func Set(text, field string, values ...string) string {
	term := ""
	values = slices.DeleteFunc(slices.Clone(values), func(v string) bool { return v == "" })
	if len(values) > 0 {
		term = spell(field, values...)
	}
	var parts []string
	kept := 0
	cut := func(start, end int) {
		parts = append(parts, strings.TrimSpace(text[kept:start]), term)
		kept, term = end, ""
	}
	for _, t := range tokenize(text) {
		if t.asksFor(field) {
			cut(t.start, t.end)
		} else if t.last().unclosed {
			cut(t.start, t.start) // an open phrase would swallow a term put after it
		}
	}
	cut(len(text), len(text))
	return strings.Join(slices.DeleteFunc(parts, func(p string) bool { return p == "" }), " ")
}

func (t token) asksFor(field string) bool { return !t.negated && strings.EqualFold(t.field, field) }
