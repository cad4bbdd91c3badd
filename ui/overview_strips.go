package ui

import (
	"fmt"
	"slices"
	"time"

	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/model/index"
	"loomwatch/ui/text"
	"loomwatch/ui/widget"
)

// stripColumns is the layout of the windows panel.
type stripColumns struct{ name, kind, nights, drifted, figures int }

func (o *overview) stripColumns() stripColumns {
	c := stripColumns{name: max(o.room.Width/7, 21), kind: 13, figures: 27}
	if o.room.Narrow() {
		c = stripColumns{name: 13, figures: 17}
	}
	if len(o.view.Drift.Differences) > 0 {
		c.drifted = 9
	}
	c.nights = max(o.room.Inner().Width-c.name-c.kind-c.drifted-c.figures-1, 1)
	return c
}

// stripRow is one line of nights: one type's, or the worst of all.
type stripRow struct {
	kind   string
	nights []*index.Header
	drift  []bool
	beyond bool
}

// stripRows leaves out those with nothing to show. A property at risk or drifted keeps one, for its name.
func (o *overview) stripRows(s health.Strip) (rows []stripRow) {
	for i, nights := range s.Nights {
		rows = append(rows, stripRow{model.WindowTypes[i].Short(), nights, s.Drift[i], s.Beyond[i]})
	}
	rows = append(rows, stripRow{kind: "bookings", nights: s.Stays, drift: s.Drift[len(s.Nights)]})
	merged := stripRow{
		nights: make([]*index.Header, len(s.Stays)), drift: make([]bool, len(s.Stays)),
		beyond: slices.Contains(s.Beyond[:], true),
	}
	rows = slices.DeleteFunc(rows, func(row stripRow) bool {
		return !slices.ContainsFunc(row.nights, isSet) && !slices.Contains(row.drift, true)
	})
	if len(rows) == 0 && s.AtRisk+s.Drifted == 0 || len(rows) > 0 && !o.room.Narrow() {
		return rows
	}
	for _, row := range rows {
		for i, h := range row.nights {
			merged.drift[i] = merged.drift[i] || row.drift[i]
			if h != nil && (merged.nights[i] == nil || severity(h.Status) >= severity(merged.nights[i].Status)) {
				merged.nights[i] = h
			}
		}
	}
	return []stripRow{merged}
}

func isSet(h *index.Header) bool { return h != nil }

// stripLines is the lines that all the strips would take.
func (o *overview) stripLines() (lines int) {
	for _, s := range o.activity.value.strips {
		lines += len(o.stripRows(s))
	}
	return lines
}

func severity(s model.Status) int {
	return slices.Index([]model.Status{model.Delivered, model.Delivering, model.Pending, model.OtherStatus, model.Failed, model.Dead}, s)
}

// shownStrips is the properties whose rows begin within height lines.
func (o *overview) shownStrips(height int) (shown []health.Strip) {
	for _, s := range o.activity.value.strips {
		if rows := len(o.stripRows(s)); rows > 0 && height > 0 {
			shown, height = append(shown, s), height-rows
		}
	}
	return shown
}

func (o *overview) windowsPanel(s widget.Size) []string {
	t, c, inner := o.theme, o.stripColumns(), s.Inner()
	nights := o.activity.value.nights
	dates := widget.Axis(min(nights.Count, c.nights), func(i int) string {
		day := (nights.First + model.Night(i)).Time()
		switch {
		case i == 0 || day.Weekday() == time.Monday && day.Day() <= 7:
			return day.Format("2 Jan")
		case day.Weekday() == time.Monday:
			return day.Format("2")
		}
		return ""
	})
	figures := func(waiting, atRisk, drifted, last string) string {
		return text.Right(waiting, 8) + text.Right(atRisk, 9) + text.Right(drifted, c.drifted) + text.Right(last, c.figures-17)
	}
	titles := figures("waiting", "at risk", "drifted", "latest")
	lines := []string{t.Faint.Of(widget.Spread(text.Spaces(c.name+c.kind)+dates, titles, inner.Width))}

	shown := o.shownStrips(inner.Height - 1)
	for _, strip := range shown {
		name := text.Safe(strip.Label())
		if strip.AtRisk+strip.Drifted > 0 {
			name = t.Warn.Of(name)
		}
		if !o.room.Narrow() && strip.Alias != "" {
			id := t.Faint.Of(fmt.Sprint(" ", strip.Property.Property))
			name = text.FitName(name, c.name-2-text.Width(id)) + id
		}
		name = text.CutName(name, c.name-1)
		counts := figures(t.count(strip.Open, t.Strong), t.count(strip.AtRisk, t.Warn), t.count(strip.Drifted, t.Warn),
			t.Faint.Of(text.Ago(strip.Latest(), o.view.AsOf.Time())))
		for _, row := range o.stripRows(strip) {
			line := widget.Spread(text.Fit(name, c.name-1)+" "+text.Fit(t.Faint.Of(row.kind), c.kind)+t.strip(row, c.nights), counts, inner.Width)
			if strip.Property.Property == o.selected && name != "" {
				line = t.Selected.Under(t.Inverse.Under(text.Fit(name, c.name-1)) + text.Skip(line, c.name-1))
			}
			lines, name, counts = append(lines, line), "", ""
		}
	}
	if len(shown) == 0 && o.activity.ready {
		lines = append(lines, t.Faint.Of(o.whyNoStrips()))
	}
	var footnote string
	if len(shown) > 0 {
		footnote = o.stripLegend(s.Width - 6)
	}
	return t.Box("Property windows", t.Faint.Of("one cell is one night · "+o.activity.value.period.String()), footnote, lines, s)
}

func (o *overview) stripLegend(width int) string {
	t := o.theme
	entry := func(look widget.Style, glyph, meaning string) string {
		return look.Of(glyph) + " " + t.Faint.Of(meaning)
	}
	shade := func(s model.Status) string { return entry(t.status[s], statusShades[s], s.String()) + "  " }
	start := entry(t.Good, "■", "delivered") + "  " + entry(t.Info, "━", "stay") + "  " +
		shade(model.Pending) + shade(model.Failed) + shade(model.Dead)
	if len(o.view.Drift.Differences) > 0 {
		start += entry(t.Warn, driftMark, "drifted") + "  "
	}
	return widget.Fitting(width, start+entry(t.Faint, "·", "no event in the period")+"  "+entry(t.Faint, "›", "goes on later"),
		start+entry(t.Faint, "·", "no event"), start+entry(t.Faint, "·", "none"))
}

// whyNoStrips says no more than is known.
func (o *overview) whyNoStrips() string {
	switch v := o.view; {
	case v.Current() && len(v.Risk.AtRisk) == 0:
		return "Nothing is at risk, and no event of this period set any of these nights."
	case v.Snapshot.Len() == 0:
		return "Unknown: no event has been read."
	}
	return "None among the events held. Doorloom may have others."
}

func (t *theme) strip(row stripRow, width int) string {
	var line widget.LineBuilder
	for i, h := range row.nights[:min(len(row.nights), width)] {
		switch {
		case row.drift[i] && (h == nil || h.Status == model.Delivered):
			line.Add(t.Warn, driftMark)
		case h == nil:
			line.Add(t.Border, "·")
		case h.Status == model.Delivered && h.Booking != 0:
			line.Add(t.Info, "━")
		case h.Status == model.Delivered:
			line.Add(t.Good, "■") // a full block would run into the rows around it
		default:
			line.Add(t.status[h.Status], statusShades[h.Status])
		}
	}
	if row.beyond {
		line.Add(t.Faint, "›")
	}
	return line.String()
}
