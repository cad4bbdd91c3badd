package query

import (
	"slices"
	"strings"
)

// expression is the free text of a query: every clause must hold.
type expression []clause

// clause holds when one of its needles is found or, if negated, none is.
type clause struct {
	negated bool
	needles []needle

	typed   string
	words   []string // the alternatives as typed, without quotes
	meaning string   // of a word from a summary, which is more than its letters
}

const (
	minPhoneDigits  = 6
	fullPhoneDigits = 10 // an Indian number without its prefix
)

var (
	phoneForm  = newPattern(`^\(?\+?\(?\d[\d ()-]*$`)
	phoneWord  = newPattern(`^[\d()+-]+$`)
	datePrefix = newPattern(`\b(19|20)\d\d-[01]\d\b`)
)

func parseText(text string, tokens []token) expression {
	var e expression
	phones := splitPhones(tokens)
	for i, t := range tokens {
		words := t.texts()
		if t.field != "" || len(words) == 0 {
			continue
		}
		c := clause{negated: t.negated, typed: t.in(text), words: words}
		// As a whole first: 3,100 is a price as the screen shows it, not 3 or 100.
		c.needles, c.meaning = printedNeedles(text[t.values[0].start:t.end])
		if c.needles == nil {
			c.needles = alternatives(t.values)
		}
		if phones[i] != "" {
			c.needles = append(c.needles, needle{text: phones[i], kind: phoneNumber})
		}
		e = append(e, c)
	}
	return e
}

func alternatives(values []value) (needles []needle) {
	for _, v := range values {
		switch printed, _ := printedNeedles(v.text); {
		case v.text == "":
		case printed != nil && !v.quoted:
			needles = append(needles, printed...)
		default:
			needles = append(needles, newNeedle(v.text))
		}
	}
	return needles
}

// splitPhones finds phone numbers typed with spaces and no quotes, and gives
// each of their words the whole number as an alternative.
func splitPhones(tokens []token) []string {
	phones := make([]string, len(tokens))
	for start := 0; start < len(tokens); start++ {
		var words []string
		for _, t := range tokens[start:] {
			if !t.plain() || t.negated || !phoneWord().MatchString(t.last().text) {
				break
			}
			words = append(words, t.last().text)
		}
		if digits := phoneDigits(strings.Join(words, " ")); len(words) > 1 && len(digits) >= fullPhoneDigits {
			for i := range words {
				phones[start+i] = digits
			}
		}
		start += len(words)
	}
	return phones
}

// phoneDigits is the digits of what looks like a phone number, or "". India's
// prefixes are dropped, since a number is stored both with and without them.
func phoneDigits(text string) string {
	if !phoneForm().MatchString(text) || datePrefix().MatchString(text) {
		return ""
	}
	digits := strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, text)
	switch {
	case len(digits) < minPhoneDigits:
		return ""
	case len(digits) == fullPhoneDigits+2 && strings.HasPrefix(text, "+91"),
		len(digits) == fullPhoneDigits+1 && digits[0] == '0':
		return digits[len(digits)-fullPhoneDigits:]
	}
	return digits
}

// matches reports whether the expression holds for text from a decoder.
func (e expression) matches(text []byte, plain bool) bool {
	for _, c := range e {
		found := slices.ContainsFunc(c.needles, func(n needle) bool { return (!plain || !n.wide) && n.in(text) })
		if found == c.negated {
			return false
		}
	}
	return true
}

// implies reports whether whatever matches e is sure to match o. It may say no
// where the answer is yes, which only costs a search.
func (e expression) implies(o expression) bool {
	for _, theirs := range o {
		if !slices.ContainsFunc(e, func(ours clause) bool { return ours.implies(theirs) }) {
			return false
		}
	}
	return true
}

func (c clause) implies(o clause) bool {
	if c.negated != o.negated {
		return false
	}
	if c.negated {
		c, o = o, c
	}
	for _, n := range c.needles {
		if !slices.ContainsFunc(o.needles, n.implies) {
			return false
		}
	}
	return true
}

// Words is the text and the guests that the query looks for, as typed.
func (q *Query) Words() []string {
	words := slices.Clone(q.guests)
	for _, c := range q.text {
		if !c.negated {
			words = append(words, c.words...)
		}
	}
	return words
}
