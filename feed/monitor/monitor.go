// Package monitor is the running monitor. It opens the source, owns the
// goroutines that keep it and the consumers' cursors fresh, and hands out Views.
// The screen and the commands get everything through it; the rules are in model.
package monitor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"loomwatch/feed"
	"loomwatch/feed/apply/webhook"
	"loomwatch/feed/archive"
	"loomwatch/feed/database"
	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/model/index"
)

// DefaultURL is the base URL that Doorloom documents.
const DefaultURL = feed.DefaultURL

// How often an offline archive is checked for what other processes wrote.
const refreshEvery = time.Second

// Config says where events come from and what else to watch.
type Config struct {
	URL, Key, KeyFile string
	Transport         http.RoundTripper // nil is the real network
	HandlerTransport  http.RoundTripper // the same for webhook handlers
	MaxRPM            float64

	Profile string // the name of these settings, if they have one
	// Watcher is the name under which the integration is remembered from run to run, so
	// that another's key is refused. With BorrowedKey, this run leaves that memory as it is.
	Watcher     string
	BorrowedKey bool

	Archive       string // the directory
	SharedArchive bool   // other profiles use that directory too
	Offline       bool
	Integration   string // the only one whose events are taken; offline, it chooses the archive

	Files    []string // saved events instead; "-" is Stdin
	Stdin    io.Reader
	Embedded Embedded

	// Follow keeps everything fresh and never gives up. Without it, nothing is
	// read until a method asks for it.
	Follow bool
	// OnScreen says that someone is waiting for each key, so a download leaves a core free.
	OnScreen bool
	// Service says that others will have this monitor's view. So it keeps nothing
	// that a command printed.
	Service bool
	// AwaitKey has a key file that can't be read make the verdict unknown, instead of failing Open.
	AwaitKey bool

	Database  string // the user's own, for sql: sources
	Verify    VerifyConfig
	Consumers []string // NAME=SOURCE
	Targets   []string
	Receiver  bool // the target, the database or the sources named are the production application's
	Handlers  HandlerConfig
	Limits    health.Thresholds // where one is zero, the service's or the default applies
	Who       string            // recorded with each action
}

// Monitor is an open source of events. It is safe for concurrent use.
type Monitor struct {
	config   Config
	database *database.Database // nil without Config.Database
	verifier verifier
	expected *expectation
	follower *feed.Follower // nil offline and with files
	warnings []string
	// handlerOptions reads its files once, since they may be pipes.
	handlerOptions func() (webhook.Options, error)

	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
	closing sync.Once
	closed  atomic.Bool
	onPanic atomic.Pointer[func()]

	mu        sync.Mutex
	changed   chan struct{}      // closed and replaced at every change
	local     []*archive.Archive // without a follower: those opened, the current one last
	inputs    []*input           // the saved files
	piped     bool               // one of them is a pipe that is read as it comes
	problem   error              // why the archive could not be refreshed
	consumers []*consumer
	targets   []*Target

	views   viewCache
	reports reportCache
}

// Open opens the source. It sends no request and never waits for the network.
func Open(ctx context.Context, c Config) (*Monitor, error) {
	m := &Monitor{config: c, expected: newExpectation(c), changed: make(chan struct{})}
	m.handlerOptions = sync.OnceValues(c.Handlers.options)
	m.ctx, m.stop = context.WithCancel(ctx)
	err := m.openDatabase()
	if err == nil {
		err = cmp.Or(m.addVerifier(), m.addConsumers())
	}
	if err == nil {
		err = m.openSource()
	}
	if err != nil {
		return nil, errors.Join(err, m.Close())
	}
	if m.follower != nil {
		m.spawn(func() { m.follower.Run(m.ctx) })
	}
	if m.follower != nil && c.Follow {
		m.every(recheckDeadAfter, func() { _ = m.recheckDead(m.ctx) }) // an error is the link's trouble
	}
	if m.verifiesOnSchedule() {
		m.spawn(m.verifyOnSchedule)
	}
	if c.Follow {
		for _, consumer := range m.consumers {
			m.watch(consumer)
		}
	}
	return m, nil
}

func (m *Monitor) openSource() error {
	c := m.config
	switch {
	case len(c.Files) > 0:
		if err := m.loadFiles(); err != nil {
			return err
		}
		return m.admitSaved()
	case c.Offline:
		return m.openOffline()
	}
	key, err := feed.NewKey(c.Key, c.KeyFile)
	if err != nil && (!c.AwaitKey || c.KeyFile == "") {
		return err
	}
	client, err := feed.NewClient(cmp.Or(c.URL, DefaultURL), key, c.Transport)
	if err != nil {
		return Usage(err)
	}
	if c.OnScreen {
		client.LeaveACore()
	}
	options := feed.Options{MaxRPM: c.MaxRPM, Follow: c.Follow, OnChange: m.notify, Guard: m.guard}
	options.Admit = func(i model.Integration) error { return m.expected.admit(i, client.Owner().BaseURL) }
	m.follower, err = feed.NewFollower(client, archive.Dir(c.Archive), options)
	return err
}

