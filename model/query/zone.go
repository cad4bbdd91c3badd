package query

import (
	"fmt"
	"strings"
	"time"

	"loomwatch/model"
)

// zone is a time zone as typed. The zero zone is the user's own.
type zone struct{ offset, name string }

const (
	offsetPattern = `[+-](?:0\d|1[0-4])(?::?[0-5]\d)?|[+-]\d(?::[0-5]\d)?`
	// Names that can't be resolved are recognised too, so that they are refused
	// and not searched for. Nearly all are capitals that end in T.
	zoneNamePattern = `[A-Z]{1,4}T|WIB|WITA|(?i:z|utc|gmt|ist|[ecmp][sd]t|[ce]es?t|bst|ae[sd]t|nz[sd]t|jst|sgt|gst|hkt|msk|chst|` +
		`(?:africa|america|asia|australia|europe|pacific|etc)/\S+)`
)

// zoneForm reads IST, +0530, UTC+5:30 and +0530 IST from the start of a text.
var zoneForm = newPattern(`^ ?(?:(?i:utc|gmt)?(` + offsetPattern + `)(?: (?:` + zoneNamePattern + `|` + offsetPattern + `))?|` +
	`\(?(` + zoneNamePattern + `)\)?)(?: |$)`)

// cutZone takes a zone off the start of text.
func cutZone(text string) (z zone, rest string, found bool) {
	m := zoneForm().FindStringSubmatch(text)
	if m == nil {
		return zone{}, text, false
	}
	return zone{offset: m[1], name: m[2]}, text[len(m[0]):], true
}

// fixed is the zone if it means the same to everyone, and otherwise nil.
func (z zone) fixed() *time.Location {
	if z.offset != "" {
		return readOffset(z.offset)
	}
	switch strings.ToUpper(z.name) {
	case "Z", "UTC", "GMT", "ETC/UTC":
		return time.UTC
	case "IST", "ASIA/KOLKATA", "ASIA/CALCUTTA":
		return model.Kolkata
	}
	return nil
}

// readOffset reads +5, +05, +0530, +5:30 or +05:30.
func readOffset(text string) *time.Location {
	hours, minutes, _ := strings.Cut(text[1:], ":")
	if len(hours) > 2 {
		hours, minutes = hours[:2], hours[2:]
	}
	seconds := number(hours)*3600 + number(minutes)*60
	if text[0] == '-' {
		seconds = -seconds
	}
	return time.FixedZone(text, seconds)
}

// names reports whether z is what the local zone is called at that Unix time.
func (z zone) names(local *time.Location, unix int64) bool {
	name, _ := time.Unix(unix, 0).In(local).Zone()
	return strings.EqualFold(z.name, name)
}

// unknown refuses a name such as CST, which means different zones in different places.
func (z zone) unknown() error {
	return fmt.Errorf("the zone %s is not UTC, IST or what yours is called on that date, so write its offset, such as -05:00", z.name)
}

// occurrences gives the first and the last Unix time at which a zone's clocks show
// a time, which is given in seconds from their midnight of 1 January 1970.
//
// They differ when clocks go back: New York shows 01:30 twice on 1 November 2026.
// When clocks jump over the time, as Santiago's do over midnight on 6 September 2026,
// From is the moment of the jump and To the second before it.
func occurrences(shown int64, in *time.Location) model.Range {
	offsetAt := func(unix int64) int64 {
		_, offset := time.Unix(unix, 0).In(in).Zone()
		return int64(offset)
	}
	before, after := offsetAt(shown-secondsPerDay), offsetAt(shown+secondsPerDay)
	early, late := shown-before, shown-after
	switch isEarly, isLate := offsetAt(early) == before, offsetAt(late) == after; {
	case isEarly && isLate:
		return model.Range{From: early, To: late}
	case isEarly:
		return model.Range{From: early, To: early}
	case isLate:
		return model.Range{From: late, To: late}
	}
	jump, _ := time.Unix(early, 0).In(in).ZoneBounds()
	return model.Range{From: jump.Unix(), To: jump.Unix() - 1}
}
