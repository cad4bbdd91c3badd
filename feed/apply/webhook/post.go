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
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"loomwatch/feed/apply"
	"loomwatch/feed/web"
	"loomwatch/model"
)

const (
	postTries     = 5
	postTimeout   = 30 * time.Second
	maxRetryAfter = time.Minute
	replyRead     = 64 << 10 // reading a reply to its end keeps the connection
	replyShown    = 500
)

func newClient(spec apply.Spec, transport http.RoundTripper) *http.Client {
	if transport == nil {
		transport = web.Transport(spec.Handler)
	}
	return &http.Client{
		Timeout:   postTimeout,
		Transport: transport,
		// A redirect would hand signed guest data to another address, or turn the
		// POST into a GET whose 200 means nothing.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// deliver posts one event until the handler accepts it, and gives the last reply,
// which has no status if none came. The error is a *DeliveryError unless the
// context ended.
func (w *Handler) deliver(ctx context.Context, row model.Row, feed model.Feed) (model.HandlerReply, error) {
	feed.Integration.Slug = cmp.Or(model.Decode(row.Envelope).Integration.Slug, feed.Integration.Slug)
	var last model.HandlerReply
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		response, body, err := w.post(ctx, row.Envelope, feed)
		if err != nil {
			if wrapped, ok := errors.AsType[*url.Error](err); ok {
				err = wrapped.Err // without the URL
			}
			last = model.HandlerReply{Body: w.scrub(err.Error())}
			return struct{}{}, err
		}
		text := strings.TrimSpace(w.scrub(string(body)))
		last = model.HandlerReply{Status: response.StatusCode, Body: strings.ToValidUTF8(text[:min(len(text), replyShown)], "\uFFFD"), Count: 1}
		if response.StatusCode/100 == 2 {
			return struct{}{}, nil
		}
		if wait, asked := web.RetryAfter(response.Header); asked && wait > 0 && response.Header.Get("Retry-After") != "" {
			return struct{}{}, &backoff.RetryAfterError{Duration: min(wait, maxRetryAfter)}
		}
		return struct{}{}, errors.New(response.Status)
	}, apply.Doubling(w.RetryWait), backoff.WithMaxTries(postTries))
	switch {
	case err == nil:
		return last, nil
	case ctx.Err() != nil:
		return model.HandlerReply{}, ctx.Err()
	}
	return last, failure(row.Sequence, last)
}

// scrub removes our secrets from a reply, which may quote the request.
func (w *Handler) scrub(text string) string {
	return web.Scrub(text, web.Hidden, w.spec.HandlerSecrets()...)
}

// signingTime is the time that the handler will take for the present. One on this
// machine shares its clock, and any other accepts Doorloom's signatures.
func (w *Handler) signingTime(feed model.Feed) time.Time {
	if web.Loopback(w.spec.Handler) {
		return time.Now()
	}
	return feed.Clock(time.Now())
}

func (w *Handler) post(ctx context.Context, envelope []byte, feed model.Feed) (*http.Response, []byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, w.spec.Handler.String(), bytes.NewReader(envelope))
	if err != nil {
		return nil, nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json")
	req.Header.Set("User-Agent", "loomwatch")
	// The slug is feed text. Escaping leaves a real one as it is.
	req.Header.Set("X-Doorloom-Integration", url.PathEscape(feed.Integration.Slug))
	req.Header.Set("X-Loomwatch-Replay", "1")
	if w.Secret != "" {
		req.Header.Set("X-Doorloom-Signature", signature(w.Secret, w.signingTime(feed), envelope))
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
