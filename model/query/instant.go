package query

import (
	"errors"
	"fmt"
	"time"

	"loomwatch/model"
)

// Since reads an age, a date or a time as since: does, for a command's flag.
func Since(text string, now time.Time) (model.Stamp, error) {
	period, err := parsePeriod(fieldSince, text, now)
	return model.Stamp(min(period.From, period.To)), flagError(text, err)
}

// Until reads it as until: does, so a bare date includes that day.
func Until(text string, now time.Time) (model.Stamp, error) {
	period, err := parsePeriod(fieldUntil, text, now)
	return model.Stamp(max(period.From, period.To)), flagError(text, err)
}

// Night reads a date as night: does; of a range or a month it gives the first night.
func Night(text string, now time.Time) (model.Night, error) {
	nights, err := parseNights(text, model.NightOf(now.In(model.Kolkata)))
	if err == nil && nights.From < 0 {
		err = errors.New("name one night, from 1970 on")
	}
	return model.Night(nights.From), flagError(text, err)
}

func flagError(text string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%q: %w", text, err)
}

// Moment reads a past time as until: does, so a bare date is that day's end. Today's
// end is now.
func Moment(text string, now time.Time) (model.Stamp, error) {
	start, _ := Since(text, now)
	end, err := Until(text, now)
	switch present := model.StampOf(now); {
	case err != nil:
		return 0, err
	case start > present:
		return 0, flagError(text, errors.New("that is in the future"))
	default:
		return max(min(end, present), 1), nil
	}
}
