package query

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"loomwatch/model"
)

// date is a day or a month as typed. It may lack a year, and may not exist.
type date struct {
	typed     string
	year, day int // 0 when left out
	month     time.Month
	relative  bool
	offset    model.Night // from today, if relative
}

// Years beside a month's name start with 20, so that the price in
// `night:13 Oct 3100` stays a word of its own.
const (
	dayPattern   = `(?P<day>\d{1,2})(?:st|nd|rd|th)?`
	monthPattern = `(?P<month>[a-z]{3,9})`
	yearPattern  = `(?P<year>20\d\d)`
)

var (
	dateForms = []*regexp.Regexp{
		regexp.MustCompile(`^(?P<year>\d{4})[-/](?P<month>\d{1,2})(?:[-/](?P<day>\d{1,2}))?$`),
		regexp.MustCompile(`^` + dayPattern + `[- ]?` + monthPattern + `(?:,?[- ]?` + yearPattern + `)?$`),
		regexp.MustCompile(`^` + monthPattern + `[- ]?` + dayPattern + `(?:,?[- ]` + yearPattern + `)?$`),
		regexp.MustCompile(`^` + monthPattern + `(?:[- ]?` + yearPattern + `)?$`),
	}
	bareDay     = regexp.MustCompile(`^` + dayPattern + `$`)
	numericDate = regexp.MustCompile(`^(\d{1,2})[-/.](\d{1,2})(?:[-/.](\d{4}|\d{2}))?$`)
	dayOffsets  = map[string]model.Night{"yesterday": -1, "today": 0, "tonight": 0, "tomorrow": 1}
)

// readDate recognises the form of a date; the calendar has its say later.
func readDate(text string) (date, bool) {
	d := date{typed: text}
	text = strings.ToLower(text)
	d.offset, d.relative = dayOffsets[text]
	if d.relative {
		return d, true
	}
	for _, form := range dateForms {
		m := form.FindStringSubmatch(text)
		if m == nil {
			continue
		}
		d.year, d.month = number(m[form.SubexpIndex("year")]), readMonth(m[form.SubexpIndex("month")])
		if i := form.SubexpIndex("day"); i >= 0 && m[i] != "" {
			d.day = cmp.Or(number(m[i]), -1) // a typed 0 must not mean the whole month
		}
		return d, d.month != 0
	}
	return d, false
}

// number reads digits that a pattern has already checked, or gives 0.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func readMonth(text string) time.Month {
	for m := time.January; m <= time.December; m++ {
		if number(text) == int(m) || strings.HasPrefix(strings.ToLower(m.String()), text) {
			return m
		}
	}
	return 0
}

// yearChoice says which year a date without one is in.
type yearChoice int

const (
	nearestYear yearChoice = iota
	notAfter
	notBefore
)

// nights places the date in the calendar, choosing a missing year by its
// distance from anchor.
func (d date) nights(today, anchor model.Night, choice yearChoice) (model.Span, error) {
	if d.relative {
		return model.Span{First: today + d.offset, Count: 1}, nil
	}
	best := d.in(d.year)
	if d.year == 0 {
		const leapYearGap = 8
		best = model.Span{}
		distance := func(s model.Span) model.Night { return max(s.First-anchor, anchor-s.Last()) }
		for year := anchor.Time().Year() - leapYearGap; year <= anchor.Time().Year()+leapYearGap; year++ {
			s := d.in(year)
			if s.Count == 0 || choice == notAfter && s.First > anchor || choice == notBefore && s.Last() < anchor {
				continue
			}
			if best.Count == 0 || distance(s) <= distance(best) {
				best = s
			}
		}
	}
	if best.Count == 0 {
		d.day = 0
		month, _ := d.nights(today, anchor, choice)
		return best, &badValue{why: fmt.Sprintf("the calendar has no %s", d.typed), fix: month.Last().String()}
	}
	return best, nil
}

// in is the date's nights in one year; none if that year lacks the day.
func (d date) in(year int) model.Span {
	month := model.NightOf(time.Date(year, d.month, 1, 0, 0, 0, 0, time.UTC)).Month()
	if d.day == 0 {
		return month
	}
	return month.Intersect(model.Span{First: month.First + model.Night(d.day-1), Count: 1})
}

// readNights recognises a date or a range. An open end has no typed text.
func readNights(text string) (first, last date, err error) {
	from, to := cutRange(text)
	first, okFirst := readDate(from)
	last, okLast := readDate(to)
	// In 12..15 Oct and Oct 12..15, one month serves both ends.
	if m := bareDay.FindStringSubmatch(from); m != nil && okLast && last.day != 0 {
		first, okFirst = date{typed: text, year: last.year, month: last.month, day: cmp.Or(number(m[1]), -1)}, true
	} else if m := bareDay.FindStringSubmatch(to); m != nil && okFirst && first.day != 0 {
		last, okLast = date{typed: text, year: first.year, month: first.month, day: cmp.Or(number(m[1]), -1)}, true
	}
	switch {
	case !okFirst && (from != "" || to == ""):
		err = notADate(from, "a date such as 2026-10-13, 13 Oct or today")
	case !okLast && to != "":
		err = notADate(to, "a date such as 2026-10-13, 13 Oct or today")
	}
	return first, last, err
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
	spans := [2]model.Span{{First: math.MinInt32 / 2, Count: 1}, {First: math.MaxInt32 / 2, Count: 1}}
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

func (d date) floats() bool { return d.year == 0 && !d.relative }

// notADate explains why text was refused, where want says what would do.
func notADate(text, want string) error {
	why := fmt.Sprintf("%q is not %s", text, want)
	m := numericDate.FindStringSubmatch(text)
	if m == nil {
		if word, alike := nearest(text, []string{"today", "tomorrow", "yesterday"}); alike {
			return &badValue{why: why, fix: word}
		}
		return errors.New(why)
	}
	year := ""
	if m[3] != "" {
		year = " 20" + m[3][len(m[3])-2:]
	}
	var readings []string
	for _, order := range [][2]int{{1, 2}, {2, 1}} {
		if day, month := number(m[order[0]]), readMonth(m[order[1]]); month != 0 && day >= 1 && day <= 31 {
			readings = append(readings, fmt.Sprintf("%d %.3s%s", day, month, year))
		}
	}
	switch {
	case len(readings) == 0:
		return errors.New(why)
	case len(readings) == 2 && readings[0] != readings[1]:
		why = fmt.Sprintf("%s is ambiguous: it may be %s or %s", text, readings[0], readings[1])
	default:
		why = "a date that starts with two numbers can be ambiguous, so name the month"
	}
	return &badValue{why: why, fix: readings[0]}
}

// looksLikeDate reports whether text has the form of a value of a dated field.
func looksLikeDate(field, text string) bool {
	if field == fieldNight {
		_, _, err := readNights(text)
		return err == nil
	}
	_, ok := readMoment(text)
	return ok
}
