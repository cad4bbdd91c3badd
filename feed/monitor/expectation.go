package monitor

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"

	"loomwatch/feed/archive"
	"loomwatch/model"
)

// watched is the integration that a profile or a service last read. The wrong key opens
// another archive, so this is a file beside the archives.
type watched struct {
	Integration model.Integration `json:"integration"`
	BaseURL     string            `json:"base_url"`
}

// is allows for a new slug, or a new address. Ids alone repeat from one server to the next.
func (w watched) is(other watched) bool {
	return w.Integration.ID == other.Integration.ID && (w.Integration.Slug == other.Integration.Slug || agree(w.BaseURL, other.BaseURL))
}

// expectation is whose events a monitor is meant to have: the integration that is
// named, or else the one that its watcher had before.
type expectation struct {
	named   string
	dir     archive.Dir
	file    string // "" where nothing is remembered
	records bool   // what is admitted is remembered

	mu       sync.Mutex
	admitted watched
}

func newExpectation(c Config) *expectation {
	e := &expectation{named: c.Integration, dir: archive.Dir(c.Archive)}
	if c.Watcher != "" {
		sum := sha256.Sum256([]byte(c.Watcher))
		e.file = fmt.Sprintf("watch-%x.json", sum[:8])
		e.records = !c.BorrowedKey && !c.Offline && len(c.Files) == 0
	}
	return e
}

// admit refuses any other integration, and a feed with no event to name one.
func (e *expectation) admit(found model.Integration, baseURL string) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	now := watched{found, baseURL}
	if found.ID != 0 && e.admitted.is(now) {
		return nil
	}
	// It is read each time, since another process may have accepted the change.
	before, err := e.remembered()
	switch {
	case e.named != "" && !names(e.named, found):
		return model.WithRemedy(mismatch(found, e.named+" is named"), model.CorrectIntegration)
	case e.named != "":
	case err != nil:
		return model.WithRemedy(fmt.Errorf("can't tell which integration was watched before: %w", err), model.AcceptIntegration)
	case before.Integration.ID != 0 && !before.is(now):
		return model.WithRemedy(mismatch(found, before.Integration.String()+" was watched before"), model.AcceptIntegration)
	case e.admitted.Integration.ID != 0 && e.file != "" && !before.is(now):
		return model.WithRemedy(mismatch(found, e.admitted.Integration.String()+" was watched before"), model.AcceptIntegration)
	}
	e.admitted = now
	if e.records && found.ID != 0 && before != now {
		_ = e.remember(now) // a directory that takes no file fails the archive too, which says so
	}
	return nil
}

func mismatch(found model.Integration, wanted string) error {
	if found.ID == 0 {
		return fmt.Errorf("%s, but this key's feed has no event to show whose it is", wanted)
	}
	return fmt.Errorf("%s, but these events are of %s", wanted, found)
}

// names reports whether a slug, an id or an archive's file name stands for the integration.
func names(choice string, i model.Integration) bool {
	file, isFile := archive.ParseName(choice)
	return i.ID != 0 && (strings.EqualFold(choice, i.Slug) || choice == strconv.FormatInt(i.ID, 10) || isFile && file.Integration == i.ID)
}

func (e *expectation) remembered() (w watched, err error) {
	if e.file == "" {
		return w, nil
	}
	path := filepath.Join(string(e.dir), e.file)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return w, nil
	}
	if err != nil {
		return w, err
	}
	if err = json.Unmarshal(text, &w); err != nil {
		return watched{}, fmt.Errorf("%s: %w", path, err)
	}
	return w, nil
}

func (e *expectation) remember(w watched) error {
	text, err := json.Marshal(w, model.Lenient)
	if err != nil {
		return err
	}
	return e.dir.WriteFile(e.file, append(text, '\n'))
}

// admitSaved holds saved events to the same expectation, once one has named its integration.
func (m *Monitor) admitSaved() error {
	if s := m.Snapshot(); s.FromFiles && s.Integration.ID != 0 {
		return m.expected.admit(s.Integration, "")
	}
	return nil
}
