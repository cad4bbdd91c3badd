package notify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"loomwatch/feed/web"
)

const (
	maxReply    = 4 << 10
	quotedReply = 200
	// A part of a path that is this long may be a token.
	shortestToken = 12
)

// Endpoint is a URL that is itself a secret.
type Endpoint struct {
	url     *url.URL
	secrets []string
	client  *http.Client
}

// failure is an attempt that was answered, and not accepted.
type failure struct {
	error
	status int
	wait   time.Duration // at least this long before the next attempt
	final  bool          // the message is at fault, so no retry can help
}

// NewEndpoint takes a URL, or @FILE for a file that holds one.
func NewEndpoint(address string) (_ *Endpoint, err error) {
	if path, inFile := strings.CutPrefix(address, "@"); inFile {
		if address, err = readSecret(path); err != nil {
			return nil, err
		}
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("it needs an http:// or https:// URL, or @FILE for a file that holds only that")
	}
	e := &Endpoint{url: u, secrets: append(web.Secrets(u), address)}
	for part := range strings.SplitSeq(u.Path, "/") {
		if len(part) >= shortestToken {
			e.secrets = append(e.secrets, part)
		}
	}
	// A redirect would turn the POST into a GET, and a sign-in page's 200 into success.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	e.client = &http.Client{Transport: web.Transport(u), CheckRedirect: stay}
	return e, nil
}

func newEncryptedEndpoint(address string) (*Endpoint, error) {
	e, err := NewEndpoint(address)
	if err == nil && e.url.Scheme != "https" && !web.Loopback(e.url) {
		return nil, errors.New("plain http goes only to loopback, since the request holds a secret")
	}
	return e, err
}

// ID is the same for the same URL, and does not reveal it.
func (e *Endpoint) ID() string { return identify(e.url.String()) }

// Ping sends a GET, as a heartbeat.
func (e *Endpoint) Ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	return e.request(ctx, http.MethodGet, nil)
}

func (e *Endpoint) post(ctx context.Context, body []byte) error {
	return e.request(ctx, http.MethodPost, body)
}

func (e *Endpoint) request(ctx context.Context, method string, body []byte) error {
	req, err := http.NewRequestWithContext(ctx, method, e.url.String(), bytes.NewReader(body))
	if err != nil {
		return web.ErrBadURL
	}
	req.Header.Set("User-Agent", "loomwatch")
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	resp, err := e.client.Do(req)
	if err != nil {
		if withURL, ok := errors.AsType[*url.Error](err); ok {
			err = withURL.Err
		}
		return errors.New(e.scrub(err.Error()))
	}
	defer func() { _ = resp.Body.Close() }()
	reply, _ := io.ReadAll(io.LimitReader(resp.Body, maxReply)) // the status has said what matters
	if resp.StatusCode/100 == 2 {
		return nil
	}
	said := strings.Join(strings.Fields(e.scrub(string(reply))), " ")
	f := &failure{status: resp.StatusCode}
	f.error = errors.New(strings.TrimSpace(fmt.Sprintf("it answered %d %s", f.status, shorten(said, quotedReply))))
	f.wait, _ = web.RetryAfter(resp.Header)
	f.final = f.status == http.StatusBadRequest || f.status == http.StatusRequestEntityTooLarge
	return f
}

func (e *Endpoint) scrub(text string) string {
	return web.Scrub(text, web.Hidden, append([]string{e.url.Path}, e.secrets...)...)
}
