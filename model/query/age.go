package query

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// age is a length of time as typed.
type age struct {
	months  float64 // of the calendar
	seconds float64 // a Duration would overflow at 300 years
	// capitalM is a bare M, which is minutes to some and months to others.
	capitalM bool
}

const (
	secondsPerDay = 24 * 60 * 60
	usualMonth    = 30 * secondsPerDay
	mostMonths    = 12 * 200 // further back than any Stamp
	mostSeconds   = math.MaxUint32
)

var (
	agePart  = newPattern(`^(\d+(?:\.\d+)?) ?([A-Za-z]+) ?`)
	agoWord  = newPattern(`(?i) ago$`)
	bareM    = newPattern(`(\d ?)M\b|(\d ?)M(\d)`)
	ageUnits = unitsByName(map[string]age{
		"s sec secs second seconds": {seconds: 1},
		"m min mins minute minutes": {seconds: 60},
		"h hr hrs hour hours":       {seconds: 3600},
		"d day days":                {seconds: secondsPerDay},
		"w week weeks":              {seconds: 7 * secondsPerDay},
		"mo month months":           {months: 1},
		"y yr yrs year years":       {months: 12},
	})
)

func unitsByName(units map[string]age) map[string]age {
	byName := map[string]age{}
	for names, unit := range units {
		for name := range strings.FieldsSeq(names) {
			byName[name] = unit
		}
	}
	return byName
}

func readAge(text string) (sum age, ok bool) {
	text = agoWord().ReplaceAllString(text, "")
	if strings.EqualFold(text, "now") {
		return age{}, true
	}
	for {
		part := agePart().FindStringSubmatch(text)
		if part == nil {
			return age{}, false
		}
		unit, known := ageUnits[strings.ToLower(part[2])]
		if !known {
			return age{}, false
		}
		n, _ := strconv.ParseFloat(part[1], 64) // too many digits give +Inf
		n = min(n, mostSeconds)
		sum.months += n * unit.months
		sum.seconds += n * unit.seconds
		sum.capitalM = sum.capitalM || part[2] == "M"
		text = text[len(part[0]):]
		if text == "" {
			return sum, true
		}
	}
}

// check refuses an age that can be read in two ways.
func (a age) check(typed string) error {
	if !a.capitalM {
		return nil
	}
	return &badValue{why: "M is ambiguous: write mo for months, or m for minutes", fix: bareM().ReplaceAllString(typed, "${1}${2}mo${3}")}
}

// before is the Unix time that long before now.
func (a age) before(now time.Time) int64 {
	months, fraction := math.Modf(min(a.months, mostMonths))
	return now.AddDate(0, -int(months), 0).Unix() - int64(min(a.seconds+fraction*usualMonth, mostSeconds))
}

// Duration reads a length of time for a command's flag: an age such as 90s or 3d,
// or whatever Go reads as a duration. A month is 30 days here.
func Duration(text string) (time.Duration, error) {
	if d, err := time.ParseDuration(text); err == nil {
		return d, nil
	}
	a, ok := readAge(text)
	if !ok {
		return 0, errors.New("give a number and its unit, such as 90s, 15m, 2h or 3d")
	}
	if err := a.check(text); err != nil {
		return 0, err
	}
	seconds := a.seconds + a.months*usualMonth
	if seconds >= mostSeconds {
		return 0, fmt.Errorf("%s is too long", text)
	}
	return time.Duration(seconds * float64(time.Second)), nil
}
