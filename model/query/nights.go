package query

import (
	"cmp"
	"math"
	"strings"
	"unicode"

	"loomwatch/model"
)

// The ends of a range of nights that leaves them out.
const (
	earliestNight = math.MinInt32 / 2
	latestNight   = math.MaxInt32 / 2
)

var (
	// rangeMark is what may stand between the ends of a range.
	rangeMark = newPattern(`(?i) ?(?:\.\.|[-–—]) ?| (?:to|till|until|through) `)
	bareDay   = newPattern(`(?i)^` + dayPattern + `(?: ` + yearPattern + `)?$`)
	monthDay  = newPattern(`(?i)^` + monthPattern + ` ?` + dayPattern + `$`)
	// nightSuffix ends "friday night", and a window in an event's summary.
	nightSuffix = newPattern(`(?i) (?:night|\(\d+ nights?\))$`)
)

// readNights recognises a date or a range. An open end has no typed text.
func readNights(text string) (first, last date, err error) {
	text = nightSuffix().ReplaceAllString(singleSpaced(text), "")
	if d, ok := readDate(text); ok {
		return d, d, nil
	}
	// A hyphen may also be part of a date, so each mark is tried in turn.
	for _, at := range rangeMark().FindAllStringIndex(text, -1) {
		if first, last, ok := readEnds(text[:at[0]], text[at[0]:at[1]], text[at[1]:]); ok {
			return first, last, nil
		}
	}
	wrong, to, _ := strings.Cut(text, "..")
	if _, ok := readDate(wrong); ok || wrong == "" {
		wrong = to
	}
	return date{}, date{}, notADate(strings.TrimSpace(wrong), "a date such as 2026-10-13, 13 Oct or today, or a range such as 12-14 Oct")
}

func readEnds(from, mark, to string) (first, last date, ok bool) {
	first, okFirst := readDate(from)
	last, okLast := readDate(to)
	// In 12-15 Oct and Oct 12-15, one month serves both ends. 13-Oct-26 is neither: its 26 is a year.
	if m := bareDay().FindStringSubmatch(from); m != nil && okLast && last.day != 0 {
		first = date{typed: from + mark + to, year: cmp.Or(number(m[2]), last.year), month: last.month, day: readDay(m[1])}
		return first, last, mark != "-" || unicode.IsDigit(rune(to[0]))
	}
	if m := bareDay().FindStringSubmatch(to); m != nil && okFirst && first.day != 0 {
		last = date{typed: from + mark + to, year: cmp.Or(number(m[2]), first.year), month: first.month, day: readDay(m[1])}
		return first, last, mark != "-" || monthDay().MatchString(from)
	}
	mayBeOpen := strings.Contains(mark, "..")
	return first, last, okFirst && okLast || mayBeOpen && (okFirst && to == "" || okLast && from == "")
}

func parseNights(text string, today model.Night) (model.Range, error) {
	first, last, err := readNights(text)
	if err != nil {
		return model.Range{}, err
	}
	// The end that knows its year places the other.
	ends, choice := [2]date{first, last}, notBefore
	lead := 0
	if first.typed == "" || first.floats() && last.typed != "" && !last.floats() {
		lead, choice = 1, notAfter
	}
	if first.month == last.month && last.day != 0 && last.day < first.day {
		choice = nearestYear // 20 Oct..12 Oct is a slip, not most of a year
	}
	spans := [2]model.Span{{First: earliestNight, Count: 1}, {First: latestNight, Count: 1}}
	if spans[lead], err = ends[lead].nights(today, today, nearestYear); err != nil {
		return model.Range{}, err
	}
	if other := 1 - lead; ends[other].typed != "" {
		anchor := [2]model.Night{spans[0].First, spans[1].Last()}[lead]
		if spans[other], err = ends[other].nights(today, anchor, choice); err != nil {
			return model.Range{}, err
		}
	}
	if spans[1].Last() < spans[0].First {
		return model.Range{}, &badValue{why: "the range runs backwards", fix: spans[1].First.String() + ".." + spans[0].Last().String()}
	}
	return model.Range{From: int64(spans[0].First), To: int64(spans[1].Last())}, nil
}
