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
type stripColumns struct{ name, kind, nights, figures int }

func (o *overview) stripColumns() stripColumns {
	c := stripColumns{name: 21, kind: 13, figures: 24}
	if o.room.Narrow() {
		c = stripColumns{name: 13, figures: 20}
	}
	c.nights = max(o.room.Inner().Width-c.name-c.kind-c.figures-1, 1)
	return c
}

// stripRow is one line of nights: one type's, or the worst of all three.
type stripRow struct {
	kind   string
	nights []*index.Header
	beyond bool
}

func (o *overview) stripRows(s health.Strip) (rows []stripRow) {
	if o.room.Narrow() {
		merged := make([]*index.Header, len(s.Nights[0]))
		for _, nights := range s.Nights {
			for i, h := range nights {
				if h != nil && (merged[i] == nil || severity(h.Status) > severity(merged[i].Status)) {
					merged[i] = h
				}
			}
		}
		return []stripRow{{nights: merged, beyond: slices.Contains(s.Beyond[:], true)}}
	}
	for i, nights := range s.Nights {
		if s.Beyond[i] || slices.ContainsFunc(nights, func(h *index.Header) bool { return h != nil }) {
			rows = append(rows, stripRow{model.WindowTypes[i].Short(), nights, s.Beyond[i]})
		}
	}
	if len(rows) == 0 {
		return []stripRow{{nights: s.Nights[0]}}
	}
	return rows
}

func severity(s model.Status) int {
	return slices.Index([]model.Status{model.Delivered, model.Delivering, model.Pending, model.OtherStatus, model.Failed, model.Dead}, s)
}

// shownStrips is the properties whose rows begin within height lines.
func (o *overview) shownStrips(height int) []health.Strip {
	strips := o.activity.value.strips
	for i, s := range strips {
		if height <= 0 {
			return strips[:i]
		}
		height -= len(o.stripRows(s))
	}
	return strips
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
	figures := func(open, dead, last string) string {
		return text.Right(open, 6) + text.Right(dead, 5) + text.Right(last, c.figures-11)
	}
	lines := []string{t.Faint.Of(widget.Spread(text.Spaces(c.name+c.kind)+dates, figures("open", "dead", "last"), inner.Width))}

	shown := o.shownStrips(inner.Height - 1)
	for _, strip := range shown {
		name := text.Safe(strip.Label())
		if strip.AtRisk > 0 {
			name = t.Warn.Of(name)
		}
		if !o.room.Narrow() && strip.Alias != "" {
			name = widget.Spread(name, t.Faint.Of(fmt.Sprint(" ", strip.Property.Property)), c.name-2)
		}
		counts := figures(t.count(strip.Open, t.Strong), t.deadCount(strip.Dead, strip.AtRisk),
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
		footnote = t.Faint.Of("↑↓ select · › goes on later · 3 lists all " + model.Number(len(o.view.Catalog().Properties)))
	}
	return t.Box("Property windows", t.Faint.Of("each night's newest event, "+o.activity.value.period.String()), footnote, lines, s)
}

// whyNoStrips says no more than is known.
func (o *overview) whyNoStrips() string {
	switch v := o.view; {
	case v.Current():
		return "No property is troubled, or had events in this period."
	case v.Snapshot.Len() == 0:
		return "Unknown: no event has been read."
	}
	return "None among the events held. Doorloom may have others."
}

func (t *theme) strip(row stripRow, width int) string {
	var line widget.LineBuilder
	for _, h := range row.nights[:min(len(row.nights), width)] {
		switch {
		case h == nil:
			line.Add(t.Border, "·")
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
