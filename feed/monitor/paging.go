package monitor

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"loomwatch/feed/notify"
	"loomwatch/feed/web"
	"loomwatch/model/health"
)

// PagerDutyURL is the address that PagerDuty documents.
const PagerDutyURL = notify.PagerDutyURL

type (
	// Message is one notification.
	Message = notify.Message
	// Attempt is one try at sending a message.
	Attempt = notify.Attempt
)

// PagingConfig says whom a service tells, when and in which words.
type PagingConfig struct {
	Notify       []string // KIND:WHERE
	PagerDutyURL string
	Heartbeat    string
	Listens      bool // its metrics are served
	Rules        health.PageRules

	// Compose is given the archive's path too, which is "" until the feed has one.
	Compose     func(p health.Page, a *health.Assessment, path string) Message
	OnAttempt   func(Attempt)
	OnHeartbeat func(error)
}

// Paging is a PagingConfig that has been checked.
type Paging struct {
	config    PagingConfig
	notifiers []*notify.Notifier
	heartbeat *notify.Endpoint
}

// NewPaging reads the notifiers' secrets. It sends nothing.
func NewPaging(c PagingConfig) (p *Paging, err error) {
	p = &Paging{config: c}
	if p.notifiers, err = notify.ParseAll(c.Notify, c.PagerDutyURL); err != nil {
		return nil, Usage(err)
	}
	if c.Heartbeat != "" {
		if p.heartbeat, err = notify.NewEndpoint(c.Heartbeat); err != nil {
			return nil, Usage(fmt.Errorf("the heartbeat: %w", err))
		}
	}
	return p, nil
}

// Audience is the same for services that have the same notifiers, and "" with none.
func (p *Paging) Audience() string {
	var ids []string
	for _, n := range p.notifiers {
		ids = append(ids, n.ID())
	}
	slices.Sort(ids)
	return strings.Join(ids, " ")
}

// Test sends each notifier the messages, once and past the ledger, until one fails.
func (p *Paging) Test(ctx context.Context, messages ...Message) (attempts []Attempt) {
	for _, n := range p.notifiers {
		for _, m := range messages {
			err := n.Send(ctx, m)
			attempts = append(attempts, Attempt{Notifier: n.Name, Message: m, Err: err})
			if err != nil || sleep(ctx, n.Apart) != nil {
				break
			}
		}
	}
	return attempts
}

// page queues whatever is due now.
func (s *Service) page() {
	if len(s.outboxes) > 0 {
		v, now := s.View(), time.Now()
		s.pager.Observe(v.Verdict, now)
		for _, outbox := range s.outboxes {
			outbox.Decide(func(alerts map[string]*health.Alert) []Message { return s.decide(alerts, v, now) })
		}
	}
	s.paged.Store(&round{at: time.Now()})
}

// decide moves two alerts on. Trouble is the feed's, so every service that follows it
// shares that alert. Not knowing is the profile's, which may never learn its feed.
func (s *Service) decide(alerts map[string]*health.Alert, v *View, now time.Time) (messages []Message) {
	api := strings.TrimRight(cmp.Or(s.m.config.URL, DefaultURL), "/")
	blind, unnamed := subject("unknown", api, s.m.config.Profile), subject("trouble", api, s.m.config.Profile)
	trouble := unnamed
	if named := v.Snapshot.NamedIntegration(); named != nil {
		trouble = subject("trouble", cmp.Or(v.Snapshot.BaseURL, api), named.ID)
		if alerts[trouble] == nil {
			alerts[trouble] = alerts[unnamed]
			delete(alerts, unnamed)
		}
	}
	newID := func(subject string) string { return fmt.Sprintf("loomwatch-%s-%d", subject, now.Unix()) }
	pages := make([]*health.Page, 2)
	alerts[trouble], pages[0] = s.pager.Trouble(alerts[trouble], newID(trouble))
	doubt, patience := subject("doubt", api, s.m.config.Watcher), v.Limits.Critical
	var overdue bool
	if alerts[doubt], overdue = s.pager.Doubt(alerts[doubt], v.Contact.Failing(), patience); overdue {
		patience = 0
	}
	alerts[blind], pages[1] = s.pager.Blindness(alerts[blind], newID(blind), patience)
	for _, subject := range []string{trouble, blind, doubt} {
		if alerts[subject] == nil {
			delete(alerts, subject)
		}
	}
	if whose := s.m.config.Watcher; whose != "" && trouble != unnamed {
		watcher := subject("watcher", api, whose)
		if open := alerts[trouble]; open != nil {
			open.Watcher, open.Feed = watcher, v.Snapshot.Integration.Slug
		}
		pages = append(pages, s.leaveOthers(alerts, trouble, watcher)...)
	}
	for _, page := range pages {
		for _, told := range page.Told() {
			messages = append(messages, s.paging.config.Compose(told, forOutsiders(v.Assessment), v.Path()))
		}
	}
	return messages
}

// leaveOthers closes the alerts of feeds that the watcher read before its key changed.
func (s *Service) leaveOthers(alerts map[string]*health.Alert, current, watcher string) (pages []*health.Page) {
	for subject, open := range alerts {
		if subject == current || open.Watcher != watcher {
			continue
		}
		if last := s.pager.Leave(open); last != nil {
			pages = append(pages, last)
			delete(alerts, subject)
		}
	}
	return pages
}

func subject(kind, api string, whose any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %#v", api, whose))
	return fmt.Sprintf("%s-%x", kind, sum[:6])
}

// withheld stands for an error that may quote a command's output or a database's rows.
const withheld = "it could not be read"

// forOutsiders is the assessment without the words of others, which may hold a secret
// or a guest's details.
func forOutsiders(a *health.Assessment) *health.Assessment {
	facts := a.Facts
	facts.Consumers = slices.Clone(facts.Consumers)
	for i, c := range facts.Consumers {
		if c.Problem != "" {
			facts.Consumers[i].Problem = withheld
		}
	}
	facts.Service.Notifiers = slices.Clone(facts.Service.Notifiers)
	for i, n := range facts.Service.Notifiers {
		if n.Problem != "" {
			facts.Service.Notifiers[i].Problem = "its last attempt failed"
		}
	}
	if v := facts.Snapshot.Verification; v != nil && v.Failure != nil {
		verification, failure := v.With(v.Differences), *v.Failure
		failure.Error, verification.Failure = "a source could not be read", &failure
		facts.Snapshot = facts.Snapshot.With()
		facts.Snapshot.Verification = verification
	}
	facts.Connection.Detail = web.HidePasswords(facts.Connection.Detail)
	return health.Assess(facts)
}
