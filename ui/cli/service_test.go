//go:build unix

package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"loomwatch/feed/notify/notifytest"
	"loomwatch/feed/sim"
	"loomwatch/ui/cli/clitest"
)

// onCall is an operator with every kind of notifier, all on loopback.
type onCall struct {
	operator
	pagers *notifytest.Server
	log    string // what the command was given
}

func newOnCall(t *testing.T) onCall {
	t.Parallel()
	u := newOperator(t, sim.Config{Seed: 1, Key: clitest.Key, Events: 50})
	return onCall{u, notifytest.Start(t), filepath.Join(t.TempDir(), "pages")}
}

func (u onCall) service(more ...string) *process {
	args := []string{"sync", "--follow", "--hold", "2s", "--quiet-after", "off", "--pagerduty-url", u.pagers.URL("pagerduty"),
		"--notify", u.pagers.Spec("slack"), "--notify", u.pagers.Spec("pagerduty"), "--notify", u.pagers.Spec("webhook"),
		"--notify", "cmd:cat >>" + u.log}
	return u.start(append(args, more...)...)
}

// pages is the events that each notifier has had.
func (u onCall) pages() map[string]string {
	pages := map[string]string{}
	for _, r := range u.pagers.Accepted("slack") {
		first, _, _ := strings.Cut(r.Text, " ")
		pages["slack"] += map[bool]string{false: "trigger ", true: "resolve "}[first == "RESOLVED"]
	}
	for _, r := range u.pagers.Accepted("pagerduty") {
		pages["pagerduty"] += r.Action + " "
	}
	for _, r := range u.pagers.Accepted("webhook") {
		pages["webhook"] += r.Event + " "
	}
	logged, _ := os.ReadFile(u.log) // it may not exist yet
	for line := range strings.Lines(string(logged)) {
		var r notifytest.Request
		if json.Unmarshal([]byte(line), &r) == nil {
			pages["cmd"] += r.Event + " "
		}
	}
	return pages
}

func (u onCall) awaitPages(want string, kinds ...string) {
	u.Helper()
	if len(kinds) == 0 {
		kinds = []string{"slack", "pagerduty", "webhook", "cmd"}
	}
	differs := func(kind string) bool { return u.pages()[kind] != want+" " }
	if !clitest.Eventually(func() bool { return !slices.ContainsFunc(kinds, differs) }) {
		u.Fatalf("want %q, got %q", want, u.pages())
	}
}

// awaitStatus waits until someone with no key and no settings is told all of that.
func (u onCall) awaitStatus(parts ...string) {
	u.Helper()
	var said string
	if !clitest.Eventually(func() bool {
		time.Sleep(200 * time.Millisecond)
		p := u.start("status", "--offline")
		<-p.ended
		said = p.stdout.String()
		return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(said, part) })
	}) {
		u.Fatalf("want %q in:\n%s", parts, said)
	}
}

func (u onCall) stop(p *process) (log string) {
	u.Helper()
	if err := p.Process.Signal(syscall.SIGTERM); err != nil {
		u.Fatal(err)
	}
	u.finish(p)
	return p.stderr.String()
}

// outage has the newest events fail until the returned function is called.
func (u onCall) outage() (end func()) {
	u.feed.SetEndpoint(sim.Refusing)
	first := u.feed.Head() + 1
	u.feed.Emit(5)
	set := func(status string) {
		for seq := first; seq < first+5; seq++ {
			u.feed.SetStatus(seq, status)
		}
	}
	set("failed")
	return func() {
		u.feed.SetEndpoint(sim.Healthy)
		set("delivered")
		u.feed.Emit(1)
		u.feed.SetStatus(u.feed.Head(), "delivered")
	}
}

// These make a short outage critical, with no warning before it.
var impatient = []string{"--warn-after", "10s", "--critical-after", "10s"}

