package query

import "slices"

// gather extends a term over the following words that belong to its value, as
// in `type: rates, booking` and `night:13 Oct`. It takes the longest run that reads.
func gather(words []token) (t token, used int) {
	// The most words that a date or a range can take before it reads again.
	const lookahead = 6
	t, used = words[0], 1
	if t.field == "" {
		return t, used
	}
	longer := t
	for n := 1; n < len(words) && n < used+lookahead && words[n].field == ""; n++ {
		next := words[n]
		dangling := longer.last().text == "" && !longer.last().quoted
		takesZone := !dangling && (t.field == fieldSince || t.field == fieldUntil)
		if next.negated && (!takesZone || !next.isOffset()) {
			break
		}
		if !dangling && (!spansWords(t.field) || longer.last().quoted || next.values[0].quoted) {
			break
		}
		longer = longer.followedBy(next)
		if joined := longer.withDatesJoined(); dangling && used == n || joined.reads() {
			t, used = joined, n+1
		}
	}
	return t, used
}

// spansWords reports whether a value of the field may have spaces without quotes.
func spansWords(field string) bool { return takesDates(field) || field == fieldSeq }

// isOffset reports whether what seems a negated word may be a zone, such as -0500.
func (t token) isOffset() bool {
	z, _, _ := cutZone("-" + t.values[0].text)
	return z.offset != ""
}

func (t token) followedBy(next token) token {
	n := len(t.values) - 1
	joint := next.values[0]
	if next.negated {
		joint.text = "-" + joint.text
	}
	if before := t.values[n]; before.text != "" {
		joint = value{text: before.text + " " + joint.text, start: before.start, spaced: before.spaced}
	} else {
		joint.spaced = true
	}
	t.values, t.end = slices.Concat(t.values[:n], []value{joint}, next.values[1:]), next.end
	return t
}

// withDatesJoined takes a comma for punctuation where both sides make
// one date, as in "Tue, Oct 13, 2026, 5:30 pm".
func (t token) withDatesJoined() token {
	if !takesDates(t.field) {
		return t
	}
	joined := []value{t.values[0]}
	for _, v := range t.values[1:] {
		before := &joined[len(joined)-1]
		if both := before.text + " " + v.text; !v.quoted && !before.quoted && isOneDate(t.field, both, v.spaced) {
			before.text = both
		} else {
			joined = append(joined, v)
		}
	}
	t.values = joined
	return t
}

// isOneDate leaves night:fri,13 Oct as two nights, and never adds up two ages.
func isOneDate(field, text string, spaced bool) bool {
	if field == fieldNight {
		return spaced && hasForm(field, text)
	}
	m, ok := readMoment(text)
	return ok && !m.isAge
}

func (t token) reads() bool {
	return !slices.ContainsFunc(t.texts(), func(text string) bool { return !hasForm(t.field, text) })
}

// hasForm reports whether text is written like a value of a field that spans words.
// It may still name a day that does not exist.
func hasForm(field, text string) bool {
	switch field {
	case fieldSeq:
		return sequenceRange().MatchString(text)
	case fieldNight:
		_, _, err := readNights(text)
		return err == nil
	}
	_, ok := readMoment(text)
	return ok
}
