package ui

import (
	"strings"
	"time"

	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/ui/text"
)

// chart draws buckets as bars, each cell columns wide, with some selected.
type chart struct {
	*theme
	buckets     []health.Bucket
	cell        int
	first, last int
}

// draw scales a figure to height rows. Stacked bars show each bucket's statuses.
func (c chart) draw(height int, figure func(*health.Bucket) int64, spell func(int64) string, look style, stacked bool) []string {
	peak := int64(1)
	for i := range c.buckets {
		peak = max(peak, figure(&c.buckets[i]))
	}
	rows := make([]cells, height)
	for i := range c.buckets {
		bucket := &c.buckets[i]
		tall := int((figure(bucket)*int64(8*height) + peak - 1) / peak)
		var stack []model.Status
		if stacked {
			stack = stackOf(bucket.Mix, (tall+7)/8)
		}
		for row := range rows {
			ink, glyph := look, eighths[max(min(tall-8*row, 8), 0)]
			if row < len(stack) {
				if ink = c.status[stack[row]]; stack[row] != model.Delivered {
					glyph = statusShades[stack[row]]
				}
			}
			if i >= c.first && i <= c.last {
				ink += c.selected
			}
			rows[row].add(ink, strings.Repeat(glyph, c.cell))
		}
	}
	lines := make([]string, height)
	for row := range rows {
		label := ""
		if row == height-1 {
			label = spell(peak)
		}
		lines[height-1-row] = c.faint.of(text.Right(label, axisWidth)) + c.border.of("│") + rows[row].String()
	}
	return lines
}

// stackOf gives each of a bar's cells a status, from the bottom. Where there are
// too few cells for all, the worst statuses get them.
func stackOf(mix model.Mix, height int) []model.Status {
	var stack []model.Status
	cells := shares(mix, height)
	for _, s := range []model.Status{model.NoStatus, model.Delivered, model.Superseded, model.OtherStatus, model.Delivering, model.Pending, model.Failed, model.Dead} {
		for range cells[s] {
			stack = append(stack, s)
		}
	}
	return stack[max(len(stack)-height, 0):]
}

func duration(b *health.Bucket) time.Duration { return time.Duration(b.To-b.From) * time.Second }

// axis marks the selection without colour, and labels round times.
func (c chart) axis(zone *time.Location) []string {
	var marks cells
	for i := range c.buckets {
		if i >= c.first && i <= c.last {
			marks.add(c.accent, strings.Repeat("▲", c.cell))
		} else {
			marks.add(c.border, strings.Repeat("─", c.cell))
		}
	}
	step := duration(&c.buckets[0])
	every := roundStep(step*10, c.cell)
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
	case step*time.Duration(len(c.buckets)) > 36*time.Hour:
		layout = "Mon 15:04"
	}
	labels := axis(len(c.buckets)*c.cell, func(column int) string {
		at := c.buckets[column/c.cell].From.Time().In(zone)
		_, offset := at.Zone()
		if column%c.cell != 0 || (at.Unix()+int64(offset))%int64(every/time.Second) >= int64(step/time.Second) {
			return ""
		}
		return at.Format(layout)
	})
	return []string{text.Spaces(axisWidth) + c.border.of("└") + marks.String(), text.Spaces(axisWidth+1) + c.faint.of(labels)}
}
