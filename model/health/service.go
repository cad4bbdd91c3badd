package health

import (
	"cmp"
	"slices"
	"time"

	"loomwatch/model"
)

// A service reports every few seconds. One that has been silent this long was killed.
const reportLasts = 15 * time.Second

// Report is what a service knows beyond the events. It keeps that in the archive, so
// that whoever reads the archive reaches the same verdict. Times are on Doorloom's clock.
type Report struct {
	Name       string // the same from one run of a service to the next
	Profile    string
	At         time.Time
	Stopped    bool
	Limits     Thresholds // zero where it was given none
	Verifies   bool       // on a schedule
	Listens    bool       // it serves metrics, which may be what pages
	Consumers  []Consumer
	Notifiers  []Notifier
	Connection model.Connection
}

// Notifier is how one destination of pages is doing.
type Notifier struct {
	Name         string
	Waiting      int    // pages that it has yet to accept
	Problem      string // why the last attempt failed; "" if it did not
	FailingSince time.Time
}

// Live reports whether the service is still running.
func (r Report) Live(now time.Time) bool { return !r.Stopped && now.Sub(r.At).Abs() < reportLasts }

// Alerts reports whether the service's verdict may wake someone.
func (r Report) Alerts() bool { return len(r.Notifiers) > 0 || r.Listens }

// PagesSoonerThan reports whether the service pages for trouble that those thresholds let pass.
func (r Report) PagesSoonerThan(limits Thresholds) bool {
	its, others := r.Limits.Or(DefaultThresholds), limits.Or(DefaultThresholds)
	return len(r.Notifiers) > 0 && (its.Warn < others.Warn || its.Critical < others.Critical)
}

// Service is the services of an archive, taken together.
type Service struct {
	Running   bool
	Missing   bool // one has stopped, and nothing does its work
	Verifies  bool // one that runs does
	LastSeen  time.Time
	Profile   string // of the one that is missing, if it had one
	Notifiers []Notifier
}

// Adopt adds to the facts what services have reported. The viewer's own thresholds
// win, and so do the consumers that it can read. Afterwards every threshold has a value.
func (f *Facts) Adopt(reports []Report) {
	reports = slices.SortedFunc(slices.Values(reports), func(a, b Report) int { return b.At.Compare(a.At) })
	var counted []Report
	for _, r := range reports {
		if r.Live(f.Now) {
			f.adoptLive(r)
			counted = append(counted, r)
		}
	}
	live := strictest(counted)
	for _, r := range reports {
		if !r.Live(f.Now) && (f.misses(r) || r.PagesSoonerThan(live)) {
			f.adoptConsumers(r, "the service that read it has stopped")
			f.Service.Missing, f.Service.LastSeen, f.Service.Profile = true, r.At, r.Profile
			counted = append(counted, r)
		}
	}
	f.Limits = f.Limits.Or(strictest(counted).Or(DefaultThresholds))
}

// strictest goes by the services that may wake someone, if there are any, so that one run
// by hand changes nobody's pages. One of those that was given no thresholds has the defaults.
func strictest(reports []Report) (limits Thresholds) {
	alerting, byHistory := slices.ContainsFunc(reports, Report.Alerts), false
	for _, r := range reports {
		switch {
		case r.Alerts():
			limits, byHistory = limits.stricter(r.Limits.Or(DefaultThresholds)), byHistory || r.Limits.Quiet == 0
		case !alerting:
			limits = limits.stricter(r.Limits)
		}
	}
	if byHistory && limits.Quiet == NeverQuiet {
		limits.Quiet = 0
	}
	return limits
}

func (f *Facts) adoptLive(r Report) {
	if link := &f.Connection; !f.Service.Running && !link.Online && link.ErrorKind == model.NoError {
		its := r.Connection
		link.ErrorKind, link.Detail, link.Remedy = its.ErrorKind, its.Detail, its.Remedy
		link.Since, link.RetryAt, link.Verified, link.PollEvery = its.Since, its.RetryAt, its.Verified, its.PollEvery
	}
	if !f.Service.Running {
		f.Service.Running, f.Service.LastSeen = true, r.At
	}
	f.Service.Verifies = f.Service.Verifies || r.Verifies
	f.adoptConsumers(r, "")
	for _, n := range r.Notifiers {
		if !f.hasNotifier(n) {
			f.Service.Notifiers = append(f.Service.Notifiers, n)
		}
	}
}

func (f *Facts) adoptConsumers(r Report, problem string) {
	for _, c := range r.Consumers {
		c.Problem = cmp.Or(problem, c.Problem)
		switch i := slices.IndexFunc(f.Consumers, func(own Consumer) bool { return own.Name == c.Name }); {
		case i < 0:
			f.Consumers = append(f.Consumers, c)
		case c.Passive:
		case f.Consumers[i].Passive, c.Problem == "" && f.Consumers[i].Problem != "":
			f.Consumers[i] = c
		}
	}
}

func (f *Facts) hasNotifier(n Notifier) bool {
	return slices.ContainsFunc(f.Service.Notifiers, func(known Notifier) bool { return known.Name == n.Name })
}

// misses reports whether a service that has stopped did anything that nobody does now.
func (f *Facts) misses(r Report) bool {
	unwatched := func(c Consumer) bool {
		return !c.Passive && !slices.ContainsFunc(f.Consumers, func(own Consumer) bool { return own.Name == c.Name })
	}
	unpolled := !f.Service.Running && !f.Connection.Online && !f.Snapshot.PolledAt.After(r.At)
	return unpolled || r.Verifies && !f.Service.Verifies || slices.ContainsFunc(r.Consumers, unwatched) ||
		slices.ContainsFunc(r.Notifiers, func(n Notifier) bool { return !f.hasNotifier(n) })
}

// Or takes the thresholds that t lacks from others, and keeps them in order.
func (t Thresholds) Or(others Thresholds) Thresholds {
	both := Thresholds{cmp.Or(t.Warn, others.Warn), cmp.Or(t.Critical, others.Critical), cmp.Or(t.Quiet, others.Quiet)}
	if t.Warn != 0 {
		both.Critical = max(both.Critical, both.Warn)
	} else if t.Critical != 0 {
		both.Warn = min(both.Critical, both.Warn)
	}
	return both
}

// stricter takes the shorter of each. One age alone implies the other, so that counts too.
func (t Thresholds) stricter(o Thresholds) Thresholds {
	if o.Warn != 0 || o.Critical != 0 {
		o = o.Or(DefaultThresholds)
	}
	shorter := func(a, b time.Duration) time.Duration { return min(cmp.Or(a, b), cmp.Or(b, a)) }
	return Thresholds{shorter(t.Warn, o.Warn), shorter(t.Critical, o.Critical), shorter(t.Quiet, o.Quiet)}
}

func (a *Assessment) judgeService(v *Verdict) {
	if a.Service.Missing {
		who := "The service"
		if a.Service.Profile != "" {
			who += " for the profile " + a.Service.Profile
		}
		v.add(Unknown, ServiceStopped, "%s was last running %s ago.", who, model.Age(max(a.Now.Sub(a.Service.LastSeen), 0)))
		v.advise(model.RestartService, "")
	}
}

// describeNotifiers leaves the level alone, or one notifier would hold up another's resolve.
func (a *Assessment) describeNotifiers(v *Verdict) {
	for _, n := range a.Service.Notifiers {
		if n.Problem != "" {
			v.add(OK, NotifierFailing, "Pages are not reaching %s.", n.Name)
		}
	}
}
