package query

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"loomwatch/model"
)

// Error is a mistake in a query.
type Error struct {
	Term       string // as typed
	Message    string
	Suggestion string // a term to put in its place, or ""
}

func (e *Error) Error() string {
	if e.Suggestion == "" {
		return e.Term + ": " + e.Message
	}
	return e.Term + ": " + e.Message + "; try " + e.Suggestion
}

// Query is a parsed query. It is immutable and belongs to no snapshot.
type Query struct {
	terms      []term
	text       expression
	conditions conditions
	guests     []string  // that guest: terms ask for
	now        time.Time // what its ages count from
}

// term is a checked token that headers can answer.
type term struct {
	token
	typed  string
	words  []string     // names as typed; types, statuses and flags in their usual spelling
	ranges model.Ranges // sequences, nights or Unix seconds
}

// Parse reads a query. Relative times count from now, which is on this machine's
// clock, and typed times are in now's zone. The error is an *Error.
func Parse(text string, now time.Time) (*Query, error) {
	q := &Query{now: now}
	tokens, err := withoutForeign(text, tokenize(text))
	if err != nil {
		return nil, err
	}
	for i, tok := range tokens {
		if tok.isPrintedID() {
			tokens[i].field = idMark
			q.terms = append(q.terms, term{token: tokens[i], typed: tok.in(text)})
		}
		if tok.field == "" {
			continue
		}
		t := term{token: tok, typed: text[tok.start:tok.end]}
		if err := q.add(t); err != nil {
			return nil, err
		}
	}
	q.text = parseText(text, tokens)
	return q, nil
}

func (q *Query) add(t term) error {
	if !t.isCondition() {
		err := t.parse(q.now)
		q.terms = append(q.terms, t)
		return err
	}
	if t.asksFor(fieldGuest) {
		q.guests = append(q.guests, t.texts()...)
	}
	c, err := parseCondition(t)
	q.conditions = append(q.conditions, c)
	return err
}

// onClockOf gives the query with its relative times counted on Doorloom's clock.
func (q *Query) onClockOf(feed model.Feed) (*Query, error) {
	if feed.ClockOffset == 0 {
		return q, nil
	}
	moved := new(*q)
	moved.terms = slices.Clone(q.terms)
	for i := range moved.terms {
		if t := &moved.terms[i]; takesDates(t.field) {
			if err := t.parse(feed.Clock(q.now)); err != nil {
				return nil, err
			}
		}
	}
	return moved, nil
}

// Empty reports whether the query has no terms.
func (q *Query) Empty() bool { return !q.HasField() && !q.HasText() }

// HasField reports whether the query has a term that is not free text.
func (q *Query) HasField() bool { return len(q.terms)+len(q.conditions) > 0 }

// HasText reports whether a search must read envelopes.
func (q *Query) HasText() bool { return len(q.text) > 0 }

// UsesRisk reports whether Bind needs the at-risk events.
func (q *Query) UsesRisk() bool {
	return slices.ContainsFunc(q.terms, func(t term) bool { return t.field == fieldIs && slices.Contains(t.words, isAtRisk) })
}

// UsesDrift reports whether the query asks for drifted events.
func (q *Query) UsesDrift() bool {
	return slices.ContainsFunc(q.terms, func(t term) bool { return t.asksFor(fieldIs) && slices.Contains(t.words, isDrifted) })
}

// NamesNights reports whether the query says which nights it is about.
func (q *Query) NamesNights() bool {
	return slices.ContainsFunc(q.terms, func(t term) bool { return t.asksFor(fieldNight) })
}

// badValue is a mistake in one value of a term.
type badValue struct {
	why   string
	field string // the field it belongs to, if another
	fix   string // a value to put in its place
}

func (b *badValue) Error() string { return b.why }

func (t *term) parse(now time.Time) error {
	f, known := findField(t.field)
	values := t.texts()
	switch {
	case !known:
		return t.unknownField()
	case len(values) == 0:
		return &Error{t.typed, "a value must follow the colon", t.with(f.name, f.example)}
	}
	var ranges []model.Range
	for i, v := range values {
		var word string
		var r model.Range
		var err error
		switch t.field {
		case fieldType, fieldStatus, fieldIs:
			word, err = parseWord(f, v)
		case fieldProperty, fieldCluster:
			word = v
			_, err = parseProperty(v)
		case fieldBooking:
			word = v
		case fieldSeq:
			r, err = parseSequences(v)
		case fieldNight:
			r, err = parseNights(v, model.NightOf(now.In(model.Kolkata)))
		case fieldSince, fieldUntil:
			r, err = parsePeriod(t.field, v, now)
		}
		if err != nil {
			return t.mistake(f, i, err)
		}
		if word != "" {
			t.words = append(t.words, word)
		} else {
			ranges = append(ranges, r)
		}
	}
	t.ranges = model.RangesOf(ranges...)
	return nil
}

