package notify

import (
	"cmp"
	"errors"
	"regexp"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"loomwatch/model/health"
)

const (
	pagerDutySummary = 1024
	pagerDutyField   = 255
	// A whole event may have 512 KB.
	pagerDutyStatus = 256 << 10
)

var routingKey = regexp.MustCompile(`^[0-9A-Za-z]{32}$`)

type pagerDutyEvent struct {
	RoutingKey string            `json:"routing_key"`
	Action     health.PageEvent  `json:"event_action"`
	DedupKey   string            `json:"dedup_key"`
	Client     string            `json:"client,omitempty"`
	Payload    *pagerDutyPayload `json:"payload,omitzero"`
}

type pagerDutyPayload struct {
	Summary   string           `json:"summary"`
	Source    string           `json:"source"`
	Severity  string           `json:"severity"`
	Timestamp string           `json:"timestamp"`
	Group     string           `json:"group,omitempty"`
	Details   pagerDutyDetails `json:"custom_details"`
}

type pagerDutyDetails struct {
	Affects string         `json:"affects,omitempty"`
	Next    string         `json:"next,omitempty"`
	Status  jsontext.Value `json:"status,omitzero"`
}

func newPagerDuty(keyFile, address string) (*Notifier, error) {
	key, err := readSecret(keyFile)
	if err != nil {
		return nil, err
	}
	if !routingKey.MatchString(key) {
		return nil, errors.New("its file must hold only the 32 characters of an Events API v2 integration key")
	}
	to, err := newEncryptedEndpoint(address)
	if err != nil {
		return nil, err
	}
	to.secrets = append(to.secrets, key)
	body := func(m Message) any { return pagerDutyBody(key, m) }
	return &Notifier{id: identify("pagerduty", key), body: body, send: to.post}, nil
}

// pagerDutyBody spells an update as a trigger, which PagerDuty adds to the open alert.
func pagerDutyBody(key string, m Message) pagerDutyEvent {
	if m.Event == health.Resolve {
		return pagerDutyEvent{RoutingKey: key, Action: health.Resolve, DedupKey: m.ID}
	}
	payload := &pagerDutyPayload{
		Summary: shorten(m.Summary, pagerDutySummary), Source: shorten(cmp.Or(m.Source, "loomwatch"), pagerDutyField),
		Severity: m.Level, Timestamp: m.At.UTC().Format(time.RFC3339), Group: shorten(m.Profile, pagerDutyField),
		Details: pagerDutyDetails{Affects: shorten(m.Affects, pagerDutySummary), Next: m.Next},
	}
	if m.Level != health.Critical.String() && m.Level != health.Warning.String() {
		payload.Severity = "error"
	}
	if len(m.Status) <= pagerDutyStatus {
		payload.Details.Status = m.Status
	}
	return pagerDutyEvent{RoutingKey: key, Action: health.Trigger, DedupKey: m.ID, Client: "loomwatch", Payload: payload}
}
