package model

import "time"

// Thresholds are the ages at which waiting becomes trouble.
type Thresholds struct{ Warn, Critical time.Duration }

// DefaultThresholds apply unless the user sets others.
var DefaultThresholds = Thresholds{2 * time.Minute, 15 * time.Minute}

// Facts is everything an assessment rests on.
type Facts struct {
	Snapshot  *Snapshot
	Exposures []Exposure // of Snapshot, given Cleared
	Cleared   Ranges
	Link      Link
	Consumers []Consumer
	Backlog   Series // recent counts of open events
	Limits    Thresholds
	Now       time.Time
}

// Delivery is the lag between Doorloom and the webhook endpoint.
type Delivery struct {
	Open         int
	Oldest       time.Duration // the age of the oldest stale key among open events
	StatusAge    time.Duration // since the stalest open status was read
	Expired      int           // events that expired while last seen open
	LastAccepted Stamp
	Trend        int64 // the recent change in Open
}

// Assessment is the one answer that the screen, status and metrics all give.
type Assessment struct {
	Facts
	Delivery Delivery
	Risk     Risk
	Lags     []ConsumerLag
	Unread   Ranges
	Gaps     Ranges
	NewGaps  Ranges        // gaps that opened on our watch and are not acknowledged
	PollAge  time.Duration // meaningless before the first poll
	Fresh    bool          // the last poll is recent enough to stand for the present
	Verdict  Verdict

	asOf Stamp
}

// Assess judges the facts.
func Assess(f Facts) *Assessment {
	s := f.Snapshot
	a := &Assessment{Facts: f, Unread: s.Unread(), Gaps: s.Gaps(), asOf: s.asOf(f.Now)}
	a.NewGaps = a.Gaps.Within(Above(s.FirstHead)).Minus(f.Cleared)
	// Wall clocks, unlike monotonic ones, run on while a laptop sleeps.
	a.PollAge = f.Now.Round(0).Sub(s.PolledAt)
	a.Fresh = !s.PolledAt.IsZero() && a.PollAge.Abs() <= f.Link.StaleAfter()
	a.Delivery = f.delivery()
	a.Risk = s.JudgeRisk(f.Exposures, f.Now, f.Limits.Warn)
	for _, c := range f.Consumers {
		a.Lags = append(a.Lags, c.judge(s, f.Now, f.Link, f.Limits))
	}
	a.Verdict = a.judge()
	return a
}

func (f Facts) delivery() (d Delivery) {
	s := f.Snapshot
	now := s.asOf(f.Now)
	for i := range f.Exposures {
		if x := &f.Exposures[i]; x.Status.Open() {
			d.Open++
			d.StatusAge = max(d.StatusAge, x.StatusAt.Until(now))
			// The age keeps counting between reads, but not once they have stopped.
			if x.StatusAt.Until(now) <= f.Link.StaleAfter() {
				d.Oldest = max(d.Oldest, x.Since.Until(now))
			} else {
				d.Oldest = max(d.Oldest, x.Waited(now))
			}
		}
	}
	for status, n := range s.Mix() {
		if Status(status).Open() {
			d.Expired += int(n)
		}
	}
	d.Expired -= d.Open
	for _, b := range s.Blocks {
		d.LastAccepted = max(d.LastAccepted, b.LastDelivery)
	}
	d.Trend = f.Backlog.Trend(trendWindow / 4)
	return d
}

// Polled reports whether the head is known at all.
func (a *Assessment) Polled() bool { return !a.Snapshot.PolledAt.IsZero() }

// KnowsStatuses reports whether a count of open events means anything: it does
// not before the first poll, nor for files of bare envelopes.
func (a *Assessment) KnowsStatuses() bool {
	return a.Polled() || a.Snapshot.Mix()[NoStatus] < a.Snapshot.Len()
}

// AtRiskByProperty counts the events at risk by property id.
func (a *Assessment) AtRiskByProperty() map[int64]int {
	counts := map[int64]int{}
	for _, x := range a.Risk.AtRisk {
		counts[a.Snapshot.PropertyOf(x.Header)]++
	}
	return counts
}

// MonitorLag is how far the head is past the newest sequence read.
func (a *Assessment) MonitorLag() int64 { return a.Snapshot.Head - a.Snapshot.Cursor() }

// History is the share of Doorloom's retained events that has been read, in
// whole percent and rounded down: 100 means all.
func (a *Assessment) History() int {
	if len(a.Unread) == 0 {
		return 100
	}
	retained := a.Snapshot.Head - a.Snapshot.Expired
	return min(int(100*float64(retained-a.Unread.Len())/float64(retained)), 99)
}

// StatusesStale reports whether an open status is too old to rely on.
func (a *Assessment) StatusesStale() bool { return a.Delivery.StatusAge > a.Link.StaleAfter() }
