package ui

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/feed/monitor"
	"loomwatch/model"
	"loomwatch/model/index"
	"loomwatch/model/query"
)

const (
	partialEvery = 15 * time.Millisecond
	// Requests are scarce, so a query is fetched only once typing has paused.
	fetchAfter = 400 * time.Millisecond
	// Ages in a query, such as since:2h, move on this often.
	reparseSeconds = 5
)

// search keeps the answer to a query up to date.
type search struct {
	found   loader[searchSubject, *monitor.Found]
	partial *atomic.Pointer[index.Selection] // the first hits of a search under way
	redraw  ticker
	fetch   fetcher
}

type searchSubject struct {
	query  string
	zone   *time.Location
	reader index.Reader
}

func (s *search) sync(a *app, typed string) tea.Cmd {
	v, now, previous := a.view, time.Now().In(a.zone), s.found.value
	subject, version := searchSubject{typed, a.zone, v.Reader()}, a.version
	if typed != "" {
		version += int(now.Unix()/reparseSeconds) + len(v.Risk.AtRisk)
	}
	if subject != s.found.subject || s.partial == nil {
		s.partial = new(atomic.Pointer[index.Selection])
	}
	partial := s.partial
	cmds := []tea.Cmd{s.found.load(a.ctx, subject, version, func(ctx context.Context) (*monitor.Found, error) {
		q, err := query.Parse(typed, now)
		if err != nil {
			return nil, err
		}
		return v.Search(ctx, q, previous, func(hits index.Selection) { partial.Store(&hits) })
	})}
	if s.found.good() && typed != "" && len(v.Unread) > 0 {
		cmds = append(cmds, s.fetch.sync(a, s.found.value.Filter.Scope(), fetchAfter))
	} else if typed == "" || len(v.Unread) == 0 {
		s.fetch.stop()
	}
	if s.found.value != nil && s.found.value.Reader != subject.reader {
		s.found.value = nil
	}
	return tea.Batch(append(cmds, s.redraw.while(!s.found.ready, partialEvery))...)
}

// matches is the answer. Until there is one it is the first hits, or the last
// answer, so that the list does not blink at each key.
func (s *search) matches() index.Selection {
	switch {
	case !s.found.ready && s.partial != nil && s.partial.Load() != nil:
		return *s.partial.Load()
	case s.found.value == nil:
		return index.Selection{}
	}
	return s.found.value.Selection
}

func (s *search) settled() bool  { return s.found.good() && s.found.value != nil }
func (s *search) problem() error { return s.found.err }
func (s *search) fetching() bool { return s.fetch.busy() }

// fetcher has what the user is looking at read ahead of other history.
type fetcher struct {
	loader[fetchSubject, struct{}]
}

type fetchSubject struct {
	scope  string
	reader index.Reader
}

func (f *fetcher) sync(a *app, scope query.Scope, after time.Duration) tea.Cmd {
	if !a.view.Connection.Online || len(a.view.Unread) == 0 || scope.Properties == nil && scope.Types == nil && scope.Range == model.Everything {
		f.stop()
		return nil
	}
	return f.load(a.ctx, fetchSubject{fmt.Sprint(scope), a.view.Reader()}, 0, func(ctx context.Context) (done struct{}, _ error) {
		select {
		case <-time.After(after):
			return done, a.monitor.Fetch(ctx, scope)
		case <-ctx.Done():
			return done, ctx.Err()
		}
	})
}