func (m *Monitor) openOffline() error {
	dir := archive.Dir(m.config.Archive)
	name, err := m.chooseOffline(dir)
	if err != nil {
		return err
	}
	if err = m.openLocal(dir.Path(name)); err != nil || !m.config.Follow {
		return err
	}
	pinned := name.File() == m.config.Integration
	m.every(refreshEvery, func() {
		// Whoever keeps the archive fresh starts a new one when the feed is reset.
		latest, err := dir.Latest(name)
		if err == nil && latest != name && !pinned {
			if err = m.openLocal(dir.Path(latest)); err == nil {
				name = latest
			}
		}
		m.refresh(err)
	})
	return nil
}

// chooseOffline never shows a profile another's archive just because it is the only one.
func (m *Monitor) chooseOffline(dir archive.Dir) (archive.Name, error) {
	c := m.config
	if c.Profile == "" || c.Integration != "" {
		return dir.Choose(c.Integration)
	}
	unknown := model.WithRemedy(fmt.Errorf("no archive in %s is known to be this profile's", dir), model.NameIntegration)
	key, err := feed.NewKey("", c.KeyFile)
	switch {
	case err != nil && c.SharedArchive:
		return archive.Name{}, unknown
	case err != nil:
		return dir.Choose("") // a viewer needs no key
	}
	client, err := feed.NewClient(cmp.Or(c.URL, DefaultURL), key, nil)
	if err != nil {
		return archive.Name{}, Usage(err)
	}
	listings, err := dir.List(func(archive.Name) bool { return true })
	for _, l := range listings {
		if l.OwnedBy(client.Owner()) {
			if err := m.expected.admit(l.NamedIntegration(), l.BaseURL()); err != nil {
				return archive.Name{}, err
			}
			return dir.Latest(l.Name)
		}
	}
	return archive.Name{}, cmp.Or(err, unknown)
}

// Profile is the name of the monitor's settings, or "".
func (m *Monitor) Profile() string { return m.config.Profile }

func (m *Monitor) openLocal(path string) error {
	a, err := archive.Open(path)
	if err == nil {
		m.mu.Lock()
		m.local = append(m.local, a)
		m.mu.Unlock()
	}
	return err
}

func (m *Monitor) refresh(problem error) {
	a, _ := m.source()
	before := a.Snapshot()
	problem = cmp.Or(problem, a.Refresh())
	m.mu.Lock()
	m.problem = problem
	m.mu.Unlock()
	if a.Snapshot() != before {
		m.notify()
	}
}

// OnPanic sets what to do before a panic in one of the monitor's goroutines ends
// the program, such as giving the terminal back.
func (m *Monitor) OnPanic(cleanUp func()) { m.onPanic.Store(&cleanUp) }

func (m *Monitor) guard() {
	if cause := recover(); cause != nil {
		if cleanUp := m.onPanic.Load(); cleanUp != nil {
			(*cleanUp)()
		}
		panic(cause)
	}
}

func (m *Monitor) spawn(work func()) {
	m.running.Go(func() {
		defer m.guard()
		work()
	})
}

// every calls do from a goroutine until the monitor closes.
func (m *Monitor) every(period time.Duration, do func()) {
	m.spawn(func() {
		for sleep(m.ctx, period) == nil {
			do()
		}
	})
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Close stops the goroutines and releases files and connections. Only the first call does.
func (m *Monitor) Close() (err error) {
	m.closing.Do(func() { err = m.close() })
	return err
}

// Closed reports whether the monitor has stopped.
func (m *Monitor) Closed() bool { return m.closed.Load() }

func (m *Monitor) close() (err error) {
	defer m.closed.Store(true)
	m.stop()
	m.running.Wait()
	if m.follower != nil {
		err = m.follower.Close()
	}
	for _, a := range m.local {
		err = errors.Join(err, a.Close())
	}
	if m.database != nil {
		err = errors.Join(err, m.database.Close())
	}
	for _, t := range m.targets {
		err = errors.Join(err, t.Close())
	}
	return err
}

// source is the archive in use and the state of the link behind it.
func (m *Monitor) source() (a *archive.Archive, link model.Connection) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.follower != nil {
		a, link = m.follower.State()
	} else {
		a, link = m.local[len(m.local)-1], m.pipeState()
	}
	if m.problem != nil && link.ErrorKind == model.NoError {
		link.ErrorKind, link.Detail, link.Remedy = model.Storage, m.problem.Error(), model.RemedyFor(m.problem)
	}
	return a, link
}

// Snapshot is the index now, with nothing worked out from it.
func (m *Monitor) Snapshot() *index.Snapshot {
	a, _ := m.source()
	return a.Snapshot()
}

// Connection is the state of the connection now.
func (m *Monitor) Connection() model.Connection {
	_, link := m.source()
	return link
}

// Warnings is what was wrong with the saved files without stopping their reading.
func (m *Monitor) Warnings() []string { return m.warnings }

func (m *Monitor) notify() {
	m.mu.Lock()
	defer m.mu.Unlock()
	close(m.changed)
	m.changed = make(chan struct{})
}

// changes is closed at the next change.
func (m *Monitor) changes() <-chan struct{} {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.changed
}
