package query

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"

	"loomwatch/model"
)

// moment is a value of since: or until: as typed: an age, or a date, a time of
// day or both.
type moment struct {
	isAge bool
	age   age
	date  date
	clock []string // submatches of clockForm
}

var clockForm = regexp.MustCompile(`(?i)(?:^|[t ])(\d{1,2}):(\d\d)(?::(\d\d)(?:\.\d+)?)?(z|[+-]\d\d(?::?\d\d)?)?$`)

func readMoment(text string) (m moment, ok bool) {
	m.age, m.isAge = readAge(text)
	if m.isAge {
		return m, true
	}
	m.clock = clockForm.FindStringSubmatch(text)
	if m.clock != nil {
		text = strings.TrimSuffix(text, m.clock[0])
		if text == "" {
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
			return model.Range{}, &badValue{why: "an age needs a unit: s, m, h, d, w, mo or y", fix: text + "h"}
		}
		return model.Range{}, notADate(text, "an age, a date or a time, such as 2h, 13 Oct or 2026-10-01T15:00")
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

// seconds is the whole of a bare date, and otherwise one instant.
func (m moment) seconds(now time.Time) (model.Range, error) {
	instant := func(unix int64) model.Range { return model.Range{From: unix, To: unix} }
	if m.isAge {
		return instant(m.age.before(now)), nil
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
