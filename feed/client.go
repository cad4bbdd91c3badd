package feed

import (
	"bytes"
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"loomwatch/feed/web"
	"loomwatch/model"
)

// DefaultURL is the base URL that Doorloom documents.
const DefaultURL = "https://api.doorloom.com/api/integrations/v1"

const (
	masked         = "[key]"
	requestTimeout = 20 * time.Second
)

// Client calls GET /events, the only call loomwatch makes to Doorloom.
type Client struct {
	endpoint *url.URL
	key      *Key
	http     *http.Client
	cores    cores
}

// NewClient checks the base URL. A nil transport means the real network.
func NewClient(base string, key *Key, transport http.RoundTripper) (*Client, error) {
	u, err := url.Parse(strings.TrimSpace(base))
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http":
		return nil, errors.New("the API URL must look like " + DefaultURL)
	case u.User != nil || u.RawQuery != "":
		return nil, model.WithRemedy(errors.New("the API URL must end at /v1, with no password or query"), model.MoveKeyOutOfURL)
	case u.Scheme == "http" && !web.Loopback(u):
		return nil, fmt.Errorf("plain http would send the key to %s in the clear: use https", u.Host)
	}
	u.Path = strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/events") + "/events"
	if transport == nil {
		t := web.Transport(u)
		t.MaxIdleConnsPerHost = maxInFlight
		transport = t
	}
	return &Client{u, key, &http.Client{Transport: transport, CheckRedirect: sameOrigin}, make(cores, model.Workers())}, nil
}

func sameOrigin(next *http.Request, via []*http.Request) error {
	if first := via[0].URL; next.URL.Scheme != first.Scheme || next.URL.Host != first.Host || len(via) > 3 {
		return http.ErrUseLastResponse
	}
	return nil
}

// Params are the five parameters of GET /events. Zero values are left out.
type Params struct {
	After      int64
	Limit      int
	Property   int64
	Types      []model.Type
	Superseded bool
}

func (p Params) encode() string {
	v := url.Values{"after_sequence": {strconv.FormatInt(p.After, 10)}}
	if p.Limit > 0 {
		v.Set("limit", strconv.Itoa(p.Limit))
	}
	if p.Property != 0 {
		v.Set("property_id", strconv.FormatInt(p.Property, 10))
	}
	for _, t := range p.Types {
		v.Add("types[]", t.String())
	}
	if p.Superseded {
		v.Set("include_superseded", "1") // Laravel rejects "true"
	}
	return v.Encode()
}

// Quota is what a reply's headers say about the rate limit.
type Quota struct {
	Limit, Remaining int           // Limit is 0 when the headers are absent
	RetryAfter       time.Duration // the wait that a 429 or a 503 asks for; otherwise 0
	Date             time.Time     // the server's clock, in whole seconds; zero when it is not sent
}

// Error is a request that gave no usable page.
type Error struct {
	Trouble model.ErrorKind
	Message string
	cause   error
}

func (e *Error) Error() string { return e.Message }
func (e *Error) Unwrap() error { return e.cause }

// Events fetches one whole page of at most room bytes. The quota is valid with an error too.
func (c *Client) Events(ctx context.Context, p Params, room int) (model.Page, Quota, *Error) {
	key := c.key.value()
	if key == "" && c.key.problem != nil {
		return model.Page{}, Quota{}, failure(model.KeyRejected, "%w", c.key.problem)
	}
	page, quota, err := c.get(ctx, p, key, room)
	if err != nil {
		// A server may quote the request back, at any length, or in a redirect's URL.
		err.Message = fmt.Sprintf("%.600s", web.Scrub(err.Message, masked, key))
		return model.Page{}, quota, err
	}
	return page, quota, nil
}

func (c *Client) get(ctx context.Context, p Params, key string, room int) (page model.Page, quota Quota, _ *Error) {
	ctx, cancel := context.WithTimeoutCause(ctx, requestTimeout, fmt.Errorf("no reply within %s", requestTimeout))
	defer cancel()
	u := *c.endpoint
	u.RawQuery = p.encode()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return page, quota, failure(model.Refused, "%w", err)
	}
	req.Header.Set("Authorization", "Bearer "+key)
	req.Header.Set("Accept", "application/json")
	req.Header.Set("User-Agent", "loomwatch")
	resp, err := c.http.Do(req)
	if _, unknown := errors.AsType[x509.UnknownAuthorityError](err); unknown {
		return page, quota, failure(model.Refused, "%s has a certificate from an unknown authority: %s", c.endpoint.Host, web.TrustAdvice())
	}
	if err != nil {
		return page, quota, failure(model.Unreachable, "can't reach %s: %w", c.endpoint.Host, errors.Unwrap(err))
	}
	defer func() { _ = resp.Body.Close() }()

	body, err := readBody(resp, room)
	if err == nil {
		c.cores.run(func() { page, err = model.DecodePage(body) })
	}
	return page, readQuota(resp), judge(resp, body, page, p, err)
}

