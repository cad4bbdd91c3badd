package notify

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"loomwatch/feed/archive"
	"loomwatch/feed/notify/notifytest"
	"loomwatch/model/health"
)

type reply = notifytest.Reply

func notifier(t *testing.T, s *notifytest.Server, kind string) *Notifier {
	notifiers, err := ParseAll([]string{s.Spec(kind), s.Spec(kind)}, s.URL("pagerduty"))
	if err != nil || len(notifiers) != 1 {
		t.Fatal(notifiers, err)
	}
	return notifiers[0]
}

func ledgerIn(t *testing.T, dir string) Ledger {
	pages := archive.Dir(dir).Pages()
	t.Cleanup(func() { _ = pages.Close() })
	return pages
}

func queue(o *Outbox, events ...health.PageEvent) {
	for _, event := range events {
		o.Decide(func(map[string]*health.Alert) []Message {
			return []Message{{Event: event, ID: "one", Summary: "It broke.", Level: "critical", At: time.Now()}}
		})
	}
}

// skipWait returns how long the outbox meant to wait.
func skipWait(o *Outbox) (wait time.Duration) {
	o.update(func(r *record) { wait, r.NextAt = time.Until(r.NextAt), time.Time{} })
	return wait
}

func events(s *notifytest.Server) string {
	var all []string
	for _, r := range s.Accepted("webhook") {
		all = append(all, r.Event)
	}
	return strings.Join(all, " ")
}

func TestBodiesKeepToTheLimitsWhateverTheFeedSays(t *testing.T) {
	s := notifytest.Start(t)
	long := "<!channel> <@U1> <https://a.example|b> & \xff" + strings.Repeat("वि<", 30_000)
	m := Message{Event: health.Update, ID: "one", Summary: long, Affects: long, Source: long, Level: "unknown", At: time.Now(),
		Status: []byte(`"` + strings.Repeat("x", 600_000) + `"`)}
	for _, kind := range []string{"slack", "pagerduty"} {
		if err := notifier(t, s, kind).Send(t.Context(), m); err != nil {
			t.Fatal(err)
		}
	}
	slack := s.Accepted("slack")[0]
	if strings.ContainsAny(slack.Text, "<>") || !strings.HasPrefix(slack.Text, "&lt;!channel&gt; ") || *slack.Markdown {
		t.Errorf("Slack would not show this as plain text: %.200s", slack.Body)
	}
	if got := s.Accepted("pagerduty")[0]; got.Action != "trigger" || got.DedupKey != "one" || got.Payload.Severity != "error" {
		t.Errorf("an update became %.200s", got.Body)
	}
}

func TestRetryRules(t *testing.T) {
	for _, c := range []struct {
		kind    string
		reply   reply
		wait    time.Duration
		dropped bool
	}{
		{"pagerduty", reply{Status: 400}, 0, true},
		{"pagerduty", reply{Status: 429}, time.Second, false},
		{"pagerduty", reply{Status: 503}, time.Second, false},
		{"slack", reply{Status: 400}, time.Second, true},
		{"slack", reply{Status: 429, RetryAfter: "30"}, 30 * time.Second, false},
		{"slack", reply{Status: 410}, 5 * time.Minute, false},
		{"slack", reply{Status: 500}, time.Second, false},
		{"webhook", reply{Status: 302}, time.Second, false},
		{"webhook", reply{Status: 503, RetryAfter: "999999"}, time.Hour, false},
	} {
		s := notifytest.Start(t)
		o := NewOutbox(notifier(t, s, c.kind), ledgerIn(t, t.TempDir()))
		s.Plan(c.kind, c.reply)
		queue(o, health.Trigger)
		began := time.Now()
		attempt, _ := o.SendNext(t.Context())
		state, _ := o.State()
		wait := skipWait(o)
		if attempt.Err == nil || attempt.Dropped != c.dropped || wait > c.wait || wait+time.Since(began) < c.wait {
			t.Errorf("%v: %+v, then a wait of %s", c, attempt, wait)
		}
		if state.Problem == "" || strings.Contains(state.Problem, notifytest.Token) {
			t.Errorf("%v: the problem is %q", c, state.Problem)
		}
		if _, tried := o.SendNext(t.Context()); tried == c.dropped {
			t.Errorf("%v: tried again is %t", c, tried)
		}
	}
}

func TestAFailingNotifierGetsItsPagesInOrderAfterARestart(t *testing.T) {
	s, dir := notifytest.Start(t), t.TempDir()
	o := NewOutbox(notifier(t, s, "webhook"), ledgerIn(t, dir))
	s.Plan("webhook", slices.Repeat([]reply{{Status: 500}}, 9)...)
	queue(o, health.Trigger, health.Update, health.Update, health.Resolve)
	var wait time.Duration
	for range 9 {
		o.SendNext(t.Context())
		wait = skipWait(o)
	}
	if wait > time.Minute || wait < 30*time.Second {
		t.Errorf("it has backed off to %s", wait)
	}
	o = NewOutbox(notifier(t, s, "webhook"), ledgerIn(t, dir))
	for range 5 {
		o.SendNext(t.Context())
	}
	if state, err := o.State(); events(s) != "trigger update resolve" || state.Problem != "" || state.Waiting != 0 || err != nil {
		t.Errorf("got %q, and then %+v, %v", events(s), state, err)
	}
}

