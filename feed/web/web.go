// Package web holds the rules about URLs and HTTP that all our clients share: what is
// loopback, how long to wait, and which secrets are never shown.
package web

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// An HTTP/2 connection carries every request, so one that falls silent must be
// dropped: it is pinged after pingAfter, and closed if pingTimeout brings no answer.
const (
	pingAfter   = 10 * time.Second
	pingTimeout = 5 * time.Second
)

// Transport makes a transport for requests to u's host. Those to a loopback
// host never go through a proxy or leave this machine.
func Transport(u *url.URL) *http.Transport {
	t := http.DefaultTransport.(*http.Transport).Clone()
	t.HTTP2 = &http.HTTP2Config{SendPingTimeout: pingAfter, PingTimeout: pingTimeout}
	if Loopback(u) {
		t.Proxy = nil // net/http spares only "localhost", and only in lower case
	}
	if localName(u.Hostname()) {
		t.DialContext = dialLoopback
	}
	return t
}

// Loopback reports whether Transport keeps requests to u on this machine: its
// host is a loopback address, localhost, or a name that ends in .localhost.
func Loopback(u *url.URL) bool {
	addr, err := netip.ParseAddr(u.Hostname())
	return err == nil && addr.IsLoopback() || localName(u.Hostname())
}

func localName(host string) bool {
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	return host == "localhost" || strings.HasSuffix(host, ".localhost")
}

// dialLoopback never asks the resolver, which may give any address for a local name.
func dialLoopback(ctx context.Context, network, address string) (net.Conn, error) {
	_, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	var dialer net.Dialer
	conn, err := dialer.DialContext(ctx, network, net.JoinHostPort("127.0.0.1", port))
	if err == nil {
		return conn, nil
	}
	if conn, errV6 := dialer.DialContext(ctx, network, net.JoinHostPort("::1", port)); errV6 == nil {
		return conn, nil
	}
	return nil, err
}

// RetryAfter is how long a reply asks its client to wait, by Retry-After or else
// X-RateLimit-Reset. A date is judged by the reply's own Date, where it has one,
// since the two machines' clocks may differ. The caller sets the upper bound.
func RetryAfter(h http.Header) (wait time.Duration, ok bool) {
	now, err := http.ParseTime(h.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	// Past the range, ParseUint gives the largest value.
	seconds, err := strconv.ParseUint(h.Get("Retry-After"), 10, 32)
	if err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second, true
	}
	if at, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		return max(at.Sub(now), 0), true
	}
	if reset, err := strconv.ParseUint(h.Get("X-RateLimit-Reset"), 10, 32); err == nil {
		return max(time.Unix(int64(reset), 0).Sub(now), 0), true
	}
	return 0, false
}

// TrustAdvice says how to trust an authority. Go reads SSL_CERT_FILE only where
// the system has no verifier of its own.
func TrustAdvice() string {
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		return "if you trust it, add its certificate to the system's trust store"
	}
	return "install the ca-certificates package, or set SSL_CERT_FILE to the PEM file of a private authority that you trust"
}
