package model

import (
	"time"
)

// Feed is what is known about the feed as a whole.
type Feed struct {
	Integration   Integration
	BaseURL       string    // of the API; "" where it is not known, as for saved files
	Head          int64     // latest_sequence
	HeadKnown     bool      // false until a reply gives it; Head is then only the newest event held
	PolledAt      time.Time // when the request that gave Head began; zero if none has
	FirstHead     int64     // the head when this archive was first filled
	Expired       int64     // every sequence up to here is gone from Doorloom
	RetentionDays int       // 0 when unknown
	// ClockOffset is Doorloom's clock minus this machine's. Every time in an archive
	// is on Doorloom's clock.
	ClockOffset time.Duration
	FromFiles   bool // the events come from saved files, whose holes prove nothing
}

// NamedIntegration is the integration, or nil while no event has named it.
func (f Feed) NamedIntegration() *Integration {
	if f.Integration.ID == 0 {
		return nil
	}
	return &f.Integration
}

// Clock converts a time on this machine's clock to Doorloom's. The zero time stays.
func (f Feed) Clock(local time.Time) time.Time {
	if local.IsZero() {
		return local
	}
	return local.Round(0).Add(f.ClockOffset)
}
