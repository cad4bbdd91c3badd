package monitor

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"loomwatch/feed/archive"
	"loomwatch/feed/file"
	"loomwatch/model"
)

// Embedded says what becomes of events that were found inside other text or JSON. A log
// may hold requests that were rejected as forged.
type Embedded uint8

// The choices.
const (
	ShowEmbedded  Embedded = iota // they are read, and then nothing can be applied
	SkipEmbedded                  // they are only counted
	TrustEmbedded                 // they are events like any other
)

// input is one saved file or pipe. Monitor.mu guards it once it is listed there.
type input struct {
	name     string
	summary  file.Summary
	err      error
	open     bool        // it is a pipe that has not ended
	redacted atomic.Bool // it has an envelope that loomwatch has redacted
	followed bool        // it was still open when the monitor was
}

// Saved is what is known of the saved files, apart from their events.
type Saved struct {
	Names   []string // with the files of a directory in its place
	Torn    int      // places where an event was lost
	Skipped int      // embedded events that were left out
	Piped   bool     // a pipe is among them, and is read as it comes
	Err     error    // why such a pipe could not be read to its end
}

// Saved describes the saved files as far as they have been read.
func (m *Monitor) Saved() Saved {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := Saved{Piped: m.piped}
	for _, in := range m.inputs {
		s.Names, s.Torn = append(s.Names, in.name), s.Torn+in.summary.Torn
		if m.config.Embedded == SkipEmbedded {
			s.Skipped += in.summary.Embedded
		}
		if in.followed && (!errors.Is(in.err, file.ErrNoEvents) || m.local[0].Snapshot().Len() == 0) {
			s.Err = cmp.Or(s.Err, in.err)
		}
	}
	return s
}

// checkSaved refuses to apply events that are redacted, or that nobody has vouched for.
func (m *Monitor) checkSaved() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, in := range m.inputs {
		switch {
		case in.redacted.Load():
			return Usage(fmt.Errorf("%s is redacted, and would overwrite guests' details with %q: apply the original events",
				in.name, model.Masked))
		case m.config.Embedded != ShowEmbedded:
		case in.summary.Embedded > 0:
			return in.embeddedError()
		case in.open:
			return Usage(fmt.Errorf("%s is still open, so what it will bring is unknown: save it to a file, and apply that", in.name))
		}
	}
	return nil
}

func (in *input) embeddedError() error {
	return Usage(model.WithRemedy(fmt.Errorf("%s has %s inside other text or JSON, and a log may hold forged requests",
		in.name, model.Count(in.summary.Embedded, "event")), model.TrustEmbedded))
}

// loadFiles fills a throwaway archive. A monitor that follows goes on reading pipes.
func (m *Monitor) loadFiles() error {
	a, err := archive.Throwaway(model.Feed{FromFiles: true})
	if err != nil {
		return err
	}
	m.local = append(m.local, a)
	paths, err := expandDirectories(m.config.Files)
	if err != nil {
		return err
	}
	var pipes sync.WaitGroup
	for _, path := range paths {
		in, source, err := m.openInput(path)
		if err != nil {
			return err
		}
		if in.open {
			pipes.Add(1)
			m.spawn(func() {
				defer pipes.Done()
				m.followPipe(a, in, source)
			})
			continue
		}
		summary, err := m.loadFile(a, in, source)
		_ = source.Close() // it was only read
		if err != nil && !errors.Is(err, file.ErrNoEvents) {
			return err
		}
		m.update(func() { in.summary, in.err = summary, err })
	}
	awaitBriefly(&pipes)
	return m.judgeInputs(a.Snapshot().Len())
}

// expandDirectories puts the files under each directory in its place, hidden ones apart.
func expandDirectories(paths []string) (files []string, _ error) {
	for _, path := range paths {
		if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
			files = append(files, path)
			continue
		}
		before := len(files)
		err := fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
			hidden := err == nil && name != "." && strings.HasPrefix(entry.Name(), ".")
			if hidden && entry.IsDir() {
				return fs.SkipDir
			}
			name = filepath.Join(path, name)
			if info, statErr := os.Stat(name); !hidden && (statErr != nil || info.Mode().IsRegular()) {
				files = append(files, name)
			}
			return err
		})
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s: %w", path, err)
		case len(files) == before:
			return nil, fmt.Errorf("%s: the directory has no files", path)
		}
	}
	return files, nil
}

func (m *Monitor) openInput(path string) (*input, io.ReadCloser, error) {
	in, source := &input{name: "standard input"}, io.NopCloser(m.config.Stdin)
	piped := isPipe(m.config.Stdin)
	if path != "-" {
		f, err := os.Open(path)
		if err != nil {
			return nil, nil, err
		}
		in.name, source, piped = path, f, isPipe(f)
	}
	in.open = piped && m.config.Follow
	m.update(func() { m.inputs, m.piped = append(m.inputs, in), m.piped || in.open })
	return in, source, nil
}

// judgeInputs decides what is an error and what a warning. A file with no events is an
// error only if the others have none either.
func (m *Monitor) judgeInputs(events int64) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	var failure error
	hope := events > 0
	for _, in := range m.inputs {
		in.followed = in.open
		switch {
		case in.open:
			hope = true
		case in.err != nil && !errors.Is(in.err, file.ErrNoEvents):
			return in.err
		case in.err != nil:
			failure, m.warnings = cmp.Or(failure, in.err), append(m.warnings, in.err.Error())
		case events == 0 && in.summary.Embedded > 0 && m.config.Embedded == SkipEmbedded:
			return in.embeddedError()
		default:
			m.warnings = append(m.warnings, in.summary.Warnings...)
		}
	}
	if hope {
		return nil
	}
	return failure
}

func (m *Monitor) fileOptions() file.Options {
	return file.Options{SkipEmbedded: m.config.Embedded == SkipEmbedded}
}
