package health

import (
	"sync"
	"time"

	"loomwatch/model"
	"loomwatch/model/index"
)

// Thresholds are the ages at which waiting becomes trouble.
type Thresholds struct {
	Warn, Critical time.Duration
	// Quiet is how long the feed may have no event. Zero goes by its own history.
	Quiet time.Duration
}

// DefaultThresholds apply unless the user sets others.
var DefaultThresholds = Thresholds{Warn: 2 * time.Minute, Critical: 15 * time.Minute}

// A recovery is mentioned for this long while it has left trouble behind, and for
// the shorter time once all is well.
const (
	recoveryMatters = 6 * time.Hour
	recoveryIsNews  = time.Hour
)

// Findings is what the events and the evidence say by themselves. It takes passes
// over the index, and holds until either changes.
type Findings struct {
	Evidence            Evidence
	Undelivered         []Undelivered
	Differences         []*model.Difference // that raise an alarm until their nights pass
	Deliveries          Deliveries
	LastEvent           model.Stamp
	StallAcknowledgedAt model.Stamp // 0 unless a stall lasts and one of its events is acknowledged

	acknowledged []*model.Difference // that would be among Differences otherwise
	rhythm       func() rhythm       // worked out when first needed
}

// Examine works out the findings. The time is on Doorloom's clock.
func Examine(s *index.Snapshot, evidence Evidence, now time.Time, limits Thresholds) *Findings {
	present := latestTime(s, now)
	recent := model.StampOf(agesCountTo(s, present).Time().Add(-recoveryMatters))
	f := &Findings{
		Evidence: evidence, Undelivered: FindUndelivered(s, evidence, present), LastEvent: LastEventTime(s, present),
		Deliveries: FindDeliveries(s, recent, present, limits.Warn),
		rhythm:     sync.OnceValue(func() rhythm { return findRhythm(s, present) }),
	}
	f.Differences, f.acknowledged = splitDrift(s, evidence)
	if stall, lasts := f.Deliveries.lasting(); lasts {
		f.StallAcknowledgedAt = f.acknowledgedAt(s, stall.Sequences)
	}
	return f
}

// latestTime is the latest time that an event can have. A poll or a whole saved file
// from after now shows that it is this machine's clock that is wrong.
func latestTime(s *index.Snapshot, now time.Time) model.Stamp {
	return max(model.StampOf(now), model.StampOf(s.PolledAt), agesCountTo(s, model.StampOf(now)))
}

// Facts is everything an assessment rests on. Its times are on Doorloom's clock.
type Facts struct {
	Snapshot   *index.Snapshot
	*Findings  // of Snapshot
	Connection model.Connection
	Consumers  []Consumer
	Service    Service
	Backlog    Series // recent counts of open events
	Limits     Thresholds
	Now        time.Time
}

// Delivery is the lag between Doorloom and the webhook endpoint.
type Delivery struct {
	Open         int
	Oldest       time.Duration // the age of the oldest stale key among open events
	StatusAge    time.Duration // since the stalest open status was read
	Expired      int           // events that expired while last seen open
	LastAccepted model.Stamp
	Trend        int64 // the recent change in Open
}

// Assessment is the one answer that the screen, status and metrics all give.
type Assessment struct {
	Facts
	AsOf     model.Stamp // what ages count up to: Now, except for saved files
	Delivery Delivery
	Risk     Risk
	Drift    Drift
	Outage   Outage
	Lags     []ConsumerLag
	Unread   model.Ranges
	Gaps     model.Ranges
	NewGaps  model.Ranges  // gaps that opened on our watch and are not acknowledged
	SetAside model.Ranges  // by the receiver's store, and not acknowledged
	PollAge  time.Duration // meaningless before the first poll
	Fresh    bool          // the last poll is recent enough to stand for the present
	Contact  Contact
	Verdict  Verdict

	// AcknowledgedDrift would raise an alarm but for an acknowledgement.
	AcknowledgedDrift []*model.Difference
}

