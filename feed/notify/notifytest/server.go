// Package notifytest plays Slack, PagerDuty and a webhook on loopback. It refuses what
// their published specifications refuse, and shares no code with the notifiers.
package notifytest

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"
)

// The secrets that the server expects. No output may contain them.
const (
	RoutingKey = "R0123456789abcdef0123456789abcde"
	Token      = "tok3nOfTheHookN0tReal"
)

// Reply is a planned failure.
type Reply struct {
	Status     int
	RetryAfter string
}

// Server takes requests at /slack, /pagerduty, /webhook and /heartbeat.
type Server struct {
	t       testing.TB
	url     string
	keyFile string

	mu       sync.Mutex
	planned  map[string][]Reply
	accepted map[string][]Request
}

// Request is one that was accepted.
type Request struct {
	Body string
	At   time.Time

	Text     string `json:"text"`
	Markdown *bool  `json:"mrkdwn"`

	RoutingKey string `json:"routing_key"`
	Action     string `json:"event_action"`
	DedupKey   string `json:"dedup_key"`
	Payload    struct{ Summary, Source, Severity, Timestamp string }

	Event, ID, Profile, Summary, Affects, Next string
	Test                                       bool
	Status                                     struct{ Verdict string }
}

// Start runs a server until the test ends.
func Start(t testing.TB) *Server {
	s := &Server{t: t, keyFile: filepath.Join(t.TempDir(), "key"), planned: map[string][]Reply{}, accepted: map[string][]Request{}}
	if err := os.WriteFile(s.keyFile, []byte(RoutingKey+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

// URL is where that kind of request goes.
func (s *Server) URL(kind string) string { return s.url + "/" + kind + "/" + Token }

// Spec is how a user names that notifier.
func (s *Server) Spec(kind string) string {
	if kind == "pagerduty" {
		return kind + ":" + s.keyFile
	}
	return kind + ":" + s.URL(kind)
}

// Plan sets the replies to the next requests of a kind.
func (s *Server) Plan(kind string, replies ...Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.planned[kind] = replies
}

// Accepted lists the requests of a kind, oldest first.
func (s *Server) Accepted(kind string) []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.accepted[kind])
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a cut body is not JSON
	kind := strings.Split(r.URL.Path, "/")[1]
	s.mu.Lock()
	defer s.mu.Unlock()
	if plan := s.planned[kind]; len(plan) > 0 {
		s.planned[kind] = plan[1:]
		w.Header().Set("Retry-After", plan[0].RetryAfter)
		w.Header().Set("Location", "/heartbeat")
		http.Error(w, "no such page as "+r.URL.Path, plan[0].Status)
		return
	}
	request := Request{Body: string(body), At: time.Now()}
	if fault := s.judge(kind, r, &request); fault != "" {
		s.t.Errorf("%s refuses %s: %.300s", kind, fault, body)
		http.Error(w, fault, http.StatusBadRequest)
		return
	}
	s.accepted[kind] = append(s.accepted[kind], request)
	if kind == "pagerduty" {
		w.WriteHeader(http.StatusAccepted)
	}
}

func (s *Server) judge(kind string, r *http.Request, q *Request) (fault string) {
	switch earlier := s.accepted[kind]; {
	case kind == "heartbeat":
	case r.Method != http.MethodPost || r.Header.Get("Content-Type") != "application/json":
		return "what is not a POST of JSON"
	case !utf8.ValidString(q.Body) || json.Unmarshal([]byte(q.Body), q) != nil:
		return "invalid JSON"
	case kind == "pagerduty":
		return judgePagerDuty(q)
	case kind == "slack" && (q.Text == "" || utf8.RuneCountInString(q.Text) > 4000):
		return "no text, or too much"
	case kind == "slack" && len(earlier) > 0 && q.At.Sub(earlier[len(earlier)-1].At) < time.Second:
		return "two messages in a second"
	}
	return ""
}

func judgePagerDuty(q *Request) (fault string) {
	p := q.Payload
	_, badTime := time.Parse(time.RFC3339, p.Timestamp)
	switch {
	case len(q.Body) > 512_000:
		return "over 512 KB"
	case q.RoutingKey != RoutingKey:
		return "that routing key"
	case q.DedupKey == "" || len(q.DedupKey) > 255:
		return "that dedup key"
	case q.Action == "resolve":
	case q.Action != "trigger":
		return "that action"
	case p.Summary == "" || utf8.RuneCountInString(p.Summary) > 1024 || p.Source == "" || badTime != nil:
		return "that summary, source or time"
	case !slices.Contains([]string{"critical", "error", "warning", "info"}, p.Severity):
		return "that severity"
	}
	return ""
}
