package monitor

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"loomwatch/feed/archive"
	"loomwatch/feed/notify"
	"loomwatch/model"
	"loomwatch/model/health"
)

const (
	pageEvery      = time.Second
	reportEvery    = 2 * time.Second
	heartbeatEvery = time.Minute
	// A loop that has not gone round for this long is stuck.
	stuckAfter = 45 * time.Second
	// A notifier may fail for this long before loomwatch counts as not working.
	notifierGrace = time.Minute
)

// Service keeps an archive for others: it reports what it knows there, and pages.
type Service struct {
	m         *Monitor
	paging    *Paging
	name      string
	id        string
	began     time.Time
	ledger    *archive.Pages
	outboxes  []*notify.Outbox
	beatsFor  []*Service // those that must all be working for its heartbeat to go
	pager     health.Pager
	paged     atomic.Pointer[round]
	published atomic.Pointer[round]
}

// round is how one turn of a loop ended.
type round struct {
	at  time.Time
	err error
}

// NewService prepares a service on a monitor that follows the feed. Its name tells it
// from others on the same archive, and stays when its settings change.
func (m *Monitor) NewService(name string, p *Paging) *Service {
	s := &Service{m: m, name: name, paging: p, id: rand.Text(), began: time.Now(), pager: health.Pager{PageRules: p.config.Rules}}
	m.reports.setOwn(s.id, health.Report{Limits: m.config.Limits})
	s.ledger = archive.Dir(m.config.Archive).Pages()
	for _, n := range p.notifiers {
		s.outboxes = append(s.outboxes, notify.NewOutbox(n, s.ledger))
	}
	if p.heartbeat != nil {
		s.beatsFor = []*Service{s}
	}
	s.paged.Store(&round{at: s.began})
	s.published.Store(&round{at: s.began})
	return s
}

// ShareHeartbeats has services with one heartbeat send it together, before they run.
// Otherwise one that works would answer for one that does not. For the same reason, none is
// sent unless these are all the services that were meant to run.
func ShareHeartbeats(services []*Service, all bool) {
	senders := map[string]*Service{}
	for _, s := range services {
		if s.paging.heartbeat == nil || !all {
			s.beatsFor = nil
			continue
		}
		id := s.paging.heartbeat.ID()
		if first := senders[id]; first != nil {
			first.beatsFor, s.beatsFor = append(first.beatsFor, s), nil
		} else {
			senders[id] = s
		}
	}
}

// Run works until ctx ends. Each job has its own loop, so that none holds up another.
func (s *Service) Run(ctx context.Context) error {
	var loops sync.WaitGroup
	repeat := func(step func() time.Duration) {
		loops.Go(func() {
			for wait := step(); sleep(ctx, wait) == nil; {
				wait = step()
			}
		})
	}
	s.publish(false) // before any page, since it clears away the report of the last run
	repeat(func() time.Duration {
		s.publish(false)
		return reportEvery
	})
	repeat(func() time.Duration {
		s.page()
		return pageEvery
	})
	for _, outbox := range s.outboxes {
		repeat(func() time.Duration { return s.send(ctx, outbox) })
	}
	if len(s.beatsFor) > 0 {
		repeat(func() time.Duration { return s.beat(ctx) })
	}
	loops.Wait()
	s.publish(true)
	return s.ledger.Close()
}

func (s *Service) publish(stopped bool) {
	report := health.Report{Name: s.name, Profile: s.m.config.Profile, Stopped: stopped, Listens: s.paging.config.Listens}
	for _, outbox := range s.outboxes {
		state, _ := outbox.State()
		report.Notifiers = append(report.Notifiers, state)
	}
	err := s.m.publish(s.id, s.began, report)
	s.published.Store(&round{time.Now(), err})
}

func (s *Service) send(ctx context.Context, outbox *notify.Outbox) (wait time.Duration) {
	attempt, tried := outbox.SendNext(ctx)
	if !tried {
		return pageEvery / 2
	}
	s.paging.config.OnAttempt(attempt)
	return 0
}

func (s *Service) beat(ctx context.Context) (wait time.Duration) {
	if slices.ContainsFunc(s.beatsFor, func(each *Service) bool { return each.Problem() != nil }) {
		return pageEvery
	}
	err := s.paging.heartbeat.Ping(ctx)
	if ctx.Err() == nil {
		s.paging.config.OnHeartbeat(err)
	}
	if err != nil {
		return heartbeatEvery / 6
	}
	return heartbeatEvery
}

// View assesses the feed now.
func (s *Service) View() *View { return s.m.View() }

// Problem is why loomwatch itself is not working, or nil. Trouble that it can see
// and tell of is no such reason.
func (s *Service) Problem() error {
	for _, last := range []*round{s.paged.Load(), s.published.Load()} {
		if idle := time.Since(last.at); idle > stuckAfter {
			return fmt.Errorf("the service has been stuck for %s", model.Age(idle))
		}
		if last.err != nil {
			return last.err
		}
	}
	for _, outbox := range s.outboxes {
		state, err := outbox.State()
		if err != nil {
			return err
		}
		if refused := state.Waiting == 0; state.Problem != "" && (refused || time.Since(state.FailingSince) > notifierGrace) {
			return fmt.Errorf("pages are not reaching %s", state.Name)
		}
	}
	if v := s.View(); !v.Fresh || v.Contact.KeyIsUseless() || v.Verdict.Has(health.NoContact) {
		return errors.New("the feed is not being read")
	}
	return nil
}
