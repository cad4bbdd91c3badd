package query

import (
	"bytes"
	"strings"

	"loomwatch/model"
)

// Summaries spell some values otherwise than envelopes do. This file finds those
// values by the spelling that a user copies from the screen.

// groupedNumber is a number with thousands separators, Indian ones included.
const groupedNumber = `\d{1,3}(?:,\d{2,3})*,\d{3}`

const amountPattern = `((?:` + groupedNumber + `|\d+)(?:\.\d+)?)`

var (
	amountForm = newPattern(`(?i)^(₹|rs\.?)?` + amountPattern + `(?:[-–]₹?` + amountPattern + `)?$`)
	// bracketedID follows an alias, as in VILLA-9 (902).
	bracketedID  = newPattern(`^\((\d{1,9})\)$`)
	printedFlags = map[string]string{"stop-sell": model.StopSell, "blocked": model.IsBlocked}
)

// printedNeedles finds what a summary means by an unquoted word, if that is not just its
// letters. It also says so in words.
func printedNeedles(typed string) (needles []needle, meaning string) {
	word := strings.TrimSuffix(fold(typed), ",")
	if field, isFlag := printedFlags[word]; isFlag {
		// As mere text, blocked would find every "is_blocked":false.
		set := needle{text: `"` + field + `"`, kind: trueField, field: field}
		return []needle{set, {text: word, kind: wholeWords}}, "a night with " + field + " set"
	}
	if m := bracketedID().FindStringSubmatch(word); m != nil {
		return []needle{{text: m[1], kind: wholeWords}}, "the number " + m[1]
	}
	if word == "₹" {
		return []needle{newNeedle(word), {text: "inr", kind: wholeWords}}, "the currency INR"
	}
	m := amountForm().FindStringSubmatch(word)
	if m == nil || m[1] == "" && !strings.Contains(word, ",") {
		return nil, ""
	}
	numbers, meaning := plainAmount(m[2]), "the number "+plainAmount(m[2])
	field := model.BasePrice
	if m[3] != "" {
		numbers, meaning = numbers+" "+plainAmount(m[3]), meaning+" and the number "+plainAmount(m[3])
		field = "" // no one night has a range of prices
	}
	return []needle{newNeedle(word), {text: numbers, kind: wholeWords, field: field}}, meaning
}

// plainAmount turns 3,100.50 into 3100.5.
func plainAmount(text string) string {
	whole, fraction, _ := strings.Cut(strings.ReplaceAll(text, ",", ""), ".")
	return strings.TrimSuffix(whole+"."+strings.TrimRight(fraction, "0"), ".")
}

// containsWhole looks for a word or a number that is no part of a longer one.
// Zeros after a decimal point do not make a number longer.
func containsWhole(text []byte, whole string) bool {
	if !containsFolded(text, whole) {
		return false
	}
	for at := 0; at+len(whole) <= len(text); at++ {
		if lower(text[at]) != whole[0] || !startsWithin(text, whole, at, at+1) || at > 0 && (inWord(text[at-1]) || text[at-1] == '.') {
			continue
		}
		rest := text[at+len(whole):]
		if strings.Contains(whole, ".") {
			rest = bytes.TrimLeft(rest, "0")
		} else if len(rest) > 0 && rest[0] == '.' {
			rest = bytes.TrimLeft(rest[1:], "0")
		}
		if len(rest) == 0 || !inWord(rest[0]) {
			return true
		}
	}
	return false
}

func inWord(c byte) bool { return c == '_' || c-'0' <= 9 || lower(c)-'a' <= 'z'-'a' }

// containsTrue looks for a JSON member that is true, given its name in quotes.
func containsTrue(text []byte, name string) bool {
	for {
		_, rest, found := bytes.Cut(text, []byte(name))
		if !found {
			return false
		}
		text = bytes.TrimLeft(rest, ": \t\r\n")
		if end := bytes.IndexAny(text, ",} \t\r\n"); end > 0 && model.Value(text[:end]).True() {
			return true
		}
	}
}
