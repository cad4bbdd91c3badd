package monitor

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"loomwatch/feed"
	"loomwatch/feed/apply"
	"loomwatch/feed/apply/store"
	"loomwatch/feed/apply/webhook"
	"loomwatch/feed/archive"
	"loomwatch/model"
	"loomwatch/model/index"
)

// What a handler is sent at unless HandlerConfig says otherwise.
const (
	DefaultRate    = webhook.DefaultRate
	DefaultTimeout = webhook.DefaultTimeout
)

// HandlerConfig says how requests go to webhook handlers.
type HandlerConfig struct {
	Secret, SecretFile string   // what signs them; the file wins
	Headers            []string // "Name: value" or @FILE
	Rate               float64  // a second
	Timeout            time.Duration
}

func (c HandlerConfig) options() (o webhook.Options, err error) {
	o.Rate, o.Timeout = c.Rate, c.Timeout
	o.Secret, err = webhook.ReadSecret(c.Secret, c.SecretFile)
	if err != nil {
		return o, err
	}
	o.Headers, err = webhook.ReadHeaders(c.Headers)
	return o, err
}

// Target is somewhere to apply events.
type Target struct {
	apply.Target
	Receiver bool // it is the production application's, so what it takes is evidence
	url      string
	spec     apply.Spec
}

// Spec is the target's URL, parsed.
func (t *Target) Spec() apply.Spec { return t.spec }

// Webhook reports whether the target is a handler rather than a store.
func (t *Target) Webhook() bool { return t.Spec().Webhook() }

// String is the target's name, safe to show.
func (t *Target) String() string { return t.Spec().String() }

// Target prepares the target at a URL, without touching it.
func (m *Monitor) Target(url string) (*Target, error) {
	spec, err := apply.Parse(url)
	if err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, t := range m.targets {
		if t.url == url {
			return t, nil
		}
	}
	t := &Target{url: url, spec: spec}
	t.Target, err = m.newTarget(spec)
	if err != nil {
		return nil, err
	}
	m.targets = append(m.targets, t)
	return t, nil
}

// newTarget needs the monitor's lock.
func (m *Monitor) newTarget(spec apply.Spec) (apply.Target, error) {
	if !spec.Webhook() {
		return store.New(spec.Database), nil
	}
	options, err := m.handlerOptions()
	if err != nil {
		return nil, Usage(err)
	}
	elsewhere := func(t *Target) bool { return t.Webhook() && !strings.EqualFold(t.spec.Label(), spec.Label()) }
	if len(options.Headers) > 0 && slices.ContainsFunc(m.targets, elsewhere) {
		return nil, Usage(errors.New("the added headers may hold one handler's password, so they can't go to handlers on two hosts"))
	}
	options.Cursors, options.Transport = cursors{m}, m.config.HandlerTransport
	return webhook.New(spec, options), nil
}

// Targets lists those in use or, if there are none, a SQLite store beside the archive.
func (m *Monitor) Targets() ([]*Target, error) {
	m.mu.Lock()
	targets := m.targets
	m.mu.Unlock()
	if len(targets) > 0 {
		return targets, nil
	}
	integration := m.Snapshot().NamedIntegration()
	if integration == nil {
		err := errors.New("no event has named the integration yet, so it has no store of its own")
		return nil, model.WithRemedy(err, model.NameTarget)
	}
	t, err := m.Target("sqlite:" + filepath.Join(m.config.Archive, fmt.Sprintf("store-%d.sqlite", integration.ID)))
	return []*Target{t}, err
}

// cursors keeps webhook cursors in whichever archive is in use.
type cursors struct{ m *Monitor }

func (c cursors) WebhookCursor(name string) (int64, bool, error) {
	a, _ := c.m.source()
	return a.WebhookCursor(name)
}

func (c cursors) SetWebhookCursor(name string, seq int64) error {
	a, _ := c.m.source()
	return a.SetWebhookCursor(name, seq)
}

var errFeedChanged = errors.New("the feed changed under this run: it was reset, or the key is another integration's")

// source feeds one run of a target from one archive.
type source struct {
	*archive.Archive
	m     *Monitor
	mu    sync.Mutex
	ahead int64 // everything from here up is being read; 0 before the first Await
}

// Await implements apply.Source.
func (s *source) Await(ctx context.Context, seq int64) (*index.Snapshot, error) {
	s.mu.Lock()
	if s.ahead == 0 || seq < s.ahead {
		s.ahead = seq
		// It ends with the run. The reads that matter report their own errors.
		go func() { _ = s.m.read(ctx, feed.Need{Range: model.Above(seq - 1), Ascending: true}) }()
	}
	s.mu.Unlock()
	err := s.m.read(ctx, feed.Need{Range: model.Range{From: seq, To: seq}, Ascending: true})
	if current, _ := s.m.source(); err == nil && current != s.Archive {
		err = errFeedChanged
	}
	return s.Snapshot(), err
}
