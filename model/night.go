package model

import (
	"math"
	"time"
)

const secondsPerDay = 24 * 60 * 60

// MaxNights is the longest window or stay that is understood. Longer ones are
// kept and marked odd.
const MaxNights = 1000

// Kolkata is the zone Doorloom writes times in and nights pass in. India has no
// daylight saving, so a fixed offset needs no zone database.
var Kolkata = time.FixedZone("IST", 5*3600+1800)

// Night is a calendar date, counted in days from 1970-01-01. It never moves
// with a time zone.
type Night int32

// NightOf is the date that t shows in its own zone.
func NightOf(t time.Time) Night {
	y, m, d := t.Date()
	return Night(time.Date(y, m, d, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay)
}

// Tonight is the first night that has not passed. A night lasts until noon of
// the next day in India, when its guests have left.
func Tonight(now time.Time) Night { return NightOf(now.Add(-12 * time.Hour).In(Kolkata)) }

// ParseNight reads a Y-m-d date.
func ParseNight(s string) (Night, bool) {
	// The RFC 3339 layout has a fast path that a bare date lacks.
	t, err := time.Parse(time.RFC3339, s+"T00:00:00Z")
	return Night(t.Unix() / secondsPerDay), err == nil
}

// Time is midnight UTC on that date, for formatting and date arithmetic.
func (n Night) Time() time.Time { return time.Unix(int64(n)*secondsPerDay, 0).UTC() }

func (n Night) String() string { return n.Time().Format(time.DateOnly) }

// Month is every night of n's calendar month.
func (n Night) Month() Span {
	t := n.Time()
	first := t.AddDate(0, 0, 1-t.Day())
	return Span{NightOf(first), int(NightOf(first.AddDate(0, 1, 0)) - NightOf(first))}
}

// Span is a run of nights. The zero Span is empty.
type Span struct {
	First Night
	Count int
}

// Between is the span from first to last, both included.
func Between(first, last Night) Span {
	if last < first {
		return Span{}
	}
	return Span{first, int(last-first) + 1}
}

// Last is the last night of the span.
func (s Span) Last() Night { return s.End() - 1 }

// End is the morning after the last night: a stay's check_out.
func (s Span) End() Night { return s.First + Night(s.Count) }

// Contains reports whether n is one of the span's nights.
func (s Span) Contains(n Night) bool { return n >= s.First && n < s.End() }

// Intersect is the nights that both spans hold.
func (s Span) Intersect(o Span) Span { return Between(max(s.First, o.First), min(s.Last(), o.Last())) }

// Overlaps reports whether the spans share a night.
func (s Span) Overlaps(o Span) bool { return max(s.First, o.First) < min(s.End(), o.End()) }

// PassesAt is when the last night passes.
func (s Span) PassesAt() Stamp {
	y, m, d := s.End().Time().Date()
	return StampOf(time.Date(y, m, d, 12, 0, 0, 0, Kolkata))
}

// AsRange lets sets of nights reuse the arithmetic of Ranges.
func (s Span) AsRange() Range { return Range{int64(s.First), int64(s.Last())} }

// Stamp is an instant in Unix seconds. Zero means unknown.
type Stamp uint32

// StampOf converts t, giving zero outside 1970–2106.
func StampOf(t time.Time) Stamp {
	if s := t.Unix(); s > 0 && s <= math.MaxUint32 {
		return Stamp(s)
	}
	return 0
}

// ParseStamp reads an ISO-8601 time with an offset, giving zero for anything else.
func ParseStamp(s string) Stamp {
	// Naming the usual zone saves making one for each time.
	t, err := time.ParseInLocation(time.RFC3339, s, Kolkata)
	if err != nil {
		return 0
	}
	return StampOf(t)
}

// Time converts the stamp; an unknown one gives the zero time.
func (s Stamp) Time() time.Time {
	if s == 0 {
		return time.Time{}
	}
	return time.Unix(int64(s), 0)
}

// Until is the time from s to later. It is zero if either is unknown, and never
// negative, since Doorloom's clock may run ahead of ours.
func (s Stamp) Until(later Stamp) time.Duration {
	if s == 0 || later < s {
		return 0
	}
	return time.Duration(later-s) * time.Second
}

// Earlier is the earlier of two stamps, ignoring an unknown one.
func Earlier(a, b Stamp) Stamp {
	if a == 0 || b != 0 && b < a {
		return b
	}
	return a
}
