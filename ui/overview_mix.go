package ui

import (
	"slices"
	"strings"

	"loomwatch/model"
	"loomwatch/ui/text"
)

func (o *overview) mixPanel(s size) []string {
	t, width := o.theme, s.inner().width
	timeline := o.activity.value.timeline
	if timeline == nil {
		return t.box("Delivery status", "", "", nil, s)
	}
	note := o.activity.value.period.String()
	if timeline.Partial {
		note += ", partly read"
	}
	totals := model.Count(timeline.Mix.Total(), "event")
	if delays := text.Delays(&timeline.Delays); delays != "" {
		totals += " · delivery " + delays
	}
	lines := []string{t.mixBar(timeline.Mix, width)}
	if timeline.Mix.Total() == 0 && !o.view.Current() {
		lines[0] = t.faint.of("No event of this period has been read.")
	}
	if s.inner().height > 3 {
		lines = append(lines, "")
	}
	return t.box("Delivery status", t.faint.of(note), t.faint.of(totals), append(lines, t.legend(timeline.Mix, width, 3)...), s)
}

// shares splits width cells among the statuses. Each that occurs gets at least
// one, so that three dead events among a million still show.
func shares(mix model.Mix, width int) (cells [model.NumStatuses]int) {
	total, used := mix.Total(), 0
	for s, n := range mix {
		if n > 0 {
			cells[s] = max(int(n*int64(width)/total), 1)
			used += cells[s]
		}
	}
	if total > 0 {
		largest := slices.Index(mix[:], slices.Max(mix[:]))
		cells[largest] = max(cells[largest]+width-used, 0)
	}
	return cells
}

func (t *theme) mixBar(mix model.Mix, width int) string {
	if mix.Total() == 0 {
		return t.faint.of("No events in this period; r shows a longer one.")
	}
	var bar string
	cells := shares(mix, width)
	for _, s := range text.ShownStatuses(mix) {
		bar += t.status[s].of(strings.Repeat(statusShades[s], cells[s]))
	}
	return bar
}

// legend gives every status its shade and count, in columns.
func (t *theme) legend(mix model.Mix, width, columns int) []string {
	statuses := text.ShownStatuses(mix)
	columns += (len(statuses) - len(model.Statuses) + 1) / 2
	var lines []string
	for row := range slices.Chunk(statuses, columns) {
		var line string
		for _, s := range row {
			line += text.Pad(t.status[s].of(statusShades[s])+" "+s.String()+" "+t.count(int(mix[s]), t.strong)+" ", width/columns)
		}
		lines = append(lines, strings.TrimRight(line, " "))
	}
	return lines
}
