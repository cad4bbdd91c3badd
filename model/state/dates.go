package state

import (
	"regexp"
	"time"

	"loomwatch/model"
)

var (
	timeLayouts = []string{
		time.RFC3339, "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z07", "2006-01-02 15:04:05 -0700 MST", "2006-01-02 15:04:05 -0700",
		"2006-01-02T15:04:05Z0700", "2006-01-02 15:04:05 UTC", time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04",
		"2006-1-2", "2006/1/2", "2006/1/2 15:04:05", "2006.1.2", "20060102",
		"2 Jan 2006", "2-Jan-2006", "2-Jan-06", "2 January 2006", "Jan 2, 2006", "January 2, 2006", "Mon 2 Jan 2006", "Mon, 2 Jan 2006",
	}
	// shortDate has the day and the month in digits, in an order that it does not tell.
	shortDate = regexp.MustCompile(`^(\d{1,2})[/.-](\d{1,2})(?:[/.-](\d{4}|\d\d))?(?: 0?0:00(?::00)?| 12:00(?::00)? AM)?$`)
	unixTime  = regexp.MustCompile(`^\d{10}(000)?$`)
)

func (c *column) findDateOrder() Truth {
	var dayFirst, monthFirst bool
	for row := range c.table.Len() {
		if m := shortDate.FindSubmatch(c.cell(row)); m != nil {
			dayFirst = dayFirst || model.Value(m[1]).Int() > 12
			monthFirst = monthFirst || model.Value(m[2]).Int() > 12
		}
	}
	if dayFirst == monthFirst {
		return Unknown
	}
	return Known(dayFirst)
}

// time reads a date or an instant. One with no zone comes back as UTC.
func (c *column) time(row int) (t time.Time, ok bool, err error) {
	text := string(c.cell(row))
	if m := shortDate.FindStringSubmatch(text); m != nil {
		return c.shortDate(row, m[1], m[2], m[3])
	}
	if unixTime.MatchString(text) {
		return time.Unix(model.Value(text[:10]).Int(), 0).UTC(), true, nil
	}
	for _, layout := range timeLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t, true, nil
		}
	}
	return t, false, nil
}

func (c *column) shortDate(row int, day, month, year string) (time.Time, bool, error) {
	switch order := c.dayFirst(); {
	case order == Unknown && day != month:
		return time.Time{}, false, c.fault(row, "which is ambiguous: it may start with the day or with the month. Save dates as YYYY-MM-DD")
	case year == "":
		return time.Time{}, false, c.fault(row, "which has no year. Save dates as YYYY-MM-DD")
	case order == No:
		day, month = month, day
	}
	t, err := time.Parse("2 1 2006", day+" "+month+" "+("20" + year)[len(year)-2:])
	return t, err == nil, nil
}

// dateOf is the date that an instant stands for: the one that begins with it in India,
// in UTC or in its own zone. Databases hand a date kept as an instant back in any of them.
func dateOf(t time.Time) (model.Night, bool) {
	for _, zone := range []*time.Location{model.Kolkata, time.UTC, t.Location()} {
		if hour, minute, second := t.In(zone).Clock(); hour+minute+second == 0 {
			return model.NightOf(t.In(zone)), true
		}
	}
	// Any other time must fall on one date wherever it may have been meant.
	date := model.NightOf(t)
	return date, date == model.NightOf(t.In(model.Kolkata)) && date == model.NightOf(t.UTC())
}

// night reads a cell that is a key.
func (c *column) night(row int) (model.Night, error) {
	if night, ok := model.ParseNight(string(c.cell(row))); ok {
		return night, nil
	}
	t, ok, err := c.time(row)
	night, certain := dateOf(t)
	switch {
	case err != nil:
		return 0, err
	case !ok:
		return 0, c.fault(row, "which is not a date. Save dates as YYYY-MM-DD")
	case !certain:
		return 0, c.fault(row, "whose date depends on the time zone. Select it as a date")
	}
	return night, nil
}

// holdsTime compares a cell with text that may be a date or an instant.
func (c *column) holdsTime(row int, text string) (bool, error) {
	date, isDate := model.ParseNight(text)
	instant := model.ParseStamp(text)
	if !isDate && instant == 0 {
		return false, nil
	}
	t, ok, err := c.time(row)
	if !ok {
		return false, err
	}
	if !isDate {
		// A time that was kept with no zone may be India's.
		asIndian := time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, model.Kolkata)
		return model.StampOf(t) == instant || t.Location() == time.UTC && model.StampOf(asIndian) == instant, nil
	}
	found, certain := dateOf(t)
	if found != date && !certain && model.NightOf(t.In(model.Kolkata)) == date {
		return false, c.fault(row, "whose date depends on the time zone. Select it as a date")
	}
	return found == date, nil
}
