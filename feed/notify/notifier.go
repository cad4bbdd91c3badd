// Package notify sends notifications.
//
// health.Pager decides what is due. An Outbox puts that in a ledger, in the same
// transaction as the alert that it belongs to, and then hands the messages to one
// Notifier in order. A message leaves the ledger only once it has been answered.
package notify

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"loomwatch/feed/shell"
	"loomwatch/feed/web"
	"loomwatch/model"
	"loomwatch/model/health"
)

// PagerDutyURL is the address that PagerDuty documents for its Events API v2.
const PagerDutyURL = "https://events.pagerduty.com/v2/enqueue"

const sendTimeout = 10 * time.Second

// Message is one notification, worded already.
type Message struct {
	Event   health.PageEvent `json:"event"`
	ID      string           `json:"id"`
	Profile string           `json:"profile"`
	Summary string           `json:"summary"` // what broke, on one line
	Affects string           `json:"affects"`
	Next    string           `json:"next"` // the command to run
	Level   string           `json:"level"`
	Source  string           `json:"source"` // the integration
	At      time.Time        `json:"at"`
	Test    bool             `json:"test"`
	Status  jsontext.Value   `json:"status,omitzero"`
}

// Notifier is one destination. Neither its name nor its errors hold its URL or key.
type Notifier struct {
	Name  string
	Apart time.Duration // the least time between two messages

	id   string // the same in every process that sends there
	chat bool   // its messages carry no id, so only their order tells which incident they end
	body func(Message) any
	send func(context.Context, []byte) error
}

// ParseAll reads specs such as slack:URL. One that is given twice counts once. PagerDuty's
// address has no default here, so that nothing reaches it by omission.
func ParseAll(specs []string, pagerDutyURL string) (notifiers []*Notifier, err error) {
	seen, named := map[string]bool{}, map[string]int{}
	for _, spec := range specs {
		n, err := parse(spec, pagerDutyURL)
		if err != nil {
			return nil, err
		}
		if seen[n.id] {
			continue
		}
		seen[n.id] = true
		named[n.Name]++
		if count := named[n.Name]; count > 1 {
			n.Name = fmt.Sprintf("%s-%d", n.Name, count)
		}
		notifiers = append(notifiers, n)
	}
	return notifiers, nil
}

func parse(spec, pagerDutyURL string) (n *Notifier, err error) {
	kind, rest, _ := strings.Cut(spec, ":")
	switch {
	case strings.TrimSpace(rest) == "":
	case kind == "slack":
		n, err = newSlack(rest)
	case kind == "pagerduty":
		n, err = newPagerDuty(rest, pagerDutyURL)
	case kind == "webhook":
		n, err = newWebhook(rest)
	case kind == "cmd":
		send := func(ctx context.Context, body []byte) error {
			return shell.Run(ctx, rest, bytes.NewReader(append(body, '\n')), nil)
		}
		n = &Notifier{id: identify(kind, rest), body: asItIs, send: send}
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("the %s notifier: %w", kind, err)
	case n == nil:
		return nil, model.WithRemedy(errors.New("a notifier is not understood"), model.SpellNotifier)
	}
	n.Name = kind
	return n, nil
}

func newWebhook(address string) (*Notifier, error) {
	to, err := NewEndpoint(address)
	if err != nil {
		return nil, err
	}
	return &Notifier{id: identify("webhook", to.url.String()), body: asItIs, send: to.post}, nil
}

func asItIs(m Message) any { return m }

func identify(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return fmt.Sprintf("%x", sum[:8])
}

// ID is the same in every process that sends there, and gives away no secret.
func (n *Notifier) ID() string { return n.id }

// Send makes one attempt.
func (n *Notifier) Send(ctx context.Context, m Message) error {
	body, err := json.Marshal(n.body(m), model.Lenient, json.Deterministic(true))
	if err != nil {
		return &failure{error: err, final: true}
	}
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	if err = n.send(ctx, body); err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("no answer within %s", sendTimeout)
	}
	return err
}

func readSecret(path string) (string, error) {
	secret, err := web.ReadSecretFile(path)
	if err != nil {
		return "", fmt.Errorf("can't open its file: %w", err)
	}
	return secret, nil
}

// shorten cuts a text to that many bytes, which is never more characters.
func shorten(text string, most int) string {
	const mark = "…"
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most-len(mark)], "") + mark
}
