package monitor

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"loomwatch/feed/sim"
	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/model/query"
	"loomwatch/ui/text"
)

// desk is someone watching a simulated feed, on a fake clock.
type desk struct {
	*testing.T
	*Monitor
	doorloom *sim.Server
	dir      string
}

// story runs a test under a fake clock. Nothing in it opens a socket to Doorloom.
func story(t *testing.T, feed sim.Config, tell func(d *desk)) {
	t.Helper()
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		feed.Seed, feed.Properties = cmp.Or(feed.Seed, 1), cmp.Or(feed.Properties, 8)
		tell(&desk{T: t, doorloom: sim.New(feed), dir: t.TempDir()})
	})
}

// open starts another monitor on the desk's archive directory.
func (d *desk) open(c Config) *desk {
	d.Helper()
	c.URL, c.Key = "http://127.0.0.1/v1", cmp.Or(c.Key, "secret")
	c.Transport = cmp.Or(c.Transport, d.doorloom.Transport())
	c.Archive, c.Who = d.dir, "asha"
	m, err := Open(d.Context(), c)
	d.ok(err)
	d.Cleanup(func() { d.ok(m.Close()) })
	return &desk{d.T, m, d.doorloom, d.dir}
}

// follow starts a live monitor, and waits until it has read everything.
func (d *desk) follow(c Config) *desk {
	d.Helper()
	c.Follow = true
	d = d.open(c)
	d.until(time.Minute, "complete history", func(v *View) bool { return v.Connection.Verified && v.Snapshot.Complete() })
	return d
}

// until gives the first view that meets the condition, looking once a second.
func (d *desk) until(patience time.Duration, what string, met func(*View) bool) *View {
	d.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(time.Second) {
		synctest.Wait()
		v := d.View()
		if met(v) {
			return v
		}
		if time.Now().After(deadline) {
			d.Fatalf("no %s within %s; the verdict is %+v", what, patience, v.Verdict)
		}
	}
}

// stays fails unless every view of the period meets the condition, and gives the last.
func (d *desk) stays(period time.Duration, what string, met func(*View) bool) *View {
	d.Helper()
	end := time.Now().Add(period)
	return d.until(period+time.Second, "end", func(v *View) bool {
		d.Helper()
		if !met(v) {
			d.Fatalf("not %s with %s to go: %+v", what, time.Until(end), v.Verdict)
		}
		return !time.Now().Before(end)
	})
}

// verdict matches a level and the cause of the headline.
func verdict(level health.Level, cause health.Cause) func(*View) bool {
	return func(v *View) bool { return v.Verdict.Level == level && v.Verdict.Reasons[0].Cause == cause }
}

var healthy = verdict(health.OK, health.Healthy)

// says fails unless the reasons contain each phrase.
func (d *desk) says(v *View, phrases ...string) {
	d.Helper()
	said := text.Reasons(v.Verdict)
	d.Log(said)
	for _, phrase := range phrases {
		if !strings.Contains(said, phrase) {
			d.Fatalf("%q does not say %q", said, phrase)
		}
	}
}

func (d *desk) ok(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d *desk) same(what string, got, want any) {
	d.Helper()
	if !reflect.DeepEqual(got, want) {
		d.Fatalf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func (d *desk) query(text string) *query.Query {
	d.Helper()
	q, err := query.Parse(text, time.Now())
	d.ok(err)
	return q
}

// write replaces a file whole, so that a poll never sees half of it.
func (d *desk) write(name string, content any) string {
	d.Helper()
	path := filepath.Join(d.dir, name)
	d.ok(os.WriteFile(path+".new", fmt.Append(nil, content), 0o600))
	d.ok(os.Rename(path+".new", path))
	return path
}

// served is the sequences of Doorloom's rows that match.
func (d *desk) served(match func(sim.Row) bool) model.Ranges {
	var parts []model.Range
	for _, row := range d.doorloom.Rows() {
		if match(row) {
			parts = append(parts, model.Range{From: row.Sequence, To: row.Sequence})
		}
	}
	return model.RangesOf(parts...)
}
