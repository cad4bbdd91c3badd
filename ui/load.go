package ui

import (
	"context"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/model"
)

// Reloading takes at most a fifth of the time, so a busy feed leaves room for keys.
const restFactor = 4

// revision tells whether a loaded value still holds. It is compared whole, and each
// loader fills in the parts that its value depends on.
type revision struct {
	events     int    // rises when an event, a status or the evidence changes
	alarms     int    // rises when what raises an alarm changes, which time alone can do
	actions    int    // the length of the hand-over log
	step       int64  // of time, for a value that slides with it
	properties uint64 // a fingerprint of some properties' events, and of all bookings'

	verified *model.Verification // each verify makes a new one
}

// at adds a step of time.
func (r revision) at(step int64) revision {
	r.step = step
	return r
}

// loader keeps one value up to date off the event loop. A screen calls load after
// every message; work runs only when the subject or the revision has changed.
type loader[K comparable, V any] struct {
	value V
	err   error
	ready bool // value or err is about the current subject

	subject  K
	revision revision
	cancel   context.CancelFunc // set while work runs
	started  bool
	run      int
	rested   time.Time // no reload starts before this
}

// load cancels work on another subject. Work on an older revision is left to
// finish, or a busy feed would never let a slow load end.
func (l *loader[K, V]) load(ctx context.Context, subject K, revision revision, work func(context.Context) (V, error)) tea.Cmd {
	if !l.started || subject != l.subject {
		l.stop()
		l.ready, l.err = false, nil
	} else if l.busy() || revision == l.revision || time.Now().Before(l.rested) {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	l.run++
	l.started, l.subject, l.revision, l.cancel = true, subject, revision, cancel
	run := l.run
	return func() tea.Msg {
		defer cancel()
		began := time.Now()
		value, err := work(ctx)
		rested := time.Now().Add(restFactor * time.Since(began))
		return resultMsg(func() tea.Msg {
			if run != l.run {
				return nil
			}
			l.cancel, l.ready, l.err, l.rested = nil, true, err, rested
			if err == nil {
				l.value = value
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
		return resultMsg(func() tea.Msg {
			t.waiting = false
			return nil
		})
	})
}
