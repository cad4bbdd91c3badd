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
	"loomwatch/ui/text"
	"loomwatch/ui/widget"
)

// timelineScreen charts arrivals, the backlog and delays over the period.
type timelineScreen struct {
	scene
	timeline loader[timelineSubject, *health.Timeline]
	// The selection is held by time, so it stays put as the chart slides. A zero
	// at keeps to the newest bucket, and a zero mark selects only one.
	at, mark model.Stamp
}

type timelineSubject struct {
	step    time.Duration
	buckets int
}

func (s *timelineScreen) sync(latest scene) tea.Cmd {
	s.scene = latest
	end, length := s.span()
	columns := s.room.Width - widget.AxisWidth - 2
	step := widget.RoundStep(length, columns-1)
	subject := timelineSubject{step, columns / max(columns/(int(length/step)+1), 1)}
	// Buckets start on round times of the zone shown.
	_, offset := s.now().Zone()
	seconds := int64(step / time.Second)
	end += model.Stamp((seconds - (int64(end)+int64(offset))%seconds) % seconds)
	snapshot := s.view.Snapshot
	return s.timeline.load(s.ctx, subject, s.revision.at(int64(end)), func(context.Context) (*health.Timeline, error) {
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
	first = s.column(s.at)
	if s.mark == 0 {
		return first, first
	}
	return min(first, s.column(s.mark)), max(first, s.column(s.mark))
}

func (s *timelineScreen) shift(by int) {
	buckets := s.timeline.value.Buckets
	to := max(s.column(s.at)+by, 0)
	s.at = 0
	if to < len(buckets)-1 {
		s.at = buckets[to].From
	}
}

// barWidth is the columns for each bucket.
func (s *timelineScreen) barWidth() int {
	return max((s.room.Width-widget.AxisWidth-2)/len(s.timeline.value.Buckets), 1)
}

func (s *timelineScreen) click(column, _ int) tea.Msg {
	if s.timeline.value == nil || column <= widget.AxisWidth {
		return nil
	}
	by := (column-widget.AxisWidth-1)/s.barWidth() - s.column(s.at)
	if by == 0 {
		return openSelectedMsg{}
	}
	s.shift(by)
	return nil
}

func (s *timelineScreen) listSelection() tea.Msg {
	first, last := s.selection()
	buckets := s.timeline.value.Buckets
	return listPeriodMsg{buckets[first].From.Time().In(s.zone), (buckets[last].To - 1).Time().In(s.zone)}
}

func (s *timelineScreen) actions() []action {
	if s.timeline.value == nil {
		return s.periodActions()
	}
	actions := []action{
		handle(relabel(keys.left, "earlier"), func() { s.shift(-1) }), handle(relabel(keys.right, "later"), func() { s.shift(1) }),
		handle(keys.mark, func() {
			if s.mark != 0 {
				s.mark = 0
			} else {
				s.mark = s.timeline.value.Buckets[s.column(s.at)].From
			}
		}),
		{key: relabel(keys.open, "its events"), do: s.listSelection},
		handleHidden(keys.back, func() { s.at, s.mark = 0, 0 }),
	}
	return slices.Concat(actions, s.periodActions(), moves(12, s.shift))
}

func (s *timelineScreen) draw() []string {
	t, line := s.theme, s.timeline.value
	if line == nil {
		return t.pending(s.room, nil)
	}
	step := time.Duration(line.Buckets[0].To-line.Buckets[0].From) * time.Second
	note := "since " + line.From.Time().In(s.zone).Format("2 Jan 15:04 MST") + " · " + model.RoundAge(step) + " a bar"
	if line.Partial {
		note += " · partly read"
	}
	first, last := s.selection()
	c := widget.Chart{
		Theme: t.Theme, Start: line.From.Time().In(s.zone), Step: step, Bars: len(line.Buckets),
		Cell: s.barWidth(), First: first, Last: last,
	}
	rest := max(s.room.Height-8, 3)
	arrivals, backlog := rest*2/5, rest*2/5
	delays := max(rest-arrivals-backlog, 1)

	heading := func(title, about, note string) []string {
		return []string{t.Rule(t.Heading.Of(title)+t.Faint.Of(" · "+about), t.Faint.Of(note), s.room.Width)}
	}
	arrived := widget.Figure{
		Value: func(bar int) int64 { return line.Buckets[bar].Mix.Total() }, Spell: model.Number[int64],
		Stack: func(bar, rows int) []widget.Segment { return t.stack(line.Buckets[bar].Mix, rows) },
	}
	waiting := widget.Figure{Value: func(bar int) int64 { return line.Buckets[bar].Backlog }, Spell: model.Number[int64], Look: t.Warn}
	p95 := widget.Figure{
		Value: func(bar int) int64 {
			delay, _ := line.Buckets[bar].Delays.Percentile(95)
			return int64(delay / time.Second)
		},
		Spell: func(seconds int64) string { return model.Age(time.Duration(seconds) * time.Second) }, Look: t.Info,
	}
	return slices.Concat(
		heading("Arrivals", "by status now", note), c.Draw(arrivals, arrived),
		heading("Backlog", "waiting, or dead and not yet replaced", s.peak(&line.Bucket)), c.Draw(backlog, waiting),
		heading("Delivery delay", "p95", text.Delays(&line.Delays)), c.Draw(delays, p95),
		c.TimeAxis(), s.describe(first, last))
}

// stack gives each of a bar's rows a status, from the bottom. Where there are too
// few rows for all, the worst statuses get them.
func (t *theme) stack(mix model.Mix, height int) []widget.Segment {
	bestFirst := []model.Status{
		model.NoStatus, model.Delivered, model.Superseded, model.OtherStatus, model.Delivering, model.Pending, model.Failed, model.Dead,
	}
	var stack []widget.Segment
	rows := shares(mix, height)
	for _, status := range bestFirst {
		part := widget.Segment{Look: t.status[status]}
		if status != model.Delivered {
			part.Glyph = statusShades[status]
		}
		stack = append(stack, slices.Repeat([]widget.Segment{part}, rows[status])...)
	}
	return stack[max(len(stack)-height, 0):]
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
	figures := fmt.Sprintf("%s · %.1f a minute · backlog %s", model.Count(whole.Mix.Total(), "event"), rate, model.Number(whole.Backlog))
	if delays := text.Delays(&whole.Delays); delays != "" {
		figures += " · " + delays
	}
	// The counts are the legend too, so a narrow line gives up its zeros but no status.
	var counts, tight []string
	for _, status := range text.ShownStatuses(s.timeline.value.Mix) {
		name, n := t.status[status].Of(statusShades[status])+" "+status.String(), int(whole.Mix[status])
		counts = append(counts, name+" "+t.count(n, t.Strong))
		if n > 0 {
			name = counts[len(counts)-1]
		}
		tight = append(tight, name)
	}
	legend := widget.Fitting(s.room.Width-1, strings.Join(counts, "  "), strings.Join(tight, "  "), strings.Join(tight, " "))
	return []string{t.Rule(t.Heading.Of(stretch), "", s.room.Width), " " + figures, " " + legend}
}

func (*timelineScreen) name() string { return "Timeline" }
