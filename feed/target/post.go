package target

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"loomwatch/model"
)

const (
	postTries     = 5
	postTimeout   = 30 * time.Second
	maxRetryAfter = 60       // seconds
	replyRead     = 64 << 10 // reading a reply to its end keeps the connection
	replyShown    = 500
)

func newClient(spec Spec) *http.Client {
	transport := &http.Transport{ForceAttemptHTTP2: true, IdleConnTimeout: time.Minute}
	// net/http spares "localhost" only in lower case.
	if !loopback(spec.url.Hostname()) {
		transport.Proxy = http.ProxyFromEnvironment
	}
	return &http.Client{
		Timeout:   postTimeout,
		Transport: transport,
		// A redirect would hand signed guest data to another address, or turn the
		// POST into a GET whose 200 means nothing.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// doubling is the pause between tries, for handlers and stores alike.
func doubling(first time.Duration) backoff.RetryOption {
	return backoff.WithBackOff(&backoff.ExponentialBackOff{
		InitialInterval: first, Multiplier: 2, RandomizationFactor: 0.2, MaxInterval: time.Minute,
	})
}

// deliver posts one event until the handler accepts it. The error is a
// *DeliveryError unless the context ended.
func (w *webhook) deliver(ctx context.Context, row model.Row, slug string) error {
	var last *DeliveryError
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		reply, body, err := w.post(ctx, row.Envelope, slug)
		if err != nil {
			if wrapped, ok := errors.AsType[*url.Error](err); ok {
				err = wrapped.Err // without the URL
			}
			last = &DeliveryError{Sequence: row.Sequence, Reply: w.spec.scrub(err.Error())}
			return struct{}{}, last
		}
		if reply.StatusCode/100 == 2 {
			return struct{}{}, nil
		}
		text := strings.TrimSpace(w.spec.scrub(string(body)))
		last = &DeliveryError{row.Sequence, &reply.StatusCode, strings.ToValidUTF8(text[:min(len(text), replyShown)], "\uFFFD")}
		if seconds, _ := strconv.Atoi(reply.Header.Get("Retry-After")); seconds > 0 {
			return struct{}{}, backoff.RetryAfter(min(seconds, maxRetryAfter))
		}
		return struct{}{}, last
	}, doubling(w.RetryWait), backoff.WithMaxTries(postTries))
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return last
}

func (w *webhook) post(ctx context.Context, envelope []byte, slug string) (*http.Response, []byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, w.spec.url.String(), bytes.NewReader(envelope))
	if err != nil {
		return nil, nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json")
	req.Header.Set("User-Agent", "loomwatch")
	// The slug is feed text. Escaping leaves a real one as it is.
	req.Header.Set("X-Doorloom-Integration", url.PathEscape(slug))
	if w.Secret != "" {
		req.Header.Set("X-Doorloom-Signature", signature(w.Secret, time.Now(), envelope))
	}
	reply, err := w.client.Do(req)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = reply.Body.Close() }()
	// The status has decided; a body cut short is only less to show.
	body, _ := io.ReadAll(io.LimitReader(reply.Body, replyRead))
	return reply, body, nil
}

func signature(secret string, at time.Time, body []byte) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(fmt.Appendf(nil, "%d.", at.Unix()))
	mac.Write(body)
	return fmt.Sprintf("t=%d,v1=%x", at.Unix(), mac.Sum(nil))
}
