package ui

import (
	"context"
	"fmt"
	"regexp"
	"sync/atomic"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/feed/monitor"
	"loomwatch/model"
	"loomwatch/model/index"
	"loomwatch/model/query"
	"loomwatch/ui/widget"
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
	found   loader[searchSubject, answer]
	partial *atomic.Pointer[index.Selection] // the first hits of a search under way
	redraw  ticker
	fetch   fetcher
}

type searchSubject struct {
	query string
	zone  *time.Location
}

type answer struct {
	*monitor.Found
	words   []string       // that the query looks for
	pattern *regexp.Regexp // of those
	notes   []string       // on an empty one; they may take a pass over the index
}

func (s *search) sync(in scene, typed string) tea.Cmd {
	v, now, previous := in.view, time.Now().In(in.zone), s.found.value.Found
	subject, revision := searchSubject{typed, in.zone}, in.revision
	if typed != "" {
		revision = revision.at(now.Unix() / reparseSeconds)
	}
	if subject != s.found.subject || s.partial == nil {
		s.partial = new(atomic.Pointer[index.Selection])
	}
	partial := s.partial
	cmds := []tea.Cmd{s.found.load(in.ctx, subject, revision, func(ctx context.Context) (a answer, _ error) {
		q, err := query.Parse(typed, now)
		if err != nil {
			return a, err
		}
		a.words, a.pattern = q.Words(), widget.AnyOf(q.Words()...)
		a.Found, err = v.Search(ctx, q, previous, func(hits index.Selection) { partial.Store(&hits) })
		if err == nil && a.Len() == 0 {
			a.notes, err = a.Filter.NearGuests(ctx, a.Reader)
			a.notes = append(a.notes, a.Filter.WhyEmpty()...)
		}
		return a, err
	})}
	switch {
	case typed == "" || len(v.Unread) == 0:
		s.fetch.stop()
	case s.found.good():
		cmds = append(cmds, s.fetch.sync(in, s.found.value.Filter.Scope(), fetchAfter))
	}
	return tea.Batch(append(cmds, s.redraw.while(!s.found.ready, partialEvery))...)
}

// matches is the answer. Until there is one it is the first hits, or the last
// answer, so that the list does not blink at each key.
func (s *search) matches() index.Selection {
	switch {
	case !s.found.ready && s.partial != nil && s.partial.Load() != nil:
		return *s.partial.Load()
	case s.found.value.Found == nil:
		return index.Selection{}
	}
	return s.found.value.Selection
}

func (s *search) settled() bool  { return s.found.good() }
func (s *search) problem() error { return s.found.err }
func (s *search) fetching() bool { return s.fetch.busy() }

// fetcher has what the user is looking at read ahead of other history.
type fetcher struct {
	loader[string, struct{}]
}

func (f *fetcher) sync(s scene, scope query.Scope, after time.Duration) tea.Cmd {
	everything := scope.Properties == nil && scope.Types == nil && scope.Range == model.Everything
	if !s.view.Connection.Online || len(s.view.Unread) == 0 || everything {
		f.stop()
		return nil
	}
	return f.load(s.ctx, fmt.Sprint(scope), revision{}, func(ctx context.Context) (done struct{}, _ error) {
		select {
		case <-time.After(after):
			return done, s.fetch(ctx, scope)
		case <-ctx.Done():
			return done, ctx.Err()
		}
	})
}
