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
)

const (
	cursorEvery   = 2 * time.Second
	commandEvery  = 5 * time.Second
	cursorTimeout = 5 * time.Second
)

// consumer is a cursor that is polled. The monitor's lock guards its readings.
type consumer struct {
	every  time.Duration
	read   func(context.Context) (int64, error) // nil for a target
	target *Target
	adHoc  bool // a target that was applied to, and never given as one to watch

	model.Consumer
	of   *archive.Archive // the feed that the readings belong to
	held model.Ranges     // undelivered events that a receiver has
}

func (m *Monitor) addConsumers() error {
	for _, spec := range m.config.Consumers {
		name, source, _ := strings.Cut(spec, "=")
		c, err := parseConsumer(name, source)
		if err != nil {
			return Usage(err)
		}
		if m.named(name) {
			return Usage(fmt.Errorf("two consumers are called %q", name))
		}
		m.consumers = append(m.consumers, c)
	}
	stores := 0
	for _, url := range m.config.Targets {
		t, err := m.Target(url)
		if err != nil {
			return err
		}
		if !t.Webhook() {
			stores++
			t.Receiver = m.config.Receiver
		}
		m.addTarget(t, false)
	}
	if m.config.Receiver && stores != 1 {
		return Usage(errors.New("--receiver marks a store as the one your application reads, so it needs exactly one SQL --target"))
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
	c := &consumer{every: cursorEvery, target: t, adHoc: adHoc, Consumer: model.Consumer{Name: name, Passive: adHoc}}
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
		c.of, c.Lags, c.Peak, c.held = a, nil, 0, nil
	}
	// A store that can't be reached for a moment still holds what it held.
	if reading.answered {
		c.held, c.Passive = reading.held, c.adHoc || errors.Is(err, errNoCursor)
	}
	if err != nil {
		c.Problem = err.Error()
	} else {
		c.Consumer = c.Observe(time.Now().Round(0), reading.cursor, a.Snapshot())
		c.Gaps, c.Unapplied = reading.gaps, reading.unapplied
	}
	m.mu.Unlock()
	m.notify()
	if err == nil && m.config.Follow && a.Snapshot().Unread().Contains(reading.cursor+1) {
		_ = m.readAfter(ctx, reading.cursor) // its age stays unknown until a later try works
	}
}

// errNoCursor marks a target that is only ever given chosen events. It does not
// follow the feed, so it can't be behind.
var errNoCursor = errors.New("it has no cursor: it has never been caught up")

type storeReading struct {
	answered          bool
	cursor, unapplied int64
	gaps, held        model.Ranges
}

func (m *Monitor) readTarget(ctx context.Context, t *Target, a *archive.Archive) (r storeReading, err error) {
	position, err := t.Position(ctx)
	if err != nil {
		return r, err
	}
	r = storeReading{answered: true, cursor: position.Cursor, unapplied: position.Unapplied, gaps: position.Gaps}
	s := a.Snapshot()
	switch {
	case !position.Exists && t.Webhook():
		return r, errNoCursor
	case !position.Exists:
		return r, errors.New("nothing has been applied to it yet")
	case position.Integration != 0 && s.Integration.ID != 0 && position.Integration != s.Integration.ID:
		return r, fmt.Errorf("it belongs to integration %d", position.Integration)
	}
	if t.Receiver {
		if r.held, err = t.Holds(ctx, &source{m: m, Archive: a}, s.Only(s.UndeliveredSequences())); err != nil {
			return storeReading{}, err
		}
	}
	if position.Cursor == 0 && !t.Webhook() {
		return r, errNoCursor
	}
	return r, nil
}

// readings is the consumers as last read, and what the receiver holds of a.
func (m *Monitor) readings(a *archive.Archive) (consumers []model.Consumer, held model.Ranges) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, c := range m.consumers {
		if consumers = append(consumers, c.Consumer); c.of == a {
			held = held.Plus(c.held...)
		}
	}
	return consumers, held
}
