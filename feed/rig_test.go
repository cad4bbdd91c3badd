package feed

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"loomwatch/feed/archive"
	"loomwatch/feed/sim"
	"loomwatch/model"
	"loomwatch/model/index"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

const (
	remote     = "https://api.example.com/v1"
	onLoopback = "http://127.0.0.1:1/v1"
	testKey    = "key-one"
)

// rig is a follower on a fake clock. No request leaves the process.
type rig struct {
	*testing.T
	*Follower
	server    *sim.Server
	transport http.RoundTripper
	url       string
	dir       archive.Dir
	keyFile   string
	stop      func()
}

func story(t *testing.T, config sim.Config, tell func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, server: sim.New(config), url: onLoopback, dir: archive.Dir(t.TempDir()), keyFile: t.TempDir() + "/key", stop: func() {}}
		r.transport = r.server.Transport()
		r.setKey(testKey)
		defer func() { r.stop() }()
		tell(r)
	})
}

// use points the next follower at another server, with its own key.
func (r *rig) use(server *sim.Server, key string) {
	r.server, r.transport = server, server.Transport()
	r.setKey(key)
}

// archives lists the directory's archives by file name.
func (r *rig) archives() []string {
	names, err := fs.Glob(os.DirFS(string(r.dir)), "*_*.db")
	must(r, err)
	return names
}

// switchboard sends requests to a server that may be exchanged at any moment.
type switchboard struct{ atomic.Pointer[sim.Server] }

func (s *switchboard) RoundTrip(req *http.Request) (*http.Response, error) {
	return s.Load().Transport().RoundTrip(req)
}

// swappable gives a function that puts another feed behind the same URL and key.
func (r *rig) swappable() (swap func(*sim.Server)) {
	board := new(switchboard)
	board.Store(r.server)
	r.transport = board
	return func(to *sim.Server) {
		r.server = to
		board.Store(to)
	}
}

func (r *rig) setKey(key string) { must(r, os.WriteFile(r.keyFile, []byte(key+"\n"), 0o600)) }

// start starts a follower, after stopping the one before.
func (r *rig) start(o Options) {
	r.stop()
	key, err := NewKey("", r.keyFile)
	must(r, err)
	client, err := NewClient(r.url, key, r.transport)
	must(r, err)
	f, err := NewFollower(client, r.dir, o)
	must(r, err)
	ctx, cancel := context.WithCancel(context.Background())
	go f.Run(ctx)
	r.Follower, r.stop = f, func() {
		cancel()
		<-f.stopped
		synctest.Wait()
		must(r, f.Close())
		r.stop = func() {}
	}
}

func (r *rig) follow() { r.start(Options{Follow: true}) }

// sync is a one-shot run.
func (r *rig) sync() error {
	r.start(Options{})
	return r.Read(r.Context(), Need{Range: model.Everything, Fresh: true})
}

func (r *rig) snapshot() *index.Snapshot {
	a, _ := r.State()
	return a.Snapshot()
}

func (r *rig) linkState() model.Connection {
	_, link := r.State()
	return link
}

func (r *rig) status(seq int64) model.Status {
	if e, held := r.snapshot().Find(seq); held {
		return e.Status
	}
	return model.NoStatus
}

// within fails unless the condition comes to hold in that much fake time.
func (r *rig) within(limit time.Duration, what string, holds func() bool) {
	r.Helper()
	for deadline := time.Now().Add(limit); ; time.Sleep(limit / 100) {
		if synctest.Wait(); holds() {
			return
		}
		if time.Now().After(deadline) {
			s := r.snapshot()
			r.Fatalf("not within %s: %s\nheld %v, unread %v, link %+v", limit, what, s.Held, s.Unread(), r.linkState())
		}
	}
}

// requests lists what the server gets while do runs. What a follower sends at the
// present moment comes before that, whichever goroutine is the quicker.
func (r *rig) requests(do func()) []sim.Request {
	synctest.Wait()
	before := len(r.server.Requests())
	do()
	return r.server.Requests()[before:]
}

// differs names the first way in which the archive is not the server's feed.
func (r *rig) differs() string {
	a, _ := r.State()
	s := a.Snapshot()
	if s.Head != r.server.Head() || !s.Complete() {
		return "the head or the history is not all there"
	}
	var rows []model.Row
	for _, want := range r.server.Rows() {
		for len(rows) > 0 && rows[0].Sequence < want.Sequence {
			rows = rows[1:]
		}
		if len(rows) == 0 {
			rows, _ = a.Rows(index.BlockOf(want.Sequence))
			for len(rows) > 0 && rows[0].Sequence < want.Sequence {
				rows = rows[1:]
			}
		}
		switch name := "event " + model.Sequence(want.Sequence); {
		case len(rows) == 0 || rows[0].Sequence != want.Sequence || !bytes.Equal(rows[0].Envelope, want.Envelope):
			return name + " is missing or is another"
		case rows[0].StatusText == "dead" && want.Status == "superseded":
		case rows[0].StatusText != want.Status || rows[0].DeliveredAt != want.DeliveredAt || r.status(want.Sequence) != rows[0].Status:
			return name + " is " + rows[0].StatusText + ", not " + want.Status
		}
	}
	return ""
}

func (r *rig) matchesServer() {
	r.Helper()
	if difference := r.differs(); difference != "" {
		r.Fatal(difference)
	}
}

type roundTrip func(*http.Request) (*http.Response, error)

func (f roundTrip) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

func respond(req *http.Request, status int, body string) *http.Response {
	return &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body)), ContentLength: -1, Request: req}
}

// rewrite passes the simulator's replies through a change.
func (r *rig) rewrite(change func(req *http.Request, body string) (int, string)) {
	r.transport = roundTrip(func(req *http.Request) (*http.Response, error) {
		resp, err := r.server.Transport().RoundTrip(req)
		if err != nil {
			return nil, err
		}
		body, err := io.ReadAll(resp.Body)
		status, changed := change(req, string(body))
		return respond(req, status, changed), errors.Join(err, resp.Body.Close())
	})
}
