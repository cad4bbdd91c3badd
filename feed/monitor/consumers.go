package monitor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"loomwatch/feed/archive"
	"loomwatch/model"
	"loomwatch/model/health"
)

const (
	cursorEvery       = 2 * time.Second
	costlyCursorEvery = 5 * time.Second
	cursorTimeout     = 5 * time.Second
)

// consumer is a cursor that is polled. The monitor's lock guards its readings.
type consumer struct {
	every  time.Duration
	read   func(context.Context) (int64, error) // nil for a target
	target *Target
	adHoc  bool // a target that was applied to, and never given as one to watch

	health.Consumer
	of    *archive.Archive // the feed that the readings belong to
	holds *holdings        // nil unless it is the receiver's store, and has answered
}

func (m *Monitor) addConsumers() error {
	for _, spec := range m.config.Consumers {
		name, source, _ := strings.Cut(spec, "=")
		c, err := parseConsumer(name, source, m.database)
		if err != nil {
			return Usage(err)
		}
		if m.named(name) {
			return Usage(fmt.Errorf("two consumers are called %q", name))
		}
		m.consumers = append(m.consumers, c)
	}
	var stores []*Target
	for _, url := range m.config.Targets {
		t, err := m.Target(url)
		if err != nil {
			return err
		}
		if !t.Webhook() && !slices.Contains(stores, t) {
			stores = append(stores, t)
		}
		m.addTarget(t, false)
	}
	switch {
	case !m.config.Receiver || len(m.targets) == 0 && m.config.Verify.Given():
	case len(m.targets) == 1:
		m.targets[0].Receiver = true
	case len(stores) == 1:
		stores[0].Receiver = true
	default:
		return Usage(model.WithRemedy(errors.New("it is not clear which target is the receiver"), model.NameOneReceiver))
	}
	return nil
}

func (m *Monitor) named(name string) bool {
	return slices.ContainsFunc(m.consumers, func(c *consumer) bool { return c.Name == name })
}

// addTarget makes a target a consumer, unless it is one already.
func (m *Monitor) addTarget(t *Target, adHoc bool) *consumer {
	m.mu.Lock()
	defer m.mu.Unlock()
	if slices.ContainsFunc(m.consumers, func(c *consumer) bool { return c.target == t }) {
		return nil
	}
	name := t.Spec().Label()
	for n := 2; m.named(name); n++ {
		name = fmt.Sprintf("%s-%d", t.Spec().Label(), n)
	}
	c := &consumer{every: cursorEvery, target: t, adHoc: adHoc}
	c.Consumer = health.Consumer{Name: name, Source: sourceOf(name, t.String()), Passive: adHoc}
	m.consumers = append(m.consumers, c)
	return c
}

func (m *Monitor) watch(c *consumer) {
	m.spawn(func() {
		for m.poll(m.ctx, c); sleep(m.ctx, c.every) == nil; {
			m.poll(m.ctx, c)
		}
	})
}

// pollAll reads, at the same time, every consumer that chosen accepts.
func (m *Monitor) pollAll(ctx context.Context, chosen func(*consumer) bool) {
	m.mu.Lock()
	consumers := slices.Clone(m.consumers)
	m.mu.Unlock()
	var polls sync.WaitGroup
	for _, c := range consumers {
		if chosen(c) {
			polls.Go(func() { m.poll(ctx, c) })
		}
	}
	polls.Wait()
}

func (m *Monitor) poll(ctx context.Context, c *consumer) {
	ctx, cancel := context.WithTimeout(ctx, cursorTimeout)
	defer cancel()
	a, _ := m.source()
	var reading storeReading
	var err error
	if c.target != nil {
		reading, err = m.readTarget(ctx, c.target, a)
	} else {
		reading.cursor, err = c.read(ctx)
	}
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("no answer within %s", cursorTimeout)
	}

	m.mu.Lock()
	if c.of != a {
		c.of, c.Lags, c.Peak, c.holds = a, nil, 0, nil
	}
	// A store that can't be reached for a moment still holds what it held.
	if reading.answered {
		c.holds, c.Passive = reading.holds, c.adHoc || errors.Is(err, errNoCursor)
	}
	switch {
	case err != nil && m.config.Service:
		c.Problem = shareable(err)
	case err != nil:
		c.Problem = err.Error()
	default:
		c.Consumer = c.Observe(a.Snapshot().Clock(time.Now()), reading.cursor, a.Snapshot())
		c.Gaps, c.Unapplied = reading.gaps, reading.unapplied
	}
	m.mu.Unlock()
	m.notify()
	if s := a.Snapshot(); err == nil && m.config.Follow && (reading.cursor > s.Head || len(s.Breaks.Overruns) > 0) {
		m.recordOverruns(m.View())
	}
	if reading.holds != nil {
		// Someone who can't write the archive still has the reading itself.
		_ = m.recordHoldings(a, c.target, reading.holds)
	}
	if err == nil && m.config.Follow && a.Snapshot().Unread().Contains(reading.cursor+1) {
		_ = m.readAfter(ctx, reading.cursor) // its age stays unknown until a later try works
	}
}

// errNoCursor marks a target that does not follow the feed through loomwatch, so it
// can't be behind.
var errNoCursor = errors.New("it has no cursor")

var (
	errNeverCaughtUp = fmt.Errorf("%w: it has never been caught up", errNoCursor)
	// How far loomwatch has re-sent to the receiver's handler says nothing of what it
	// lacks. That is the undelivered events, which the verdict judges already.
	errDeliveredTo = fmt.Errorf("%w: Doorloom delivers to it", errNoCursor)
)

type storeReading struct {
	answered          bool
	cursor, unapplied int64
	gaps              model.Ranges
	holds             *holdings
}

func (m *Monitor) readTarget(ctx context.Context, t *Target, a *archive.Archive) (r storeReading, err error) {
	if t.Webhook() && t.Receiver {
		return storeReading{answered: true}, errDeliveredTo
	}
	position, err := t.Position(ctx)
	if err != nil {
		return r, err
	}
	r = storeReading{answered: true, cursor: position.Cursor, unapplied: position.Unapplied, gaps: position.Gaps}
	s := a.Snapshot()
	switch {
	case !position.Exists && t.Webhook():
		return r, errNeverCaughtUp
	case !position.Exists:
		return r, errors.New("nothing has been applied to it yet")
	case position.Integration != 0 && s.Integration.ID != 0 && position.Integration != s.Integration.ID:
		return r, fmt.Errorf("it belongs to integration %d", position.Integration)
	}
	if t.Receiver && !t.Webhook() && s.Integration.ID != 0 {
		if r.holds, err = m.readHoldings(ctx, t, a); err != nil {
			return storeReading{}, err
		}
	}
	if position.Cursor == 0 && !t.Webhook() {
		return r, errNeverCaughtUp
	}
	return r, nil
}

// readings is the consumers as last read, and what the receiver's store holds of a,
// if that is known.
func (m *Monitor) readings(a *archive.Archive) (consumers []health.Consumer, holds *holdings) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, c := range m.consumers {
		consumers = append(consumers, c.Consumer)
		if c.of == a && c.holds != nil {
			holds = c.holds
		}
	}
	return consumers, holds
}
