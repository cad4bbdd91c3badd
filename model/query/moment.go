package query

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"loomwatch/model"
)

// moment is a value of since: or until: as typed: an age, or a date, a time of
// day or both, in some zone.
type moment struct {
	isAge bool
	age   age
	date  date
	clock *clock
	zone  zone
}

// clock is a time of day as typed. It may not exist.
type clock struct {
	typed                string
	hour, minute, second int
	half                 string // "a" or "p" on a 12-hour clock
}

var (
	isoT = newPattern(`(?i)(\d)t(\d)`)
	// hoursRange is 10:00-11:00, which would pass for a time with an offset.
	hoursRange = newPattern(`(?i)(?:^| )\d\d?(?::\d\d|(?:[:.]\d\d)? ?[ap]m)-\d\d?(?::\d\d)?$`)
	clockForms = []pattern{
		newPattern(`(?i)(?:^| )(?:at )?(\d{1,2})(?:[:.](\d\d)(?::(\d\d))?)? ?([ap])\.?m\b\.?`),
		newPattern(`(?i)(?:^| )(?:at )?(\d{1,2}):(\d\d)(?::(\d\d)(?:\.\d+)?)?()`),
	}
)

func readMoment(text string) (m moment, ok bool) {
	if hoursRange().MatchString(text) {
		return m, false
	}
	text = isoT().ReplaceAllString(singleSpaced(text), "$1 $2")
	m.age, m.isAge = readAge(text)
	if m.isAge {
		return m, true
	}
	var before, after string
	before, m.clock, after = cutClock(text)
	if m.clock == nil {
		// The last word may be a zone.
		last := max(strings.LastIndexByte(text, ' '), 0)
		before, after = text[:last], text[last:]
	}
	if (m.clock == nil || after == "" || after[0] == ' ') && m.readDate(before+after) {
		return m, true
	}
	m.zone, after, ok = cutZone(after)
	// After a bare date, -10 is more likely a word to leave out.
	ok = ok && (m.clock != nil || m.zone.name != "") && m.readDate(before+" "+after)
	return m, ok
}

// readDate takes what is left beside the clock and the zone.
func (m *moment) readDate(text string) (ok bool) {
	m.date, ok = readDate(strings.TrimSpace(text))
	if m.clock == nil {
		return ok
	}
	wholeMonth := m.date.month != 0 && m.date.day == 0
	return m.date.typed == "" || ok && !wholeMonth
}

func cutClock(text string) (before string, c *clock, after string) {
	for _, form := range clockForms {
		if m := form().FindStringSubmatch(text); m != nil {
			at := form().FindStringIndex(text)
			c = &clock{strings.TrimSpace(m[0]), number(m[1]), number(m[2]), number(m[3]), strings.ToLower(m[4])}
			return text[:at[0]], c, text[at[1]:]
		}
	}
	return text, nil, ""
}

// sinceMidnight is the time in seconds, as a clock shows it.
func (c clock) sinceMidnight() (int64, error) {
	hour := c.hour
	switch {
	case hour > 23 || c.minute > 59 || c.second > 59 || c.half == "a" && hour > 12 || c.half == "p" && hour == 0:
		return 0, fmt.Errorf("%s is not a time of day", c.typed)
	case c.half == "a":
		hour %= 12
	case c.half == "p":
		hour = hour%12 + 12
	}
	return int64(hour*3600 + c.minute*60 + c.second), nil
}

// parsePeriod gives the Unix seconds that a since: or until: value admits.
// Zero, an unknown time, is never among them.
func parsePeriod(field, text string, now time.Time) (model.Range, error) {
	m, ok := readMoment(text)
	if !ok {
		if _, isID := parseID(text); isID {
			return model.Range{}, &badValue{why: "an age needs a unit: s, m, h, d, w, mo or y", fix: text + "h"}
		}
		return model.Range{}, notADate(text, "an age, a date or a time, such as 2h, 13 Oct, 5:30 pm or 2026-10-01T15:00")
	}
	if err := m.age.check(text); err != nil {
		return model.Range{}, err
	}
	r, err := m.seconds(now)
	if field == fieldSince {
		return model.Range{From: max(r.From, 1), To: math.MaxUint32}, err
	}
	return model.Range{From: 1, To: min(r.To, math.MaxUint32)}, err
}

// seconds is the whole of a bare date, and otherwise one instant, or the two that a
// repeated hour has.
func (m moment) seconds(now time.Time) (model.Range, error) {
	if m.isAge {
		then := m.age.before(now)
		return model.Range{From: then, To: then}, nil
	}
	local := now.Location()
	r, err := m.secondsIn(local, now)
	// The user's own zone goes first, since loomwatch prints its name: in Dublin, IST is Irish.
	namesFirst, namesLast := m.zone.names(local, r.From), m.zone.names(local, r.To)
	switch {
	case m.zone == zone{}:
		return r, err
	case err == nil && m.clock != nil && namesFirst != namesLast && r.From < r.To:
		// The name tells the two passes of a repeated hour apart.
		if namesFirst {
			return model.Range{From: r.From, To: r.From}, nil
		}
		return model.Range{From: r.To, To: r.To}, nil
	case err == nil && namesFirst && namesLast:
		return r, nil
	case m.zone.fixed() != nil:
		return m.secondsIn(m.zone.fixed(), now)
	}
	return r, cmp.Or(err, m.zone.unknown())
}

func (m moment) secondsIn(zone *time.Location, now time.Time) (model.Range, error) {
	at := func(day model.Night, sinceMidnight int64) model.Range {
		return occurrences(int64(day)*secondsPerDay+sinceMidnight, zone)
	}
	today := model.NightOf(now.In(zone))
	days := model.Span{First: today, Count: 1}
	if m.date.typed != "" {
		var err error
		if days, err = m.date.nights(today, today, notAfter); err != nil {
			return model.Range{}, err
		}
	}
	if m.clock == nil {
		return model.Range{From: at(days.First, 0).From, To: at(days.End(), 0).From - 1}, nil
	}
	shown, err := m.clock.sinceMidnight()
	if m.date.typed == "" && at(today, shown).From > now.Unix() {
		days.First--
	}
	return at(days.First, shown), err
}
