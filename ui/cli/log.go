package cli

import (
	"context"
	"log/slog"
	"os"
	"sync"
	"time"

	"loomwatch/feed/monitor"
	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/ui/text"
)

// A cause that comes back sooner, at the same level, is not news.
const causeIsNewsAfter = 10 * time.Minute

func newLogger() *slog.Logger { return slog.New(slog.NewTextHandler(os.Stderr, nil)) }

// changeLog logs what has changed from one assessment to the next.
type changeLog struct {
	log    *slog.Logger
	level  health.Level
	causes map[health.Cause]time.Time // when each was last seen at this level
	failed model.ErrorKind
	notice model.Notice
	feed   model.Integration // the last that was known
}

func (c *changeLog) observe(ctx context.Context, a *health.Assessment) {
	link, v := a.Connection, a.Verdict
	// A failed request that leaves the verdict alone is routine.
	matters := v.Has(health.BadKey) || v.Has(health.WrongIntegration) || v.Has(health.Throttled) || v.Has(health.NoContact)
	switch {
	case link.ErrorKind == c.failed:
	case link.ErrorKind == model.NoError:
		c.failed = model.NoError
		c.log.Info("reading the feed again")
	case matters:
		c.failed = link.ErrorKind
		c.log.Warn("can't read the feed", "error", text.ConnectionError(link))
	}
	if link.Notice != c.notice && link.Notice.Text != "" {
		c.log.Warn("notice", "text", text.Notice(link.Notice))
	}
	c.notice = link.Notice
	if feed := a.Snapshot.Integration; feed.ID != 0 {
		if c.feed.ID != 0 && c.feed.ID != feed.ID {
			c.log.Warn("the key now reads another integration", "was", c.feed.Slug, "now", feed.Slug)
		}
		c.feed = feed
	}

	news := c.causes == nil || v.Level != c.level
	if news {
		c.level, c.causes = v.Level, map[health.Cause]time.Time{}
	}
	for _, r := range v.Reasons {
		news = news || !r.Cause.Accompanies() && a.Now.Sub(c.causes[r.Cause]) > causeIsNewsAfter
		c.causes[r.Cause] = a.Now
	}
	if news {
		level := map[health.Level]slog.Level{health.Warning: slog.LevelWarn, health.Critical: slog.LevelError}[v.Level]
		c.log.Log(ctx, level, "verdict", "verdict", v.Level, "head", a.Snapshot.Head, "open", a.Delivery.Open, "reasons", text.Reasons(v))
	}
}

// logChanges logs each change in the verdict or the connection, until ctx ends.
func logChanges(ctx context.Context, m *monitor.Monitor, log *slog.Logger) error {
	changes := changeLog{log: log}
	for v, err := m.View(), error(nil); ; v, err = m.Next(ctx, v) {
		if err != nil {
			log.Info("stopped")
			return err
		}
		changes.observe(ctx, v.Assessment)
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
