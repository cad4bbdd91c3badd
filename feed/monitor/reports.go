package monitor

import (
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"loomwatch/feed/archive"
	"loomwatch/model"
	"loomwatch/model/health"
)

var reportFormat = json.JoinOptions(model.Lenient, jsonv1.FormatDurationAsNano(true))

// reportCache is what services have put in the archive, read again when it is old.
type reportCache struct {
	mu      sync.Mutex
	of      *archive.Archive
	readAt  time.Time
	reports map[string]health.Report

	ownID string // this process's, if it is a service
	own   health.Report
}

// current lists the reports. One that can't be read again stays, and ages.
func (c *reportCache) current(a *archive.Archive, now time.Time) (reports []health.Report) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.of != a {
		c.of, c.reports, c.readAt = a, nil, time.Time{}
	}
	if a.Path() != "" && time.Since(c.readAt) >= refreshEvery/2 {
		if read, err := readReports(a); err == nil {
			c.reports, c.readAt = read, time.Now()
		}
	}
	for id, r := range c.reports {
		if id != c.ownID {
			reports = append(reports, r)
		}
	}
	if c.ownID != "" {
		reports = append(reports, health.Report{
			At: now, Limits: c.own.Limits, Verifies: c.own.Verifies, Notifiers: c.own.Notifiers, Listens: c.own.Listens,
		})
	}
	return reports
}

func (c *reportCache) setOwn(id string, r health.Report) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ownID, c.own = id, r
}

// ownAlerts reports whether this process is a service whose verdict may wake someone.
func (c *reportCache) ownAlerts() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.own.Alerts()
}

// expire has the next view read the reports again.
func (c *reportCache) expire() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.readAt = time.Time{}
}

func readReports(a *archive.Archive) (map[string]health.Report, error) {
	stored, err := a.Reports()
	reports := map[string]health.Report{}
	for id, text := range stored {
		var r health.Report
		if json.Unmarshal(text, &r, reportFormat) != nil {
			// What it watched is not known, so nothing can be said to do its work.
			r = health.Report{At: a.Snapshot().PolledAt, Stopped: true, Consumers: []health.Consumer{{Name: "the service's consumers"}}}
		}
		reports[id] = r
	}
	return reports, err
}

// publish puts a service's report in the archive. It takes the place of its own
// earlier runs, whatever their settings, and of others that did the same work.
func (m *Monitor) publish(id string, began time.Time, r health.Report) error {
	a, link := m.source()
	s := a.Snapshot()
	r.At, r.Limits = s.Clock(time.Now()), m.config.Limits
	r.Verifies = m.verifiesOnSchedule()
	r.Connection = model.Connection{
		Verified: link.Verified, ErrorKind: link.ErrorKind, Detail: link.Detail, Remedy: link.Remedy,
		Since: s.Clock(link.Since), RetryAt: s.Clock(link.RetryAt), PollEvery: link.PollEvery,
	}
	r.Consumers, _ = m.readings(a)
	m.reports.setOwn(id, r)
	if a.Path() == "" || m.follower == nil {
		return nil
	}
	text, err := json.Marshal(r, reportFormat)
	if err != nil {
		return err
	}
	others, err := readReports(a)
	if err != nil {
		return err
	}
	changes := map[string][]byte{}
	for other, its := range others {
		earlierRun := its.Name == r.Name && its.At.Before(s.Clock(began))
		if !its.Live(r.At) && (earlierRun || sameWork(its, r)) {
			changes[other] = nil
		}
	}
	changes[id] = text
	defer m.reports.expire()
	return a.PutReports(changes)
}

func sameWork(a, b health.Report) bool {
	return a.Verifies == b.Verifies && !a.PagesSoonerThan(b.Limits) &&
		slices.EqualFunc(a.Consumers, b.Consumers, func(x, y health.Consumer) bool { return x.Name == y.Name }) &&
		slices.EqualFunc(a.Notifiers, b.Notifiers, func(x, y health.Notifier) bool { return x.Name == y.Name })
}

// ForgetServices drops the reports of the services that have stopped, and counts them.
func (m *Monitor) ForgetServices() (int, error) {
	a, _ := m.source()
	reports, err := readReports(a)
	stopped := map[string][]byte{}
	for id, r := range reports {
		if !r.Live(a.Snapshot().Clock(time.Now())) {
			stopped[id] = nil
		}
	}
	if err != nil || len(stopped) == 0 {
		return 0, err
	}
	defer m.reports.expire()
	return len(stopped), a.PutReports(stopped)
}
