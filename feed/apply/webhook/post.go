package webhook

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"loomwatch/feed/apply"
	"loomwatch/feed/web"
	"loomwatch/model"
)

const (
	signatureHeader   = "X-Doorloom-Signature"
	integrationHeader = "X-Doorloom-Integration"
	replayHeader      = "X-Loomwatch-Replay"

	replyRead  = 64 << 10 // reading a reply to its end keeps the connection
	replyShown = 500
)

// answer is how one request ended.
type answer struct {
	status   int    // 0 if no reply came
	text     string // the start of the body, or why no reply came, with no secret in it
	header   http.Header
	err      error
	timedOut bool
	signedAt time.Time // zero for an unsigned request
}

func (a answer) accepted() bool { return a.status/100 == 2 }

func newClient(spec apply.Spec, transport http.RoundTripper) *http.Client {
	if transport == nil {
		transport = web.Transport(spec.Handler)
	}
	return &http.Client{
		Transport: transport,
		// A redirect would hand signed guest data to another address, or turn the
		// POST into a GET whose 200 means nothing.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// signingTime is the time that the handler will take for the present. One on this
// machine shares its clock, and any other accepts Doorloom's signatures.
func (w *Handler) signingTime(feed model.Feed) time.Time {
	if web.Loopback(w.spec.Handler) {
		return time.Now()
	}
	return feed.Clock(time.Now())
}

// post sends one request.
func (w *Handler) post(ctx context.Context, envelope []byte, feed model.Feed) (a answer) {
	ctx, cancel := context.WithTimeout(ctx, w.Timeout)
	defer cancel()
	if w.Secret != "" {
		a.signedAt = w.signingTime(feed)
	}
	var reply *http.Response
	req, err := w.request(ctx, envelope, feed, a.signedAt)
	if err == nil {
		reply, err = w.client.Do(req)
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // without the URL
	}
	switch {
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		a.timedOut, a.text = true, fmt.Sprintf("none came within %s", w.Timeout)
		return a
	case err != nil:
		a.err, a.text = err, w.scrub(err.Error())
		return a
	}
	defer func() { _ = reply.Body.Close() }()
	// The status has decided; a body cut short is only less to show.
	body, _ := io.ReadAll(io.LimitReader(reply.Body, replyRead))
	text := strings.TrimSpace(w.scrub(string(body)))
	a.status, a.header = reply.StatusCode, reply.Header
	a.text = strings.ToValidUTF8(text[:min(len(text), replyShown)], "\uFFFD")
	return a
}

func (w *Handler) request(ctx context.Context, envelope []byte, feed model.Feed, signedAt time.Time) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, w.spec.Handler.String(), bytes.NewReader(envelope))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json")
	req.Header.Set("User-Agent", "loomwatch")
	maps.Copy(req.Header, w.Headers.Clone())
	req.Host = cmp.Or(w.Headers.Get("Host"), req.Host)
	// The slug is feed text. Escaping leaves a real one as it is.
	slug := cmp.Or(model.Decode(envelope).Integration.Slug, feed.Integration.Slug)
	req.Header.Set(integrationHeader, url.PathEscape(slug))
	req.Header.Set(replayHeader, "1")
	if !signedAt.IsZero() {
		req.Header.Set(signatureHeader, signature(w.Secret, signedAt, envelope))
	}
	return req, nil
}

func signature(secret string, at time.Time, body []byte) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(fmt.Appendf(nil, "%d.", at.Unix()))
	mac.Write(body)
	return fmt.Sprintf("t=%d,v1=%x", at.Unix(), mac.Sum(nil))
}
