package monitor

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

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
	Archive     string            `json:"archive"`  // its file, which a reset changes; "" likewise
}

func bindingTo(t *Target, a *archive.Archive) binding {
	s := a.Snapshot()
	b := binding{Handler: t.String(), Integration: s.Integration, BaseURL: s.BaseURL}
	if a.Path() != "" {
		b.Archive = filepath.Base(a.Path())
	}
	return b
}

// admits reports whether the events of another binding may go to the handler. What is
// not known of either feed is no difference.
func (b binding) admits(other binding) bool {
	return (other.Integration.ID == 0 || other.Integration.ID == b.Integration.ID) &&
		agree(b.BaseURL, other.BaseURL) && agree(b.Archive, other.Archive)
}

func agree(a, b string) bool { return a == "" || b == "" || a == b }

func (b binding) feedName() string {
	if b.BaseURL == "" {
		return b.Integration.String()
	}
	return b.Integration.String() + " at " + b.BaseURL
}

// OtherFeedError refuses to send one feed's events to another's handler.
type OtherFeedError struct{ own, other binding }

func (e *OtherFeedError) Error() string {
	if e.own.Integration.ID == e.other.Integration.ID && agree(e.own.BaseURL, e.other.BaseURL) {
		return fmt.Sprintf("%s takes the events of the feed in %s, and these are in %s: the feed was reset, or this is "+
			"another. Nothing was sent", e.other.Handler, e.own.Archive, e.other.Archive)
	}
	return fmt.Sprintf("%s takes the events of %s, and these are of %s. Nothing was sent",
		e.other.Handler, e.own.feedName(), e.other.feedName())
}

// Unwrap makes it a refusal, which no retry cures.
func (e *OtherFeedError) Unwrap() error { return apply.ErrIntegration }

func refuse(own, other binding) error {
	return model.WithRemedy(&OtherFeedError{own, other}, model.Rebind)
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
func (m *Monitor) checkBinding(t *Target, a *archive.Archive) (bound bool, err error) {
	wanted := bindingTo(t, a)
	for i, name := range bindingFiles(t) {
		bound, err = checkBindingFile(filepath.Join(m.config.Archive, name), wanted)
		if !errors.Is(err, fs.ErrNotExist) {
			return bound && i == 0, err
		}
	}
	return false, m.checkPastUse(t, wanted)
}

func checkBindingFile(path string, wanted binding) (bound bool, err error) {
	text, err := os.ReadFile(path)
	var b binding
	if err == nil {
		err = json.Unmarshal(text, &b)
	}
	if err != nil {
		err = fmt.Errorf("can't tell which feed %s belongs to: %s: %w", wanted.Handler, path, err)
		return false, model.WithRemedy(err, model.RewriteBinding)
	}
	if !b.admits(wanted) {
		return false, refuse(b, wanted)
	}
	return (b.BaseURL != "" || wanted.BaseURL == "") && (b.Archive != "" || wanted.Archive == ""), nil
}

// checkPastUse judges a handler with no binding by the archives that have its cursor or its re-sends.
func (m *Monitor) checkPastUse(t *Target, wanted binding) error {
	users, err := archive.Dir(m.config.Archive).UsersOf(t.Spec().HandlerKey(), t.String())
	if err != nil || len(users) == 0 {
		return err
	}
	var own binding
	for _, l := range slices.Backward(users) {
		own = binding{Integration: l.NamedIntegration(), BaseURL: l.BaseURL(), Archive: l.File()}
		if own.admits(wanted) {
			return nil
		}
	}
	return refuse(own, wanted)
}

// bind notes that the handler takes this archive's events.
func (m *Monitor) bind(t *Target, a *archive.Archive) error {
	text, err := json.Marshal(bindingTo(t, a), model.Lenient)
	for _, name := range bindingFiles(t) {
		if err == nil {
			err = archive.Dir(m.config.Archive).WriteFile(name, append(text, '\n'))
		}
	}
	return err
}
