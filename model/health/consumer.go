package health

import (
	"time"

	"loomwatch/model"
	"loomwatch/model/index"
)

// ReplicaLag is how long a head below a cursor is put down to a server that lags.
const ReplicaLag = 5 * time.Second

// Consumer is what has been read of one store's or application's cursor.
type Consumer struct {
	Name      string
	Source    string       // a hash of where the cursor is read, since anyone may use the name
	Passive   bool         // shown, but nobody promised that it keeps up
	Problem   string       // why the last reading failed
	Gaps      model.Ranges // accepted by a store
	Unapplied int64        // events that a store set aside
	Cursors   Series
	Lags      Series
	Peak      int64 // the highest cursor seen that the feed had reached too
}

// Observe adds a reading of the cursor.
func (c Consumer) Observe(at time.Time, cursor int64, s *index.Snapshot) Consumer {
	c.Problem, c.Cursors = "", c.Cursors.With(at, cursor)
	if !s.PolledAt.IsZero() {
		c.Lags, c.Peak = c.Lags.With(at, max(s.Head-cursor, 0)), min(max(c.Peak, cursor), s.Head)
	}
	return c
}

// Through is its lag in each bucket of a timeline that was made at that head. So many at
// the start come before its first reading. A cursor only rises, so they have the least
// that the lag can have been: the events built by then that were still unread at that reading.
func (c Consumer) Through(line *Timeline, head int64) (lags []int64, estimates int) {
	if len(c.Cursors) == 0 {
		return nil, 0
	}
	var latest int64
	readings := c.Lags // there is none until the head is known
	built := head - line.Mix.Total()
	for i, b := range line.Buckets {
		built += b.Mix.Total()
		last := i == len(line.Buckets)-1
		if len(c.Lags) == 0 || !last && b.To <= model.StampOf(c.Lags[0].At) {
			least := max(built-c.Cursors[0].Value, 0)
			if line.Partial {
				least = 0
			}
			lags, estimates = append(lags, least), estimates+1
			continue
		}
		var peak int64
		for len(readings) > 0 && (last || model.StampOf(readings[0].At) < b.To) {
			peak, latest, readings = max(peak, readings[0].Value), readings[0].Value, readings[1:]
		}
		lags = append(lags, max(peak, latest))
	}
	return lags, estimates
}

// ConsumerState is how a consumer is doing.
type ConsumerState string

// The paces, as they are shown.
const (
	Unreadable    ConsumerState = "unknown"
	CaughtUp      ConsumerState = "caught up"
	KeepingUp     ConsumerState = "keeping up"
	Behind        ConsumerState = "behind"
	Draining      ConsumerState = "draining"
	FallingBehind ConsumerState = "falling behind"
	Stalled       ConsumerState = "stalled"
	Rewound       ConsumerState = "rewound"
	Ahead         ConsumerState = "ahead of the head"
	Skipping      ConsumerState = "skipped events"
)

// ConsumerLag is a consumer judged at one moment. Nil means unknown.
type ConsumerLag struct {
	Consumer
	State     ConsumerState
	Cursor    *int64
	Lag       *int64
	Age       *time.Duration // of the first event past the cursor
	AtLeast   time.Duration  // Age, or a lower bound while that event is not held
	ETA       *time.Duration // only while draining
	ExpiresIn *time.Duration // until Doorloom drops that event
	Lost      model.Range    // what it needs and Doorloom has dropped
	Skipped   model.Range    // while Skipping, what its cursor was past before it existed
	// JustAhead says that it has been Ahead for less than ReplicaLag.
	JustAhead bool
}

func (c Consumer) judge(s *index.Snapshot, now time.Time, link model.Connection, limits Thresholds) ConsumerLag {
	l := ConsumerLag{Consumer: c, State: Unreadable, Lost: model.Nothing}
	if c.Problem != "" || len(c.Cursors) == 0 {
		return l
	}
	last := c.Cursors[len(c.Cursors)-1]
	if age := now.Sub(last.At); age > link.StaleAfter() {
		l.Problem = "last read " + model.Age(age) + " ago"
		return l
	}
	cursor := last.Value
	l.Cursor = &cursor
	if s.PolledAt.IsZero() && !s.FromFiles {
		return l
	}
	if cursor >= s.Head {
		l.State, l.Lag, l.Age = CaughtUp, new(int64(0)), new(time.Duration(0))
		// Webhooks reach the application before our next poll does, so only a
		// cursor that was read before the poll began can be ahead of it.
		if cursor > s.Head && c.Cursors.at(s.PolledAt) > s.Head {
			l.State, l.Lag, l.Age = Ahead, new(s.Head-cursor), nil
			l.JustAhead = c.Cursors.at(s.PolledAt.Add(-ReplicaLag)) <= s.Head
		}
		return l
	}
	l.Lag, l.Lost = new(s.Head-cursor), model.Range{From: cursor + 1, To: s.Expired}
	for e := range s.Entries(model.Above(cursor)) {
		at := judgedTime(s, e, latestTime(s, now))
		if at == 0 {
			break
		}
		l.AtLeast = at.Until(agesCountTo(s, model.StampOf(now)))
		if e.Sequence == cursor+1 && at == e.At {
			l.Age = new(l.AtLeast)
			if s.RetentionDays > 0 {
				l.ExpiresIn = new(max(time.Duration(s.RetentionDays)*24*time.Hour-l.AtLeast, 0))
			}
		}
		break
	}
	if l.Lost.Len() > 0 {
		l.ExpiresIn = new(time.Duration(0))
	}
	l.judgePace(limits)
	if l.State == KeepingUp && s.Pruned.Contains(cursor+1) {
		l.State = Behind
	}
	return l
}

func (l *ConsumerLag) judgePace(limits Thresholds) {
	window := min(trendWindow, max(limits.Warn, 2*shortestTrend))
	moved, watched := l.Cursors.Change(window)
	growth, over := l.Lags.Change(window)
	late := l.AtLeast >= limits.Warn
	switch {
	case *l.Cursor < l.Peak:
		l.State = Rewound
	case growth < 0 && moved > 0 && l.AtLeast > over:
		seconds := min(float64(*l.Lag)*over.Seconds()/float64(-growth), (100 * 365 * 24 * time.Hour).Seconds())
		l.State, l.ETA = Draining, new(time.Duration(seconds*float64(time.Second)))
	case !late && (l.Age != nil || l.Lost.Len() == 0):
		l.State = KeepingUp
	case watched > 0 && moved == 0:
		l.State = Stalled
	case growth > 0:
		l.State = FallingBehind
	default:
		l.State = Behind
	}
}
