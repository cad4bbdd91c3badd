package sim

import (
	"math"
	"time"
)

const (
	oneDay = 24 * time.Hour
	// Kolkata has no daylight saving, so a fixed offset spares us tzdata.
	kolkataOffset = 5*time.Hour + 30*time.Minute
)

// instant is a Unix time in nanoseconds: a time.Time without the pointer,
// which keeps the garbage collector out of the ledger.
type instant int64

const never instant = math.MaxInt64

func instantOf(t time.Time) instant { return instant(t.UnixNano()) }

// add saturates at never.
func (t instant) add(d time.Duration) instant {
	if d > 0 && t > never-instant(d) {
		return never
	}
	return t + instant(d)
}

// date is the calendar date in Kolkata.
func (t instant) date() date { return date(t.add(kolkataOffset) / instant(oneDay)) }

// appendTo writes ISO 8601 in Kolkata time. Every row served needs one, and
// time.AppendFormat would cost more than copying the row's envelope.
func (t instant) appendTo(b []byte) []byte {
	s := int(t.add(kolkataOffset) % instant(oneDay) / instant(time.Second))
	b = append(t.date().appendTo(b), 'T')
	b = append(appendTwoDigits(b, s/3600), ':')
	b = append(appendTwoDigits(b, s/60%60), ':')
	return append(appendTwoDigits(b, s%60), "+05:30"...)
}

// date counts days from 1970-01-01.
type date int32

func (d date) midnight() time.Time { return time.Unix(int64(d)*86400, 0).UTC() }

func (d date) monthEnd() date {
	t := d.midnight()
	return d + date(t.AddDate(0, 1, -t.Day()).Sub(t)/oneDay)
}

// weekend is true of the nights that cost more: Friday and Saturday.
func (d date) weekend() bool {
	day := d.midnight().Weekday()
	return day == time.Friday || day == time.Saturday
}

func (d date) appendTo(b []byte) []byte {
	year, month, day := d.midnight().Date()
	b = append(appendTwoDigits(appendTwoDigits(b, year/100), year%100), '-')
	b = append(appendTwoDigits(b, int(month)), '-')
	return appendTwoDigits(b, day)
}

func appendTwoDigits(b []byte, n int) []byte {
	return append(b, byte('0'+n/10), byte('0'+n%10))
}

// window is a run of nights, both ends included.
type window struct{ from, to date }

func (w window) covers(o window) bool { return w.from <= o.from && o.to <= w.to }

func (w window) touches(o window) bool { return w.from <= o.to+1 && o.from <= w.to+1 }

func (w window) nights() int { return int(w.to-w.from) + 1 }
