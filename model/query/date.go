package query

import (
	"cmp"
	"errors"
	"fmt"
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
	offset    model.Night   // from today, if relative
	weekday   *time.Weekday // alone, or before a date that it must agree with
}

// Years beside a month's name start with 20, so that the price in
// `night:13 Oct 3100` stays a word of its own.
const (
	dayPattern   = `(?P<day>\d{1,2})(?:st|nd|rd|th)?`
	monthPattern = `(?P<month>[a-z]{3,9})`
	yearPattern  = `(?P<year>20\d\d)`
)

var (
	dateForms = []pattern{
		newPattern(`^(?P<year>\d{4})[-/](?P<month>\d{1,2})(?:[-/](?P<day>\d{1,2}))?$`),
		newPattern(`^` + dayPattern + `[- ]?` + monthPattern + `(?:[- ]?` + yearPattern + `)?$`),
		newPattern(`^` + monthPattern + `[- ]?` + dayPattern + `(?:[- ]` + yearPattern + `)?$`),
		newPattern(`^` + monthPattern + `(?:[- ]?` + yearPattern + `)?$`),
	}
	numericDate = newPattern(`^(\d{1,2})[-/.](\d{1,2})(?:[-/.](\d{4}|\d{2}))?$`)
	dayOffsets  = map[string]model.Night{"yesterday": -1, "today": 0, "tonight": 0, "tomorrow": 1}
)

// readDate recognises the form of a date; the calendar has its say later.
func readDate(text string) (date, bool) {
	d := date{typed: text}
	text = strings.ToLower(singleSpaced(text))
	d.offset, d.relative = dayOffsets[text]
	if d.relative {
		return d, true
	}
	first, rest, _ := strings.Cut(text, " ")
	if d.weekday = readWeekday(first); d.weekday != nil {
		text = rest
		if text == "" {
			return d, true
		}
	}
	for _, form := range dateForms {
		m := form().FindStringSubmatch(text)
		if m == nil {
			continue
		}
		d.year, d.month = number(m[form().SubexpIndex("year")]), readMonth(m[form().SubexpIndex("month")])
		if i := form().SubexpIndex("day"); i >= 0 && m[i] != "" {
			d.day = readDay(m[i])
		}
		return d, d.month != 0 && (d.weekday == nil || d.day != 0)
	}
	return d, false
}

// singleSpaced parts a date's words by one space each, and drops its commas.
func singleSpaced(text string) string { return strings.Join(strings.FieldsFunc(text, separates), " ") }

// readDay gives -1 for a typed 0, which must not mean the whole month.
func readDay(digits string) int { return cmp.Or(number(digits), -1) }

func readWeekday(text string) *time.Weekday {
	for day := time.Sunday; day <= time.Saturday; day++ {
		if len(text) >= len("mon") && strings.HasPrefix(strings.ToLower(day.String()), text) {
			return &day
		}
	}
	return nil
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
	if d.month == 0 {
		return model.Span{First: weekdayFrom(anchor, *d.weekday, choice), Count: 1}, nil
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
		d.day, d.weekday = 0, nil
		month, _ := d.nights(today, anchor, choice)
		return best, &badValue{why: fmt.Sprintf("the calendar has no %s", d.typed), fix: month.Last().String()}
	}
	if day := best.First.Time(); d.weekday != nil && day.Weekday() != *d.weekday {
		return best, &badValue{why: fmt.Sprintf("%s is a %s", day.Format("2 Jan 2006"), day.Weekday()), fix: best.First.String()}
	}
	return best, nil
}

// weekdayFrom is the anchor if it is that weekday, and otherwise the next one or, for notAfter, the last.
func weekdayFrom(anchor model.Night, weekday time.Weekday, choice yearChoice) model.Night {
	ahead := model.Night(weekday-anchor.Time().Weekday()+7) % 7
	if choice == notAfter && ahead > 0 {
		ahead -= 7
	}
	return anchor + ahead
}

// in is the date's nights in one year; none if that year lacks the day.
func (d date) in(year int) model.Span {
	month := model.NightOf(time.Date(year, d.month, 1, 0, 0, 0, 0, time.UTC)).Month()
	if d.day == 0 {
		return month
	}
	return month.Intersect(model.Span{First: month.First + model.Night(d.day-1), Count: 1})
}

// floats reports whether the date needs another to say which year or week it is in.
func (d date) floats() bool { return d.year == 0 && !d.relative }

// notADate explains why text was refused, where want says what would do.
func notADate(text, want string) error {
	why := "that is not " + want // whoever reports it has quoted the text
	m := numericDate().FindStringSubmatch(text)
	if m == nil {
		if word, alike := model.Nearest(text, []string{"today", "tomorrow", "yesterday"}); alike {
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
