package target

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"loomwatch/feed/web"
)

type kind uint8

const (
	sqliteKind kind = iota
	postgresKind
	mysqlKind
	webhookKind
)

var schemes = map[string]kind{
	"postgres": postgresKind, "postgresql": postgresKind,
	"mysql": mysqlKind, "mariadb": mysqlKind,
	"https": webhookKind, "http": webhookKind,
}

const (
	hidden = "***"
	forms  = "give a file's path, sqlite:PATH, postgres://…, mysql://… or https://…"
)

var (
	// A single letter before the colon is a Windows drive.
	schemePrefix = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+._-]+):`)
	// A driver's own connection string must not become a file named after its password.
	connectionString = regexp.MustCompile(`://|@(tcp|unix)\(|(^|[\s;])(?i:host|dbname|password|pwd)\s*=`)
	// Any other part of a webhook's path may be a token.
	plainWord = regexp.MustCompile(`^([a-z]{0,12}([._-][a-z]{1,12}){0,2}|v\d)$`)
)

// Spec is a parsed target URL.
type Spec struct {
	kind kind
	path string   // of a SQLite file
	url  *url.URL // of anything else
}

// Parse reads a target URL. Its errors are ErrUsage and never repeat the text,
// which may hold a password.
func Parse(text string) (Spec, error) {
	var scheme string
	if m := schemePrefix.FindStringSubmatch(text); m != nil {
		scheme = strings.ToLower(m[1])
	}
	k, known := schemes[scheme]
	switch {
	case known:
		return parseURL(k, text)
	case scheme == "sqlite":
		return parsePath(strings.TrimPrefix(text[len("sqlite:"):], "//"))
	case scheme != "" && strings.HasPrefix(text[len(scheme):], "://"):
		return Spec{}, errorf(ErrUsage, "unknown target scheme %q; %s", scheme, forms)
	case scheme != "" || connectionString.MatchString(text):
		return Spec{}, errorf(ErrUsage, "unknown kind of target; %s", forms)
	case hostAndPath.MatchString(text):
		return Spec{}, errorf(ErrUsage, "the target looks like a URL with no scheme; start a handler's with https://, or a file's with sqlite: or ./")
	}
	return parsePath(text)
}

// hostAndPath is what is left of a URL without its scheme. Taken for a file, it
// would report events as applied that no handler ever got.
var hostAndPath = regexp.MustCompile(`^([\w-]+(\.[\w-]+)+|localhost|\[[\da-fA-F:]+\])(:\d+(/|$)|/)|^(localhost|\d+(\.\d+){3})$`)

func parsePath(path string) (Spec, error) {
	if path == "" || path == ":memory:" {
		return Spec{}, errorf(ErrUsage, "the target names no file; %s", forms)
	}
	// No shell expands a tilde after "sqlite:".
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			path = filepath.Join(home, rest)
		}
	}
	return Spec{kind: sqliteKind, path: path}, nil
}

func parseURL(k kind, text string) (Spec, error) {
	u, err := url.Parse(text)
	if err != nil || u.Opaque != "" || passwordSpills(k, u) {
		return Spec{}, errorf(ErrUsage, "the target is not a valid URL; write scheme://user:password@host:port/path, "+
			"and percent-encode any / ? # @ or %% inside a part")
	}
	switch {
	case k == webhookKind && u.Hostname() == "":
		return Spec{}, errorf(ErrUsage, "the webhook URL names no host; write https://host/path")
	case u.Scheme == "http" && !web.Loopback(u):
		return Spec{}, errorf(ErrUsage, "events hold guests' details, so plain http goes only to loopback; use https")
	case k == mysqlKind && strings.Trim(u.Path, "/") == "":
		return Spec{}, errorf(ErrUsage, "the MySQL URL names no database; write mysql://user@host/database")
	}
	return Spec{kind: k, url: u}, nil
}

// passwordSpills reports whether an unescaped / ? or # seems to have cut the
// password short, leaving its pieces in parts of the URL that are shown.
func passwordSpills(k kind, u *url.URL) bool {
	hasColon := u.User != nil || strings.Contains(u.Host, ":")
	return (k != webhookKind || hasColon) && strings.Contains(cmp.Or(u.RawPath, u.Path)+u.RawQuery+u.Fragment, "@")
}

// Webhook reports whether the target is a handler rather than a store.
func (s Spec) Webhook() bool { return s.kind == webhookKind }

// String is safe to show. It leaves out the password and the query, and of a
// webhook also the user and whatever in the path could be a token.
func (s Spec) String() string {
	if s.url == nil {
		return "sqlite:" + s.path
	}
	user, path := "", s.url.EscapedPath()
	if s.Webhook() {
		parts := strings.Split(path, "/")
		for i, part := range parts {
			if !plainWord.MatchString(part) {
				parts[i] = hidden
			}
		}
		path = strings.Join(parts, "/")
	} else if name := s.url.User.Username(); name != "" {
		user = url.User(name).String() + "@"
	}
	return s.url.Scheme + "://" + user + s.url.Host + path
}

// Label is a short name: the file's base name, the database or the host.
func (s Spec) Label() string {
	switch {
	case s.url == nil:
		return filepath.Base(s.path)
	case s.Webhook():
		return s.url.Host
	}
	return cmp.Or(strings.Trim(s.url.Path, "/"), s.url.Host, s.url.Scheme)
}

// HandlerKey names a webhook in the archive. The hash tells apart handlers whose
// URLs differ only in what String hides.
func (s Spec) HandlerKey() string {
	sum := sha256.Sum256([]byte(s.url.RequestURI()))
	return fmt.Sprintf("%s#%x", s, sum[:6])
}

// HandlerPlace names a webhook loosely, for URLs that differ only in their query or in a last slash.
func (s Spec) HandlerPlace() string {
	return strings.ToLower(s.url.Host) + strings.TrimRight(s.url.Path, "/")
}

// scrub removes the URL's secrets from text written by others, such as an error
// page that quotes the request.
func (s Spec) scrub(text string) string {
	password, _ := s.url.User.Password()
	secrets := []string{password, s.url.RawQuery}
	if user := s.url.User.Username(); s.Webhook() && s.url.User != nil {
		// The user may be a token, and both travel in an Authorization header.
		secrets = append(secrets, user, base64.StdEncoding.EncodeToString([]byte(user+":"+password)))
	}
	for _, values := range s.url.Query() {
		secrets = append(secrets, values...)
	}
	for part := range strings.SplitSeq(s.url.Path, "/") {
		if !plainWord.MatchString(part) {
			secrets = append(secrets, part)
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	for _, secret := range secrets {
		// Hiding every "1" would ruin the text and keep nothing secret.
		if len(secret) >= 4 {
			text = strings.NewReplacer(secret, hidden, url.QueryEscape(secret), hidden, url.PathEscape(secret), hidden).Replace(text)
		}
	}
	return text
}
