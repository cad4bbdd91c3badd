package query

import (
	"fmt"
	"slices"
	"strings"
)

// Any word that is no term would be searched for as text, and so find nothing. This
// file refuses the words that were plainly meant as something else: another query
// language's syntax, and the rest of a date. Quotes make any of them text.

const quoteIt = "in quotes it is searched for as text"

var (
	// fieldInDisguise is a field with something before it, or without its colon.
	fieldInDisguise = newPattern(`^([^\pL\pN"'“”„‘’]*)([A-Za-z][\w-]*) *(:|[!=<>]+) *(.*)$`)
	dateWord        = newPattern(`(?i)^(?:to|till|until|through|at|ago|[ap]\.?m\.?|noon|midnight|morning|afternoon|evening|` +
		`onwards?|[-–—]|\.\..*|[+-]\d\d:?\d\d)$`)
	dayNumber = newPattern(`^\d\d?$`)
)

// withoutForeign drops AND, which a space says already, and refuses what can't be done.
func withoutForeign(text string, tokens []token) ([]token, error) {
	if len(tokens) > 1 {
		isAnd := func(t token) bool { return t.start != tokens[0].start && t.isWord("and", "&&", "&") }
		tokens = slices.DeleteFunc(slices.Clone(tokens), isAnd)
	}
	for _, check := range []func(string, []token, int) *Error{refuseOperator, refuseDisguise, refuseRestOfDate} {
		for i := range tokens {
			if err := check(text, tokens, i); err != nil {
				return nil, err
			}
		}
	}
	return tokens, nil
}

func (t token) isWord(words ...string) bool {
	return t.plain() && !t.negated && slices.Contains(words, strings.ToLower(t.last().text))
}

func (t token) in(text string) string { return text[t.start:t.end] }

func refuseOperator(text string, tokens []token, i int) *Error {
	t, rest := tokens[i], tokens[i+1:]
	typed := t.in(text)
	switch {
	case t.isWord("or", "||", "|") && i > 0:
		err := &Error{Term: typed, Message: "OR between terms is not supported, but a comma means or within one"}
		if before := tokens[i-1]; len(rest) > 0 && before.joinsWithComma(rest[0]) {
			err.Suggestion = before.in(text) + "," + text[rest[0].values[0].start:rest[0].end]
		}
		return err
	case t.isWord("not", "!") && len(rest) > 0 && (typed != "not" || rest[0].field != ""):
		return &Error{typed, "NOT is written as a leading -", "-" + strings.TrimPrefix(rest[0].in(text), "-")}
	case t.plain() && strings.Contains(typed, "*"):
		return &Error{Term: typed, Message: "there are no wildcards, and part of a word is enough; " + quoteIt}
	}
	return nil
}

func (t token) joinsWithComma(next token) bool {
	return !t.negated && !next.negated && t.operator+next.operator == "" && (next.field == t.field || next.field == "")
}

// refuseDisguise catches (type:rates, !status:dead, status=dead and seq>100.
func refuseDisguise(text string, tokens []token, i int) *Error {
	t := tokens[i]
	typed := t.in(text)
	m := fieldInDisguise().FindStringSubmatch(typed)
	if m == nil {
		return nil
	}
	prefix, name, operator, rest := m[1], strings.ToLower(m[2]), m[3], m[4]
	_, known := findField(name)
	hiddenComparison := t.field == "" && slices.Contains(comparedNames(), name)
	if !hiddenComparison && (!known || t.field == name && operator == ":") {
		return nil
	}
	err := &Error{Term: typed, Message: "a term is written FIELD:VALUE, or -FIELD:VALUE to negate it; " + quoteIt}
	switch {
	case strings.Contains(prefix, "("):
		err.Message = "brackets are not supported: all terms must match, and a comma means or within one"
	case hiddenComparison:
		err.Message = "only a - may stand before a comparison, to negate it; " + quoteIt
	case strings.ContainsAny(operator, "<>"):
		err.Message = "a range is written with two dots, such as seq:100.. or night:..13 Oct, and includes its ends"
	case strings.ContainsAny(prefix+operator, "!-–—−"):
		err.Suggestion = "-" + name + ":" + rest
	default:
		err.Suggestion = name + ":" + rest
	}
	return err
}

// refuseRestOfDate catches a date's word that the term before it could not take, as
// in `since:10:00 to 11:00` and `night:12 Feb and 14 Feb`.
func refuseRestOfDate(text string, tokens []token, i int) *Error {
	t, rest := tokens[i], tokens[i+1:]
	if !takesDates(t.field) || !t.reads() {
		return nil
	}
	if len(rest) > 1 && rest[0].plain() && dayNumber().MatchString(rest[0].last().text) {
		rest = rest[1:]
	}
	if len(rest) == 0 || rest[0].field != "" || rest[0].negated || rest[0].values[0].quoted || !isDateWord(rest[0].values[0].text) {
		return nil
	}
	advice := "for a period, use both since: and until:"
	if t.field == fieldNight {
		advice = "a night has no time of day, a range is 12-14 Oct and a list is 12 Oct,14 Oct"
	}
	return &Error{Term: text[t.start:rest[0].end],
		Message: fmt.Sprintf("%s was not understood as part of the date (%s); %s", rest[0].in(text), advice, quoteIt)}
}

func isDateWord(word string) bool {
	_, isMoment := readMoment(word)
	z, _, _ := cutZone(word)
	return isMoment || z.name != "" || hasForm(fieldNight, word) || dateWord().MatchString(word) || hoursRange().MatchString(word)
}
