package database

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"loomwatch/feed/web"
)

// Engine is a kind of database.
type Engine uint8

// The engines. MySQL includes MariaDB.
const (
	SQLite Engine = iota
	PostgreSQL
	MySQL
)

var servers = map[string]Engine{"postgres": PostgreSQL, "postgresql": PostgreSQL, "mysql": MySQL, "mariadb": MySQL}

var (
	// A single letter before the colon is a Windows drive.
	schemePrefix = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+._-]+):`)
	// A driver's own connection string must not become a file named after its password.
	connectionString = regexp.MustCompile(`://|@(tcp|unix)\(|(^|[\s;])(?i:host|dbname|password|pwd)\s*=`)
)

// ErrUnknownForm marks text that names no database of any engine. The caller knows
// which forms to suggest.
var ErrUnknownForm = errors.New("of an unknown kind")

// URL names a database.
type URL struct {
	Engine Engine
	path   string   // of a SQLite file
	server *url.URL // of anything else
}

// Parse reads a path, sqlite:PATH, postgres://… or mysql://…. Its errors finish the
// sentence "the URL is …", and never repeat the text, which may hold a password.
func Parse(text string) (URL, error) {
	var scheme string
	if m := schemePrefix.FindStringSubmatch(text); m != nil {
		scheme = strings.ToLower(m[1])
	}
	engine, isServer := servers[scheme]
	switch {
	case isServer:
		return parseServer(engine, text)
	case scheme == "sqlite":
		return parsePath(strings.TrimPrefix(text[len("sqlite:"):], "//"))
	case scheme != "" && strings.HasPrefix(text[len(scheme):], "://"):
		return URL{}, fmt.Errorf("%w, %q", ErrUnknownForm, scheme)
	case scheme != "" || connectionString.MatchString(text):
		return URL{}, ErrUnknownForm
	}
	return parsePath(text)
}

func parsePath(path string) (URL, error) {
	if path == "" || path == ":memory:" {
		return URL{}, fmt.Errorf("%w: it names no file", ErrUnknownForm)
	}
	// No shell expands a tilde after "sqlite:".
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			path = filepath.Join(home, rest)
		}
	}
	return URL{Engine: SQLite, path: path}, nil
}

func parseServer(engine Engine, text string) (URL, error) {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Opaque != "" || web.PasswordSpills(u):
		return URL{}, web.ErrBadURL
	case engine == MySQL && strings.Trim(u.Path, "/") == "":
		return URL{}, errors.New("a MySQL URL that names no database; write mysql://user@host/database")
	}
	return URL{Engine: engine, server: u}, nil
}

// String is safe to show. It leaves out the password and the query.
func (u URL) String() string {
	if u.server == nil {
		return "sqlite:" + u.path
	}
	user := ""
	if name := u.server.User.Username(); name != "" {
		user = url.User(name).String() + "@"
	}
	return u.server.Scheme + "://" + user + u.server.Host + u.server.EscapedPath()
}

// Label is a short name: the file's base name, the database or the host.
func (u URL) Label() string {
	if u.server == nil {
		return filepath.Base(u.path)
	}
	return cmp.Or(strings.Trim(u.server.Path, "/"), u.server.Host, u.server.Scheme)
}

func (u URL) scrub(text string) string { return web.Scrub(text, web.Hidden, web.Secrets(u.server)...) }
