package monitor

import (
	"errors"

	"loomwatch/feed/apply"
)

// UsageError is a mistake in what the user asked for.
type UsageError struct{ error }

// Usage marks err as the user's mistake.
func Usage(err error) error { return UsageError{err} }

func (e UsageError) Unwrap() error { return e.error }

// IsUsage reports whether err is a mistake in what the user asked for.
func IsUsage(err error) bool {
	_, usage := errors.AsType[UsageError](err)
	return usage || errors.Is(err, apply.ErrUsage)
}