func readBody(resp *http.Response, room int) ([]byte, error) {
	tooLong := fmt.Errorf("the reply is %w of %d MiB", model.ErrLimit, model.MaxReply>>20)
	if room < model.MaxReply {
		tooLong = errNoRoom
	}
	if resp.ContentLength > int64(room) {
		return nil, tooLong
	}
	body, err := readAll(io.LimitReader(resp.Body, int64(room)+1), resp.ContentLength)
	if len(body) > room {
		return nil, tooLong
	}
	return body, err
}

// readAll leaves little spare capacity, whether or not the length is known.
func readAll(from io.Reader, length int64) ([]byte, error) {
	if length < 0 {
		return io.ReadAll(from)
	}
	body := bytes.NewBuffer(make([]byte, 0, length+bytes.MinRead))
	_, err := body.ReadFrom(from)
	return body.Bytes(), err
}

func readQuota(resp *http.Response) (q Quota) {
	h := resp.Header
	q.Date, _ = http.ParseTime(h.Get("Date"))
	if limit, err := strconv.Atoi(h.Get("X-RateLimit-Limit")); err == nil && limit > 0 {
		q.Limit = limit
		if q.Remaining, err = strconv.Atoi(h.Get("X-RateLimit-Remaining")); err != nil {
			q.Remaining = limit
		}
	}
	wait, asked := web.RetryAfter(h)
	switch {
	case resp.StatusCode == http.StatusTooManyRequests && !asked:
		q.RetryAfter = time.Minute
	case resp.StatusCode == http.StatusTooManyRequests,
		resp.StatusCode == http.StatusServiceUnavailable && asked && h.Get("Retry-After") != "":
		// The deadline is stored, so one absurd value must not stop every process for good.
		q.RetryAfter = min(max(wait, time.Second), maxRetryAfter)
	}
	return q
}

// judge decides whether a reply is a page worth storing.
func judge(resp *http.Response, body []byte, page model.Page, p Params, decodeErr error) *Error {
	said := ""
	if page.Message != "" {
		said = ": " + page.Message
	}
	switch code := resp.StatusCode; {
	case code == http.StatusUnauthorized:
		return failure(model.KeyRejected, "Doorloom rejected the API key (401). Use the key that production has now; do not rotate it")
	case code == http.StatusTooManyRequests:
		return failure(model.RateLimited, "rate limited by Doorloom (429)")
	case code == http.StatusUnprocessableEntity:
		return failure(model.Refused, "Doorloom refused the request (422)%s", cmp.Or(fieldMessages(page.Errors), said))
	case code == http.StatusNotFound:
		return failure(model.Unreachable, "HTTP 404 at %s", resp.Request.URL.Path).with(model.CheckURL)
	case code/100 == 3:
		const redirect = "HTTP %d redirect to %s, which the key does not follow"
		return failure(model.Unreachable, redirect, code, resp.Header.Get("Location")).with(model.CheckURLAndProxy)
	case code != http.StatusOK:
		return failure(model.Unreachable, "HTTP %d %s%s", code, http.StatusText(code), said)
	case errors.Is(decodeErr, model.ErrLimit), errors.Is(decodeErr, errNoRoom):
		return failure(model.Refused, "%w", decodeErr)
	case bytes.HasPrefix(bytes.TrimSpace(body), []byte("<")):
		return failure(model.Unreachable, "the reply is an HTML page, not JSON").with(model.CheckURLAndProxy)
	case decodeErr != nil:
		return failure(model.Unreachable, "the reply is cut off or is not JSON: %w", decodeErr)
	case !page.Success:
		return failure(model.Unreachable, "Doorloom replied success: false%s", said)
	case !page.HasRows || !page.HasCursor:
		return failure(model.Unreachable, "the reply is not a replay page: it lacks data or cursor.latest_sequence")
	case page.HasMore && reach(page) <= p.After:
		return failure(model.Unreachable, "the cursor does not advance past %d, though has_more is true", p.After)
	}
	return nil
}

// reach is the sequence that a page has read up to. Rows are trusted over the cursor.
func reach(page model.Page) (last int64) {
	if len(page.Records) == 0 {
		return page.Next
	}
	for i := range page.Records {
		last = max(last, page.Records[i].Sequence)
	}
	return last
}

func fieldMessages(bag model.Object) string {
	var text strings.Builder
	for _, field := range bag {
		for _, message := range field.Value.Array() {
			fmt.Fprintf(&text, "; %s: %s", field.Name, message.Text())
		}
	}
	return strings.Replace(text.String(), ";", ":", 1)
}

func failure(trouble model.ErrorKind, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{trouble, err.Error(), errors.Unwrap(err)}
}

func (e *Error) with(remedy model.Remedy) *Error {
	e.cause = model.WithRemedy(cmp.Or(e.cause, errors.New(e.Error())), remedy)
	return e
}
