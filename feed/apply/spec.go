package apply

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"loomwatch/feed/database"
	"loomwatch/feed/web"
)

const forms = "give a file's path, sqlite:PATH, postgres://…, mysql://… or https://…"

var handlerScheme = regexp.MustCompile(`^(?i:https?):`)

// plainWord is a part of a handler's path that is shown. Any other may be a token.
var plainWord = regexp.MustCompile(`^([a-z]{0,12}([._-][a-z]{1,12}){0,2}|v\d)$`)

// hostAndPath is what is left of a URL without its scheme. Taken for a file, it
// would report events as applied that no handler ever got.
var hostAndPath = regexp.MustCompile(`^([\w-]+(\.[\w-]+)+|localhost|\[[\da-fA-F:]+\])(:\d+(/|$)|/)|^(localhost|\d+(\.\d+){3})$`)

// Spec is a parsed target URL.
type Spec struct {
	Handler  *url.URL     // nil for a store
	Database database.URL // of a store
}

// Parse reads a target URL. Its errors are ErrUsage and never repeat the text,
// which may hold a password.
func Parse(text string) (Spec, error) {
	if handlerScheme.MatchString(text) {
		return parseHandler(text)
	}
	if hostAndPath.MatchString(text) {
		return Spec{}, Errorf(ErrUsage, "the target looks like a URL with no scheme; "+
			"start a handler's with https://, or a file's with sqlite: or ./")
	}
	u, err := database.Parse(text)
	switch {
	case errors.Is(err, database.ErrUnknownForm):
		return Spec{}, Errorf(ErrUsage, "the target is %w; %s", err, forms)
	case err != nil:
		return Spec{}, Errorf(ErrUsage, "the target is %w", err)
	}
	return Spec{Database: u}, nil
}

func parseHandler(text string) (Spec, error) {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Opaque != "" || mayHavePassword(u) && web.PasswordSpills(u):
		return Spec{}, Errorf(ErrUsage, "the target is %w", web.ErrBadURL)
	case u.Hostname() == "":
		return Spec{}, Errorf(ErrUsage, "the webhook URL names no host; write https://host/path")
	case u.Scheme == "http" && !web.Loopback(u):
		return Spec{}, Errorf(ErrUsage, "events hold guests' details, so plain http goes only to loopback; use https")
	}
	return Spec{Handler: u}, nil
}

// mayHavePassword is false where an @ in the path can only be the path's own.
func mayHavePassword(u *url.URL) bool { return u.User != nil || strings.Contains(u.Host, ":") }

// Webhook reports whether the target is a handler rather than a store.
func (s Spec) Webhook() bool { return s.Handler != nil }

// String is safe to show. It leaves out the password and the query, and of a
// handler also the user and whatever in the path could be a token.
func (s Spec) String() string {
	if !s.Webhook() {
		return s.Database.String()
	}
	parts := strings.Split(s.Handler.EscapedPath(), "/")
	for i, part := range parts {
		if !plainWord.MatchString(part) {
			parts[i] = web.Hidden
		}
	}
	return s.Handler.Scheme + "://" + s.Handler.Host + strings.Join(parts, "/")
}

// Label is a short name: the file's base name, the database or the host.
func (s Spec) Label() string {
	if s.Webhook() {
		return s.Handler.Host
	}
	return s.Database.Label()
}

// HandlerKey names a webhook in the archive. The hash tells apart handlers whose
// URLs differ only in what String hides.
func (s Spec) HandlerKey() string {
	sum := sha256.Sum256([]byte(s.Handler.RequestURI()))
	return fmt.Sprintf("%s#%x", s, sum[:6])
}

// HandlerPlace names a webhook loosely, for URLs that differ only in their query or in a last slash.
func (s Spec) HandlerPlace() string {
	return strings.ToLower(s.Handler.Host) + strings.TrimRight(s.Handler.Path, "/")
}

// HandlerSecrets lists all that String hides of a handler's URL, as a request carries it.
func (s Spec) HandlerSecrets() []string {
	secrets := web.Secrets(s.Handler)
	if login := s.Handler.User; login != nil {
		// The user may be a token, and both travel in an Authorization header.
		password, _ := login.Password()
		secrets = append(secrets, login.Username(), base64.StdEncoding.EncodeToString([]byte(login.Username()+":"+password)))
	}
	for part := range strings.SplitSeq(s.Handler.Path, "/") {
		if !plainWord.MatchString(part) {
			secrets = append(secrets, part)
		}
	}
	return secrets
}
