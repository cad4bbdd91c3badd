package web

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Hidden stands where a secret was.
const Hidden = "***"

// Hiding every "1" would ruin a text and keep nothing secret.
const shortestSecret = 4

// Scrub puts mask in the place of each secret, as it is or as JSON or a URL would spell it.
// It is for text written by others, such as an error page that quotes the request.
func Scrub(text, mask string, secrets ...string) string {
	longestFirst := func(a, b string) int { return len(b) - len(a) }
	for _, secret := range slices.SortedFunc(slices.Values(secrets), longestFirst) {
		if len(secret) >= shortestSecret {
			text = spellings(secret).ReplaceAllLiteralString(text, mask)
		}
	}
	return text
}

// shortEscapes are the letters that JSON writes after a backslash for control characters.
var shortEscapes = map[rune]string{'\b': "b", '\f': "f", '\n': "n", '\r': "r", '\t': "t"}

// spellings matches a secret with any of its characters escaped, once or repeatedly.
// Encoders differ in which they escape: PHP writes / as \/, and .NET writes + as \u002B.
func spellings(secret string) *regexp.Regexp {
	var pattern strings.Builder
	for len(secret) > 0 {
		r, size := utf8.DecodeRuneInString(secret)
		var inURL, inJSON string
		for _, b := range []byte(secret[:size]) {
			inURL += fmt.Sprintf(`%%(?:25)*%02x`, b)
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			inJSON += fmt.Sprintf(`\\+u%04x`, unit)
		}
		forms := []string{"(?i:" + inURL + "|" + inJSON + ")", regexp.QuoteMeta(string(r))}
		switch {
		case r == ' ':
			forms = append(forms, `\+`)
		case r == '/' || r == '"' || r == '\\':
			forms[1] = `\\*` + forms[1]
		case shortEscapes[r] != "":
			forms = append(forms, `\\+`+shortEscapes[r])
		}
		pattern.WriteString("(?:" + strings.Join(forms, "|") + ")")
		secret = secret[size:]
	}
	return regexp.MustCompile(pattern.String())
}

var urlPassword = regexp.MustCompile(`(://[^\s:/@]*:)\S+@`)

// HidePasswords hides the password of every URL in a text.
func HidePasswords(text string) string { return urlPassword.ReplaceAllString(text, "$1"+Hidden+"@") }

// Secrets lists what any URL may hide: its password, its query and each value in that.
func Secrets(u *url.URL) []string {
	password, _ := u.User.Password()
	secrets := []string{password, u.RawQuery}
	for _, values := range u.Query() {
		secrets = append(secrets, values...)
	}
	return secrets
}

// ErrBadURL stands for the parser's own error, which repeats the URL with its password.
var ErrBadURL = errors.New("not a valid URL; write scheme://user:password@host:port/path, " +
	"and percent-encode any / ? # @ or % inside a part")

// PasswordSpills reports whether an unescaped / ? or # may have cut a password
// short, leaving its pieces in parts of the URL that are shown.
func PasswordSpills(u *url.URL) bool {
	return strings.Contains(cmp.Or(u.RawPath, u.Path)+u.RawQuery+u.Fragment, "@")
}