// Assess judges the facts.
func Assess(f Facts) *Assessment {
	s := f.Snapshot
	a := &Assessment{Facts: f, Unread: s.Unread(), Gaps: s.Gaps(), AsOf: agesCountTo(s, model.StampOf(f.Now))}
	a.NewGaps = a.Gaps.Within(model.Above(s.FirstHead)).Minus(f.Evidence.Acknowledged)
	a.SetAside = f.Evidence.SetAside.Minus(f.Evidence.Acknowledged)
	// Wall clocks, unlike monotonic ones, run on while a laptop sleeps.
	a.PollAge = f.Now.Round(0).Sub(s.PolledAt)
	a.Fresh = !s.PolledAt.IsZero() && a.PollAge.Abs() <= f.Connection.StaleAfter()
	a.Contact, a.Delivery = a.contact(), a.delivery()
	a.Risk = JudgeRisk(s, f.Undelivered, f.Now, f.Limits.Warn)
	a.Drift, a.Outage = JudgeDrift(f.Differences, f.Now), a.outage()
	a.AcknowledgedDrift = a.acknowledgedDrift()
	for _, c := range f.Consumers {
		lag := c.judge(s, f.Now, f.Connection, f.Limits)
		lag.noteSkipping(s)
		a.Lags = append(a.Lags, lag)
	}
	a.Verdict = a.judge()
	return a
}

func (a *Assessment) delivery() Delivery {
	d := Delivery{LastAccepted: a.Deliveries.Last, Trend: a.Backlog.Trend(trendWindow / 4)}
	for i := range a.Undelivered {
		x := &a.Undelivered[i]
		if x.Expired {
			d.Expired++
		}
		if !x.Open() {
			continue
		}
		d.Open++
		statusAge := x.StatusAt.Until(a.AsOf)
		d.StatusAge = max(d.StatusAge, statusAge)
		// The age keeps counting between reads, but not once they have stopped.
		if statusAge <= a.Connection.StaleAfter() {
			d.Oldest = max(d.Oldest, x.Since.Until(a.AsOf))
		} else {
			d.Oldest = max(d.Oldest, x.Waited(a.AsOf))
		}
	}
	return d
}

// Polled reports whether the head is known at all.
func (a *Assessment) Polled() bool { return !a.Snapshot.PolledAt.IsZero() }

// KnowsStatuses reports whether a count of open events means anything: it does
// not before the first poll, nor for files of bare envelopes.
func (a *Assessment) KnowsStatuses() bool {
	return a.Polled() || a.Snapshot.Mix()[model.NoStatus] < a.Snapshot.Len()
}

// Current reports whether the events held are all that Doorloom has now, so that
// what is not among them does not exist.
func (a *Assessment) Current() bool {
	return a.Contact.Current() && len(a.Unread) == 0
}

// ClockIsOff reports whether this machine's clock is far enough from Doorloom's to say so.
func (a *Assessment) ClockIsOff() bool { return a.Snapshot.ClockOffset.Abs() > 30*time.Second }

// MonitorLag is how far the head is past the newest sequence read.
func (a *Assessment) MonitorLag() int64 { return a.Snapshot.Head - a.Snapshot.Cursor() }

// Partial reports whether some history is unread, or Doorloom has not yet said what there is.
func (a *Assessment) Partial() bool { return len(a.Unread) > 0 || a.Snapshot.Unanswered() }

// History is the share of Doorloom's retained events that has been read, in
// whole percent and rounded down: 100 means all.
func (a *Assessment) History() int {
	switch {
	case !a.Partial():
		return 100
	case len(a.Unread) == 0:
		return 0 // Doorloom has not said what there is
	}
	retained := a.Snapshot.Head - a.Snapshot.Expired
	return min(int(100*float64(retained-a.Unread.Len())/float64(retained)), 99)
}

// StatusesStale reports whether an open status is too old to rely on.
func (a *Assessment) StatusesStale() bool { return a.Delivery.StatusAge > a.Connection.StaleAfter() }
