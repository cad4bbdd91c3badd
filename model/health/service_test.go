package health

import (
	"testing"
	"time"

	"loomwatch/model"
	"loomwatch/model/index"
)

func TestWhichStoppedServicesAreMissed(t *testing.T) {
	now := time.Unix(1e9, 0)
	pms, slack := []Consumer{{Name: "pms"}}, []Notifier{{Name: "slack"}}
	killed := now.Add(-time.Minute)
	for name, c := range map[string]struct {
		reports []Report
		own     []Consumer
		polled  time.Time
		missed  bool
	}{
		"none ever ran":                       {},
		"it runs":                             {reports: []Report{{At: now, Consumers: pms}}},
		"it has just stopped":                 {reports: []Report{{At: now, Stopped: true}}, missed: true},
		"it was killed":                       {reports: []Report{{At: killed}}, missed: true},
		"it only polled, and so does another": {reports: []Report{{At: killed}}, polled: now},
		"it read a consumer":                  {reports: []Report{{At: killed, Consumers: pms}}, polled: now, missed: true},
		"it verified":                         {reports: []Report{{At: killed, Verifies: true}}, polled: now, missed: true},
		"it paged":                            {reports: []Report{{At: killed, Notifiers: slack}}, polled: now, missed: true},
		"the viewer reads that consumer":      {reports: []Report{{At: killed, Consumers: pms}}, own: pms, polled: now},
		"its twin runs":                       {reports: []Report{{At: killed, Consumers: pms, Notifiers: slack}, {At: now, Consumers: pms, Notifiers: slack}}},
		"a lesser one runs":                   {reports: []Report{{At: killed, Consumers: pms}, {At: now}}, missed: true},
	} {
		f := Facts{Snapshot: index.NewSnapshot(), Now: now, Consumers: c.own}
		f.Snapshot.Feed = model.Feed{PolledAt: c.polled}
		f.Adopt(c.reports)
		if f.Service.Missing != c.missed {
			t.Errorf("%s: missed is %t", name, f.Service.Missing)
		}
	}
}

func TestThresholdsAreTheViewersThenTheServices(t *testing.T) {
	const minute = time.Minute
	for _, c := range []struct{ own, service, want Thresholds }{
		{want: DefaultThresholds},
		{service: Thresholds{Critical: minute}, want: Thresholds{Warn: minute, Critical: minute}},
		{service: Thresholds{Warn: 60 * minute, Quiet: NeverQuiet}, want: Thresholds{60 * minute, 60 * minute, NeverQuiet}},
		{Thresholds{Warn: 3 * minute}, Thresholds{Warn: minute, Critical: 5 * minute}, Thresholds{Warn: 3 * minute, Critical: 5 * minute}},
	} {
		f := Facts{Snapshot: index.NewSnapshot(), Now: time.Unix(1e9, 0), Limits: c.own}
		f.Adopt([]Report{{At: f.Now, Limits: c.service}})
		if f.Limits != c.want {
			t.Errorf("%v over %v gives %v, want %v", c.own, c.service, f.Limits, c.want)
		}
	}
}

func TestTheStrictestServiceSetsTheThresholdsEvenOnceStopped(t *testing.T) {
	now, slack := time.Unix(1e9, 0), []Notifier{{Name: "slack"}}
	for _, stopped := range []bool{false, true} {
		f := Facts{Snapshot: index.NewSnapshot(), Now: now}
		f.Adopt([]Report{
			{At: now, Notifiers: slack, Limits: Thresholds{Critical: time.Second}, Stopped: stopped},
			{At: now, Notifiers: slack, Limits: Thresholds{Warn: time.Hour}},
		})
		if f.Limits != (Thresholds{Warn: time.Second, Critical: time.Second}) || f.Service.Missing != stopped {
			t.Errorf("stopped is %t: %v, %+v", stopped, f.Limits, f.Service)
		}
	}
}