func TestProcessesThatShareALedgerSendEachPageOnce(t *testing.T) {
	s, dir := notifytest.Start(t), t.TempDir()
	queue(NewOutbox(notifier(t, s, "webhook"), ledgerIn(t, dir)), health.Trigger, health.Resolve)
	var sending sync.WaitGroup
	for range 4 {
		o := NewOutbox(notifier(t, s, "webhook"), ledgerIn(t, dir))
		sending.Go(func() {
			for range 10 {
				o.SendNext(t.Context())
			}
		})
	}
	sending.Wait()
	if events(s) != "trigger resolve" {
		t.Errorf("got %q", events(s))
	}
}

// fullDisk is a ledger that can be read, and not written.
type fullDisk struct {
	Ledger
	full bool
}

func (d *fullDisk) Update(id string, change func([]byte) ([]byte, error)) error {
	return d.Ledger.Update(id, func(before []byte) ([]byte, error) {
		after, err := change(before)
		if d.full {
			return nil, errors.New("the disk is full")
		}
		return after, err
	})
}

func TestPagesGoOutOnceWhileTheLedgerFails(t *testing.T) {
	s, disk := notifytest.Start(t), &fullDisk{Ledger: ledgerIn(t, t.TempDir())}
	o := NewOutbox(notifier(t, s, "webhook"), disk)
	queue(o, health.Trigger)
	disk.full = true
	o.SendNext(t.Context())
	queue(o, health.Resolve)
	o.SendNext(t.Context())
	if _, err := o.State(); err == nil {
		t.Error("the failure does not show")
	}
	disk.full = false
	o.SendNext(t.Context())
	if _, err := o.State(); events(s) != "trigger resolve" || err != nil {
		t.Errorf("got %q, %v", events(s), err)
	}
}

func TestALedgerThatComesBackKeepsEveryonesAlerts(t *testing.T) {
	s, dir := notifytest.Start(t), t.TempDir()
	disk := &fullDisk{Ledger: ledgerIn(t, dir)}
	prod, staging := NewOutbox(notifier(t, s, "webhook"), disk), NewOutbox(notifier(t, s, "webhook"), ledgerIn(t, dir))
	open := func(o *Outbox, id string) (alerts int) {
		o.Decide(func(open map[string]*health.Alert) []Message {
			open[id], alerts = &health.Alert{ID: id}, len(open)
			return []Message{{Event: health.Trigger, ID: id}}
		})
		return alerts
	}
	open(prod, "first")
	disk.full = true
	open(prod, "second")
	open(staging, "third")
	disk.full = false
	for range 5 {
		prod.SendNext(t.Context())
	}
	if before := open(staging, "fourth"); before != 3 || events(s) != "trigger trigger trigger" {
		t.Errorf("%d alerts are open, after %q", before, events(s))
	}
}

func TestADamagedLedgerStopsNoPage(t *testing.T) {
	s, dir := notifytest.Start(t), t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "pages.sqlite"), []byte(strings.Repeat("rubbish ", 200)), 0o600); err != nil {
		t.Fatal(err)
	}
	o := NewOutbox(notifier(t, s, "webhook"), ledgerIn(t, dir))
	queue(o, health.Trigger)
	o.SendNext(t.Context())
	o.SendNext(t.Context())
	if _, err := o.State(); events(s) != "trigger" || err == nil {
		t.Errorf("got %q, %v", events(s), err)
	}
}

func TestWrongSpecsAreRefusedWithoutRepeatingThem(t *testing.T) {
	s := notifytest.Start(t)
	for _, spec := range []string{
		"s3cret", "slack:", "email:s3cret", "slack:s3cret", "slack:http://chat.example/s3cret", "slack:@s3cret",
		"pagerduty:s3cret", "pagerduty:" + os.DevNull, "webhook:ftp://s3cret", s.Spec("pagerduty"),
	} {
		if _, err := ParseAll([]string{spec}, ""); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: %v", spec, err)
		}
	}
}

func TestAnIncidentWhosePageWasRefusedIsToldAgain(t *testing.T) {
	s := notifytest.Start(t)
	o := NewOutbox(notifier(t, s, "webhook"), ledgerIn(t, t.TempDir()))
	s.Plan("webhook", reply{Status: 400})
	var pager health.Pager
	began := time.Now()
	for passed := time.Duration(0); passed <= 11*time.Minute; passed += 30 * time.Second {
		pager.Observe(health.Verdict{Level: health.Critical}, began.Add(passed))
		o.Decide(func(alerts map[string]*health.Alert) []Message {
			var page *health.Page
			if alerts["feed"], page = pager.Trouble(alerts["feed"], "one"); page == nil {
				return nil
			}
			return []Message{{Event: page.Event, ID: page.ID}}
		})
		o.SendNext(t.Context())
		if want := map[bool]string{true: "trigger"}[passed >= 5*time.Minute]; events(s) != want {
			t.Fatalf("after %s it has %q, want %q", passed, events(s), want)
		}
	}
}
