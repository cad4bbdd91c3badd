package clitest

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"loomwatch/feed/sim"
)

// servers is a script's API and webhook handler. Each adds a line for every
// request to a file, api.log or handler.log, that exists only once it has had one.
type servers struct {
	api, handler *httptest.Server
	dir          string

	mu      sync.Mutex
	answer  http.Handler
	sim     *sim.Server
	ahead   time.Duration // the API's clock minus this machine's
	accepts string        // the body of the handler's 200
	refused string        // the sequence that the handler will not accept
	refusal string
	process func(envelope []byte) error // what it does with an event, if anything
	checks  bool                        // it answers 401 unless the signature is right
}

type serversKey struct{}

func startServers(env *testscript.Env) *servers {
	s := &servers{dir: env.WorkDir, answer: http.NotFoundHandler()}
	s.api, s.handler = httptest.NewServer(http.HandlerFunc(s.serveAPI)), httptest.NewServer(http.HandlerFunc(s.serveWebhook))
	env.Defer(s.api.Close)
	env.Defer(s.handler.Close)
	env.Values[serversKey{}] = s
	return s
}

// lockServers gives a script's servers and the function that unlocks them.
func lockServers(ts *testscript.TestScript) (*servers, func()) {
	s := ts.Value(serversKey{}).(*servers)
	s.mu.Lock()
	return s, s.mu.Unlock
}

// log leaves a failure to the script, which will miss the line.
func (s *servers) log(name, format string, args ...any) {
	if f, err := os.OpenFile(filepath.Join(s.dir, name), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		_, _ = fmt.Fprintf(f, format+"\n", args...)
		_ = f.Close()
	}
}

func (s *servers) serveAPI(w http.ResponseWriter, r *http.Request) {
	s.log("api.log", "%s %s", r.Method, r.URL)
	s.mu.Lock()
	answer := s.answer
	w.Header().Set("Date", time.Now().Add(s.ahead).UTC().Format(http.TimeFormat))
	s.mu.Unlock()
	answer.ServeHTTP(w, r)
}

var (
	sequenceField = regexp.MustCompile(`"sequence": ?(\d+)`)
	signature     = regexp.MustCompile(`^t=(\d+),v1=([0-9a-f]+)$`)
)

// lastSequence is the last sequence that some JSON names.
func lastSequence(text []byte) (last string) {
	for _, match := range sequenceField.FindAllSubmatch(text, -1) {
		last = string(match[1])
	}
	return cmp.Or(last, "0")
}

func (s *servers) serveWebhook(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a cut body shows as a bad signature
	signed := "unsigned"
	if parts := signature.FindStringSubmatch(r.Header.Get("X-Doorloom-Signature")); parts != nil {
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write(append([]byte(parts[1]+"."), body...))
		signed = map[bool]string{true: "signed", false: "forged"}[parts[2] == fmt.Sprintf("%x", mac.Sum(nil))]
	}
	sequence := lastSequence(body)
	s.log("handler.log", "%s %s %s authorization=%q", sequence, r.Header.Get("X-Doorloom-Integration"), signed, r.Header.Get("Authorization"))
	_ = os.WriteFile(filepath.Join(s.dir, "handler.body"), body, 0o600)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.checks && signed != "signed" {
		http.Error(w, "bad signature", http.StatusUnauthorized)
		return
	}
	if sequence == s.refused {
		http.Error(w, s.refusal, http.StatusBadRequest)
		return
	}
	if s.process != nil {
		if err := s.process(body); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
	}
	_, _ = io.WriteString(w, s.accepts)
}

// handler has the webhook handler refuse one event, or accept the others, with a
// reply, which is a Go string, or check signatures.
func handler(ts *testscript.TestScript, neg bool, args []string) {
	s, unlock := lockServers(ts)
	defer unlock()
	if !neg && len(args) == 1 && args[0] == "checks" {
		s.checks = true
		return
	}
	refuses, accepts := len(args) == 3 && args[0] == "refuses", len(args) == 2 && args[0] == "accepts"
	need(ts, !neg && (refuses || accepts), "handler refuses SEQUENCE REPLY | accepts REPLY | checks")
	reply, err := strconv.Unquote(`"` + args[len(args)-1] + `"`)
	ts.Check(err)
	if accepts {
		s.accepts = reply
		return
	}
	s.refused, s.refusal = args[1], reply
}

func number(ts *testscript.TestScript, text string) int {
	n, err := strconv.Atoi(text)
	ts.Check(err)
	return n
}

// api chooses how the API answers from now on.
func api(ts *testscript.TestScript, neg bool, args []string) {
	const usage = "api rows FILE | reply STATUS FILE | redirect URL | sim EVENTS EXPIRED | clock TIME"
	need(ts, !neg && len(args) >= 2, usage)
	s, unlock := lockServers(ts)
	defer unlock()
	switch {
	case args[0] == "rows":
		rows := strings.TrimSpace(ts.ReadFile(args[1]))
		s.answer = fixed(http.StatusOK, fmt.Sprintf(
			`{"success":true,"data":[%s],"cursor":{"next_after_sequence":%s,"has_more":false,"latest_sequence":%[2]s,"retention_days":30}}`,
			strings.ReplaceAll(rows, "\n", ","), lastSequence([]byte(rows))))
	case args[0] == "reply" && len(args) == 3:
		s.answer = fixed(number(ts, args[1]), strings.ReplaceAll(ts.ReadFile(args[2]), "$KEY", Key))
	case args[0] == "clock":
		now, err := time.Parse(time.RFC3339, args[1])
		ts.Check(err)
		s.ahead = time.Until(now)
	case args[0] == "redirect":
		s.answer = http.RedirectHandler(args[1], http.StatusTemporaryRedirect)
	case args[0] == "sim" && len(args) == 3:
		s.sim = sim.New(sim.Config{Seed: 1, Key: Key, Events: number(ts, args[1]), Expired: int64(number(ts, args[2]))})
		s.answer, s.ahead = s.sim, 0
	default:
		need(ts, false, usage)
	}
}

// fixed gives one reply whatever is asked.
func fixed(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// steer changes the feed that "api sim" started.
func steer(ts *testscript.TestScript, neg bool, args []string) {
	const usage = "sim emit N | expire SEQUENCE | key KEY | reset EVENTS, after api sim"
	s, unlock := lockServers(ts)
	defer unlock()
	need(ts, !neg && len(args) == 2 && s.sim != nil, usage)
	switch args[0] {
	case "emit":
		s.sim.Emit(number(ts, args[1]))
	case "expire":
		s.sim.Expire(int64(number(ts, args[1])))
	case "key":
		s.sim.RotateKey(args[1])
	case "reset":
		s.sim.Reset(2, number(ts, args[1]))
	default:
		need(ts, false, usage)
	}
}
