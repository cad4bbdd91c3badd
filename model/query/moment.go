package query

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"loomwatch/model"
)

// moment is a value of since: or until: as typed: an age, or a date, a time of
// day or both.
type moment struct {
	isAge bool
	age   float64 // seconds; a Duration would overflow at 300 years
	date  date
	clock []string // submatches of clockForm
}

var (
	agePart   = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?([a-z]+) ?`)
	clockForm = regexp.MustCompile(`(?i)(?:^|[t ])(\d{1,2}):(\d\d)(?::(\d\d)(?:\.\d+)?)?(z|[+-]\d\d(?::?\d\d)?)?$`)
	ageUnits  = map[string]float64{
		"s": 1, "sec": 1, "secs": 1, "second": 1, "seconds": 1,
		"m": 60, "min": 60, "mins": 60, "minute": 60, "minutes": 60,
		"h": 3600, "hr": 3600, "hrs": 3600, "hour": 3600, "hours": 3600,
		"d": 86400, "day": 86400, "days": 86400,
		"w": 7 * 86400, "week": 7 * 86400, "weeks": 7 * 86400,
	}
)

func readAge(text string) (seconds float64, ok bool) {
	text = strings.TrimSuffix(strings.ToLower(text), " ago")
	if text == "now" {
		return 0, true
	}
	for {
		m := agePart.FindStringSubmatch(text)
		if m == nil || ageUnits[m[2]] == 0 {
			return 0, false
		}
		n, _ := strconv.ParseFloat(m[1], 64) // too many digits give +Inf, which the caller clamps
		seconds += n * ageUnits[m[2]]
		if text = text[len(m[0]):]; text == "" {
			return seconds, true
		}
	}
}

func readMoment(text string) (m moment, ok bool) {
	if m.age, m.isAge = readAge(text); m.isAge {
		return m, true
	}
	if m.clock = clockForm.FindStringSubmatch(text); m.clock != nil {
		if text = strings.TrimSuffix(text, m.clock[0]); text == "" {
			return m, true
		}
	}
	m.date, ok = readDate(text)
	return m, ok && (m.clock == nil || m.date.relative || m.date.day != 0)
}

// parsePeriod gives the Unix seconds that a since: or until: value admits.
// Zero, an unknown time, is never among them.
func parsePeriod(field, text string, now time.Time) (model.Range, error) {
	m, ok := readMoment(text)
	if !ok {
		if _, isID := parseID(text); isID {
			return model.Range{}, &badValue{why: "an age needs a unit: s, m, h, d or w", fix: text + "h"}
		}
		return model.Range{}, notADate(text, "an age, a date or a time, such as 2h, 13 Oct or 2026-10-01T15:00")
	}
	r, err := m.seconds(now)
	if field == fieldSince {
		return model.Range{From: max(r.From, 1), To: math.MaxUint32}, err
	}
	return model.Range{From: 1, To: min(r.To, math.MaxUint32)}, err
}

// seconds is the whole of a bare date, and otherwise one instant.
func (m moment) seconds(now time.Time) (model.Range, error) {
	instant := func(unix int64) model.Range { return model.Range{From: unix, To: unix} }
	if m.isAge {
		return instant(now.Unix() - int64(min(m.age, math.MaxUint32))), nil
	}
	zone := now.Location()
	if m.clock != nil && m.clock[4] != "" {
		zone = readOffset(m.clock[4])
	}
	at := func(n model.Night, hour, minute, second int) int64 {
		year, month, day := n.Time().Date()
		return time.Date(year, month, day, hour, minute, second, 0, zone).Unix()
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
		return model.Range{From: at(days.First, 0, 0, 0), To: at(days.End(), 0, 0, 0) - 1}, nil
	}
	hour, minute, second := number(m.clock[1]), number(m.clock[2]), number(m.clock[3])
	if hour > 23 || minute > 59 || second > 59 {
		return model.Range{}, fmt.Errorf("%s is not a time of day", strings.TrimLeft(m.clock[0], "Tt "))
	}
	if m.date.typed == "" && at(today, hour, minute, second) > now.Unix() {
		days.First--
	}
	return instant(at(days.First, hour, minute, second)), nil
}

// readOffset reads Z, +05, +0530 or +05:30.
func readOffset(text string) *time.Location {
	if len(text) == 1 {
		return time.UTC
	}
	seconds := number(text[1:3])*3600 + number(strings.TrimPrefix(text[3:], ":"))*60
	if text[0] == '-' {
		seconds = -seconds
	}
	return time.FixedZone(text, seconds)
}
