package webhook

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "loomwatch/feed/apply/applytest"
)

func fileOf(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	Must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestTheSecretIsReadAsPeopleSaveIt(t *testing.T) {
	for _, given := range [][2]string{
		{" wh\n", ""}, {"other", fileOf(t, "wh\r\n")}, {"", fileOf(t, "\uFEFFwh")}, {"", fileOf(t, "\xff\xfew\x00h\x00\n\x00")},
	} {
		secret, err := ReadSecret(given[0], given[1])
		Must(t, err)
		Same(t, "secret", secret, "wh")
	}
	for _, path := range []string{token, fileOf(t, "\n"), fileOf(t, "DOORLOOM_WEBHOOK_SECRET="+token), fileOf(t, "a\n"+token)} {
		if _, err := ReadSecret("other", path); err == nil || strings.Contains(err.Error(), token) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestAddedHeadersArriveAndAreNeverShown(t *testing.T) {
	var host string
	h := newEndpoint(t, func(w http.ResponseWriter, r *http.Request, _ int64) {
		host = r.Host
		_, _ = fmt.Fprintf(w, "%s knows no %s or whsec", r.Host, token)
	})
	file := fileOf(t, "# the gateway\r\nauthorization: Bearer "+token+"\r\n\r\nX-Tag: a:b\r\n")
	headers, err := ReadHeaders([]string{"@" + file, "X-Tag:c", "Host: pms.test", "User-Agent: Doorloom"})
	Must(t, err)
	h.target = openHandler(t, h.server.URL, Options{Cursors: h.cursors, Secret: "whsec", Headers: headers})
	r, err := h.send(NewFeed(Rates(902, 12, 1)), after(0), 1)
	Must(t, err)
	Same(t, "headers", [][]string{h.header["Authorization"], h.header["X-Tag"], h.header["User-Agent"], {host}},
		[][]string{{"Bearer " + token}, {"a:b", "c"}, {"Doorloom"}, {"pms.test"}})
	Same(t, "reply", r.Replies[0].Body, "pms.test knows no *** or ***")
}

func TestAMistakenHeaderIsRefusedAndNotRepeated(t *testing.T) {
	for _, given := range []string{
		"", token, "Bearer " + token + ": x", "Authorization:", "A: " + token + "\r\nB: 2", "x-doorloom-signature: " + token,
		"X-Loomwatch-Replay: 0", "@" + token, "@" + fileOf(t, "# none\n"), "@" + fileOf(t, token),
	} {
		if _, err := ReadHeaders([]string{given}); err == nil || strings.Contains(strings.ToLower(err.Error()), strings.ToLower(token)) {
			t.Errorf("%q: got %v", given, err)
		}
	}
}
