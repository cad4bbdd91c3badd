package monitor

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"

	"loomwatch/feed/apply"
	"loomwatch/feed/archive"
	"loomwatch/model"
)

// binding names the feed whose events a handler has accepted. A store keeps that
// itself. A handler can't, and the wrong key opens another archive, so bindings are
// files beside the archives.
type binding struct {
	Handler     string            `json:"handler"` // for whoever reads the file
	Integration model.Integration `json:"integration"`
	BaseURL     string            `json:"base_url"` // "" where the events came from saved files
}

// admits reports whether events of that feed may go to the handler. What is not
// known of either feed is no difference.
func (b binding) admits(feed model.Feed) bool {
	return (feed.Integration.ID == 0 || feed.Integration.ID == b.Integration.ID) &&
		(feed.BaseURL == "" || b.BaseURL == "" || feed.BaseURL == b.BaseURL)
}

// OtherFeedError refuses to send one feed's events to another's handler.
type OtherFeedError struct {
	Handler    string
	Own, Other model.Feed
}

func (e *OtherFeedError) Error() string {
	return fmt.Sprintf("%s takes the events of %s, and these are of %s. Nothing was sent",
		e.Handler, feedName(e.Own), feedName(e.Other))
}

// Unwrap makes it a refusal, which no retry cures.
func (e *OtherFeedError) Unwrap() error { return apply.ErrIntegration }

func feedName(feed model.Feed) string {
	if feed.BaseURL == "" {
		return feed.Integration.String()
	}
	return feed.Integration.String() + " at " + feed.BaseURL
}

// bindingFiles names the handler's own file, and then the one that it shares with
// URLs that most likely reach the same application.
func bindingFiles(t *Target) (names [2]string) {
	for i, key := range [...]string{t.Spec().HandlerKey(), t.Spec().HandlerPlace()} {
		sum := sha256.Sum256([]byte(key))
		names[i] = fmt.Sprintf("handler-%x.json", sum[:8])
	}
	return names
}

// checkBinding refuses a handler that belongs to another feed. It reports whether
// the handler is bound to this one already.
func (m *Monitor) checkBinding(t *Target, feed model.Feed) (bound bool, err error) {
	for i, name := range bindingFiles(t) {
		bound, err = checkBindingFile(filepath.Join(m.config.Archive, name), t, feed)
		if !errors.Is(err, fs.ErrNotExist) {
			return bound && i == 0, err
		}
	}
	return false, nil
}

func checkBindingFile(path string, t *Target, feed model.Feed) (bound bool, err error) {
	text, err := os.ReadFile(path)
	var b binding
	if err == nil {
		err = json.Unmarshal(text, &b)
	}
	if err != nil {
		err = fmt.Errorf("can't tell which feed %s belongs to: %s: %w", t, path, err)
		return false, model.WithRemedy(err, model.RewriteBinding)
	}
	if !b.admits(feed) {
		own := model.Feed{Integration: b.Integration, BaseURL: b.BaseURL}
		return false, model.WithRemedy(&OtherFeedError{t.String(), own, feed}, model.Rebind)
	}
	return b.BaseURL != "" || feed.BaseURL == "", nil
}

// bind notes that the handler takes this feed's events.
func (m *Monitor) bind(t *Target, feed model.Feed) error {
	text, err := json.Marshal(binding{t.String(), feed.Integration, feed.BaseURL}, model.Lenient)
	for _, name := range bindingFiles(t) {
		if err == nil {
			err = archive.Dir(m.config.Archive).WriteFile(name, append(text, '\n'))
		}
	}
	return err
}
