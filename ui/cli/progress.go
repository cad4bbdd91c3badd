package cli

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/term"

	"loomwatch/feed/monitor"
	"loomwatch/model"
	"loomwatch/ui/text"
)

const (
	redrawEvery = 250 * time.Millisecond
	longWait    = 5 * time.Second
)

// showProgress draws a bar on stderr, if that is a terminal, until stop is called.
func showProgress(m *monitor.Monitor, measure func() (done, total int64)) (stop func()) {
	if !terminal(os.Stderr) {
		return func() {}
	}
	began, ended := time.Now(), make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		defer fmt.Fprint(os.Stderr, "\r\x1b[K")
		for {
			select {
			case <-ended:
				return
			case <-time.After(redrawEvery):
			}
			done, total := measure()
			filled, rest := text.Bar(done, total, 20)
			line := filled + rest + " " + text.Progress(done, total, time.Since(began))
			if link := m.Link(); link.Trouble != model.NoTrouble {
				line = "retrying: " + text.Safe(link.Detail)
			} else if link.Yielding {
				line += " · leaving the rest of this minute to production"
			}
			width, _, _ := term.GetSize(int(os.Stderr.Fd()))
			fmt.Fprint(os.Stderr, "\r\x1b[K"+text.Cut(line, max(width-1, 20)))
		}
	})
	return sync.OnceFunc(func() {
		close(ended)
		drawing.Wait()
	})
}

// download measures the history read since it was called.
func download(m *monitor.Monitor) func() (done, total int64) {
	before := m.Snapshot().Len()
	return func() (int64, int64) {
		s := m.Snapshot()
		done := max(s.Len()-before, 0)
		return done, max(done+s.Unread().Len(), done)
	}
}

// reading runs read under a bar of the history still unread.
func reading(m *monitor.Monitor, read func() error) error {
	defer showProgress(m, download(m))()
	return read()
}

// explainWait tells someone whose query is held up by the rate limit what it is
// waiting for, unless waiting has ended by then.
func explainWait(m *monitor.Monitor, waiting func() bool) (stop func() bool) {
	return time.AfterFunc(longWait, func() {
		if unread := m.Snapshot().Unread().Len(); unread > 0 && m.Link().Trouble == model.NoTrouble && waiting() {
			if terminal(os.Stderr) {
				fmt.Fprint(os.Stderr, "\r\x1b[K")
			}
			note("Reading history first: %s unread, and any could match. To go on sooner, add a term such as since:6h, "+
				"or pass --offline to use only what is held.", model.Count(unread, "event"))
		}
	}).Stop
}

func newLogger() *slog.Logger { return slog.New(slog.NewTextHandler(os.Stderr, nil)) }

// logChanges logs each change in the verdict's causes or the link, until ctx ends.
func logChanges(ctx context.Context, m *monitor.Monitor, log *slog.Logger) error {
	sameCause := func(a, b model.Reason) bool { return a.Level == b.Level && a.Cause == b.Cause }
	var verdict model.Verdict
	var link model.Link
	for v, err := m.View(), error(nil); ; v, err = m.Next(ctx, v) {
		if err != nil {
			log.Info("stopped")
			return err
		}
		switch v.Link.Trouble {
		case link.Trouble:
		case model.NoTrouble:
			log.Info("reading the feed again")
		default:
			log.Warn("can't read the feed", "error", v.Link.Detail)
		}
		if v.Link.Notice != link.Notice && v.Link.Notice != "" {
			log.Warn("notice", "text", v.Link.Notice)
		}
		if !slices.EqualFunc(v.Verdict.Reasons, verdict.Reasons, sameCause) {
			level := map[model.Level]slog.Level{model.Warning: slog.LevelWarn, model.Critical: slog.LevelError}[v.Verdict.Level]
			log.Log(ctx, level, "verdict", "verdict", v.Verdict.Level, "head", v.Snapshot.Head, "open", v.Delivery.Open, "reasons", text.Reasons(v.Verdict))
		}
		verdict, link = v.Verdict, v.Link
	}
}

// logWhile logs changes for as long as work runs.
func logWhile(ctx context.Context, m *monitor.Monitor, log *slog.Logger, work func() error) error {
	ctx, cancel := context.WithCancel(ctx)
	var logging sync.WaitGroup
	defer logging.Wait()
	defer cancel()
	logging.Go(func() { _ = logChanges(ctx, m, log) }) // it only ever ends by being cancelled
	return work()
}
