package cli

import (
	"errors"
	"strings"
	"time"

	"loomwatch/model/health"
	"loomwatch/model/query"
)

// duration is a flag that takes a length of time, typed as ages are everywhere else.
type duration time.Duration

func (d *duration) Type() string { return "TIME" }

func (d *duration) String() string {
	if *d == 0 {
		return ""
	}
	return time.Duration(*d).String()
}

func (d *duration) Set(typed string) error {
	length, err := query.Duration(typed)
	if err == nil && length <= 0 {
		err = errors.New("it must be above 0")
	}
	*d = duration(length)
	return err
}

// quietAfter is a duration that may also be off.
type quietAfter struct{ *duration }

func (q quietAfter) Set(typed string) error {
	if strings.EqualFold(typed, "off") {
		*q.duration = duration(health.NeverQuiet)
		return nil
	}
	return q.duration.Set(typed)
}