func TestAnOutageWithRestartsPagesOnceAndResolvesOnce(t *testing.T) {
	u := newOnCall(t)
	first := u.service(impatient...)
	u.awaitStatus("OK: ", "service   running")
	end := u.outage()
	u.awaitPages("trigger")
	u.awaitStatus("CRITICAL: ")
	log := u.stop(first)

	second, twin := u.service(impatient...), u.service(impatient...)
	u.awaitStatus("CRITICAL: ", "service   running")
	second.kill()
	twin.kill()

	last, twin := u.service(impatient...), u.service(impatient...)
	end()
	u.awaitPages("trigger resolve")
	u.awaitStatus("OK: ")
	log += u.stop(last) + u.stop(twin)
	u.awaitPages("trigger resolve")

	hook, duty := u.pagers.Accepted("webhook"), u.pagers.Accepted("pagerduty")
	if id := hook[0].ID; id != hook[1].ID || id != duty[0].DedupKey || id != duty[1].DedupKey {
		t.Errorf("the ids differ: %v, %v", hook, duty)
	}
	page := hook[0]
	if page.Status.Verdict != "critical" || !strings.Contains(page.Summary, "refusing") || !strings.Contains(page.Affects, "at risk") {
		t.Errorf("the page is %s", page.Body)
	}
	u.run(strings.Fields(page.Next)[1:]...)
	for _, secret := range []string{clitest.Key, notifytest.Token, notifytest.RoutingKey} {
		if strings.Contains(log+page.Body, secret) {
			t.Errorf("%s shows in %s%s", secret, log, page.Body)
		}
	}
}

func freeAddress(t *testing.T) string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer func() { _ = listener.Close() }()
	return listener.Addr().String()
}

func (u onCall) awaitReply(url string, status int, part string) {
	u.Helper()
	var body []byte
	if !clitest.Eventually(func() bool {
		time.Sleep(100 * time.Millisecond)
		resp, err := http.Get(url)
		if err != nil {
			return false
		}
		defer func() { _ = resp.Body.Close() }()
		body, _ = io.ReadAll(resp.Body) // a cut body does not match
		return resp.StatusCode == status && strings.Contains(string(body), part)
	}) {
		u.Fatalf("want %d and %q from %s, got:\n%s", status, part, url, body)
	}
}

