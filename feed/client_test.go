package feed

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"loomwatch/feed/sim"
	"loomwatch/feed/web"
	"loomwatch/model"
)

func TestTheRequest(t *testing.T) {
	var got *http.Request
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		got = req
		w.Header().Set("X-RateLimit-Limit", "60")
		w.Header().Set("X-RateLimit-Remaining", "0")
		w.Header().Set("Retry-After", "17")
		w.Header().Set("Date", "Thu, 01 Oct 2026 09:34:11 GMT")
		w.WriteHeader(http.StatusTooManyRequests)
	}))
	defer server.Close()
	key, _ := NewKey(" 1|abc\n", "")
	client, err := NewClient(server.URL+"/api/v1/", key, nil)
	must(t, err)
	_, quota, failure := client.Events(t.Context(), Params{After: 5, Limit: 200, Property: 902, Types: []model.Type{model.Rates, model.Ping}, Superseded: true}, model.MaxReply)

	const want = "/api/v1/events?after_sequence=5&include_superseded=1&limit=200&property_id=902&types%5B%5D=rates.changed&types%5B%5D=ping"
	if got.RequestURI != want || got.Header.Get("Authorization") != "Bearer 1|abc" || got.Header.Get("Accept") != "application/json" {
		t.Errorf("sent %s with %v", got.RequestURI, got.Header)
	}
	if quota != (Quota{60, 0, 17 * time.Second, time.Date(2026, 10, 1, 9, 34, 11, 0, time.UTC)}) || failure.Trouble != model.RateLimited {
		t.Errorf("got %+v, %v", quota, failure)
	}
}

func TestURLs(t *testing.T) {
	for url, ok := range map[string]bool{
		DefaultURL: true, "http://localhost:80/v1": true, "http://[::1]:80/v1/events": true, "http://127.0.0.9/v1": true,
		"http://example.com/v1": false, "http://localhost.example.com/v1": false, "example.com/v1": false,
		"https://me:secret@example.com/v1": false, "https://example.com/v1?key=secret": false, "ftp://example.com": false,
	} {
		if _, err := NewClient(url, new(Key), nil); (err == nil) != ok || err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", url, err)
		}
	}
}

func TestKeyFilesAsPeopleSaveThem(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	for content, says := range map[string]string{
		"k3y": "", "k3y\r\n\r\n": "", "\ufeffk3y\n": "", "\xff\xfek\x003\x00y\x00\r\x00\n\x00": "",
		"Bearer k3y": "only the key", `"k3y"`: "only the key", "DOORLOOM_API_KEY=k3y": "only the key", "k3y\nk3y": "only the key",
		"\n": "is empty", strings.Repeat("k3y", 4000): "over 8 KiB",
	} {
		must(t, os.WriteFile(path, []byte(content), 0o600))
		key, err := NewKey("ignored", path)
		if says == "" && (err != nil || key.value() != "k3y") || says != "" && (err == nil || !strings.Contains(err.Error(), says) || strings.Contains(err.Error(), "k3y")) {
			t.Errorf("%.30q: %v", content, err)
		}
	}
	if _, err := NewKey("", ""); !errors.Is(err, ErrNoKey) {
		t.Errorf("no key: %v", err)
	}
}

func TestNoEndingOfTheURLSwallowsTheParameters(t *testing.T) {
	for _, ending := range []string{"#events", "/#", "?"} {
		var sent string
		client, err := NewClient(onLoopback+ending, new(Key), roundTrip(func(req *http.Request) (*http.Response, error) {
			sent = req.URL.RequestURI()
			return respond(req, http.StatusOK, ""), nil
		}))
		must(t, err)
		if _, _, _ = client.Events(t.Context(), Params{After: 5}, model.MaxReply); sent != "/v1/events?after_sequence=5" {
			t.Errorf("with %q it sent %s", ending, sent)
		}
	}
}

func TestAKeyQuotedInARedirectIsMasked(t *testing.T) {
	key, _ := NewKey("1|s3cret", "")
	client, err := NewClient(onLoopback, key, roundTrip(func(req *http.Request) (*http.Response, error) {
		resp := respond(req, http.StatusFound, "")
		resp.Header.Set("Location", "https://login.test/?token="+url.QueryEscape(key.value()))
		return resp, nil
	}))
	must(t, err)
	if _, _, failure := client.Events(t.Context(), Params{}, model.MaxReply); !strings.Contains(failure.Message, "token=[key]") {
		t.Error(failure)
	}
}

func TestPlainHTTPNeverGoesThroughAProxy(t *testing.T) {
	for base, proxied := range map[string]bool{"http://LocalHost:1/v1": false, remote: true} {
		client, err := NewClient(base, new(Key), nil)
		must(t, err)
		if got := client.http.Transport.(*http.Transport).Proxy != nil; got != proxied {
			t.Errorf("%s may use a proxy: %t", base, got)
		}
	}
}

func TestAnUnknownAuthorityIsRefusedWithItsRemedy(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	client, err := NewClient(server.URL, new(Key), nil)
	must(t, err)
	_, _, failure := client.Events(t.Context(), Params{}, model.MaxReply)
	if failure.Trouble != model.Refused || !strings.Contains(failure.Message, web.TrustAdvice()) {
		t.Errorf("got %v: %v", failure.Trouble, failure)
	}
}

func TestAnUnknownAuthorityFailsACommandAtOnce(t *testing.T) {
	story(t, sim.Config{}, func(r *rig) {
		r.transport = roundTrip(func(*http.Request) (*http.Response, error) {
			return nil, &tls.CertificateVerificationError{Err: x509.UnknownAuthorityError{}}
		})
		began := time.Now()
		if err := r.sync(); err == nil || !strings.Contains(err.Error(), web.TrustAdvice()) || time.Since(began) > 0 {
			r.Errorf("after %s: %v", time.Since(began), err)
		}
	})
}

// The web package's tests show that these pings replace a silent connection.
func TestTheClientPingsItsHTTP2Connections(t *testing.T) {
	client, err := NewClient(remote, new(Key), nil)
	must(t, err)
	config := client.http.Transport.(*http.Transport).HTTP2
	if config == nil || config.SendPingTimeout == 0 || config.SendPingTimeout+config.PingTimeout >= requestTimeout {
		t.Errorf("a silent connection would outlive a request: %+v", config)
	}
}
