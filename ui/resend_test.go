package ui

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"loomwatch/feed/monitor"
	"loomwatch/feed/sim"
	"loomwatch/model"
	"loomwatch/model/health"
)

// agreeable is a handler that answers 200 to everything.
type agreeable struct{}

func (agreeable) RoundTrip(*http.Request) (*http.Response, error) {
	reply := httptest.NewRecorder()
	_, err := reply.WriteString(`{"ok":true}`)
	return reply.Result(), err
}

func TestAReSendIsAcknowledgedAndStaysInTheCalendar(t *testing.T) {
	config := monitor.Config{Targets: []string{"http://127.0.0.1/hook"}, Receiver: true, HandlerTransport: agreeable{}}
	story(t, setting{feed: sim.Config{Events: 300}, config: config}, func(u *user) {
		u.server.SetEndpoint(sim.Refusing)
		u.server.Emit(12)
		u.wait(6 * time.Hour)
		u.server.SetEndpoint(sim.Healthy)
		u.server.Emit(1)
		u.sees(`CRITICAL`, `accepting again`)
		u.types("4", "a")
		u.sees(`would be re-sent`, `acme-pms`, `unsigned`)
		u.types("y")
		u.sees(`200 \{"ok":true\}`, `WARNING`, `x acknowledge`)
		var x health.Undelivered
		for _, risk := range u.feed.view.Risk.AtRisk {
			if risk.Type == model.Rates {
				x = *risk
			}
		}
		u.types("x", "checked the prices", "enter")
		u.sees(`✓ OK`)
		u.types("3", fmt.Sprint("/", u.feed.view.Snapshot.PropertyOf(x.Header)), "enter", "/"+x.Stale[0].First.String(), "enter")
		u.sees(`✖ ₹[\d,]+ re-sent`)
	})
}

// throttling is a handler that asks for a pause once, and wants a gateway's header.
type throttling struct{ asked atomic.Bool }

func (h *throttling) RoundTrip(r *http.Request) (*http.Response, error) {
	reply := httptest.NewRecorder()
	switch {
	case r.Header.Get("X-Gateway") != "open":
		reply.WriteHeader(http.StatusForbidden)
	case !h.asked.Swap(true):
		reply.Header().Set("Retry-After", "120")
		reply.WriteHeader(http.StatusTooManyRequests)
	}
	return reply.Result(), nil
}

func TestAReSendSaysWhatItWaitsFor(t *testing.T) {
	config := monitor.Config{
		Targets: []string{"http://127.0.0.1/hook"}, HandlerTransport: &throttling{},
		Handlers: monitor.HandlerConfig{Headers: []string{"X-Gateway: open"}},
	}
	story(t, setting{feed: sim.Config{Events: 300}, config: config}, func(u *user) {
		u.server.SetEndpoint(sim.Refusing)
		u.server.Emit(12)
		u.wait(5 * time.Minute)
		u.types("4", "a")
		u.sees(`would be re-sent`)
		u.types("y")
		u.sees(`Trying again in 2m: the handler answered event \d+ with 429`)
		u.wait(2 * time.Minute)
		u.sees(`re-sent, not verified`)
	})
}