func TestAFailingNotifierShowsAndHoldsUpNothing(t *testing.T) {
	u, address := newOnCall(t), freeAddress(t)
	u.pagers.Plan("pagerduty", slices.Repeat([]notifytest.Reply{{Status: 500}}, 100)...)
	cursor := filepath.Join(t.TempDir(), "cursor")
	move := func(to string) {
		if err := os.WriteFile(cursor, []byte(to), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	move("900")
	u.service("--listen", address, "--consumer", "pms=file:"+cursor, "--heartbeat", u.pagers.URL("heartbeat"),
		"--consumer", "crm=cmd:test -s "+u.log+" && echo 50 || { echo Asha Rao >&2; false; }")
	u.awaitPages("trigger", "slack", "webhook", "cmd")
	u.awaitStatus("CRITICAL: pms is at 900", "Pages are not reaching pagerduty.", "pagerduty: failing: it answered 500", "1 waiting")
	u.awaitReply("http://"+address+"/metrics", http.StatusOK, `loomwatch_notifier_up{notifier="pagerduty"} 0`)
	move("50")
	u.awaitPages("trigger resolve", "slack", "webhook", "cmd")
	u.pagers.Plan("pagerduty")
	u.awaitPages("trigger resolve")
	u.awaitReply("http://"+address+"/healthz", http.StatusOK, "ok")
	if len(u.pagers.Accepted("heartbeat")) == 0 {
		t.Error("there was no heartbeat")
	}
	if page := u.pagers.Accepted("webhook")[0]; strings.Contains(page.Body, "Asha") || !strings.Contains(page.Affects, "pms") {
		t.Errorf("the page is %s", page.Body)
	}
}

func TestAKeyThatWasNeverAcceptedPages(t *testing.T) {
	u, address := newOnCall(t), freeAddress(t)
	u.feed.RotateKey("another")
	args := []string{"--critical-after", "2s", "--listen", address, "--heartbeat", u.pagers.URL("heartbeat")}
	first := u.service(args...)
	u.awaitPages("trigger")
	u.awaitReply("http://"+address+"/healthz", http.StatusServiceUnavailable, "the feed is not being read")
	if page := u.pagers.Accepted("webhook")[0]; !strings.HasPrefix(page.Summary, "UNKNOWN") || len(u.pagers.Accepted("heartbeat")) > 0 {
		t.Errorf("the page is %s, with heartbeats %v", page.Body, u.pagers.Accepted("heartbeat"))
	}
	u.stop(first)
	u.feed.RotateKey(clitest.Key)
	u.service(args...)
	u.awaitPages("trigger resolve")
}

func TestAResetOfTheFeedKeepsTheIncidentOpenUntilItIsAcknowledged(t *testing.T) {
	u := newOnCall(t)
	u.service(impatient...)
	u.awaitStatus("OK: ")
	u.outage()
	u.awaitPages("trigger")
	u.feed.SetEndpoint(sim.Healthy)
	u.feed.Reset(2, 80)
	u.awaitPages("trigger update", "webhook")
	u.awaitStatus("WARNING: The feed was found reset", "still at risk")
	if said := u.run("report", "--offline"); !strings.Contains(said, "The feed was found reset at") {
		t.Error(said)
	}
	if said := u.run("ack", "--gaps", "--offline"); !strings.Contains(said, "Acknowledged the reset") {
		t.Error(said)
	}
	u.awaitPages("trigger update resolve", "webhook")
}

func TestViewersHaveTheServicesVerdictUntilItStops(t *testing.T) {
	u := newOnCall(t)
	service := u.start("sync", "--follow", "--consumer", "pms=10", "--warn-after", "1h", "--critical-after", "1y", "--quiet-after", "off")
	u.awaitStatus("WARNING: pms is ", "warning after 1h")
	u.stop(service)
	for _, args := range [][]string{{"status", "--offline"}, {"status"}} {
		if said := u.run(args...); !strings.HasPrefix(said, "UNKNOWN: ") || !strings.Contains(said, "--forget-service") {
			t.Errorf("%v once it has stopped:\n%s", args, said)
		}
	}
	u.run("sync", "--forget-service")
	if said := u.run("status", "--quiet-after", "off"); !strings.HasPrefix(said, "OK: ") || strings.Contains(said, "pms is") {
		t.Errorf("once it is forgotten:\n%s", said)
	}
}

func TestNotifyTestSendsAMarkedTriggerAndResolve(t *testing.T) {
	u := newOnCall(t)
	u.finish(u.service("--notify-test"))
	u.awaitPages("trigger resolve", "pagerduty", "webhook", "cmd")
	slack, duty := u.pagers.Accepted("slack"), u.pagers.Accepted("pagerduty")[0]
	if len(slack) != 2 || !strings.HasPrefix(slack[1].Text, "TEST") || !strings.HasPrefix(duty.Payload.Summary, "TEST") {
		t.Errorf("not marked: %v, %v", slack, duty)
	}
	u.pagers.Plan("slack", notifytest.Reply{Status: 404})
	p := u.service("--notify-test")
	if <-p.ended; p.ProcessState.ExitCode() != exitFailed || !strings.Contains(p.stderr.String(), "slack did not take") {
		t.Errorf("%v: %s", p.ProcessState, &p.stderr)
	}
	if len(u.feed.Requests()) > 0 {
		t.Error("it read the feed")
	}
}

func TestOnlyItsOwnNextRunReplacesAStoppedService(t *testing.T) {
	u, address := newOnCall(t), freeAddress(t)
	first := u.start("sync", "--follow", "--consumer", "pms=50", "--quiet-after", "off")
	u.awaitStatus("OK: ", "pms ")
	u.stop(first)
	u.start("metrics", "--listen", address, "--quiet-after", "off", "--consumer", "crm=50")
	u.awaitStatus("UNKNOWN: ", "crm       caught up", "service   stopped")
	u.start("sync", "--follow")
	u.awaitStatus("OK: ", "service   running")
}

func TestASharedHeartbeatWaitsForEveryProfile(t *testing.T) {
	u, address, dir := newOnCall(t), freeAddress(t), t.TempDir()
	write := func(name, content string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	profile := func(name string) string {
		return "[profile." + name + "]\nkey-file = '" + name + "'\nurl = '" + u.url + "'\n"
	}
	write("config.toml", profile("prod")+profile("staging"))
	write("prod", clitest.Key)
	write("staging", "revoked")
	u.start("metrics", "--all", "--config", filepath.Join(dir, "config.toml"), "--listen", address, "--heartbeat", u.pagers.URL("heartbeat"))
	u.awaitReply("http://"+address+"/metrics", http.StatusOK, `loomwatch_up{integration="acme-pms",profile="prod"} 1`)
	time.Sleep(2 * time.Second) // a heartbeat that is due goes within one
	if beats := u.pagers.Accepted("heartbeat"); len(beats) > 0 {
		t.Fatal("it was sent while staging's key was rejected")
	}
	write("staging", clitest.Key)
	if !clitest.Eventually(func() bool { return len(u.pagers.Accepted("heartbeat")) > 0 }) {
		t.Error("it was never sent")
	}
}

func TestALaxerServiceResolvesNothingThatViewersStillSee(t *testing.T) {
	u := newOnCall(t)
	strict := u.service("--warn-after", "3s", "--critical-after", "3s")
	u.awaitStatus("OK: ", "service   running")
	u.service("--warn-after", "10m")
	end := u.outage()
	u.awaitPages("trigger")
	u.stop(strict)
	time.Sleep(6 * time.Second) // a report's round, and then the hold
	u.awaitStatus("CRITICAL: ")
	u.awaitPages("trigger trigger")
	if second := u.pagers.Accepted("webhook")[1]; !strings.Contains(second.Summary, "The service was last running") {
		t.Errorf("the second page is not about the stopped service: %s", second.Summary)
	}
	u.service("--warn-after", "3s", "--critical-after", "3s")
	end()
	u.awaitPages("trigger trigger resolve resolve")
}

// profiles writes a file in which each profile has the test's key, in a file of its name,
// and the given lines. It returns the flags that serve them all.
func (u onCall) profiles(dir string, lines map[string]string) []string {
	config := ""
	for name, more := range lines {
		config += "[profile." + name + "]\nkey-file = '" + name + "'\nurl = '" + u.url + "'\n" + more + "\n"
		u.write(filepath.Join(dir, name), clitest.Key)
	}
	u.write(filepath.Join(dir, "config.toml"), config)
	return []string{"--all", "--config", filepath.Join(dir, "config.toml")}
}

func (u onCall) write(path, content string) {
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		u.Fatal(err)
	}
}

func TestAProfileThatWasRemovedIsNamed(t *testing.T) {
	u, dir := newOnCall(t), t.TempDir()
	first := u.service(u.profiles(dir, map[string]string{"prod": "", "old": "consumer = ['pms=50']"})...)
	u.awaitStatus("OK: ", "pms ")
	u.stop(first)
	u.service(append(u.profiles(dir, map[string]string{"prod": ""}), "--critical-after", "2s")...)
	u.awaitPages("trigger", "webhook")
	said := u.pagers.Accepted("webhook")[0].Summary
	if !strings.Contains(said, "service for the profile old was") || !strings.Contains(said, "sync --forget-service") {
		t.Error(said)
	}
}

func TestAnotherIntegrationsKeyClosesTheIncidentAloudOnceItIsNamed(t *testing.T) {
	u, dir := newOnCall(t), t.TempDir()
	other := sim.New(sim.Config{Seed: 2, Key: "other", Events: 20, IntegrationID: 13, Slug: "acme-crm"})
	both := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(fmt.Sprint(r.Header), clitest.Key) {
			u.feed.ServeHTTP(w, r)
		} else {
			other.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(both.Close)
	u.url = both.URL + "/v1"
	service := u.service(u.profiles(dir, map[string]string{"prod": "consumer = ['pms=file:cursor']"})...)
	u.write(filepath.Join(dir, "cursor"), "900")
	u.awaitPages("trigger", "webhook")
	u.write(filepath.Join(dir, "prod"), "other")
	u.feed.RotateKey("revoked")
	u.awaitPages("trigger trigger", "webhook")
	if said := u.pagers.Accepted("webhook")[1].Summary; !strings.Contains(said, "UNKNOWN prod: Nothing is being watched: acme-pms") {
		t.Error(said)
	}
	u.run("sync", "--config", filepath.Join(dir, "config.toml"), "-p", "prod", "--integration", "acme-crm")
	var closing notifytest.Request
	clitest.Eventually(func() bool {
		pages := u.pagers.Accepted("webhook")
		i := slices.IndexFunc(pages, func(r notifytest.Request) bool { return r.Event == "resolve" && r.ID == pages[0].ID })
		closing = pages[max(i, 0)]
		return i >= 0
	})
	if !strings.Contains(closing.Summary, "CLOSED prod (acme-crm): its key now reads another integration. The incident on acme-pms") {
		t.Error(closing.Summary)
	}
	if log := u.stop(service); !strings.Contains(log, "was=acme-pms now=acme-crm") {
		t.Error(log)
	}
}

func TestAProfileWithNoNotifierIsNamed(t *testing.T) {
	u := newOnCall(t)
	all := u.profiles(t.TempDir(), map[string]string{"prod": "", "staging": "notify = ['" + u.pagers.Spec("webhook") + "']"})
	p := u.start(append([]string{"sync", "--notify-test"}, all...)...)
	if <-p.ended; p.ProcessState.ExitCode() != exitFailed || !strings.Contains(p.stderr.String(), "prod has no notifier") {
		t.Errorf("%v: %s", p.ProcessState, &p.stderr)
	}
	service := u.start(append([]string{"sync", "--follow"}, all...)...)
	u.awaitStatus("service   running")
	if log := u.stop(service); !strings.Contains(log, "prod has no notifier") || strings.Contains(log, "staging has no") {
		t.Error(log)
	}
}

func TestTheLogNamesThePagesOwnProfile(t *testing.T) {
	u := newOnCall(t)
	service := u.service(u.profiles(t.TempDir(), map[string]string{"a": "", "b": "", "c": "consumer = ['pms=900']"})...)
	u.awaitPages("trigger")
	log := u.stop(service)
	page := u.pagers.Accepted("webhook")[0]
	if !strings.Contains(log, "msg=notified profile="+page.Profile+" notifier=webhook") {
		t.Errorf("the page is %s's:\n%s", page.Profile, log)
	}
}

func TestWhatACommandPrintsReachesNeitherLogNorViewers(t *testing.T) {
	u := newOnCall(t)
	const fails = "cmd:echo Asha Rao >&2; false"
	service := u.start("sync", "--follow", "--critical-after", "1s", "--consumer", "pms="+fails, "--notify", fails,
		"--consumer", "crm=cmd:echo Asha Rao", "--receiver", "--nights", fails, "--verify-every", "1s")
	u.awaitStatus("pms is unknown: the command failed (exit status 1).", "the nights source: the command failed (exit status 1)",
		"cmd: failing: the command failed (exit status 1)", "not one whole number")
	if said := u.run("status", "--offline", "--json") + u.stop(service); strings.Contains(said, "Asha") {
		t.Error(said)
	}
}

func TestACheckOfAllProfilesEndsWithTheirFigures(t *testing.T) {
	u := newOnCall(t)
	all := u.profiles(t.TempDir(), map[string]string{"prod": "", "staging": ""})
	p := u.start(append([]string{"status", "--check"}, all...)...)
	<-p.ended
	_, last, _ := strings.Cut(p.stdout.String(), "\n|")
	if !strings.Contains(last, " prod_monitor_lag=0") || !strings.Contains(last, " staging_monitor_lag=0") || strings.Count(last, "\n") != 1 {
		t.Error(&p.stdout)
	}
}

func TestProfilesThatReadOneFeedAreTold(t *testing.T) {
	u := newOnCall(t)
	all := u.profiles(t.TempDir(), map[string]string{"prod": "", "staging": ""})
	said := u.run(append([]string{"status"}, all...)...)
	if !strings.Contains(said, "same feed as the profile prod") || !strings.Contains(said, "same feed as the profile staging") {
		t.Error(said)
	}
	service := u.start(append([]string{"sync", "--follow"}, all...)...)
	u.awaitStatus("service   running")
	if log := u.stop(service); strings.Count(log, "same feed as the profile") != 1 {
		t.Error(log)
	}
}

func TestOneProfilesMissingFileLeavesTheOthersWatched(t *testing.T) {
	u, dir, address := newOnCall(t), t.TempDir(), freeAddress(t)
	notify := "notify = ['" + u.pagers.Spec("webhook") + "']"
	all := u.profiles(dir, map[string]string{"prod": "", "keyless": notify, "mute": "notify = ['slack:@missing']"})
	if err := os.Remove(filepath.Join(dir, "keyless")); err != nil {
		t.Fatal(err)
	}
	u.start(append([]string{"metrics", "--listen", address, "--critical-after", "2s", "--heartbeat", u.pagers.URL("heartbeat")}, all...)...)
	u.awaitReply("http://"+address+"/metrics", http.StatusOK, `loomwatch_up{integration="acme-pms",profile="prod"} 1`)
	u.awaitPages("trigger", "webhook")
	if said := u.pagers.Accepted("webhook")[0].Summary; !strings.Contains(said, "UNKNOWN keyless: can't read the key's file") {
		t.Error(said)
	}
	u.write(filepath.Join(dir, "keyless"), clitest.Key)
	u.awaitReply("http://"+address+"/metrics", http.StatusOK, `loomwatch_up{integration="acme-pms",profile="keyless"} 1`)
	u.awaitReply("http://"+address+"/healthz", http.StatusServiceUnavailable, "profile mute: it could not be started")
	if len(u.pagers.Accepted("heartbeat")) > 0 {
		t.Error("a heartbeat answered for a profile that is not watched")
	}
}