// mistake words the error of the i-th value, suggesting the term with that value mended.
func (t *term) mistake(f field, i int, err error) *Error {
	bad := &badValue{why: err.Error(), fix: f.example}
	errors.As(err, &bad)
	if number, grouped := t.groupedSequences(); grouped {
		return &Error{t.typed, "a comma means or, so numbers go without one", t.with(f.name, number)}
	}
	if bad.field != "" {
		return &Error{t.typed, bad.why, t.with(bad.field, bad.fix)}
	}
	values := t.texts()
	values[i] = bad.fix
	return &Error{t.typed, bad.why, t.with(f.name, values...)}
}

func (t *term) unknownField() *Error {
	if value := strings.Join(t.texts(), ","); slices.Contains(comparedNames(), t.field) {
		if !comparisonStart().MatchString(t.field + value) {
			value = "=" + value
		}
		return &Error{t.typed, t.field + " takes a comparison, not a colon", t.typed[:strings.IndexByte(t.typed, ':')] + value}
	}
	name, alike := model.Nearest(t.field, fieldNames())
	for _, f := range fields {
		if slices.Contains(f.mistakes, t.field) {
			name, alike = f.name, true
		}
	}
	message := fmt.Sprintf("there is no field %q", t.field)
	if alike {
		return &Error{t.typed, message, t.with(name, t.texts()...)}
	}
	message += " (fields are " + strings.Join(fieldNames(), ", ") + "; anything in quotes is searched as text)"
	text := strings.Join(t.texts(), ",")
	if text == "" {
		text = t.field + ":"
	}
	if t.negated {
		return &Error{t.typed, message, "-" + phrase(text)}
	}
	return &Error{t.typed, message, phrase(text)}
}

// parseWord reads a value of a field that has a fixed list of them.
func parseWord(f field, typed string) (string, error) {
	word := strings.ToLower(typed)
	if f.name == fieldType {
		word = strings.TrimSuffix(word, ".changed")
	}
	if slices.Contains(f.words(), word) {
		return word, nil
	}
	bad := &badValue{why: fmt.Sprintf("%q is not one of %s", typed, strings.Join(f.words(), ", "))}
	bad.fix, _ = model.Nearest(word, f.words())
	for _, name := range []string{fieldType, fieldStatus, fieldIs} {
		if other, _ := findField(name); word != anyStatus && slices.Contains(other.words(), word) {
			bad.field, bad.fix = name, word
		}
	}
	if f.name == fieldStatus && word == "all" {
		bad.fix = anyStatus
	}
	return "", bad
}

// sequenceRange is one sequence or a range. Only two dots may leave an end out.
var sequenceRange = newPattern(`(?i)^(?:(\d+)|(\d*) ?\.\. ?(\d*)|(\d+) ?(?:[-–—]|to) ?(\d+))$`)

func parseSequences(text string) (model.Range, error) {
	var from, to string
	if m := sequenceRange().FindStringSubmatch(strings.TrimSpace(text)); m != nil {
		from, to = m[1]+m[2]+m[4], m[1]+m[3]+m[5]
	}
	end := func(text string, open int64) (int64, bool) {
		if text == "" {
			return open, true
		}
		n, err := strconv.ParseUint(text, 10, 63)
		return int64(n), err == nil
	}
	first, okFirst := end(from, 0)
	last, okLast := end(to, math.MaxInt64)
	switch {
	case !okFirst || !okLast || from+to == "":
		return model.Range{}, fmt.Errorf("%q is not a sequence or a range of them", text)
	case last < first:
		return model.Range{}, &badValue{why: "the range runs backwards", fix: to + ".." + from}
	case last == 0:
		return model.Range{}, &badValue{why: "sequences start at 1", fix: "1"}
	}
	return model.Range{From: max(first, 1), To: last}, nil
}

var groupedRange = newPattern(`^(\d*\.\.)?` + groupedNumber + `(\.\.(` + groupedNumber + `|\d*))?$`)

// groupedSequences recognises a sequence with thousands separators, such as 48,101.
func (t *term) groupedSequences() (ungrouped string, ok bool) {
	return strings.Join(t.texts(), ""), t.field == fieldSeq && groupedRange().MatchString(strings.Join(t.texts(), ","))
}
