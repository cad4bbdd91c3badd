package sim

import (
	"cmp"
	"slices"
	"time"
)

// The nights that a Config's Horizon may be. The longest edit must fit in it.
const (
	DefaultHorizon = 180
	MinHorizon     = 90
)

// Config describes a feed. The zero value is an empty, quiet and healthy one.
type Config struct {
	Seed uint64
	Now  func() time.Time // nil means time.Now
	Key  string           // empty accepts any bearer key that is not empty

	IntegrationID int64  // default 12
	Slug          string // default acme-pms

	// Properties is how many there are, 40 by default. Their ids count up from
	// 902, which is VILLA-9, the busiest, and the head of a cluster.
	Properties int
	// Horizon is how many nights ahead hosts and guests plan: DefaultHorizon by
	// default, and at least MinHorizon.
	Horizon int
	// Events is the exact number of retained events at creation, all settled.
	// From 100 events and a Span of ten minutes, they include a healed outage;
	// from 5,000, two.
	Events int
	// Span is the length of the history: 29 days by default, and never more
	// than the retention.
	Span time.Duration
	// Expired says that sequences 1 to Expired are already gone.
	Expired       int64
	RetentionDays int // default 30

	Rate      float64 // live events a second, on average; 0 is a quiet feed
	RateLimit int     // requests a minute; 0 means no limit and no headers

	// A reply shows the feed as it was when the request arrived, and is then
	// held for Latency plus up to Jitter. That wait is on the time package's
	// clock, not on Now.
	Latency, Jitter time.Duration
	FaultRate       float64 // share of requests that get a random Fault

	// WarmUp is how long healthy traffic has run at Rate before creation, on top of Events.
	WarmUp time.Duration

	// Script is played from creation and then looped. Nil is always Healthy.
	Script []Phase
}

func (c Config) withDefaults() Config {
	if c.Now == nil {
		c.Now = time.Now
	}
	c.IntegrationID = cmp.Or(c.IntegrationID, 12)
	c.Slug = cmp.Or(c.Slug, "acme-pms")
	c.Properties = cmp.Or(max(c.Properties, 0), 40)
	c.Horizon = max(cmp.Or(c.Horizon, DefaultHorizon), MinHorizon)
	c.Events = max(c.Events, 0)
	c.Expired = max(c.Expired, 0)
	c.RetentionDays = cmp.Or(max(c.RetentionDays, 0), 30)
	c.Span = min(cmp.Or(max(c.Span, 0), 29*oneDay), c.retention())
	c.Script = slices.Clone(c.Script)
	return c
}

func (c Config) retention() time.Duration {
	// A century is as good as for ever, and still fits a Duration.
	return time.Duration(min(c.RetentionDays, 36500)) * oneDay
}

// Endpoint is how webhook delivery behaves.
type Endpoint uint8

const (
	// Healthy delivers within four seconds. One first attempt in 200 fails
	// and is retried ten seconds later.
	Healthy Endpoint = iota
	// Refusing fails every attempt: events turn failed, then dead after about
	// half an hour.
	Refusing
	// QueueStuck makes no attempts, so new events stay pending.
	QueueStuck
	// OneProperty refuses only the events of property 902.
	OneProperty
	// OneType refuses only rates.changed.
	OneType
)

// Phase is one step of a script.
type Phase struct {
	For      time.Duration // 0 lasts for ever
	Endpoint Endpoint
	// Surge multiplies the rate of live events; 0 leaves it alone.
	Surge float64
	// Drill fits a whole incident into the phase. Retries are scaled so that an
	// event dies after four fifths of it. Unless the feed is quiet, it opens
	// with two edits of VILLA-9's rates, one to be superseded and one to die.
	// A quarter of its length after it ends, the events that died are sent
	// again as new ones. A script with a drill has no stray failures.
	Drill bool
}
