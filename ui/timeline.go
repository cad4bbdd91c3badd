package ui

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/model/query"
	"loomwatch/ui/text"
)

const axisWidth = 8

// timelineScreen charts arrivals, the backlog and delays over the period.
type timelineScreen struct {
	*app
	room     size
	timeline loader[timelineSubject, *health.Timeline]
	// The selection is held by time, so it stays put as the chart slides. A zero
	// at keeps to the newest bucket, and a zero mark selects only one.
	at, mark model.Stamp
}

type timelineSubject struct {
	step    time.Duration
	buckets int
}

// roundStep is the shortest round step that fits the length into the columns.
func roundStep(length time.Duration, columns int) time.Duration {
	const day = 24 * time.Hour
	for _, unit := range []time.Duration{time.Second, time.Minute, time.Hour} {
		for _, n := range []time.Duration{1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 30} {
			if step := n * unit; step*time.Duration(columns) >= length && day%step == 0 {
				return step
			}
		}
	}
	return (length/time.Duration(columns)/day + 1) * day
}

func (s *timelineScreen) sync(room size) tea.Cmd {
	s.room = room
	end, length := s.span()
	columns := room.width - axisWidth - 2
	step := roundStep(length, columns-1)
	subject := timelineSubject{step, columns / max(columns/(int(length/step)+1), 1)}
	// Buckets start on round times of the zone shown.
	_, offset := s.now().Zone()
	seconds := int64(step / time.Second)
	end += model.Stamp((seconds - (int64(end)+int64(offset))%seconds) % seconds)
	snapshot := s.view.Snapshot
	return s.timeline.load(s.ctx, subject, s.version+int(end), func(context.Context) (*health.Timeline, error) {
		return health.NewTimeline(snapshot, end, step, subject.buckets), nil
	})
}

func (s *timelineScreen) column(at model.Stamp) int {
	buckets := s.timeline.value.Buckets
	if i := slices.IndexFunc(buckets, func(b health.Bucket) bool { return b.To > at }); at != 0 && i >= 0 {
		return i
	}
	return len(buckets) - 1
}

// selection is the first and last bucket selected.
func (s *timelineScreen) selection() (first, last int) {
	if first = s.column(s.at); s.mark == 0 {
		return first, first
	}
	return min(first, s.column(s.mark)), max(first, s.column(s.mark))
}

func (s *timelineScreen) shift(by int) {
	buckets := s.timeline.value.Buckets
	to := max(s.column(s.at)+by, 0)
	if s.at = 0; to < len(buckets)-1 {
		s.at = buckets[to].From
	}
}

func (s *timelineScreen) listSelection() {
	first, last := s.selection()
	buckets := s.timeline.value.Buckets
	// The offset keeps the query's meaning when the zone is switched.
	spell := func(at model.Stamp) string { return at.Time().In(s.zone).Format(time.RFC3339) }
	typed := query.Set(query.Set(s.events.query, "since", spell(buckets[first].From)), "until", spell(buckets[last].To-1))
	if len(query.Values(typed, "status")) == 0 {
		typed = query.Set(typed, "status", "any")
	}
	s.list(typed)
}

func (s *timelineScreen) actions() []action {
	if s.timeline.value == nil {
		return s.periodActions()
	}
	actions := []action{
		on(called(keys.left, "earlier"), func() { s.shift(-1) }), on(called(keys.right, "later"), func() { s.shift(1) }),
		on(keys.mark, func() {
			if s.mark != 0 {
				s.mark = 0
			} else {
				s.mark = s.timeline.value.Buckets[s.column(s.at)].From
			}
		}),
		on(called(keys.open, "its events"), s.listSelection),
		quietly(keys.back, func() { s.at, s.mark = 0, 0 }),
	}
	return slices.Concat(actions, s.periodActions(), moves(12, s.shift))
}

func (s *timelineScreen) draw() []string {
	t, line := s.theme, s.timeline.value
	if line == nil {
		return t.pending(s.room, nil)
	}
	step := duration(&line.Buckets[0])
	note := "since " + line.From.Time().In(s.zone).Format("2 Jan 15:04 MST") + " · " + strings.NewReplacer("m00s", "m", "h00m", "h", "d0h", "d").Replace(model.Age(step)) + " a bar"
	if line.Partial {
		note += " · partly read"
	}
	first, last := s.selection()
	c := chart{theme: t, buckets: line.Buckets, cell: max((s.room.width-axisWidth-2)/len(line.Buckets), 1), first: first, last: last}
	rest := max(s.room.height-8, 3)
	arrivals, backlog := rest*2/5, rest*2/5
	delays := max(rest-arrivals-backlog, 1)

	heading := func(title, about, note string) []string {
		return []string{t.rule(t.heading.of(title)+t.faint.of(" "+about), t.faint.of(note), s.room.width)}
	}
	p95 := func(b *health.Bucket) int64 {
		delay, _ := b.Delays.Percentile(95)
		return int64(delay / time.Second)
	}
	return slices.Concat(
		heading("Arrivals", "by status now", note),
		c.draw(arrivals, func(b *health.Bucket) int64 { return b.Mix.Total() }, model.Number[int64], "", true),
		heading("Backlog", "open, or dead and not yet healed", s.peak(&line.Bucket)),
		c.draw(backlog, func(b *health.Bucket) int64 { return b.Backlog }, model.Number[int64], t.warn, false),
		heading("Delivery delay", "p95", text.Delays(&line.Delays)),
		c.draw(delays, p95, func(n int64) string { return model.Age(time.Duration(n) * time.Second) }, t.info, false),
		c.axis(s.zone), s.describe(first, last))
}

func (s *timelineScreen) peak(b *health.Bucket) string {
	if b.Backlog == 0 {
		return ""
	}
	return fmt.Sprintf("peak %s at %s", model.Number(b.Backlog), b.PeakAt.Time().In(s.zone).Format("2 Jan 15:04 MST"))
}

func (s *timelineScreen) describe(first, last int) []string {
	t, buckets := s.theme, s.timeline.value.Buckets
	end, _ := s.span()
	whole := health.Join(buckets[first : last+1])
	from, to := whole.From.Time().In(s.zone), whole.To.Time().In(s.zone)
	stretch := from.Format("2 Jan 15:04:05") + " to " + to.Format("2 Jan 15:04:05 MST")
	rate := float64(whole.Mix.Total()) / max(whole.From.Until(min(whole.To, end)), time.Second).Minutes()
	figures := fmt.Sprintf("%s · %.1f a minute · backlog up to %s", model.Count(whole.Mix.Total(), "event"), rate, model.Number(whole.Backlog))
	if delays := text.Delays(&whole.Delays); delays != "" {
		figures += " · " + delays
	}
	var counts []string
	for _, status := range text.ShownStatuses(whole.Mix) {
		if n := whole.Mix[status]; n > 0 || !s.room.narrow() {
			counts = append(counts, t.status[status].of(statusShades[status])+" "+status.String()+" "+t.count(int(n), t.strong))
		}
	}
	return []string{t.rule(t.heading.of(stretch), "", s.room.width), " " + figures, " " + strings.Join(counts, "  ")}
}
