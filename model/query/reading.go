package query

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"loomwatch/model"
)

// WhyEmpty gives the sentences to show with an empty result: the Notes, and then
// how the query was read. They quote text that the caller must make safe to show.
func (f *Filter) WhyEmpty() []string { return slices.Concat(f.Notes(), f.query.reading()) }

// reading spells out what the user left unsaid: dates with their years and zone,
// and which words were taken as text.
func (q *Query) reading() []string {
	var lines []string
	for _, t := range q.terms {
		if t.field == idMark {
			lines = append(lines, readAs(t.typed, t.negated, "the id of a booking or a property"))
		}
		if takesDates(t.field) {
			lines = append(lines, readAs(t.typed, t.negated, t.spelledOut(q.now.Location())))
		}
	}
	for _, c := range q.conditions {
		if c.meaning != "" {
			lines = append(lines, c.meaning)
		}
	}
	var words, hints []string
	for _, c := range q.text {
		if c.meaning != "" {
			lines = append(lines, readAs(c.typed, c.negated, c.meaning))
			continue
		}
		words = append(words, c.spelledOut())
		if hint := fieldHint(c.typed); hint != "" && !slices.Contains(hints, hint) {
			hints = append(hints, hint)
		}
	}
	if len(words) > 0 {
		lines = append(lines, "Searched as text in the envelope: "+strings.Join(words, " and ")+".")
	}
	return append(lines, hints...)
}

func readAs(typed string, negated bool, meaning string) string {
	if negated {
		meaning = "all but " + meaning
	}
	return typed + " was read as " + meaning + "."
}

func (t term) spelledOut(zone *time.Location) string {
	instant := func(unix int64) string { return time.Unix(unix, 0).In(zone).Format("2 Jan 2006 15:04:05 MST") }
	switch {
	case len(t.ranges) == 0:
		return "a time outside the years 1970 to 2106"
	case t.field == fieldSince:
		return instant(t.ranges[0].From) + " or later"
	case t.field == fieldUntil:
		return instant(t.ranges.Max()) + " or earlier"
	}
	spans := make([]string, len(t.ranges))
	for i, r := range t.ranges {
		spans[i] = spellNights(r)
	}
	return strings.Join(spans, " or ")
}

func spellNights(r model.Range) string {
	night := func(n int64) string { return model.Night(n).Time().Format("Mon 2 Jan 2006") }
	switch {
	case r.From == earliestNight && r.To == latestNight:
		return "any night"
	case r.From == earliestNight:
		return night(r.To) + " or earlier"
	case r.To == latestNight:
		return night(r.From) + " or later"
	case r.From == r.To:
		return night(r.From)
	}
	return night(r.From) + " to " + night(r.To)
}

func (c clause) spelledOut() string {
	quoted := make([]string, len(c.words))
	for i, word := range c.words {
		quoted[i] = phrase(word)
	}
	if c.negated {
		return "not " + strings.Join(quoted, " nor ")
	}
	return strings.Join(quoted, " or ")
}

// fieldHint names the term for a word that no envelope spells so.
func fieldHint(typed string) string {
	word := strings.ToLower(typed)
	for _, name := range []string{fieldStatus, fieldIs} {
		if f, _ := findField(name); word != anyStatus && slices.Contains(f.words(), word) {
			return fmt.Sprintf("For the events that are %s, write %s.", word, spell(name, word))
		}
	}
	if _, isShortName := shortNames[word]; isShortName {
		return fmt.Sprintf("For a night's value, compare it: %s=1.", word)
	}
	if _, isMoment := readMoment(typed); isMoment {
		return "A date or a time needs its field: night:, since: or until:."
	}
	return ""
}
