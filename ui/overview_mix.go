package ui

import (
	"slices"
	"strings"

	"loomwatch/model"
	"loomwatch/ui/text"
	"loomwatch/ui/widget"
)

func (o *overview) mixPanel(s widget.Size) []string {
	t, width := o.theme, s.Inner().Width
	timeline := o.activity.value.timeline
	if timeline == nil {
		return t.Box("Delivery status", "", "", nil, s)
	}
	note := o.activity.value.period.String()
	if o.activity.value.period != allTime {
		note = "built in the " + note
	}
	if timeline.Partial {
		note += ", partly read"
	}
	totals := model.Count(timeline.Mix.Total(), "event")
	if delays := text.Delays(&timeline.Delays); delays != "" {
		totals += " · delivery " + delays
	}
	lines := []string{t.mixBar(timeline.Mix, width)}
	if timeline.Mix.Total() == 0 && !o.view.Current() {
		lines[0] = t.Faint.Of("No event of this period has been read.")
	}
	if s.Inner().Height > 3 {
		lines = append(lines, "")
	}
	// Otherwise "dead 0" here would seem to deny a verdict about older events.
	footnote := t.Faint.Of(totals)
	if earlier := o.activity.value.earlier; earlier.Total() > 0 {
		var counts []string
		for _, status := range text.ShownStatuses(earlier) {
			if earlier[status] > 0 {
				counts = append(counts, model.Number(earlier[status])+" "+status.String())
			}
		}
		footnote = t.Warn.Of(widget.Fitting(width-2, "at risk from earlier: "+strings.Join(counts, ", "),
			"at risk from earlier: "+model.Number(earlier.Total())))
	}
	return t.Box("Delivery status", t.Faint.Of(note), footnote, append(lines, t.legend(timeline.Mix, width, 3)...), s)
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
		return t.Faint.Of("No events in this period; r shows a longer one.")
	}
	var bar string
	cells := shares(mix, width)
	for _, s := range text.ShownStatuses(mix) {
		bar += t.status[s].Of(strings.Repeat(statusShades[s], cells[s]))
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
			line += text.Pad(t.status[s].Of(statusShades[s])+" "+s.String()+" "+t.count(int(mix[s]), t.Strong)+" ", width/columns)
		}
		lines = append(lines, strings.TrimRight(line, " "))
	}
	return lines
}
