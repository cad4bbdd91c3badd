package widget

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"loomwatch/ui/text"
)

// AxisWidth is the room left of a chart, for its scale.
const AxisWidth = 9

// Chart draws a bar for each step of time, with some of them selected.
type Chart struct {
	*Theme
	Start       time.Time // of the first bar, in the zone that the axis shows
	Step        time.Duration
	Bars        int
	Cell        int // columns for each bar
	First, Last int // the selected bars
}

// Segment is one row of a stacked bar. Without a glyph it is solid.
type Segment struct {
	Look  Style
	Glyph string
}

// Figure is what a chart shows.
type Figure struct {
	Value func(bar int) int64
	Spell func(int64) string
	Look  Style
	// stack, if set, fills a bar of that many rows from the bottom.
	Stack func(bar, rows int) []Segment
}

// Draw scales a figure to height rows.
func (c Chart) Draw(height int, f Figure) []string {
	peak := int64(1)
	for i := range c.Bars {
		peak = max(peak, f.Value(i))
	}
	rows := make([]LineBuilder, height)
	for i := range c.Bars {
		tall := int((f.Value(i)*int64(8*height) + peak - 1) / peak)
		var stack []Segment
		if f.Stack != nil {
			stack = f.Stack(i, (tall+7)/8)
		}
		for row := range rows {
			ink, glyph := f.Look, eighths[max(min(tall-8*row, 8), 0)]
			if row < len(stack) {
				ink, glyph = stack[row].Look, cmp.Or(stack[row].Glyph, glyph)
			}
			if i >= c.First && i <= c.Last {
				ink += c.Selected
			}
			rows[row].Add(ink, strings.Repeat(glyph, c.Cell))
		}
	}
	lines := make([]string, height)
	for row := range rows {
		label := ""
		if row == height-1 {
			label = f.Spell(peak)
		}
		lines[height-1-row] = c.Faint.Of(text.Right(label, AxisWidth)) + c.Border.Of("│") + rows[row].String()
	}
	return lines
}

// TimeAxis marks the selection without colour, and labels round times.
func (c Chart) TimeAxis() []string {
	var marks LineBuilder
	for i := range c.Bars {
		if i >= c.First && i <= c.Last {
			marks.Add(c.Accent, strings.Repeat("▲", c.Cell))
		} else {
			marks.Add(c.Border, strings.Repeat("─", c.Cell))
		}
	}
	step := c.Step
	every := RoundStep(step*10, c.Cell)
	if every%step != 0 {
		every = (every/step + 1) * step
	}
	layout := "15:04"
	switch {
	case every < time.Minute:
		layout = "15:04:05"
	case every >= 60*24*time.Hour:
		layout = "Jan 2006"
	case every >= 24*time.Hour:
		layout = "2 Jan"
	case step*time.Duration(c.Bars) > 36*time.Hour:
		layout = "Mon 15:04"
	}
	labels := Axis(c.Bars*c.Cell, func(column int) string {
		at := c.Start.Add(step * time.Duration(column/c.Cell))
		_, offset := at.Zone()
		if column%c.Cell != 0 || (at.Unix()+int64(offset))%int64(every/time.Second) >= int64(step/time.Second) {
			return ""
		}
		return at.Format(layout)
	})
	return []string{text.Spaces(AxisWidth) + c.Border.Of("└") + marks.String(), text.Spaces(AxisWidth+1) + c.Faint.Of(labels)}
}

// Sparkline draws a column for each value, scaled to the largest. So many at the start
// are estimates, and are drawn faintly.
func (t *Theme) Sparkline(values []int64, estimates int, s Style) string {
	peak := int64(8) // so that one or two events are not drawn as a mountain
	for _, v := range values {
		peak = max(peak, v)
	}
	var line LineBuilder
	for i, v := range values {
		look := s
		if i < estimates {
			look = t.Faint
		}
		line.Add(look, eighths[1+int(float64(max(v, 0))/float64(peak)*7+0.5)])
	}
	return line.String()
}

// Stretch spreads values over a width. Where several share a column, it has the largest.
func Stretch(values []int64, width int) (columns []int64) {
	for i := 0; i < width && len(values) > 0; i++ {
		first := i * len(values) / width
		columns = append(columns, slices.Max(values[first:max((i+1)*len(values)/width, first+1)]))
	}
	return columns
}

var eighths = [...]string{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}

// Axis places labels along a line, leaving out those that would collide.
func Axis(width int, label func(column int) string) string {
	var line string
	for column := range width {
		if l := label(column); l != "" && (line == "" || text.Width(line) < column) && column+text.Width(l) <= width {
			line = text.Pad(line, column) + l
		}
	}
	return line
}

// RoundStep is the shortest round step that fits the length into the columns.
func RoundStep(length time.Duration, columns int) time.Duration {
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
