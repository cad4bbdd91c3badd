package web

import (
	"context"
	"crypto/tls"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func parse(t *testing.T, text string) *url.URL {
	t.Helper()
	u, err := url.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return u
}

func get(ctx context.Context, transport http.RoundTripper, address string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	return resp, resp.Body.Close()
}

func TestOnlyLoopbackSkipsTheProxy(t *testing.T) {
	for host, want := range map[string]bool{
		"localhost": true, "LocalHost:80": true, "app.localhost": true, "a.b.LOCALHOST.:1": true, "127.0.0.9": true, "[::1]:80": true,
		"example.com": false, "localhost.example.com": false, "notlocalhost": false, "192.0.2.1": false,
	} {
		u := parse(t, "http://"+host)
		if direct := Transport(u).Proxy == nil; Loopback(u) != want || direct != want {
			t.Errorf("%s: loopback %t, direct %t", host, Loopback(u), direct)
		}
	}
}

func TestALocalNameIsDialledOnLoopback(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Seen-Host", req.Host)
	}))
	defer server.Close()
	u := parse(t, strings.Replace(server.URL, "127.0.0.1", "shop.localhost", 1))
	resp, err := get(t.Context(), Transport(u), u.String())
	if err != nil || resp.Header.Get("Seen-Host") != u.Host {
		t.Errorf("got %v, %v", resp, err)
	}
}

// mutedListener's first connection can be made to drop all that it would send.
type mutedListener struct {
	net.Listener
	accepted atomic.Int32
	muted    atomic.Bool
}

type mutedConn struct {
	net.Conn
	muted *atomic.Bool
}

func (l *mutedListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err == nil && l.accepted.Add(1) == 1 {
		conn = mutedConn{conn, &l.muted}
	}
	return conn, err
}

func (c mutedConn) Write(p []byte) (int, error) {
	if c.muted.Load() {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

func TestASilentHTTP2ConnectionIsReplaced(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	listener := &mutedListener{Listener: server.Listener}
	server.Listener, server.EnableHTTP2 = listener, true
	server.StartTLS()
	defer server.Close()

	transport := Transport(parse(t, server.URL))
	defer transport.CloseIdleConnections()
	transport.TLSClientConfig = &tls.Config{RootCAs: server.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs}
	// Sockets can't run on fake time, so the transport's own settings are scaled down.
	transport.HTTP2.SendPingTimeout /= 20
	transport.HTTP2.PingTimeout /= 20
	if resp, err := get(t.Context(), transport, server.URL); err != nil || resp.ProtoMajor != 2 {
		t.Fatalf("got %v, %v", resp, err)
	}

	listener.muted.Store(true)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	_, _ = get(ctx, transport, server.URL) // lost with its connection
	if _, err := get(ctx, transport, server.URL); err != nil || listener.accepted.Load() < 2 {
		t.Errorf("after %d connections: %v", listener.accepted.Load(), err)
	}
}

func TestRetryAfter(t *testing.T) {
	const date = "Thu, 01 Jan 2015 00:00:00 GMT" // 1420070400, far from the local clock
	for _, c := range []struct {
		retryAfter, reset string
		want              time.Duration
		ok                bool
	}{
		{"17", "1420070499", 17 * time.Second, true},
		{"Thu, 01 Jan 2015 00:00:40 GMT", "", 40 * time.Second, true},
		{"Wed, 31 Dec 2014 00:00:00 GMT", "", 0, true},
		{"soon", "1420070425", 25 * time.Second, true},
		{"99999999999999999999", "", math.MaxUint32 * time.Second, true},
		{"-1", "", 0, false},
		{"", "", 0, false},
	} {
		h := http.Header{}
		h.Set("Date", date)
		h.Set("Retry-After", c.retryAfter)
		h.Set("X-RateLimit-Reset", c.reset)
		if got, ok := RetryAfter(h); got != c.want || ok != c.ok {
			t.Errorf("%q and %q: got %s, %t", c.retryAfter, c.reset, got, ok)
		}
	}
}
