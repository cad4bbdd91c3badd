package ui

import (
	"context"
	"time"

	tea "github.com/charmbracelet/bubbletea"
)

// Reloading takes at most a fifth of the time, so a busy feed leaves room for keys.
const restFactor = 4

// loader keeps one value up to date off the event loop. A screen calls load after
// every message; work runs only when the subject or the version has changed.
type loader[K comparable, V any] struct {
	value V
	err   error
	ready bool // value or err is about the current subject

	subject K
	version int
	cancel  context.CancelFunc // set while work runs
	started bool
	run     int
	rested  time.Time // no reload starts before this
}

// load cancels work on another subject. Work on an older version is left to
// finish, or a busy feed would never let a slow load end.
func (l *loader[K, V]) load(ctx context.Context, subject K, version int, work func(context.Context) (V, error)) tea.Cmd {
	if !l.started || subject != l.subject {
		l.stop()
		l.ready, l.err = false, nil
	} else if l.busy() || version == l.version || time.Now().Before(l.rested) {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	l.run++
	l.started, l.subject, l.version, l.cancel = true, subject, version, cancel
	run := l.run
	return func() tea.Msg {
		defer cancel()
		began := time.Now()
		value, err := work(ctx)
		rested := time.Now().Add(restFactor * time.Since(began))
		return resultMsg(func() tea.Cmd {
			if run == l.run {
				if l.cancel, l.ready, l.err, l.rested = nil, true, err, rested; err == nil {
					l.value = value
				}
			}
			return nil
		})
	}
}

func (l *loader[K, V]) busy() bool { return l.cancel != nil }

// good reports whether value is about the current subject.
func (l *loader[K, V]) good() bool { return l.ready && l.err == nil }

// stop drops the work in progress, and forgets its subject.
func (l *loader[K, V]) stop() {
	if l.busy() {
		l.cancel()
	}
	l.cancel, l.started = nil, false
	l.run++
}

// ticker redraws the screen while work reports progress through shared memory.
type ticker struct{ waiting bool }

func (t *ticker) while(busy bool, every time.Duration) tea.Cmd {
	if !busy || t.waiting {
		return nil
	}
	t.waiting = true
	return tea.Tick(every, func(time.Time) tea.Msg {
		return resultMsg(func() tea.Cmd {
			t.waiting = false
			return nil
		})
	})
}

// runBeforeExit runs work that changes something outside the program, which then waits
// for it before it exits.
func (a *app) runBeforeExit(work func() resultMsg) tea.Cmd {
	done := make(chan resultMsg, 1)
	a.writing.Go(func() { done <- work() })
	return func() tea.Msg { return <-done }
}
