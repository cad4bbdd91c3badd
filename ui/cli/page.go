package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"loomwatch/feed/monitor"
	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/ui/text"
)

func (s *service) newPaging() (*monitor.Paging, error) {
	config := s.paging
	config.Compose, config.OnAttempt = s.compose, logAttempt
	failing := false
	config.OnHeartbeat = func(err error) {
		if err != nil && !failing {
			s.log.Warn("can't send the heartbeat", "error", err)
		} else if err == nil && failing {
			s.log.Info("sending the heartbeat again")
		}
		failing = err != nil
	}
	paging, err := monitor.NewPaging(config)
	return paging, inProfile(s.Profile, err)
}

// logAttempt names the message's profile. Those that share a notifier send each other's pages.
func logAttempt(a monitor.Attempt) {
	log := newLogger()
	if a.Message.Profile != "" {
		log = log.With("profile", a.Message.Profile)
	}
	log = log.With("notifier", a.Notifier, "event", a.Message.Event, "id", a.Message.ID)
	switch {
	case a.Err == nil:
		log.Info("notified")
	case a.Dropped:
		log.Error("the notifier refused a page, which is dropped", "error", a.Err)
	case !a.Repeated:
		log.Warn("can't notify; will try again", "error", a.Err)
	}
}

func (s *service) compose(p health.Page, a *health.Assessment, path string) monitor.Message {
	slug := a.Snapshot.Integration.Slug
	name := cmp.Or(s.Profile, slug, "Doorloom")
	if s.Profile != "" && slug != "" && slug != s.Profile {
		name += " (" + slug + ")"
	}
	words := text.Page(p, a, name)
	m := monitor.Message{
		Event: p.Event, ID: p.ID, Profile: s.Profile, Source: text.Safe(slug), At: time.Now().UTC().Truncate(time.Second),
		Summary: words.Summary, Affects: words.Affects, Level: a.Verdict.Level.String(), Status: encodeStatus(newStatusJSON(a)),
	}
	if p.Abandons() || p.Blind && p.Event != health.Resolve {
		m.Level = health.Unknown.String()
	}
	if words.Next != "" {
		m.Next = words.Next + s.viewerFlags(path)
	}
	return m
}

// viewerFlags have a command show this service's feed, to someone who has no key.
func (s *service) viewerFlags(path string) string {
	switch {
	case path != "":
		return " --offline --archive " + shellPath(filepath.Dir(path)) + " --integration " + filepath.Base(path)
	case s.Profile != "":
		return " --config " + shellPath(s.configPath) + " --profile " + s.Profile
	}
	return ""
}

var plainWord = regexp.MustCompile(`^[\w./:@+-]+$`)

func shellWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// shellPath spells a path for a shell in any directory.
func shellPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return shellWord(path)
}

func encodeStatus(st statusJSON) []byte {
	encoded, err := json.Marshal(st, json.Deterministic(true), model.Lenient)
	if err != nil {
		return nil // the page matters more than its attachment
	}
	return encoded
}

// testNotifiers needs neither the feed nor the archive, and leaves open incidents alone.
func testNotifiers(ctx context.Context, services []*service) error {
	var sent, failed, silent int
	for _, s := range services {
		paging, err := s.newPaging()
		if err != nil {
			return err
		}
		if s.Profile != "" && len(s.paging.Notify) == 0 {
			silent++
			note("%s has no notifier.", s.Profile)
		}
		for _, a := range paging.Test(ctx, s.testMessages()...) {
			name := strings.TrimSpace(s.Profile + " " + a.Notifier)
			if a.Err != nil {
				failed++
				note("%s did not take the test %s: %s", name, a.Message.Event, a.Err)
			} else {
				sent++
				note("%s took the test %s.", name, a.Message.Event)
			}
		}
	}
	switch {
	case failed > 0:
		return errors.New(model.Count(failed, "notifier") + " failed")
	case sent == 0:
		return usage("there is no notifier to test: pass --notify, or set notify in the profile")
	case silent > 0:
		return errors.New(model.Count(silent, "profile") + " would page nobody")
	}
	return ctx.Err()
}

func (s *service) testMessages() []monitor.Message {
	name := cmp.Or(s.Profile, "loomwatch")
	trigger := monitor.Message{
		Event: health.Trigger, ID: fmt.Sprintf("loomwatch-test-%d", time.Now().UnixNano()), Profile: s.Profile, Test: true,
		Summary: "TEST " + name + ": this is how loomwatch pages. Nothing is wrong.", Affects: "nobody",
		Level: health.Critical.String(), At: time.Now().UTC().Truncate(time.Second),
		Status: encodeStatus(statusJSON{Verdict: health.Unknown.String(), Reasons: []string{"This is a test."}}),
	}
	resolve := trigger
	resolve.Event, resolve.Level, resolve.Affects = health.Resolve, health.OK.String(), ""
	resolve.Summary = "TEST " + name + ": the test is resolved."
	return []monitor.Message{trigger, resolve}
}
