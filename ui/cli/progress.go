package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"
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
	// A first burst of requests often ends a wait that looked long.
	explainAfter = time.Second
	// An estimate stands for at least this long.
	shortestEstimate = 30 * time.Second

	queryAdvice = "To go on sooner, add a term such as since:6h, or pass --offline to use only what is held."
)

// progress tells on stderr what a command is waiting for.
type progress struct {
	monitor *monitor.Monitor
	measure func() (done, total int64)
	advice  string // on how to wait for less history; may be empty

	began     time.Time
	explained map[waitKind]bool
	estimate  estimate
}

// estimate is what was last said of a wait for reading.
type estimate struct {
	madeAt, ends time.Time
	requests     int64
}

// waitKind is a reason for waiting. Each is explained once, and again if its estimate runs out.
type waitKind uint8

const (
	notWaiting waitKind = iota
	forReading
	forProduction
	forRetry
)

// show explains each long wait and, on a terminal, draws a bar, until stop is called.
func (p progress) show() (stop func()) {
	p.began, p.explained = time.Now(), map[waitKind]bool{}
	ended := make(chan struct{})
	var showing sync.WaitGroup
	showing.Go(func() {
		defer redraw("")
		for {
			select {
			case <-ended:
				return
			case <-time.After(redrawEvery):
			}
			link := p.monitor.Connection()
			if why := p.explain(link, time.Now()); why != "" {
				redraw("")
				notes(why)
			}
			if drawable(os.Stderr) {
				redraw(p.line(link))
			}
		}
	})
	return sync.OnceFunc(func() {
		close(ended)
		showing.Wait()
	})
}

// explain gives what there is to say now, or "". A new estimate goes by the pace
// that was had since the last one, since others may be spending the limit too.
func (p *progress) explain(link model.Connection, now time.Time) string {
	overdue := p.explained[forReading] && now.After(p.estimate.ends)
	if overdue && link.RequestEvery > 0 {
		served := max(p.estimate.requests-link.Awaited.Requests, 1)
		link.RequestEvery = max(link.RequestEvery, now.Sub(p.estimate.madeAt)/time.Duration(served))
	}
	kind, why := p.wait(link, now)
	if kind == notWaiting || p.explained[kind] && (kind != forReading || !overdue) {
		return ""
	}
	p.explained[kind] = true
	if kind == forReading {
		p.estimate = estimate{now, now.Add(max(link.TimeFor(link.Awaited.Requests), shortestEstimate)), link.Awaited.Requests}
	}
	return why
}

// wait says what holds the command up, if that is for long.
func (p progress) wait(link model.Connection, now time.Time) (waitKind, string) {
	elapsed, retryIn := now.Sub(p.began), link.RetryAt.Sub(now)
	awaited := link.Awaited.Requests > 0
	switch {
	case elapsed < explainAfter:
	case link.ErrorKind != model.NoError && retryIn >= longWait:
		return forRetry, fmt.Sprintf("Trying again in %s: %s.", model.Age(retryIn), strings.TrimSuffix(text.ConnectionError(link), "."))
	case link.ErrorKind != model.NoError:
	case awaited && max(elapsed, link.TimeFor(link.Awaited.Requests)) >= longWait:
		if link.Awaited.Events > 0 && p.advice != "" {
			return forReading, text.Awaited(link) + " " + p.advice
		}
		return forReading, text.Awaited(link)
	case link.Yielding && !link.Verified:
		return forProduction, fmt.Sprintf("Waiting for the rate limit to come back: what is left of it, %d of %d, "+
			"is production's.", link.Remaining, link.Limit)
	}
	return notWaiting, ""
}

func (p progress) line(link model.Connection) string {
	if link.ErrorKind != model.NoError {
		return "retrying: " + text.Safe(text.ConnectionError(link))
	}
	done, total := p.measure()
	filled, rest := text.Bar(done, total, 20)
	line := filled + rest + " " + text.Progress(done, total, time.Since(p.began), link.TimeFor(link.Awaited.Requests))
	if link.Yielding {
		line += " · leaving the rest of the limit to production"
	}
	return line
}

// redraw replaces the last line of stderr, if that is a terminal.
func redraw(line string) {
	if drawable(os.Stderr) {
		width, _, _ := term.GetSize(int(os.Stderr.Fd()))
		fmt.Fprint(os.Stderr, "\r\x1b[K"+text.Cut(line, max(cmp.Or(width, 80)-1, 20)))
	}
}

// download measures the history read since it was called, against what is still awaited.
func download(m *monitor.Monitor) func() (done, total int64) {
	before := m.Snapshot().Len()
	return func() (int64, int64) {
		done := max(m.Snapshot().Len()-before, 0)
		return done, max(done+m.Connection().Awaited.Events, done)
	}
}

// reading runs read under a bar of the history that it waits for.
func reading(m *monitor.Monitor, read func() error) error {
	defer progress{monitor: m, measure: download(m)}.show()()
	return read()
}
